"""How well the answers support a clustering: the paper's likelihood and reliability, in log10."""

from functools import partial
from typing import NamedTuple

import numpy as np

from perc.graph.possible_worlds import SAMPLE_COUNT, PossibleWorlds
from perc.graph.uncertain_graph import ClusterCache, Edges
from perc.model.arrays import FloatArray, IntArray, find_components
from perc.model.inputs import Labels


class Reliability(NamedTuple):
    """Reliability is minus infinity until every pair of clusters shares an edge, so it has two parts."""

    finite: float
    unseparated: int  # cluster pairs that no answer separates


def compute_likelihood(edges: Edges, labels: Labels) -> float:
    is_inside = labels[edges.left] == labels[edges.right]
    return float(np.log10(np.where(is_inside, edges.probability, 1 - edges.probability)).sum())


def compute_edge_survival(edges: Edges, labels: Labels) -> tuple[IntArray, IntArray, FloatArray]:
    """Return each pair of clusters that shares an edge, and 1 - Discon: the probability that all survive."""
    with np.errstate(divide="ignore"):
        left_labels, right_labels, log_survival = edges.sum_between_clusters(
            labels, np.log(edges.probability)
        )
    return left_labels, right_labels, np.exp(log_survival)


class ReliabilityMeter:
    """Computes reliability, caching each cluster's Connect until its edges change."""

    def __init__(self, seed: int) -> None:
        self._connectivity_cache = ClusterCache(partial(_compute_log_connectivity, seed=seed))

    def __call__(self, edges: Edges, labels: Labels) -> Reliability:
        # A cluster formed from its fields may have no answers inside. Its answered parts are scored.
        inner = edges.take(labels[edges.left] == labels[edges.right])
        components = find_components(len(labels), inner.left, inner.right)
        component = components[inner.left]
        is_tree = np.bincount(component)[component] < np.bincount(components)[component]
        log_connectivity = np.log10(inner.probability[is_tree]).sum()  # every edge of a tree must survive
        log_connectivity += sum(self._connectivity_cache(inner.take(~is_tree), components).values())

        *_, survival = compute_edge_survival(edges, labels)
        cluster_count = int(np.count_nonzero(labels == np.arange(len(labels))))
        unseparated = cluster_count * (cluster_count - 1) // 2 - len(survival)
        return Reliability(float(log_connectivity + np.log10(1 - survival).sum()), unseparated)


def _compute_log_connectivity(edges: Edges, seed: int) -> float:
    """Return log10 Connect. Pendant edges must all survive, so only the 2-core needs possible worlds."""
    total = 0.0
    while len(edges.left):
        _, endpoints, degree = np.unique([edges.left, edges.right], return_inverse=True, return_counts=True)
        is_tree = len(degree) == len(edges.left) + 1
        is_pendant = (degree[endpoints.reshape(2, -1)] == 1).any(axis=0) | is_tree
        if not is_pendant.any():
            return total + float(np.log10(PossibleWorlds(edges, seed).connectivity or 0.5 / SAMPLE_COUNT))
        total += float(np.log10(edges.probability[is_pendant]).sum())
        edges = edges.take(~is_pendant)
    return total
