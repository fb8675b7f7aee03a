"""Stratified random draws of candidates, which measure the workers and expose wrong text scores."""

from collections.abc import Iterator

import numpy as np

from perc.auto.inference.estimate import Estimate
from perc.auto.inference.parameters import InferenceParameters
from perc.auto.selection.pair_picker import PairPicker, PickedPair
from perc.model.arrays import ClusterMembers, IntArray, sum_by_key

_INITIAL_ANSWER_COUNT = 70  # the time constant of the initial samples


def count_samples_due(answer_count: int, parameters: InferenceParameters) -> int:
    """Return how many of the first `answer_count` questions are samples."""
    initial_count = parameters.initial_sample_count * (1 - np.exp(-answer_count / _INITIAL_ANSWER_COUNT))
    return int(initial_count + parameters.sample_share * answer_count)


class CandidateSampler:
    def __init__(self, estimate: Estimate, picker: PairPicker) -> None:
        candidates, parameters = estimate.clustering.candidates, estimate.clustering.parameters
        self._picker, self._seeds = picker, ClusterMembers(candidates.seed_cluster)
        self._endpoints, self._is_inside_seed = candidates.get_endpoints(), candidates.is_inside_seed
        stratum, shares = np.digitize(estimate.log_odds, parameters.sample_strata), parameters.sample_shares
        left_sizes, right_sizes = (self._seeds.sizes[ends] for ends in self._endpoints)
        weight = np.where(self._is_inside_seed, 1, left_sizes * right_sizes) ** 0.7
        self._probability = weight * (shares / sum_by_key(stratum, weight, len(shares)).clip(1))[stratum]

    def draw_candidates(self, count: int) -> IntArray:
        """Return `count` candidate indices, drawn with replacement from every stratum of log-odds."""
        if not len(self._probability):
            return np.empty(0, np.int64)
        return self._picker.rng.choice(
            len(self._probability), count, p=self._probability / self._probability.sum()
        )

    def pick_new_pair(self, candidate: int) -> PickedPair | None:
        """Return a record pair of `candidate` that the respondent has not seen, if there is one."""
        ends = [side[candidate] for side in self._endpoints]
        sides = (np.array([end]) if self._is_inside_seed[candidate] else self._seeds[end] for end in ends)
        picked = self._picker.pick_pair(*(side[self._picker.rank_records(side)] for side in sides))
        return picked if picked and picked.is_new else None

    def generate_samples(self, max_draws: int) -> Iterator[PickedPair]:
        return filter(None, map(self.pick_new_pair, self.draw_candidates(max_draws).tolist()))
