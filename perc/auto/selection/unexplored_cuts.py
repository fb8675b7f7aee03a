"""Cuts between textless clusters that share neither an answer nor a score."""

import numpy as np

from perc.auto.inference.clustering import Clustering
from perc.auto.inference.cuts import BETWEEN_CLUSTERS, Cuts
from perc.model.arrays import BoolArray, IntArray, encode_pairs, find_sorted


def add_unexplored_cuts(
    clustering: Clustering, requested_count: int, allowed_pairs: tuple[IntArray, IntArray] | None
) -> Cuts:
    """Return the clustering's cuts plus enough unexplored ones for `requested_count` questions.

    A merge with a textless side is valued at the pairs that it should yield once its cluster has grown.
    """
    sizes, is_textless, competition = clustering.sizes, clustering.is_textless, clustering.competition
    assert competition is not None
    smaller, larger = _find_unexplored_pairs(clustering, requested_count, allowed_pairs)
    no_votes = np.zeros(len(smaller))
    log_odds = clustering.priors.textless.log_odds + competition.compute_offsets(smaller, larger, no_votes)
    node = np.full(len(smaller), BETWEEN_CLUSTERS, np.int32)
    cuts = clustering.cuts.concatenate(
        Cuts(node, smaller, larger, log_odds, no_votes, sizes[smaller] * sizes[larger])
    )
    growing = cuts.is_outer & (is_textless[cuts.smaller] | is_textless[cuts.cluster])
    growth = competition.expected_sizes[cuts.cluster[growing]] / sizes[cuts.cluster[growing]]
    cuts.pair_count[growing] *= growth**clustering.parameters.growth_exponent
    return cuts


def _find_unexplored_pairs(
    clustering: Clustering, requested_count: int, allowed_pairs: tuple[IntArray, IntArray] | None
) -> tuple[IntArray, IntArray]:
    """Return (smaller, larger) labels of clusters that may merge and share no edge, the largest first."""
    cuts, sizes, record_count = clustering.cuts, clustering.sizes, len(clustering.labels)
    outer, is_textless = cuts.is_outer, clustering.is_textless
    known_keys = encode_pairs(cuts.smaller[outer], cuts.cluster[outer], record_count)
    clusters = np.flatnonzero(sizes)
    clusters = clusters[np.argsort(-sizes[clusters], kind="stable")]
    rank = np.zeros(record_count, np.int64)
    rank[clusters] = np.arange(len(clusters))
    if allowed_pairs is None:
        min_count = len(known_keys) + 20 * requested_count + 20_000
        left, right = _enumerate_cluster_pairs(clusters, is_textless, min_count)
    else:
        left, right = (clustering.labels[ends] for ends in allowed_pairs)
        left, right = np.divmod(np.unique(encode_pairs(left, right, record_count)), record_count)
    is_new = (left != right) & (find_sorted(known_keys, encode_pairs(left, right, record_count)) < 0)
    is_new &= (is_textless[left] | is_textless[right]) & ~clustering.exclusions.find_conflicts(left, right)
    smaller, larger = np.where(rank[left] > rank[right], [left, right], [right, left])[:, is_new]
    order = np.argsort(rank[larger], kind="stable")
    return smaller[order], larger[order]


def _enumerate_cluster_pairs(
    clusters: IntArray, is_textless: BoolArray, min_count: int
) -> tuple[IntArray, IntArray]:
    """Pair each of `clusters` with all later ones, where either is textless, until there are `min_count`."""
    left, right, count = [], [], 0
    textless_ranks = np.flatnonzero(is_textless[clusters])
    for rank, cluster in enumerate(clusters.tolist()):
        later = (
            clusters[rank + 1 :] if is_textless[cluster] else clusters[textless_ranks[textless_ranks > rank]]
        )
        left.append(later)
        right.append(np.full(len(later), cluster))
        count += len(later)
        if count >= min_count:
            break
    return np.concatenate(left), np.concatenate(right)
