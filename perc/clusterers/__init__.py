"""The paper's clusterers. Each is a module with one `cluster` function of the type `Clusterer`."""

from collections.abc import Callable
from importlib import import_module

import numpy as np

from perc.graph.uncertain_graph import ClusterCache, Edges
from perc.model.arrays import IntArray, canonicalize_labels, find_components
from perc.model.inputs import Labels

Weights = list[dict[int, float]]
"""For each record, in the order of visiting, the log-odds of a match with each record it has an edge to."""

Clusterer = Callable[[Weights], list[int]]
"""Gives each record a cluster number that is not negative."""

TIE_TOLERANCE = 1e-6  # a sum of log-odds this small is a tie, up to rounding error


class GraphClusterer:
    """Runs a clusterer on each group of records linked by positive edges, when that group changes.

    No clusterer joins records without a chain of positive edges, so the groups are independent.
    """

    def __init__(self, name: str, size: int, seed: int) -> None:
        self._clusterer: Clusterer = import_module(f"{__name__}.{name}").cluster
        self._visit_order = np.random.default_rng(seed).random(size)
        self._by_group = ClusterCache(self._cluster_group)

    def __call__(self, edges: Edges) -> Labels:
        positive = edges.take(edges.probability > 0.5)
        groups = find_components(len(self._visit_order), positive.left, positive.right)
        labels = np.arange(len(self._visit_order))
        for records, group_labels in self._by_group(edges, groups).values():
            labels[records] = group_labels
        # Moves can leave a cluster disconnected, and splitting it does not lower the likelihood.
        inner_edges = positive.take(labels[positive.left] == labels[positive.right])
        return find_components(len(labels), inner_edges.left, inner_edges.right)

    def _cluster_group(self, edges: Edges) -> tuple[IntArray, Labels]:
        records = np.union1d(edges.left, edges.right)
        records = records[np.argsort(self._visit_order[records])]
        return records, records[canonicalize_labels(self._clusterer(build_weights(records, edges)))]


def build_weights(records: IntArray, edges: Edges) -> Weights:
    """Return the log-odds of `edges`, with each record reindexed by its position in `records`."""
    index_of = {record: index for index, record in enumerate(records.tolist())}
    weights: Weights = [{} for _ in records]
    for a, b, weight in zip(
        edges.left.tolist(), edges.right.tolist(), edges.get_log_odds().tolist(), strict=True
    ):
        weights[index_of[a]][index_of[b]] = weights[index_of[b]][index_of[a]] = weight
    return weights
