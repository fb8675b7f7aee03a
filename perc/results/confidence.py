"""How certain each record's entity is, computed from the match probabilities of pairs."""

import numpy as np

from perc.model.arrays import FloatArray, IntArray, canonicalize_labels, find_components
from perc.model.inputs import Labels
from perc.model.strategy import MatchProbabilities

UNSCORED_PROBABILITY = 0.5  # between parts of an entity that no scored pair connects


def compute_confidences(labels: Labels, probabilities: MatchProbabilities) -> FloatArray:
    """Return, for each record, the probability that it is in the right entity.

    For a singleton, that is one minus its highest match probability. For any other record, it is the
    weakest edge on the strongest path to the majority of its entity.
    """
    labels = canonicalize_labels(labels)
    best_match = np.zeros(len(labels))
    for records in (probabilities.left, probabilities.right):
        np.maximum.at(best_match, records, probabilities.probability)
    is_singleton = np.bincount(labels)[labels] == 1
    edges = find_spanning_forest(_get_inner_edges(labels, probabilities), len(labels))
    return np.where(is_singleton, 1 - best_match, _find_joining_probabilities(edges, len(labels)))


def _find_joining_probabilities(forest: MatchProbabilities, record_count: int) -> FloatArray:
    """Merge along the edges in order. Return the last edge at which each record's side was not the larger."""
    node_count = record_count + len(forest.left)  # of the dendrogram, whose leaves are the records
    parents, ancestors, sizes = list(range(node_count)), list(range(node_count)), [1] * node_count
    joining_probabilities = [-1.0] * node_count
    edges = zip(*(column.tolist() for column in forest), strict=True)
    for node, (*children, probability) in enumerate(edges, record_count):
        for side, child in enumerate(children):
            while ancestors[child] != child:
                ancestors[child] = child = ancestors[ancestors[child]]
            children[side] = child
        sizes[node] = sizes[children[0]] + sizes[children[1]]
        for child in children:
            parents[child] = ancestors[child] = node
            if 2 * sizes[child] <= sizes[node]:
                joining_probabilities[child] = probability
    for node in reversed(range(node_count)):
        if (inherited := joining_probabilities[parents[node]]) >= 0:
            joining_probabilities[node] = inherited
    return np.array(joining_probabilities[:record_count])


def split_uncertain(labels: Labels, probabilities: MatchProbabilities, min_confidence: float) -> Labels:
    """Split each entity into the parts that pairs with a probability of `min_confidence` or more connect."""
    edges = _get_inner_edges(canonicalize_labels(labels), probabilities)
    left, right, _ = edges.take(edges.probability >= min_confidence)
    return find_components(len(labels), left, right)


def find_spanning_forest(edges: MatchProbabilities, record_count: int) -> MatchProbabilities:
    """Return a maximum spanning forest of the distinct pairs in `edges`, the most probable edge first."""
    from scipy.sparse import coo_array  # imported here so that `import perc` does not load SciPy
    from scipy.sparse.csgraph import minimum_spanning_tree

    if not len(edges.left):
        return edges
    edges = edges.take(np.argsort(-edges.probability, kind="stable"))
    ranks = np.arange(1, len(edges.left) + 1)  # as weights, they break ties and identify the edges
    graph = coo_array((ranks, (edges.left, edges.right)), shape=(record_count, record_count))
    chosen: IntArray = np.sort(minimum_spanning_tree(graph).data).astype(np.int64) - 1
    return edges.take(chosen)


def _get_inner_edges(labels: Labels, probabilities: MatchProbabilities) -> MatchProbabilities:
    """Return the scored pairs inside entities, plus the edges that are needed to connect each entity."""
    edges = probabilities.take(labels[probabilities.left] == labels[probabilities.right])
    parts = np.unique(find_components(len(labels), edges.left, edges.right))
    detached = parts[parts != labels[parts]]
    fallback = MatchProbabilities(labels[detached], detached, np.full(len(detached), UNSCORED_PROBABILITY))
    return edges.concatenate(fallback)
