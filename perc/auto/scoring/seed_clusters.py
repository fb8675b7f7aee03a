"""Joins the plainest duplicates, so that they can be compared with the rest as wholes."""

import numpy as np

from perc.auto.parameters import PARAMETERS
from perc.auto.scoring.ranking import sum_over_pairs
from perc.model.arrays import FloatArray, IntArray, encode_pairs, find_components, sum_by_key

_MIN_HOST_SIZE = 4  # of a cluster that several others may join in one round


def build_seed_clusters(record_count: int, endpoints: IntArray, probability: FloatArray) -> IntArray:
    """Return each record's cluster, numbered from 0, by average linkage over the scored pairs.

    An unscored pair counts against a merge only as far as its records' neighbours reach beyond their entity.
    """
    is_sure = probability > PARAMETERS.min_seed_probability
    component = find_components(record_count, *endpoints[:, is_sure])
    is_active = component[endpoints[0]] == component[endpoints[1]]
    (left, right), sums = endpoints[:, is_active], probability[is_active]
    labels, counts = np.arange(record_count), np.ones(len(sums))
    coverage = _measure_blocking_coverage(record_count, endpoints, probability)
    while True:
        sizes = np.bincount(labels, minlength=record_count)
        # One stray pair must not join two large clusters.
        total_coverage, pair_counts = sum_by_key(labels, coverage, record_count), sizes[left] * sizes[right]
        missing_counts = (np.minimum(sizes[left], sizes[right]) - counts).clip(0)
        missing_counts += total_coverage[left] * total_coverage[right] * (1 - counts / pair_counts)
        mean = sums / (counts + PARAMETERS.missing_pair_weight * missing_counts)
        is_sure = mean > PARAMETERS.min_seed_probability
        if not is_sure.any():
            return np.unique(labels, return_inverse=True)[1]
        host = _choose_hosts(sizes, left[is_sure], right[is_sure], mean[is_sure])
        labels, left, right = host[labels], host[left], host[right]
        crossing = left != right
        keys, inverse_index = np.unique(
            encode_pairs(left[crossing], right[crossing], record_count), return_inverse=True
        )
        left, right = np.divmod(keys, record_count)
        sums, counts = (sum_by_key(inverse_index, values[crossing], len(keys)) for values in (sums, counts))


def _measure_blocking_coverage(record_count: int, endpoints: IntArray, probability: FloatArray) -> FloatArray:
    """Return each record's share of neighbours that do not match: near 0 if its list was too short."""
    neighbour_counts = np.bincount(endpoints.ravel(), minlength=record_count)
    coverage: FloatArray = sum_over_pairs(record_count, endpoints, 1 - probability) / neighbour_counts.clip(1)
    return coverage


def _choose_hosts(sizes: IntArray, left: IntArray, right: IntArray, score: FloatArray) -> IntArray:
    """Return each cluster's new label: mutual best partners merge, and others join a large one at once."""
    clusters = np.arange(len(sizes))
    # Equal scores are ranked in scrambled order, or a chain of them would take a round for each pair.
    order = np.argsort(score + np.arange(len(score)) * 0.618034 % 1 * 1e-6)
    best = np.full(len(sizes), -1)
    for side in (left, right):
        np.maximum.at(best, side[order], np.arange(len(order)))
    partner = np.where(best >= 0, (left + right)[order[best]] - clusters, clusters)
    is_mutual = partner[partner] == clusters
    host = np.where(is_mutual, np.minimum(clusters, partner), clusters)
    joins_host = is_mutual[partner] & (sizes[partner] >= np.maximum(_MIN_HOST_SIZE, sizes))
    return np.where(joins_host, host[partner], host)
