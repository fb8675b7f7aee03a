"""What the records alone say about which of them match: the input of inference.

Records are compared twice. The first pass joins the plainest duplicates into *seed clusters*. The second
compares whole seed clusters, which know more than any one of their records and no longer crowd each other's
lists of neighbours. A *candidate* is a pair of records inside one seed cluster, or a pair of seed clusters.
"""

from dataclasses import dataclass

import numpy as np

from perc.model.arrays import BoolArray, FloatArray, IntArray, encode_pairs, find_sorted
from perc.model.inputs import Labels


@dataclass(frozen=True)
class ScoredCandidates:
    exact_duplicate_of: Labels  # the first record with the same cells; only such records have candidates
    seed_cluster: Labels
    content_rank: IntArray  # each record's rank by content, to break ties whatever the row order
    sources: IntArray
    is_textless: BoolArray  # records that only a person can judge
    keys: IntArray  # sorted; see `encode_candidates`
    log_odds: FloatArray  # of a match, before any answer
    features: FloatArray  # unscaled; a row for each of `feature_names` and a column for each candidate
    feature_names: tuple[str, ...]

    @property
    def is_inside_seed(self) -> BoolArray:
        return self.keys >= len(self.seed_cluster) ** 2

    def get_endpoints(self, part: slice | BoolArray = slice(None)) -> tuple[IntArray, IntArray]:
        """Return the two records, or the two seed cluster labels, of each candidate in `part`."""
        record_count = len(self.seed_cluster)
        return np.divmod(self.keys[part] % record_count**2, record_count)

    def find_candidates(self, left: IntArray, right: IntArray) -> IntArray:
        """Return the index of the candidate that covers each pair of records, or -1."""
        return find_sorted(self.keys, encode_candidates(self.seed_cluster, left, right))


def encode_candidates(seed_cluster: Labels, left: IntArray, right: IntArray) -> IntArray:
    """Return a key for each pair of records. Pairs between seed clusters sort before pairs inside one."""
    record_count, left_seed, right_seed = len(seed_cluster), seed_cluster[left], seed_cluster[right]
    inside_keys = record_count**2 + encode_pairs(left, right, record_count)
    return np.where(left_seed == right_seed, inside_keys, encode_pairs(left_seed, right_seed, record_count))
