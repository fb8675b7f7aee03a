"""Hard cannot-link rules between clusters: duplicate-free sources and `cannot_differ` columns."""

import numpy as np
from scipy.sparse import csr_array

from perc.model.arrays import BoolArray, IntArray
from perc.model.inputs import ANY_SOURCE, NO_VALUE, Labels


class Exclusions:
    """Tracks, by cluster label, the sources and the `cannot_differ` codes that each cluster contains."""

    def __init__(self, sources: IntArray, cannot_differ: list[IntArray]) -> None:
        """Start from singletons. Each array has one code per record."""
        self._source_labels = np.flatnonzero(sources != ANY_SOURCE)
        self._sources = sources[self._source_labels]
        self._codes = np.array(cannot_differ, np.int64).reshape(-1, len(sources))
        self._index_sources()

    def find_conflicts(self, left: Labels, right: Labels) -> BoolArray:
        """Return whether each pair of clusters shares a source or has unequal codes in some column."""
        conflicts = np.zeros(len(left), bool)
        for codes in self._codes:
            conflicts |= (codes[left] != codes[right]) & (np.minimum(codes[left], codes[right]) != NO_VALUE)
        sourced = np.flatnonzero(self._has_source[left] & self._has_source[right])
        if len(sourced):
            shared = self._membership[left[sourced]].multiply(self._membership[right[sourced]])
            conflicts[sourced] |= np.diff(shared.indptr) > 0
        return conflicts

    def is_subsumed(self, clusters: Labels, targets: Labels) -> BoolArray:
        """Return whether merging each cluster into its target adds no exclusion to that target."""
        codes = self._codes[:, clusters]
        is_covered = ((codes == NO_VALUE) | (codes == self._codes[:, targets])).all(axis=0)
        is_subsumed: BoolArray = is_covered & ~self._has_source[clusters]
        return is_subsumed

    def absorb(self, clusters: Labels, hosts: Labels) -> None:
        """Merge each of `clusters` into the cluster with the label in `hosts`."""
        for codes in self._codes:
            np.maximum.at(codes, hosts, codes[clusters])
        if len(self._sources):
            new_labels = np.arange(self._codes.shape[1])
            new_labels[clusters] = hosts
            self._source_labels = new_labels[self._source_labels]
            self._index_sources()

    def _index_sources(self) -> None:
        shape = self._codes.shape[1], self._sources.max(initial=0) + 1
        entries = np.ones(len(self._sources), bool), (self._source_labels, self._sources)
        self._membership = csr_array(entries, shape=shape)
        self._has_source = np.diff(self._membership.indptr) > 0
