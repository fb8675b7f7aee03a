"""Chooses the two records that test a cut best."""

import numpy as np
from scipy.special import log_expit

from perc.auto.inference.clustering import Clustering
from perc.auto.inference.cuts import CutIndex, Cuts
from perc.auto.selection.pair_picker import PairPicker, PickedPair
from perc.model.arrays import FloatArray, IntArray

_MIN_LOG_ODDS = -3  # of an inner cut, so that a cluster's every record stays comparable


class CutTester:
    def __init__(self, cuts: Cuts, index: CutIndex, clustering: Clustering, picker: PairPicker) -> None:
        self._cuts, self._index, self._picker = cuts, index, picker
        self._members, self._log_membership = clustering.members, clustering.log_membership
        self._log_match = np.append(log_expit(cuts.log_odds.clip(_MIN_LOG_ODDS)), 0)  # the last is for -1
        self._enclosing_cuts: dict[int, IntArray] = {}

    def pick_outer_pair(self, cut: int) -> PickedPair | None:
        """Prefer the surest members: a "no" on a doubtful one says little of its cluster."""
        sides = []
        for cluster in (self._cuts.smaller[cut], self._cuts.cluster[cut]):
            records = self._members[cluster]
            if len(records) > 1:
                records = records[self._picker.rank_records(records, self._log_membership[records])]
            sides.append(records)
        return self._picker.pick_pair(*sides)

    def pick_inner_pair(self, cut: int, gain: FloatArray) -> tuple[PickedPair | None, IntArray]:
        """Return a pair and the cuts that it crosses. `gain` is by cut, and ends in a 0 for index -1.

        One "yes" confirms every cut that its pair crosses, so a pair is worth the sum of their gains, each
        times the probability that the others hold.
        """
        cluster = self._cuts.cluster[cut]
        records, enclosing = self._members[cluster], self._get_enclosing_cuts(cluster)
        log_match = self._log_match[enclosing]
        relative_gain, is_inside = gain[enclosing] * np.exp(-log_match), (enclosing == cut).any(axis=0)

        inside = np.flatnonzero(is_inside)
        log_values = log_match[:, inside].sum(axis=0) + np.log(relative_gain[:, inside].sum(axis=0))
        inside = inside[self._picker.rank_records(records[inside], log_values)]
        outside, first = np.flatnonzero(~is_inside), inside[:1]
        is_crossed = enclosing[:, outside] != enclosing[:, first]
        log_holds, total_gain = (
            (is_crossed * (values[:, outside] + values[:, first])).sum(axis=0)
            for values in (log_match, relative_gain)
        )
        outside = outside[self._picker.rank_records(records[outside], log_holds + np.log(total_gain))]

        picked = self._picker.pick_pair(records[inside], records[outside])
        ends = enclosing[:, records.searchsorted(picked.representatives) if picked else [0, 0]]
        return picked, ends[ends[:, 0] != ends[:, 1]].ravel()

    def _get_enclosing_cuts(self, cluster: int) -> IntArray:
        if cluster not in self._enclosing_cuts:
            self._enclosing_cuts[cluster] = self._index.list_enclosing_cuts(self._members[cluster])
        return self._enclosing_cuts[cluster]
