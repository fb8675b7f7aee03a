"""Picks the record pair to ask about, given the two sets of records to compare."""

from collections import Counter
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from perc.auto.inference.estimate import Estimate
from perc.auto.selection.respondents import Respondent
from perc.model.arrays import FloatArray, IntArray
from perc.model.inputs import Labels, Pair, ResolutionInput, sort_pair


class PickedPair(NamedTuple):
    pair: Pair  # by index in the whole table
    representatives: Pair  # of the two records' exact duplicates, by index in the estimate's table
    marginal_information: float  # of one more answer, from 0 to 1
    is_new: bool  # the respondent has no answer on it, received or pending


class AllowedPairs:
    """The askable pairs of `inputs.pairs`, keyed by their records' representatives."""

    def __init__(self, inputs: ResolutionInput, exact_duplicate_of: Labels) -> None:
        self.exact_duplicate_of, representative = exact_duplicate_of, exact_duplicate_of.tolist()
        self.by_representatives = {
            sort_pair(representative[left], representative[right]): (left, right)
            for left, right in sorted(inputs.pairs or (), reverse=True)
            if inputs.is_askable((left, right))
        }
        left, right = np.array(list(self.by_representatives), np.int64).reshape(-1, 2).T
        self.ends = left, right


class PairPicker:
    """Serves one batch of questions, and counts the pairs reserved in that batch as pending."""

    def __init__(
        self,
        inputs: ResolutionInput,
        estimate: Estimate,
        respondent: Respondent,
        allowed: AllowedPairs | None,
        rng: np.random.Generator,
    ) -> None:
        self.respondent, self.rng, self.allowed_pairs = respondent, rng, allowed.ends if allowed else None
        self._inputs, self._allowed = inputs, allowed
        clustering, answered = estimate.clustering, estimate.answers.answered
        self._parameters, self._records = clustering.parameters, estimate.records
        self._representative = clustering.candidates.exact_duplicate_of
        self._reserved_counts = Counter[Pair]()
        # How often each record was shown. The fraction breaks ties.
        self._shown_counts = rng.random(len(self._records))[clustering.candidates.content_rank]
        self._shown_counts += np.bincount(
            np.append(answered.left, answered.right), minlength=len(self._records)
        )

    def list_pending_pairs(self) -> tuple[IntArray, IntArray, IntArray]:
        """Return the two representatives of each pair that awaits answers, and how many it awaits."""
        pending = self.respondent.pending_counts
        pairs = self._records.searchsorted(np.array(list(pending), np.int64).reshape(-1, 2))
        left, right = self._representative[pairs.T]
        return left, right, np.array(list(pending.values()), np.int64)

    def rank_records(self, records: IntArray, log_values: FloatArray | float = 0.0) -> IntArray:
        """Return the indices that sort `records` best first.

        Rarely shown records are preferred: one atypical record misleads all workers.
        """
        return np.argsort(self._parameters.repeated_record_penalty * self._shown_counts[records] - log_values)

    def pick_pair(self, left_records: IntArray, right_records: IntArray) -> PickedPair | None:
        """Return the most informative askable pair across the two ranked lists, or None if there is none."""
        pairs = product(left_records.tolist(), right_records.tolist())
        askable = filter(None, (self._find_askable(sort_pair(*pair)) for pair in pairs))
        best, best_score = None, -1.0
        for picked, pending_count in islice(askable, self._parameters.max_pairs_examined):
            score = picked.marginal_information * 0.7**pending_count
            if score == 1:
                return picked
            if score > best_score:
                best, best_score = picked, score
        return best

    def reserve_pair(self, picked: PickedPair) -> Pair:
        self._reserved_counts[picked.pair] += 1
        self._shown_counts[list(picked.representatives)] += 1
        return picked.pair

    def _find_askable(self, representatives: Pair) -> tuple[PickedPair, int] | None:
        """Return the pair to show for `representatives` and its pending count, or None if it is closed."""
        in_table = self._records.item(representatives[0]), self._records.item(representatives[1])
        pair = self._allowed.by_representatives.get(in_table) if self._allowed else in_table
        if pair is None or not self._inputs.is_askable(pair):
            return None
        if self.respondent.count_remaining_votes(pair) <= self._reserved_counts[pair]:
            return None
        pending_count = self.respondent.pending_counts[pair] + self._reserved_counts[pair]
        is_new = not pending_count and not self.respondent.has_answered(in_table)
        information = self.respondent.get_marginal_information(in_table)
        return PickedPair(pair, representatives, information, is_new), pending_count
