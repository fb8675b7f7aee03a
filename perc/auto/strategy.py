"""Implements the `Strategy` interface with scored candidates, inference and question selection."""

from copy import copy
from typing import Self

import numpy as np

from perc.auto.encoding import infer_column_types
from perc.auto.inference.design_matrix import correct_log_odds
from perc.auto.inference.estimator import Estimator
from perc.auto.inference.parameters import DEFAULT_PARAMETERS
from perc.auto.inference.results import TableResult
from perc.auto.scoring.lookup import compute_entity_probabilities
from perc.auto.scoring.matcher import TableMatcher
from perc.auto.selection.acquisition import select_questions
from perc.auto.selection.pair_picker import AllowedPairs, PairPicker
from perc.auto.selection.respondents import LanguageModel, People
from perc.model.arrays import FloatArray, IntArray
from perc.model.blas import limit_blas_threads
from perc.model.column_types import ColumnType
from perc.model.evidence import Evidence
from perc.model.exported_matcher import ExportedMatcher
from perc.model.inputs import Labels, ResolutionInput
from perc.model.strategy import MatchProbabilities, SelectedPair, StopReason, Strategy, WorkerRates


class Auto(Strategy):
    def __init__(self, inputs: ResolutionInput, evidence: Evidence, features: bytes | None = None) -> None:
        super().__init__(inputs, evidence)
        self._matcher = TableMatcher.load(inputs, features)
        self._start_inference(None)

    def derive(self, inputs: ResolutionInput, evidence: Evidence) -> Self:
        derived = copy(self)
        derived.inputs, derived.evidence, derived._cached = inputs, evidence, None
        if inputs is not self.inputs:
            derived._matcher = self._matcher.update(inputs)
            derived._start_inference(self._estimator)
        return derived

    def get_labels(self) -> Labels:
        return self._get_result().labels.copy()

    def select_pairs(self, limit: int) -> list[SelectedPair]:
        selection = self._select_questions(limit, None)
        return [] if isinstance(selection, StopReason) else selection

    def select_model_pairs(self, limit: int, model: str) -> list[SelectedPair]:
        selection = self._select_questions(limit, model)
        return [] if isinstance(selection, StopReason) else selection

    def get_stop_reason(self, model: str | None = None) -> StopReason | None:
        selection = self._select_questions(1, model)
        return selection if isinstance(selection, StopReason) else None

    def get_match_probabilities(self) -> MatchProbabilities:
        return self._get_result().compute_probabilities()

    def get_match_probabilities_of(self, records: IntArray) -> MatchProbabilities:
        return self._get_result().compute_probabilities(records)

    def get_expected_pair_errors(self) -> FloatArray:
        return self._get_result().compute_expected_pair_errors()

    def get_worker_rates(self) -> dict[str, WorkerRates]:
        answers = self._get_result().estimate.answers
        names = answers.answered.human_votes.workers + answers.answered.model_votes.workers
        rates = np.hstack([answers.people.get_worker_yes_rates(), answers.models.get_worker_yes_rates()])
        active = {answer.worker for answer in self.evidence.answers}
        return {
            name: WorkerRates(1 - true_positive_rate, false_positive_rate)
            for name, (false_positive_rate, true_positive_rate) in zip(names, rates.T.tolist(), strict=True)
            if name in active
        }

    def match_record(self, record: dict[str, str], labels: Labels) -> dict[int, float]:
        pairs = self._matcher.score_record(record)
        if pairs is None:
            return {}
        log_odds = correct_log_odds(self._get_learned_weights(), pairs.log_odds, pairs.features)
        return compute_entity_probabilities(labels[pairs.labels[1:]], pairs.endpoints, log_odds)

    def export_matcher(self) -> bytes:
        overrides = self.inputs.column_types
        inferred = infer_column_types(self.inputs.fields, overrides)
        # A column that was ignored only for its values here, such as a blank one, may be of use next time.
        column_types = {
            name: kind for name, kind in inferred.items() if kind != ColumnType.IGNORE
        } | overrides
        return ExportedMatcher(column_types, self._get_learned_weights()).serialize()

    def dump_candidate_cache(self) -> bytes:
        return self._matcher.dump()

    def _get_learned_weights(self) -> dict[str, float]:
        estimate = self._get_result().table_estimate
        return estimate.calibrator.design.export_weights(estimate.calibration.weights)

    def _start_inference(self, previous: Estimator | None) -> None:
        inputs = self.inputs
        prior_weights = {} if inputs.matcher is None else ExportedMatcher.parse(inputs.matcher).weights
        self._estimator: Estimator = Estimator(
            self._matcher, inputs, prior_weights, DEFAULT_PARAMETERS, previous
        )
        self._cached: tuple[tuple[int, int], TableResult] | None = None
        self._allowed_pairs: AllowedPairs | None = None

    def _get_result(self) -> TableResult:
        version = len(self.evidence.answers), len(self.evidence.trusted_workers)
        if self._cached is None or self._cached[0] != version:
            self._cached = None  # two results of a large table may not fit in memory
            with limit_blas_threads():
                self._cached = version, self._estimator.compute_result(self.evidence)
        return self._cached[1]

    def _select_questions(self, limit: int, model: str | None) -> list[SelectedPair] | StopReason:
        with limit_blas_threads():
            return self._rank_questions(limit, model)

    def _rank_questions(self, limit: int, model: str | None) -> list[SelectedPair] | StopReason:
        inputs, evidence = self.inputs, self.evidence
        if self._estimator.is_large:
            estimate, table_estimate = self._estimator.estimate_for_questions(evidence, limit)
        else:
            estimate = table_estimate = self._get_result().estimate
        representative = estimate.clustering.candidates.exact_duplicate_of
        is_stale = self._allowed_pairs is None or self._allowed_pairs.exact_duplicate_of is not representative
        if inputs.pairs is not None and is_stale:
            self._allowed_pairs = AllowedPairs(inputs, representative)
        respondent = (
            People(estimate, evidence, inputs.max_votes)
            if model is None
            else LanguageModel(estimate, evidence, model, self._estimator.similarity_bins)
        )
        rng = np.random.default_rng([inputs.seed, len(evidence.changed_pairs)])
        picker = PairPicker(inputs, estimate, respondent, self._allowed_pairs, rng)
        return select_questions(estimate, table_estimate, picker, limit)
