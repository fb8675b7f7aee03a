"""The paper's uncertain graph: each answered pair is an edge whose probability is its share of yes."""

from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from perc.model.arrays import FloatArray, IntArray, encode_pairs, group_by_key, sum_by_key
from perc.model.evidence import Evidence
from perc.model.inputs import Labels, Pair, ResolutionInput, sources_can_match

Result = TypeVar("Result")

# Unanimous votes are clipped short of certainty, so that contradicting edges have finite log-odds.
MIN_ERROR_PROBABILITY = 0.01
CONSTRAINT_LOG_ODDS = 1e6


class Edges(NamedTuple):
    left: IntArray
    right: IntArray
    probability: FloatArray  # exactly 0 or 1 only for a constraint

    def take(self, selector: IntArray | NDArray[np.bool_]) -> "Edges":
        return Edges(self.left[selector], self.right[selector], self.probability[selector])

    def get_log_odds(self) -> FloatArray:
        with np.errstate(divide="ignore"):
            weights: FloatArray = np.log(self.probability) - np.log(1 - self.probability)
        return weights.clip(-CONSTRAINT_LOG_ODDS, CONSTRAINT_LOG_ODDS)

    def group_by_cluster(self, labels: Labels) -> Iterator[tuple[int, "Edges"]]:
        """Yield the label and the inner edges of each cluster that has any."""
        inner_edges = np.flatnonzero(labels[self.left] == labels[self.right])
        return (
            (label, self.take(cluster_edges))
            for label, cluster_edges in group_by_key(labels[self.left[inner_edges]], inner_edges)
        )

    def sum_between_clusters(
        self, labels: Labels, values: FloatArray
    ) -> tuple[IntArray, IntArray, FloatArray]:
        """Return each pair of clusters that shares an edge, and the sum of `values` over those edges."""
        left_labels, right_labels = labels[self.left], labels[self.right]
        is_crossing = left_labels != right_labels
        keys, inverse_index = np.unique(
            encode_pairs(left_labels, right_labels, len(labels))[is_crossing], return_inverse=True
        )
        return (
            keys // len(labels),
            keys % len(labels),
            sum_by_key(inverse_index, values[is_crossing], len(keys)),
        )


class UncertainGraph:
    """Builds the edges from `evidence` incrementally, reading each answer once."""

    def __init__(self, inputs: ResolutionInput, evidence: Evidence) -> None:
        self._sources, self.evidence = inputs.sources, evidence
        self._rows = {pair: row for row, pair in enumerate(evidence.constraints)}
        self._constraint_values = np.array(list(evidence.constraints.values()), dtype=float)
        self._pairs = np.array(list(self._rows), dtype=np.int64).reshape(-1, 2)
        self._votes = np.zeros((len(self._rows), 2), dtype=np.int64)  # no, yes
        self._read_count = 0
        self._edges: Edges | None = None

    def get_edges(self) -> Edges:
        """Return the edges. The same object is returned until an answer arrives."""
        if self._edges is None or self._read_count < len(self.evidence.answers):
            self._read_new_answers()
            yes_share = self._votes[:, 1] / self._votes.sum(axis=1).clip(1)
            probability = yes_share.clip(MIN_ERROR_PROBABILITY, 1 - MIN_ERROR_PROBABILITY)
            probability[: len(self._constraint_values)] = self._constraint_values
            self._edges = Edges(self._pairs[:, 0], self._pairs[:, 1], probability)
        return self._edges

    def _read_new_answers(self) -> None:
        rows, vote_columns = [], []
        new_pairs: list[Pair] = []
        for pair, _, same in self.evidence.answers[self._read_count :]:
            if same is None:
                continue
            if pair not in self._rows:
                if not sources_can_match(self._sources[pair[0]], self._sources[pair[1]]):
                    continue
                self._rows[pair] = len(self._rows)
                new_pairs.append(pair)
            rows.append(self._rows[pair])
            vote_columns.append(int(same))
        self._read_count = len(self.evidence.answers)
        self._pairs = np.vstack([self._pairs, np.array(new_pairs, dtype=np.int64).reshape(-1, 2)])
        self._votes = np.pad(self._votes, ((0, len(new_pairs)), (0, 0)))
        np.add.at(self._votes, (rows, vote_columns), 1)


class ClusterCache(Generic[Result]):
    """Applies `compute` to each cluster's inner edges, and caches the result until they change."""

    def __init__(self, compute: Callable[[Edges], Result]) -> None:
        self._compute = compute
        self._cache: dict[bytes, Result] = {}

    def __call__(self, edges: Edges, labels: Labels) -> dict[int, Result]:
        previous_cache, self._cache, results = self._cache, {}, {}
        for label, cluster_edges in edges.group_by_cluster(labels):
            key = b"".join(column.tobytes() for column in cluster_edges)
            results[label] = self._cache[key] = (
                previous_cache[key] if key in previous_cache else self._compute(cluster_edges)
            )
        return results
