"""Ranks each pair among the other pairs of its two records."""

import numpy as np

from perc.model.arrays import FloatArray, IntArray, sum_by_key


class PairRanking:
    def __init__(self, group_count: int, endpoints: IntArray, score: FloatArray) -> None:
        """`endpoints` has a row for each side and a column for each pair. `score` is from 0 to 1."""
        self._endpoints, self._score = endpoints, score
        groups, scores = endpoints.ravel(), np.tile(score, 2)
        order = np.argsort(groups * 2.0 - scores.clip(0, 1))
        self._sorted_scores = np.append(scores[order], np.float32(0))
        self._counts = np.bincount(groups, minlength=group_count)
        self._starts = self._counts.cumsum() - self._counts
        ranks = np.empty(len(groups), np.int64)
        ranks[order] = np.arange(len(groups)) - self._starts[groups[order]]
        self.ranks = ranks.reshape(2, -1)

    def get_scores_at(self, rank: int) -> FloatArray:
        """Return for each group the score of its pair of this `rank`, or 0 if it has too few pairs."""
        return self._sorted_scores[np.where(rank < self._counts, self._starts + rank, -1)]

    def compute_leads(self) -> FloatArray:
        """Return each pair's score less that of the best other pair, a row for each side."""
        best, second = self.get_scores_at(0)[self._endpoints], self.get_scores_at(1)[self._endpoints]
        return self._score - np.where(self.ranks == 0, second, best)


def sum_over_pairs(group_count: int, endpoints: IntArray, values: FloatArray) -> FloatArray:
    """Return for each group the sum of `values` over the pairs that it is in."""
    return sum_by_key(endpoints[0], values, group_count) + sum_by_key(endpoints[1], values, group_count)


def sort_sides(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the smaller and the larger of two rows, so that a feature does not depend on which is left."""
    return np.minimum(values[0], values[1]), np.maximum(values[0], values[1])
