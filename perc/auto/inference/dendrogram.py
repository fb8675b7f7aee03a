"""The forest of merges that built a clustering. Nodes 0 to n - 1 are the records."""

from typing import NamedTuple

import numpy as np

from perc.model.arrays import BoolArray, FloatArray, IntArray
from perc.model.sorting import argsort_integers

NO_PARENT = -1


class MergeRound(NamedTuple):
    """Parallel arrays with an element for each node that merged. Parents get the next free node numbers."""

    children: IntArray
    parents: IntArray
    text_log_odds: FloatArray


class Paths(NamedTuple):
    """Parallel arrays with an element for each node that holds exactly one record of a pair."""

    pair_index: IntArray
    node: IntArray
    is_top: BoolArray  # the node is a child of the pair's lowest common ancestor, or is a root


class Dendrogram:
    """Arrays are by node. `sizes` counts records with their exact duplicates."""

    def __init__(self, rounds: list[MergeRound], copy_counts: IntArray) -> None:
        self._record_count = len(copy_counts)
        node_count = int(rounds[-1].parents.max()) + 1 if rounds else self._record_count
        self.parents, self.text_log_odds = np.full(node_count, NO_PARENT), np.zeros(node_count)
        self.sizes, self._leaf_counts = np.zeros((2, node_count), np.int32)
        self.sizes[: self._record_count], self._leaf_counts[: self._record_count] = copy_counts, 1
        for children, parents, text_log_odds in rounds:
            self.parents[children], self.text_log_odds[children] = parents, text_log_odds
            for counts in (self.sizes, self._leaf_counts):
                np.add.at(counts, parents, counts[children])

        # In depth-first order, the records of each node are one slice.
        self.roots = np.arange(node_count, dtype=np.int32)
        root_leaf_counts = self._leaf_counts * (self.parents == NO_PARENT)
        self._starts = root_leaf_counts.cumsum() - root_leaf_counts
        for children, parents, _ in reversed(rounds):
            order = argsort_integers(parents)
            children, parents = children[order], parents[order]
            offsets = self._leaf_counts[children].cumsum() - self._leaf_counts[children]
            self._starts[children] = self._starts[parents] + offsets - offsets[parents.searchsorted(parents)]
            self.roots[children] = self.roots[parents]
        self._records = np.empty(self._record_count, np.int64)
        self._records[self._starts[: self._record_count]] = np.arange(self._record_count)

    def get_records(self, node: int) -> IntArray:
        return self._records[self._starts[node] : self._starts[node] + self._leaf_counts[node]]

    def get_first_records(self, nodes: IntArray) -> IntArray:
        records: IntArray = self._records[self._starts[nodes]]
        return records

    def sum_over_ancestors(self, values: FloatArray) -> FloatArray:
        """Return for each record the sum of `values`, which are by node, from that record up to its root."""
        totals, ancestors = values.copy(), self.parents.copy()
        while len(nodes := np.flatnonzero(ancestors != NO_PARENT)):  # each pass doubles the nodes summed
            totals[nodes] += totals[ancestors[nodes]]
            ancestors[nodes] = ancestors[ancestors[nodes]]
        return totals[: self._record_count]

    def find_paths(self, left: IntArray, right: IntArray) -> Paths:
        """Return the nodes between each pair of records: up to their common ancestor, or to both roots."""
        pair_index = np.flatnonzero(left != right)
        lower, upper = left[pair_index], right[pair_index]
        steps = [(pair_index[:0], pair_index[:0], np.empty(0, bool))]
        while len(pair_index):
            # The side whose parent was made first climbs. Unsigned, a root's NO_PARENT comes last.
            lower_parent, upper_parent = self.parents[lower], self.parents[upper]
            swap = lower_parent.view(np.uint64) > upper_parent.view(np.uint64)
            lower, upper = np.where(swap, upper, lower), np.where(swap, lower, upper)
            is_top = lower_parent == upper_parent
            steps += [(pair_index, lower, is_top), (pair_index[is_top], upper[is_top], is_top[is_top])]
            pair_index, lower, upper = pair_index[~is_top], self.parents[lower[~is_top]], upper[~is_top]
        return Paths(*map(np.concatenate, zip(*steps, strict=True)))

    def list_ancestors(self, records: IntArray) -> IntArray:
        """Return a row for each depth, with the node of each of `records` there, or else NO_PARENT."""
        rows = [records]
        while (row := np.where(rows[-1] == NO_PARENT, NO_PARENT, self.parents[rows[-1]])).max() >= 0:
            rows.append(row)
        upward = np.array(rows)
        index = np.count_nonzero(upward >= 0, axis=0) - 1 - np.arange(len(rows))[:, None]
        return np.take_along_axis(upward, index, axis=0)
