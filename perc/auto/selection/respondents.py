"""What question selection needs to know about who will answer: people, or one language model."""

from abc import ABC, abstractmethod
from collections import Counter

import numpy as np

from perc.auto.inference.estimate import Estimate
from perc.auto.inference.similarity_bins import SimilarityBins
from perc.model.arrays import FloatArray
from perc.model.evidence import Evidence
from perc.model.inputs import Pair


class Respondent(ABC):
    yes_rates: FloatArray  # on a true non-match and on a true match
    relative_cost = 1.0  # of an answer, to a person's
    pending_counts: Counter[Pair]
    answer_count: int  # abstentions included
    is_uninformative: bool  # its answers so far have been little better than guesses
    min_answer_count: int  # before that ends the questions

    @abstractmethod
    def count_remaining_votes(self, pair: Pair) -> int: ...

    @abstractmethod
    def has_answered(self, representatives: Pair) -> bool: ...

    @abstractmethod
    def get_marginal_information(self, representatives: Pair) -> float:
        """Return the information in one more answer on this pair, from 0 to 1."""


class People(Respondent):
    def __init__(self, estimate: Estimate, evidence: Evidence, max_votes: int) -> None:
        self._evidence, self._max_votes = evidence, max_votes
        people, answered, parameters = (
            estimate.answers.people,
            estimate.answers.answered,
            estimate.clustering.parameters,
        )
        votes = answered.human_votes
        counts = np.bincount(votes.pair_index, minlength=len(answered.left)) + votes.abstention_counts
        left, right = (
            estimate.records[ends[counts > 0]].tolist() for ends in (answered.left, answered.right)
        )
        pairs = zip(left, right, strict=True)
        self._information = dict(
            zip(pairs, people.compute_marginal_information()[counts > 0].tolist(), strict=True)
        )
        self.yes_rates, self.pending_counts = people.get_crowd_yes_rates(), evidence.pending_counts
        self.answer_count = int(counts.sum())
        self.is_uninformative = people.is_uninformative
        self.min_answer_count = parameters.min_answers_to_stop[0]

    def count_remaining_votes(self, pair: Pair) -> int:
        return self._evidence.get_remaining_votes(pair, self._max_votes)

    def has_answered(self, representatives: Pair) -> bool:
        return representatives in self._information

    def get_marginal_information(self, representatives: Pair) -> float:
        return float(self._information.get(representatives, 1.0))


class LanguageModel(Respondent):
    def __init__(self, estimate: Estimate, evidence: Evidence, name: str, bins: SimilarityBins) -> None:
        self._evidence, self._name, self._bins = evidence, name, bins
        models, parameters = estimate.answers.models, estimate.clustering.parameters
        votes = estimate.answers.answered.model_votes
        index = votes.workers.index(name)
        bin_yes_rates = models.get_bin_yes_rates(index)
        contrast = bin_yes_rates[1] - bin_yes_rates[0]
        self._bin_information = ((contrast.clip(0) + 1e-3) / (contrast.max(initial=0) + 1e-3)) ** 2
        self.yes_rates, self.relative_cost = bin_yes_rates[:, contrast.argmax()], parameters.model_cost_ratio
        self.pending_counts = Counter(pair for pair, model in evidence.model_pending if model == name)
        self.answer_count = sum(answer.worker == name for answer in evidence.answers)
        decided_share = (np.count_nonzero(votes.worker_index == index) + 1) / (self.answer_count + 1)
        self.is_uninformative = bool(1 - decided_share * contrast.max() > parameters.max_useful_error_rate)
        # A stopped model gives no more answers, so a wrong verdict would never be corrected.
        can_stop_early = (
            models.useless_probability[index] > parameters.early_stop_probability
            or decided_share < parameters.min_decided_share
        )
        self.min_answer_count = parameters.min_answers_to_stop[1] * (1 if can_stop_early else 2)

    def count_remaining_votes(self, pair: Pair) -> int:
        return int(self._evidence.is_open_for_model(pair, self._name))

    def has_answered(self, representatives: Pair) -> bool:
        return (representatives, self._name) in self._evidence.opinions

    def get_marginal_information(self, representatives: Pair) -> float:
        return float(self._bin_information[self._bins.get_bin(representatives)])
