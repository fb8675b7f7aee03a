"""The interface between the resolver and a method of clustering records and selecting questions."""

from abc import ABC, abstractmethod
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np

from perc.errors import InvalidInput
from perc.model.arrays import BoolArray, FloatArray, IntArray
from perc.model.evidence import Evidence
from perc.model.inputs import Labels, Pair, ResolutionInput


class SelectedPair(NamedTuple):
    pair: Pair
    reason: str  # one word, which is stored with the question


class MatchProbabilities(NamedTuple):
    """The pairs of record indices that a strategy has scored, and the probability that each is a match."""

    left: IntArray
    right: IntArray
    probability: FloatArray

    @classmethod
    def create_empty(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    def take(self, selector: IntArray | BoolArray) -> "MatchProbabilities":
        return MatchProbabilities(self.left[selector], self.right[selector], self.probability[selector])

    def select_incident(self, records: IntArray) -> "MatchProbabilities":
        """Return the pairs that have a record among `records`."""
        return self.take(np.isin(self.left, records) | np.isin(self.right, records))

    def concatenate(self, other: "MatchProbabilities") -> "MatchProbabilities":
        return MatchProbabilities(*(np.r_[own, added] for own, added in zip(self, other, strict=True)))


class WorkerRates(NamedTuple):
    miss: float  # the false negative rate: "different" on a true match
    false_yes: float  # the false positive rate: "same" on a true non-match


class StopReason(StrEnum):
    """Why a strategy selects no more questions."""

    SETTLED = "settled"  # no answer is expected to be worth its cost
    EXHAUSTED = "exhausted"  # the uncertain pairs cannot be asked again
    UNINFORMATIVE = "uninformative"  # the answers have stopped improving the result


class Strategy(ABC):
    def __init__(self, inputs: ResolutionInput, evidence: Evidence, features: bytes | None = None) -> None:
        """`features` is an earlier result of `dump_candidate_cache`; it is ignored if it is stale."""
        self.inputs, self.evidence = inputs, evidence

    def derive(self, inputs: ResolutionInput, evidence: Evidence) -> Self:
        """Return a strategy for changed records, constraints or answers, reusing what is still valid.

        `inputs is self.inputs` if the records are unchanged. This strategy must remain usable.
        """
        return type(self)(inputs, evidence, self.dump_candidate_cache())

    @abstractmethod
    def get_labels(self) -> Labels:
        """Return the best clustering under the evidence so far."""

    @abstractmethod
    def select_pairs(self, limit: int) -> list[SelectedPair]:
        """Return up to `limit` questions for people, best first. The resolver marks them as pending."""

    def select_model_pairs(self, limit: int, model: str) -> list[SelectedPair]:
        """Return up to `limit` distinct pairs for which `Evidence.is_open_for_model` holds, best first."""
        closed_count = len(self.evidence.opinions) + len(self.evidence.model_pending)
        selected = self.select_pairs((limit + closed_count) * self.inputs.max_votes)
        distinct = {question.pair: question for question in selected}
        return [distinct[pair] for pair in distinct if self.evidence.is_open_for_model(pair, model)][:limit]

    def get_stop_reason(self, model: str | None = None) -> StopReason | None:
        """Return why no question is left for people, or for `model`; None if one is, or it is unknown."""
        return None

    @abstractmethod
    def get_match_probabilities(self) -> MatchProbabilities: ...

    def get_match_probabilities_of(self, records: IntArray) -> MatchProbabilities:
        """Return the scored pairs that have a record among `records`."""
        return self.get_match_probabilities().select_incident(records)

    @abstractmethod
    def get_expected_pair_errors(self) -> FloatArray:
        """Return an array, indexed by label, of the expected wrong pairs with a record in that cluster."""

    @abstractmethod
    def get_worker_rates(self) -> dict[str, WorkerRates]: ...

    def match_record(self, record: dict[str, str], labels: Labels) -> dict[int, float]:
        """Return, by label, the probability that the unseen `record` belongs to that cluster of `labels`."""
        raise InvalidInput("a lookup needs the strategy auto, since the others ignore the fields")

    def export_matcher(self) -> bytes:
        """Return the learned parameters, without record text, in the form that `inputs.matcher` takes."""
        raise InvalidInput("exporting a matcher needs the strategy auto, since the others ignore the fields")

    def dump_candidate_cache(self) -> bytes | None:
        """Return what was expensive to compute from the records alone."""
        return None
