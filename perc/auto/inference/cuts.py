"""The decisions in a clustering that could be wrong, and which of them each pair of records tests."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from perc.auto.inference.dendrogram import NO_PARENT, Dendrogram
from perc.model.arrays import (
    BoolArray,
    FloatArray,
    IndexArray,
    IntArray,
    encode_pairs,
    find_sorted,
    sum_by_key,
)
from perc.model.inputs import Labels
from perc.model.sorting import argsort_integers

BETWEEN_CLUSTERS = -1


class Cuts(NamedTuple):
    """Parallel arrays. An *outer* cut is two clusters that could merge; an *inner* cut could split one."""

    node: IndexArray  # the subcluster that could split off, in the dendrogram, or BETWEEN_CLUSTERS
    smaller: IntArray  # the smaller cluster, or the one that contains the subcluster
    cluster: IntArray  # the larger cluster, or the one that contains the subcluster
    text_log_odds: FloatArray  # that the two sides match
    vote_log_odds: FloatArray
    pair_count: FloatArray  # record pairs across the cut

    def concatenate(self, *others: "Cuts") -> "Cuts":
        return Cuts(*map(np.concatenate, zip(self, *others, strict=True)))

    @property
    def is_outer(self) -> BoolArray:
        is_outer: BoolArray = self.node == BETWEEN_CLUSTERS
        return is_outer

    @property
    def log_odds(self) -> FloatArray:
        return self.text_log_odds + self.vote_log_odds

    def get_log_odds(self, selector: IntArray | BoolArray) -> FloatArray:
        return self.text_log_odds[selector] + self.vote_log_odds[selector]

    @property
    def error_probability(self) -> FloatArray:
        """The probability that the clustering is wrong at each cut."""
        probability: FloatArray = expit(np.where(self.is_outer, 1, -1) * self.log_odds)
        return probability


class Crossings(NamedTuple):
    """Parallel arrays with an element for each cut that each pair crosses, and `outer_cut` by pair.

    A pair is a match if the sides of all its cuts match. Its *top* cuts are those where its records meet:
    its outer cut, or else the subclusters that one merge joined, which are a single decision.
    """

    pair_index: IntArray
    cut_index: IntArray
    is_top: BoolArray
    outer_cut: IntArray  # or -1

    @property
    def is_separating(self) -> BoolArray:
        """Whether the pair has a record on each side of the cut. Otherwise one is in another cluster."""
        is_separating: BoolArray = self.is_top | (self.outer_cut[self.pair_index] < 0)
        return is_separating

    def combine(self, log_odds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """From `log_odds` by crossing, return two log-probabilities of a match.

        The first is by pair. The second is by crossing, given that the sides of its cut match.
        """
        log_probability = log_expit(log_odds)
        lower, top, top_count = (
            sum_by_key(self.pair_index, values, len(self.outer_cut))
            for values in (log_probability * ~self.is_top, log_probability * self.is_top, self.is_top)
        )
        total = lower + top / top_count.clip(1)
        return total, np.where(self.is_top, lower[self.pair_index], total[self.pair_index] - log_probability)


class CutIndex:
    """Finds the cuts that pairs of records cross."""

    def __init__(self, cuts: Cuts, labels: Labels, dendrogram: Dendrogram) -> None:
        self._labels, self._dendrogram = labels, dendrogram
        outer, inner = np.flatnonzero(cuts.is_outer), np.flatnonzero(~cuts.is_outer)
        keys = encode_pairs(cuts.smaller[outer], cuts.cluster[outer], len(labels))
        order = argsort_integers(keys)
        # Each lookup table ends in -1, so that an index of -1 maps to itself.
        self._outer_keys, self._cut_of_key = keys[order], np.append(outer[order], -1)
        self._cut_of_node = np.full(len(dendrogram.parents) + 1, -1)
        self._cut_of_node[cuts.node[inner]] = inner

    def find_outer_cuts(self, left: IntArray, right: IntArray) -> IntArray:
        """Return the index of the cut between the clusters of each pair of records, or -1."""
        left, right, cuts = self._labels[left], self._labels[right], np.full(len(left), -1)
        is_outer = left != right
        keys = encode_pairs(left[is_outer], right[is_outer], len(self._labels))
        cuts[is_outer] = self._cut_of_key[find_sorted(self._outer_keys, keys)]
        return cuts

    def find_crossings(self, left: IntArray, right: IntArray) -> Crossings:
        paths, outer_cut = self._dendrogram.find_paths(left, right), self.find_outer_cuts(left, right)
        inner_cut, outer = self._cut_of_node[paths.node], np.flatnonzero(outer_cut >= 0)
        is_cut = inner_cut >= 0
        return Crossings(
            np.append(outer, paths.pair_index[is_cut]),
            np.append(outer_cut[outer], inner_cut[is_cut]),
            np.append(np.ones(len(outer), bool), paths.is_top[is_cut]),
            outer_cut,
        )

    def list_enclosing_cuts(self, records: IntArray) -> IntArray:
        """Return a column for each of `records`, with the cut of its node at each depth, or -1."""
        return self._cut_of_node[self._dendrogram.list_ancestors(records)]


def build_inner_cuts(dendrogram: Dendrogram, labels: Labels) -> Cuts:
    """Return a cut, without votes, for each subcluster that is at most half of its cluster."""
    sizes, parents, roots = dendrogram.sizes, dendrogram.parents, dendrogram.roots
    remainder = sizes[roots] - sizes
    is_cut = (parents != NO_PARENT) & (sizes <= remainder)
    halves = np.flatnonzero((sizes == remainder) & (parents == roots))
    is_cut[np.delete(halves, np.unique(roots[halves], return_index=True)[1])] = False  # two halves, one cut
    nodes = np.flatnonzero(is_cut)
    clusters, pair_count = labels[dendrogram.get_first_records(nodes)], 1.0 * sizes[nodes] * remainder[nodes]
    return Cuts(
        nodes.astype(np.int32),
        clusters,
        clusters,
        dendrogram.text_log_odds[nodes],
        np.zeros(len(nodes)),
        pair_count,
    )


def convert_to_log_odds(log_probability: FloatArray) -> FloatArray:
    log_odds: FloatArray = log_probability - np.log(-np.expm1(log_probability.clip(max=-1e-300)))
    return log_odds
