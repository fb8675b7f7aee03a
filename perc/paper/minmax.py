"""A reconstruction of MinMax (Gruenheid and others): ask where the best paths for and against are closest.

A positive path follows yes votes, and a negative path crosses exactly one edge of no votes.
A path is as strong as its weakest edge.
"""

from collections.abc import Iterator

import numpy as np

from perc.graph.uncertain_graph import Edges
from perc.model.arrays import FloatArray, IntArray, encode_pairs, find_components
from perc.model.inputs import sort_pair
from perc.model.strategy import SelectedPair
from perc.paper.batch import Batch
from perc.paper.selector import Selector

LEVEL_COUNT = 10  # vote shares are compared in tenths
SAMPLES_PER_BLOCK = 4  # candidate pairs drawn for each record, and for each two clusters with an edge


class MinMax(Selector):
    def propose(self, batch: Batch) -> Iterator[SelectedPair]:
        # With no path either way there is no consensus at all.
        yield from (SelectedPair(pair, "unseparated") for pair in batch.iterate_unlinked_pairs())
        left, right = _sample_candidates(batch)
        agreement = np.abs(compute_consensus(batch.edges, self.inputs.record_count, left, right))
        # The quorum is one pair's full set of votes, but never a single vote.
        decided = (agreement == 1) & (self.inputs.max_votes > 1)
        undecided = batch.rng.permutation(np.flatnonzero(~decided))
        order = undecided[np.argsort(agreement[undecided], kind="stable")]
        for pair in map(sort_pair, left[order].tolist(), right[order].tolist()):
            if not batch.has_pending_question(*batch.get_cluster_pair(pair)) and batch.is_unasked(pair):
                yield SelectedPair(pair, "undecided")


def compute_consensus(edges: Edges, record_count: int, left: IntArray, right: IntArray) -> FloatArray:
    """Return, for each pair, the strength of its best positive path minus that of its best negative path."""
    yes = np.rint(edges.probability * LEVEL_COUNT)
    score = np.zeros(len(left))
    for level in range(1, LEVEL_COUNT + 1):
        positive, negative = edges.take(yes >= level), edges.take(LEVEL_COUNT - yes >= level)
        components = find_components(record_count, positive.left, positive.right)
        negative_keys = encode_pairs(components[negative.left], components[negative.right], record_count)
        score += components[left] == components[right]
        score -= np.isin(encode_pairs(components[left], components[right], record_count), negative_keys)
    return score / LEVEL_COUNT


def _sample_candidates(batch: Batch) -> tuple[IntArray, IntArray]:
    """Return random pairs inside each cluster, and between each pair of clusters that shares an edge."""
    low, high, _ = batch.edges.sum_between_clusters(batch.labels, batch.edges.probability)
    left_labels, right_labels = (
        np.tile(np.concatenate([side, batch.labels]), SAMPLES_PER_BLOCK) for side in (low, high)
    )
    return batch.members.sample_records(left_labels, batch.rng), batch.members.sample_records(
        right_labels, batch.rng
    )
