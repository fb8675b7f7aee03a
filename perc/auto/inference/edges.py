"""Additive evidence on the edges between clusters."""

from typing import NamedTuple

import numpy as np

from perc.model.arrays import BoolArray, FloatArray, IntArray, encode_pairs, sum_by_key
from perc.model.inputs import Labels
from perc.model.sorting import factorize_integers


class ClusterEdges(NamedTuple):
    """Parallel arrays with one element per edge. The last four are summed when clusters merge."""

    left: IntArray
    right: IntArray
    scored_pairs: FloatArray  # record pairs that have a text score
    expected_matches: FloatArray  # the sum of those pairs' match probabilities
    vote_log_odds: FloatArray  # the log-likelihood ratio of the answers
    support: FloatArray  # the part of that from pairs whose answers favour a match

    @classmethod
    def from_text(
        cls, left: IntArray, right: IntArray, probability: FloatArray, pair_count: FloatArray | float = 1.0
    ) -> "ClusterEdges":
        """Build edges that each stand for `pair_count` record pairs of the given match `probability`."""
        no_votes = np.zeros(len(left))
        return cls(left, right, np.full(len(left), pair_count), probability * pair_count, no_votes, no_votes)

    @classmethod
    def from_votes(cls, left: IntArray, right: IntArray, log_odds: FloatArray) -> "ClusterEdges":
        return cls(left, right, np.zeros(len(left)), np.zeros(len(left)), log_odds, log_odds.clip(0))

    def concatenate(self, *others: "ClusterEdges") -> "ClusterEdges":
        return ClusterEdges(*map(np.concatenate, zip(self, *others, strict=True)))

    def select(self, mask: BoolArray) -> "ClusterEdges":
        indices = np.flatnonzero(mask)
        return ClusterEdges._make(column[indices] for column in self)

    def select_within(self, labels: Labels) -> "ClusterEdges":
        """Return the edges whose two ends have the same label."""
        return self.select(labels[self.left] == labels[self.right])

    def contract(self, labels: Labels) -> "ClusterEdges":
        """Return one summed edge per pair of distinct labels, sorted by label."""
        left, right = labels[self.left], labels[self.right]
        crossing = np.flatnonzero(left != right)
        keys = encode_pairs(left, right, len(labels))[crossing]
        del left, right
        # Edges that are already distinct and sorted need no aggregation.
        if len(keys) == len(self.left) and (keys[1:] > keys[:-1]).all():
            return ClusterEdges(*np.divmod(keys, len(labels)), *self[2:])
        keys, inverse_index = factorize_integers(keys)
        sums = (sum_by_key(inverse_index, column[crossing], len(keys)) for column in self[2:])
        return ClusterEdges(*np.divmod(keys, len(labels)), *sums)


def hash_pairs(left: IntArray, right: IntArray) -> FloatArray:
    """Return a pseudo-random number in [0, 1) for each unordered pair of integers (SplitMix64 mixing)."""
    state = encode_pairs(left, right, 1 << 31).astype(np.uint64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        state = (state ^ (state >> np.uint64(30))) * np.uint64(multiplier)
    return (state >> np.uint64(11)) / 2.0**53
