"""The state of a run while one batch of questions is selected."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import coo_array, csr_array

from perc.graph.uncertain_graph import Edges
from perc.model.arrays import ClusterMembers, IntArray
from perc.model.evidence import Evidence
from perc.model.inputs import ANY_SOURCE, Labels, Pair, ResolutionInput, sort_pair, sources_can_match


class Batch:
    def __init__(
        self,
        inputs: ResolutionInput,
        evidence: Evidence,
        edges: Edges,
        labels: Labels,
        allowed: IntArray | None,
    ) -> None:
        self.inputs, self.edges, self.labels = inputs, edges, labels
        self.members = ClusterMembers(labels)
        self.rng = np.random.default_rng([inputs.seed, len(evidence.changed_pairs)])
        self.pending_pairs: set[Pair] = set()  # including those of this batch
        self._pending_cluster_pairs: set[Pair] = set()
        self._evidence, self._allowed = evidence, allowed
        for pair in evidence.pending_counts:
            self.mark_pending(pair)

    def mark_pending(self, pair: Pair) -> None:
        self.pending_pairs.add(pair)
        self._pending_cluster_pairs.add(self.get_cluster_pair(pair))

    def get_cluster_pair(self, pair: Pair) -> Pair:
        return sort_pair(int(self.labels[pair[0]]), int(self.labels[pair[1]]))

    def has_pending_question(self, a: int, b: int) -> bool:
        """Return whether a question between the clusters `a` and `b` is pending."""
        return sort_pair(a, b) in self._pending_cluster_pairs

    def is_unasked(self, pair: Pair) -> bool:
        """Return whether `pair` is askable and has never been asked."""
        evidence = self._evidence
        is_used = (
            pair in self.pending_pairs
            or pair in evidence.answer_counts
            or pair in evidence.retired
            or pair in evidence.constraints
        )
        return not is_used and pair[0] != pair[1] and self.inputs.is_askable(pair)

    def sample_unasked_pair(self, left_records: IntArray, right_records: IntArray) -> Pair | None:
        """Return a random unasked pair with one record from each array, or None."""
        others = self.rng.permutation(right_records).tolist()
        pairs = (sort_pair(a, b) for a in self.rng.permutation(left_records).tolist() for b in others)
        return next(filter(self.is_unasked, pairs), None)

    def sample_pair_between(self, a: int, b: int) -> Pair | None:
        """Return an unasked pair between the clusters `a` and `b`, or None if one is pending."""
        return (
            None
            if self.has_pending_question(a, b)
            else self.sample_unasked_pair(self.members[a], self.members[b])
        )

    def sort_clusters_by_size(self) -> IntArray:
        """Return the cluster labels by descending size, with ties in random order."""
        shuffled = self.rng.permutation(self.members.clusters)
        return shuffled[np.argsort(-self.members.sizes[shuffled], kind="stable")]

    def iterate_unlinked_clusters(self, order: IntArray) -> Iterator[tuple[int, IntArray]]:
        """Yield each cluster in `order`, with the later askable clusters that it shares no edge with.

        They are computed lazily, since there can be a billion such pairs.
        """
        rank = np.zeros(self.inputs.record_count, dtype=np.int64)
        rank[order] = np.arange(len(order))
        linked = self._build_cluster_adjacency(rank, self.edges.left, self.edges.right)
        allowed = None if self._allowed is None else self._build_cluster_adjacency(rank, *self._allowed.T)
        sources = self._cluster_sources[order]
        get_compatible_positions = lru_cache(maxsize=16)(
            lambda source: np.flatnonzero(sources_can_match(source, sources))
        )
        for position, cluster in enumerate(order.tolist()):
            partners = (
                get_compatible_positions(sources[position])
                if allowed is None
                else _get_row_columns(allowed, position)
            )
            later = partners[partners.searchsorted(position, side="right") :]
            if len(later):
                yield cluster, order[later[~np.isin(later, _get_row_columns(linked, position))]]

    def iterate_unlinked_pairs(self) -> Iterator[Pair]:
        """Yield one record pair for each pair of clusters that shares no edge, largest clusters first."""
        for cluster, others in self.iterate_unlinked_clusters(self.sort_clusters_by_size()):
            yield from filter(None, (self.sample_pair_between(cluster, int(other)) for other in others))

    def iterate_random_pairs(self) -> Iterator[Pair]:
        """Yield every unasked pair, in uniformly random order."""
        if self._allowed is not None:
            shuffled = self._allowed[self.rng.permutation(len(self._allowed))]
            yield from filter(self.is_unasked, ((int(a), int(b)) for a, b in shuffled))
            return
        # With records sorted by source, a record's partners are one run at the end of the list.
        order = np.argsort(self.inputs.sources, kind="stable")
        sources = self.inputs.sources[order]
        after_source = np.searchsorted(sources, sources, side="right")
        first_partner = np.where(sources == ANY_SOURCE, np.arange(1, len(order) + 1), after_source)
        ends = np.cumsum(len(order) - first_partner)
        for index in _iterate_shuffled_range(int(ends[-1]) if len(ends) else 0, self.rng):
            position = ends.searchsorted(index, side="right")
            if self.is_unasked(pair := sort_pair(int(order[position]), int(order[index - ends[position]]))):
                yield pair

    @cached_property
    def _cluster_sources(self) -> IntArray:
        """By label, the source that all of a cluster's records share, or ANY_SOURCE."""
        sources = self.inputs.sources.copy()
        sources[self.labels[sources != sources[self.labels]]] = ANY_SOURCE
        return sources

    def _build_cluster_adjacency(self, rank: IntArray, left: IntArray, right: IntArray) -> csr_array:
        ends = np.sort([rank[self.labels[left]], rank[self.labels[right]]], axis=0)
        return coo_array((np.ones(len(left), dtype=bool), tuple(ends)), shape=(len(rank),) * 2).tocsr()


def _get_row_columns(adjacency: csr_array, row: int) -> IntArray:
    columns: IntArray = adjacency.indices[adjacency.indptr[row] : adjacency.indptr[row + 1]]
    return columns


def _iterate_shuffled_range(count: int, rng: np.random.Generator) -> Iterator[int]:
    """Yield a permutation of `range(count)`, by a Fisher-Yates shuffle that stores only its swaps."""
    swapped: dict[int, int] = {}
    for position in range(count):
        drawn = int(rng.integers(position, count))
        yield swapped.get(drawn, drawn)
        swapped[drawn] = swapped.pop(position, position)
