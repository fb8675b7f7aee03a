"""Questions that test the clustering's cuts, in order of the record pairs that they should correct."""

import heapq
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from perc.auto.inference.clustering import Clustering
from perc.auto.inference.cuts import BETWEEN_CLUSTERS, CutIndex
from perc.auto.selection.cut_pairs import CutTester
from perc.auto.selection.pair_picker import PairPicker, PickedPair
from perc.auto.selection.unexplored_cuts import add_unexplored_cuts
from perc.model.arrays import FloatArray, sum_by_key


class CutQueue:
    """A lazy greedy priority queue. `has_uncertain_cuts` is True if any cut exceeds `min_gain`."""

    def __init__(
        self, clustering: Clustering, picker: PairPicker, requested_count: int, match_count: float
    ) -> None:
        """`match_count` is the number of matching record pairs in the whole table."""
        self._clustering, self._picker = clustering, picker
        cuts, index, parameters = clustering.cuts, clustering.cut_index, clustering.parameters
        self.min_gain = parameters.min_expected_gain * max(1.0, match_count / 1000) ** 0.5
        self.min_gain *= picker.respondent.relative_cost
        if clustering.is_textless.any():
            cuts = add_unexplored_cuts(clustering, requested_count, picker.allowed_pairs)
            index = CutIndex(cuts, clustering.labels, clustering.dendrogram)
            self.min_gain *= float(np.clip(np.exp(clustering.priors.textless.log_odds) / 0.04, 0.02, 1))
        self._cuts, self._tester = cuts, CutTester(cuts, index, clustering, picker)
        left, right, counts = picker.list_pending_pairs()
        crossings = index.find_crossings(left, right)
        counts = counts[crossings.pair_index] * crossings.is_separating
        error = expit(-abs(cuts.log_odds))
        # One noisy answer is less likely to reverse a cut that is nearly settled.
        gain = cuts.pair_count * error * (0.35 + 0.5 * error)
        gain *= parameters.pending_discount ** sum_by_key(crossings.cut_index, counts, len(gain))
        self._initial_gain: FloatArray = gain
        self.has_uncertain_cuts = bool((gain > self.min_gain).any())

    def generate_questions(self) -> Iterator[tuple[PickedPair, str, float]]:
        """Reserve and yield (pair, reason, expected gain) while the gain exceeds `min_gain`."""
        cuts, initial_gain = self._cuts, self._initial_gain
        gain, discount = np.append(initial_gain, 0), self._clustering.parameters.pending_discount
        eligible = np.flatnonzero(initial_gain > self.min_gain)
        unevaluated = iter(eligible[np.argsort(-gain[eligible], kind="stable")].tolist())
        heap: list[tuple[float, int]] = []  # (negated upper bound on the gain, cut index)
        next_cut = next(unevaluated, None)
        # By cluster, the probability that no question of this batch changes it.
        unchanged_probability = np.ones(len(self._clustering.sizes))
        while next_cut is not None or heap:
            if next_cut is not None and (not heap or initial_gain[next_cut] > -heap[0][0]):
                cut, upper_bound, next_cut = next_cut, initial_gain[next_cut], next(unevaluated, None)
            else:
                negated_bound, cut = heapq.heappop(heap)
                upper_bound = -negated_bound
            is_merge, cluster = cuts.node[cut] == BETWEEN_CLUSTERS, cuts.smaller[cut]
            actual_gain, picked, tested = gain[cut] * unchanged_probability[cluster], None, np.array([cut])
            if actual_gain >= 0.99 * upper_bound:
                if is_merge:
                    picked = self._tester.pick_outer_pair(cut)
                else:
                    picked, tested = self._tester.pick_inner_pair(cut, gain)
                actual_gain *= picked.marginal_information if picked else 0
            if actual_gain <= self.min_gain:
                continue
            if picked is None or actual_gain < 0.99 * upper_bound:
                heapq.heappush(heap, (-actual_gain, cut))
                continue
            self._picker.reserve_pair(picked)
            yield picked, "merge" if is_merge else "split", actual_gain * gain[tested].sum() / gain[cut]
            gain[tested] *= discount
            unchanged_probability[cluster] *= expit(abs(cuts.text_log_odds[cut] + cuts.vote_log_odds[cut]))
            heapq.heappush(heap, (-actual_gain * discount, cut))
