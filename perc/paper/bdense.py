"""A reconstruction of bDENSE (Verroios and Garcia-Molina): ask between the two sets of records that are
most weakly connected to the rest and have the least evidence between them.

A candidate's `cut_weight` is minus the logarithm of its rho-ratio: the weight of the yes edges that leave
either set for other records, plus that of the heavier of the yes and no edges between the two.
"""

from collections.abc import Iterator
from heapq import merge
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perc.clusterers import build_weights
from perc.clusterers.scc import iterate_merges
from perc.graph.uncertain_graph import Edges
from perc.model.arrays import FloatArray, IntArray, sum_by_key
from perc.model.strategy import SelectedPair
from perc.paper.batch import Batch
from perc.paper.selector import MIN_ERROR_ODDS, Selector

SETTLED_LOG_ODDS = -np.log(MIN_ERROR_ODDS)


class Candidate(NamedTuple):
    cut_weight: float
    left_records: IntArray
    right_records: IntArray


class BDense(Selector):
    def propose(self, batch: Batch) -> Iterator[SelectedPair]:
        edges, labels = batch.edges, batch.labels
        yes = edges.get_log_odds().clip(min=0)
        crossing = labels[edges.left] != labels[edges.right]
        record_weights = _sum_by_record(edges, yes, len(labels))
        cluster_weights = sum_by_key(labels, _sum_by_record(edges, yes * crossing, len(labels)), len(labels))

        is_reserved = np.zeros(
            len(labels), dtype=bool
        )  # no two questions of a batch concern the same records
        is_reserved[[record for pair in batch.pending_pairs for record in pair]] = True
        splits = [
            candidate
            for _, cluster_edges in edges.group_by_cluster(labels)
            for candidate in _iterate_split_candidates(cluster_edges, record_weights)
        ]
        by_cut_weight = attrgetter("cut_weight")
        queues = (
            _iterate_unlinked_candidates(batch, cluster_weights, is_reserved),
            _iterate_linked_candidates(batch, cluster_weights),
            sorted(splits, key=by_cut_weight),
        )
        for _, left_records, right_records in merge(*queues, key=by_cut_weight):
            if not (is_reserved[left_records].any() or is_reserved[right_records].any()) and (
                pair := batch.sample_unasked_pair(left_records, right_records)
            ):
                is_reserved[left_records] = is_reserved[right_records] = True
                yield SelectedPair(pair, "sparse")


def _sum_by_record(edges: Edges, values: FloatArray, size: int) -> FloatArray:
    return sum_by_key(edges.left, values, size) + sum_by_key(edges.right, values, size)


def _iterate_unlinked_candidates(
    batch: Batch, outgoing_weights: FloatArray, is_reserved: NDArray[np.bool_]
) -> Iterator[Candidate]:
    """Yield the cluster pairs that share no edge. The caller updates `is_reserved` between items."""
    order = batch.sort_clusters_by_size()
    for cluster, others in batch.iterate_unlinked_clusters(
        order[np.argsort(outgoing_weights[order].round(6), kind="stable")]
    ):
        for other in map(int, others[~is_reserved[others]]):
            if is_reserved[batch.members[cluster]].any():
                break
            yield Candidate(
                outgoing_weights[cluster] + outgoing_weights[other],
                batch.members[cluster],
                batch.members[other],
            )


def _iterate_linked_candidates(batch: Batch, outgoing_weights: FloatArray) -> Iterator[Candidate]:
    """Yield the cluster pairs that share an edge, by ascending cut weight."""
    weights = batch.edges.get_log_odds()
    low, high, yes = batch.edges.sum_between_clusters(batch.labels, weights.clip(min=0))
    *_, no = batch.edges.sum_between_clusters(batch.labels, -weights.clip(max=0))
    cut_weight = outgoing_weights[low] + outgoing_weights[high] - 2 * yes + np.maximum(yes, no)
    order = batch.rng.permutation(np.flatnonzero(np.abs(yes - no) < SETTLED_LOG_ODDS))
    for index in map(int, order[np.argsort(cut_weight[order], kind="stable")]):
        yield Candidate(cut_weight[index], batch.members[low[index]], batch.members[high[index]])


def _iterate_split_candidates(edges: Edges, record_weights: FloatArray) -> Iterator[Candidate]:
    """Yield the two sides of each merge that SCC makes inside one cluster."""
    records = np.union1d(edges.left, edges.right)
    weights = build_weights(records, edges)
    outgoing_weights = record_weights[records].tolist()
    groups = [[position] for position in range(len(records))]
    for kept, absorbed in iterate_merges(weights):
        small, large = sorted((groups[kept], groups[absorbed]), key=len)
        large_set = set(large)
        between = [
            weight for position in small for other, weight in weights[position].items() if other in large_set
        ]
        yes = sum(weight for weight in between if weight > 0)
        outgoing_weights[kept] += outgoing_weights[absorbed] - 2 * yes
        if sum(between) < SETTLED_LOG_ODDS:
            yield Candidate(outgoing_weights[kept] + yes, records[small], records[large])
        groups[kept], groups[absorbed] = large + small, []
