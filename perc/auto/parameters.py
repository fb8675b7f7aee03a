"""The tuned constants of the matcher. One set of values serves every table.

The prior is trained under these values: run `python -m training` after changing one.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class VectorLines:
    """A pair's log-odds from an embedding are the lesser of two lines, each 0 at its "even" value."""

    even_score: float  # standard deviations closer than a random pair
    score_slope: float
    even_margin: float  # share by which it is closer than the records' last neighbours
    margin_slope: float


@dataclass(frozen=True)
class MatcherParameters:
    # Sharding. Sizes count records in the first pass, and seed clusters in the second.
    max_shard_size: int = 25_000
    max_corrected_count: int = 10  # only a word in at most this many groups is corrected
    min_correction_ratio: int = 5  # of the correction's frequency to the word's
    min_corrected_length: int = 5
    unique_word_weight: float = 0.5  # of a word that one group has, which may be a typo too
    linking_word_count: int = 7  # a group's main shared words, alone and in pairs, are its blocking keys
    max_linking_block_size: int = 30
    linking_window: int = 2  # the following groups of a block that each is compared with
    min_linking_similarity: float = 0.25  # the cosine over words
    linking_thresholds: tuple[float, ...] = (0.6, 0.5, 0.4, 0.35, 0.3)  # one for each round of merges

    # Blocking
    record_neighbour_count: int = 10  # candidates for each record in the first pass
    seed_neighbour_counts: tuple[int, int] = (10, 30)  # the range for each seed cluster in the second pass
    seed_pair_budget: int = 40_000  # the pairs that a table may spend within that range
    name_neighbour_count: int = 4  # further candidates found by an organisation's name alone
    min_postings_per_query: int = 600  # index entries that one query may always visit
    postings_budget: float = 3e7  # shared among the queries, so that a small table searches exhaustively

    # Scoring
    max_refined_log_odds: float = 7.0  # a pair that is surer, either way, keeps its first estimate
    min_seed_probability: float = 0.95  # the mean over the candidates between two groups that joins them
    missing_pair_weight: float = 0.05  # of an unscored pair in that mean
    max_log_odds: float = 10.0  # text is never surer than this, either way

    # A candidate is passed to inference if it meets any of these.
    min_candidate_log_odds: float = -7.0
    min_relative_score: float = 0.3  # answers may show that relatives count as the same
    max_kept_rank: int = 1  # every seed cluster keeps its two most similar candidates
    candidate_budget: int = 4_000_000  # pairs of seed clusters; past it, the least likely are dropped

    # Records from outside the table
    lookup_neighbour_count: int = 12  # seed clusters that each is compared with
    max_postings_per_lookup: int = 5000  # index entries that each may visit
    max_indexed_trigram_count: int = 300  # seed clusters; a commoner trigram is left out of the index
    lookup_trigram_weight: float = 0.5  # against that of a word of the same frequency
    lookup_prior_weight: float = (
        0.5  # of the log-odds that a record has a duplicate, as the networks apply it
    )
    max_lookup_members: int = 8  # records that stand for each of those clusters

    # Updates. Past any of these limits the table is fitted again.
    min_updated_record_count: int = 10_000
    max_staleness: float = 0.1  # the share of the table that has changed since it was fitted
    max_update_count: int = 20
    max_appended_share: float = 0.01  # of the table; up to it, an append does not recluster the rest

    # Embeddings
    vector_neighbour_count: int = 20
    vector_lines: VectorLines = VectorLines(2.6, 2.5, 0.27, 11.0)
    whitened_vector_lines: VectorLines = VectorLines(3.2, 1.5, 0.06, 50.0)
    max_vector_log_odds: float = 5.0


PARAMETERS = MatcherParameters()
