"""Divides all record pairs into strata, by descending probability of an error, and samples each."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from perc.audit.similarity import TextSimilarity
from perc.model.arrays import BoolArray, FloatArray, IntArray, encode_pairs, find_sorted, sum_by_key
from perc.model.inputs import ANY_SOURCE, Labels, Pair, ResolutionInput, sources_can_match
from perc.model.sorting import argsort_integers, factorize_integers
from perc.model.strategy import MatchProbabilities

Kind = Literal["together", "near", "far"]

POOL_SIZE = 30_000  # pairs inside clusters that are ranked; they represent the others
WITHIN_CLUSTER_BOUNDS = np.array([0.02, 0.06, 0.16, 0.4])  # as shares of the pairs inside clusters
CANDIDATE_BOUNDS = 0.02 * 2.5 ** np.arange(30)  # as multiples of them
MIN_STRATUM_PAIRS = 4
ENGINE_RANK_WEIGHT = 0.8  # the weight of its ranking beside the text's


class Stratum(NamedTuple):
    """`kind` is "together" for within-cluster pairs, "near" for candidate pairs and "far" for the rest."""

    kind: Kind
    size: int
    sample: list[Pair]  # uniform, and in random order
    searched: bool = True  # False for far pairs when there was no text to find the near ones by


def stratify(
    inputs: ResolutionInput, labels: Labels, probabilities: MatchProbabilities, sample_size: int, seed: int
) -> list[Stratum]:
    """Return strata with up to `sample_size` pairs each. Pairs within one clean source are in none."""
    if inputs.record_count < 2:
        return []
    blocks = _Blocks(inputs, labels, np.random.default_rng(seed))
    similarity = TextSimilarity(inputs.fields, blocks.cluster_of)
    within_cluster = _build_within_cluster_strata(blocks, similarity, probabilities, sample_size)
    scale = sum(stratum.size for stratum in within_cluster) or inputs.record_count
    keys, candidates = _build_candidate_strata(blocks, similarity, probabilities, scale, sample_size)
    non_candidates = _build_non_candidate_stratum(
        blocks, keys, sum(stratum.size for stratum in within_cluster + candidates), sample_size
    )
    strata = (*within_cluster, *candidates, non_candidates._replace(searched=similarity.has_text))
    return [stratum for stratum in strata if stratum.sample]


class _Blocks:
    """A block is all the pairs between two clusters, or inside one. Clusters are numbered from zero."""

    def __init__(self, inputs: ResolutionInput, labels: Labels, rng: np.random.Generator) -> None:
        self.inputs, self.rng = inputs, rng
        self.cluster_of: IntArray = np.unique(labels, return_inverse=True)[1]
        self.sizes = np.bincount(self.cluster_of)
        self._records, self._starts = np.argsort(labels, kind="stable"), self.sizes.cumsum() - self.sizes
        has_source = inputs.sources != ANY_SOURCE
        self._by_source = sparse.csr_array(
            (np.ones(has_source.sum(), np.int64), (self.cluster_of[has_source], inputs.sources[has_source])),
            shape=(len(self.sizes), inputs.sources.max() + 2),
        )

    def count_pairs(self, left_clusters: IntArray, right_clusters: IntArray) -> IntArray:
        """Return the number of pairs in each block that the same-source rule allows."""
        left_sources, right_sources = self._by_source[left_clusters], self._by_source[right_clusters]
        same_source_pairs = left_sources.multiply(right_sources).sum(axis=1)
        ordered_pairs = self.sizes[left_clusters] * self.sizes[right_clusters] - same_source_pairs
        self_pairs = self.sizes[left_clusters] - left_sources.sum(axis=1)
        return np.asarray(
            np.where(left_clusters == right_clusters, (ordered_pairs - self_pairs) // 2, ordered_pairs)
        )

    def sample_pairs(
        self, left_clusters: IntArray, right_clusters: IntArray, sample_size: int
    ) -> tuple[IntArray, IntArray]:
        """Return up to `sample_size` distinct pairs, drawn uniformly from these blocks."""
        areas = self.sizes[left_clusters] * self.sizes[right_clusters]
        ends, total = areas.cumsum(), int(areas.sum())
        offsets = self.rng.choice(total, min(total, 8 * sample_size), replace=False)
        block = np.searchsorted(ends, offsets, side="right")
        row, column = np.divmod(offsets - (ends - areas)[block], self.sizes[right_clusters[block]])
        left = self._records[self._starts[left_clusters[block]] + row]
        right = self._records[self._starts[right_clusters[block]] + column]
        is_first_order = (left_clusters != right_clusters)[block] | (left < right)
        kept = np.flatnonzero(self.may_match(left, right) & is_first_order)[:sample_size]
        return left[kept], right[kept]

    def may_match(self, left: IntArray, right: IntArray) -> BoolArray:
        sources = self.inputs.sources
        return sources_can_match(sources[left], sources[right])

    def encode_blocks(self, left: IntArray, right: IntArray) -> IntArray:
        return encode_pairs(self.cluster_of[left], self.cluster_of[right], len(self.sizes))


def _build_within_cluster_strata(
    blocks: _Blocks, similarity: TextSimilarity, probabilities: MatchProbabilities, sample_size: int
) -> list[Stratum]:
    multi_record, size = np.flatnonzero(blocks.sizes > 1), blocks.inputs.record_count
    left, right = blocks.sample_pairs(multi_record, multi_record, POOL_SIZE)
    if not len(left):
        return []
    # A pair that the engine has not scored gets the lower of its records' mean probabilities.
    inside = blocks.cluster_of[probabilities.left] == blocks.cluster_of[probabilities.right]
    a, b, probability = (column[inside] for column in probabilities)
    mean_probability = _mean_by_key(np.r_[a, b], np.r_[probability, probability], size)
    keys = encode_pairs(a, b, size)
    by_key = argsort_integers(keys)
    index = find_sorted(keys[by_key], encode_pairs(left, right, size))
    engine_score = np.minimum(mean_probability[left], mean_probability[right])
    engine_score[index >= 0] = probability[by_key[index[index >= 0]]]

    order = _rank_blocks(-engine_score, -similarity.compare_records(left, right), np.ones(len(left)))
    pairs_per_sample = blocks.count_pairs(multi_record, multi_record).sum() / len(left)
    parts = _split_ranking(order, np.ones(len(left)), WITHIN_CLUSTER_BOUNDS * len(left))
    # The pool is in random order, so sorting a part undoes the ranking.
    samples = [np.sort(part)[:sample_size] for part in parts]
    return [
        Stratum("together", round(pairs_per_sample * len(part)), _to_pair_list(left[sample], right[sample]))
        for part, sample in zip(parts, samples, strict=True)
    ]


def _build_candidate_strata(
    blocks: _Blocks,
    similarity: TextSimilarity,
    probabilities: MatchProbabilities,
    scale: int,
    sample_size: int,
) -> tuple[IntArray, list[Stratum]]:
    """Return the keys of the blocks that the engine or the text suggests, and their strata."""
    cluster_count = len(blocks.sizes)
    scored_keys = blocks.encode_blocks(probabilities.left, probabilities.right)
    keys, inverse_index = factorize_integers(
        np.r_[scored_keys, encode_pairs(*similarity.find_neighbours(), cluster_count)]
    )
    engine_score = _mean_by_key(inverse_index[: len(scored_keys)], probabilities.probability, len(keys))
    left_clusters, right_clusters = np.divmod(keys, cluster_count)
    pairs = blocks.count_pairs(left_clusters, right_clusters)
    is_cross_cluster = (left_clusters != right_clusters) & (pairs > 0)
    left_clusters, right_clusters = left_clusters[is_cross_cluster], right_clusters[is_cross_cluster]
    engine_score, pairs = engine_score[is_cross_cluster], pairs[is_cross_cluster]

    # Two clusters are likelier to be one if neither has a better competing candidate.
    text_score, best = similarity.compare_clusters(left_clusters, right_clusters), np.zeros(cluster_count)
    np.maximum.at(best, np.r_[left_clusters, right_clusters], np.r_[text_score, text_score])
    order = _rank_blocks(
        engine_score, 1.5 * text_score - 0.25 * (best[left_clusters] + best[right_clusters]), pairs
    )
    return keys, [
        Stratum(
            "near",
            int(pairs[part].sum()),
            _to_pair_list(*blocks.sample_pairs(left_clusters[part], right_clusters[part], sample_size)),
        )
        for part in _split_ranking(order, pairs, CANDIDATE_BOUNDS * scale)
    ]


def _build_non_candidate_stratum(
    blocks: _Blocks, candidates: IntArray, covered: int, sample_size: int
) -> Stratum:
    size, sources = blocks.inputs.record_count, blocks.inputs.sources
    source_sizes = np.bincount(sources[sources != ANY_SOURCE])
    total_pairs = size * (size - 1) // 2 - int((source_sizes * (source_sizes - 1) // 2).sum())
    left, right = np.divmod(blocks.rng.choice(size**2, min(size**2, 100 * sample_size), replace=False), size)
    kept = (
        (left < right)
        & blocks.may_match(left, right)
        & (find_sorted(candidates, blocks.encode_blocks(left, right)) < 0)
    )
    kept &= blocks.cluster_of[left] != blocks.cluster_of[right]
    return Stratum(
        "far", total_pairs - covered, _to_pair_list(left[kept][:sample_size], right[kept][:sample_size])
    )


def _rank_blocks(by_engine: FloatArray, by_text: FloatArray, pairs: FloatArray | IntArray) -> IntArray:
    """Return indices, best first, by reciprocal rank fusion: either ranking can promote a block."""
    reciprocal_rank = np.zeros(len(pairs))
    for weight, order in (
        (ENGINE_RANK_WEIGHT, np.lexsort((-by_text, -by_engine))),
        (1 - ENGINE_RANK_WEIGHT, np.argsort(-by_text, kind="stable")),
    ):
        reciprocal_rank[order] += weight / pairs[order].cumsum()
    return np.argsort(-reciprocal_rank, kind="stable")


def _split_ranking(order: IntArray, pairs: FloatArray | IntArray, bounds: FloatArray) -> list[IntArray]:
    """Split `order` where the cumulative count of `pairs` passes each of `bounds`."""
    cumulative_pairs = pairs[order].cumsum()
    usable = bounds[(bounds >= MIN_STRATUM_PAIRS) & (bounds * 1.3 < cumulative_pairs.max(initial=0))]
    return [
        part for part in np.split(order, np.searchsorted(cumulative_pairs, usable, side="right")) if len(part)
    ]


def _mean_by_key(keys: IntArray, values: FloatArray, size: int) -> FloatArray:
    return np.asarray(sum_by_key(keys, values, size) / np.bincount(keys, minlength=size).clip(1))


def _to_pair_list(left: IntArray, right: IntArray) -> list[Pair]:
    return list(zip(np.minimum(left, right).tolist(), np.maximum(left, right).tolist(), strict=True))
