"""Decides which records to estimate again as answers arrive. A replay of the same log gives the same result.

A small table is estimated whole. A large one has a *baseline*: an estimate of the whole, refitted each time
that the answers double. Between refits only the *region* that answers and constraints touch is estimated.
The region also holds the latest appended records, which the baseline leaves out, and their likely matches.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from perc.auto.inference.candidate_table import CandidateTable
from perc.auto.inference.estimate import Estimate, TableEstimator
from perc.auto.inference.parameters import InferenceParameters
from perc.auto.inference.results import EstimateReport, TableResult
from perc.auto.inference.similarity_bins import SimilarityBins
from perc.auto.inference.votes import JudgementReader, Judgements
from perc.auto.scoring.matcher import TableMatcher
from perc.auto.scoring.scored_candidates import ScoredCandidates
from perc.model.arrays import ClusterMembers, IntArray, find_components
from perc.model.evidence import Evidence
from perc.model.inputs import ResolutionInput
from perc.model.sorting import argsort_integers, sort_distinct


class Estimator:
    """Serves every `Evidence` about one version of the records."""

    def __init__(
        self,
        matcher: TableMatcher,
        inputs: ResolutionInput,
        prior_weights: Mapping[str, float],
        parameters: InferenceParameters,
        previous: "Estimator | None",
    ) -> None:
        """`previous` served the records from which `matcher` was updated, so its baseline may be reused."""
        self._inputs, self._prior_weights, self._parameters = inputs, prior_weights, parameters
        self._table = CandidateTable.from_inputs(inputs, matcher.candidates)
        self.is_large = inputs.record_count >= parameters.min_regional_record_count and inputs.pairs is None
        self.similarity_bins = SimilarityBins(inputs.fields, parameters.model_similarity_boundaries)
        self._reader = JudgementReader([], inputs.models, self.similarity_bins)
        self._baseline_count: int = inputs.record_count - self.is_large * matcher.appended_count
        self._appended_region = self._list_appended_region()
        self._whole: TableEstimator
        self._baseline: _Baseline | None
        if previous and previous._baseline_count == self._baseline_count < inputs.record_count:
            self._whole, self._baseline = previous._whole, previous._baseline
        else:
            table = self._table.select_prefix(self._baseline_count)
            self._whole, self._baseline = TableEstimator(table, inputs, prior_weights, parameters), None

    def compute_result(self, evidence: Evidence) -> TableResult:
        judgements = self._read_judgements(evidence)
        if not self.is_large:
            return TableResult(EstimateReport(self._whole.compute_estimate(judgements)))
        baseline = self._get_baseline(judgements)
        if not len(touched := np.append(judgements.list_records(), self._appended_region)):
            return TableResult(baseline.report)
        region = self._estimate_region(baseline, touched, judgements)
        return TableResult(baseline.report, EstimateReport(region))

    def estimate_for_questions(self, evidence: Evidence, question_count: int) -> tuple[Estimate, Estimate]:
        """For a large table, return estimates of a region that holds the best questions and of the whole."""
        judgements = self._read_judgements(evidence)
        baseline = self._get_baseline(judgements)
        pending = np.array(
            [*evidence.pending_counts, *(pair for pair, _ in evidence.model_pending)], np.int64
        )
        touched = baseline.expand_region(
            np.r_[judgements.list_records(), pending.ravel(), self._appended_region]
        )
        cut_count = max(self._parameters.min_region_cut_count, 3 * question_count)
        records = np.r_[0, touched, baseline.find_doubtful_records(cut_count, touched)]
        return self._estimate_region(baseline, records, judgements), baseline.report.estimate

    def _list_appended_region(self) -> IntArray:
        """Return the records that the baseline leaves out, and one of each seed cluster they may join."""
        candidates, appended = self._table.candidates, self._table.records[self._baseline_count :]
        if not len(appended):
            return appended
        left, right = candidates.get_endpoints(candidates.log_odds > self._parameters.min_appended_log_odds)
        return np.append(appended, left[right >= self._baseline_count])

    def _read_judgements(self, evidence: Evidence) -> Judgements:
        if self._reader.answers is not evidence.answers:
            self._reader = JudgementReader(evidence.answers, self._inputs.models, self.similarity_bins)
        return self._reader.read_judgements(evidence)

    def _get_baseline(self, judgements: Judgements) -> "_Baseline":
        multiple = len(judgements.answers) // self._parameters.first_refit_answer_count
        count = self._parameters.first_refit_answer_count * (2 ** multiple.bit_length() // 2)
        fitted = judgements.take_answers(count, self._baseline_count)
        if self._baseline is None or not fitted.has_answers_of(self._baseline.judgements):
            self._baseline = None  # two of a large table may not fit in memory
            self._baseline = _Baseline(
                fitted, self._whole.compute_estimate(fitted), self._whole.original.candidates
            )
        return self._baseline

    def _estimate_region(self, baseline: "_Baseline", records: IntArray, judgements: Judgements) -> Estimate:
        table = self._table.select_region(baseline.expand_region(records))
        whole_labels = baseline.report.estimate.clustering.labels
        estimator = TableEstimator(table, self._inputs, self._prior_weights, self._parameters, whole_labels)
        return estimator.compute_estimate(judgements)


class _Baseline:
    def __init__(self, judgements: Judgements, estimate: Estimate, candidates: ScoredCandidates) -> None:
        self.judgements, self.report, self._candidates = judgements, EstimateReport(estimate), candidates

    def expand_region(self, records: IntArray) -> IntArray:
        """Return `records` with all that share a cluster, a seed cluster or their cells, ascending."""
        labels, members = self._components
        is_appended = records >= len(labels)
        expanded = members.list_records(sort_distinct(labels[records[~is_appended]]))
        return sort_distinct(np.append(expanded, records[is_appended]))

    def find_doubtful_records(self, cut_count: int, excluded: IntArray) -> IntArray:
        """Return a record of each side of the `cut_count` costliest cuts that are not within `excluded`."""
        sides, is_excluded = self._ranked_cut_sides, np.zeros(len(self.report.labels), bool)
        is_excluded[excluded[excluded < len(is_excluded)]] = True
        return sides[:, np.flatnonzero(~is_excluded[sides].all(axis=0))[:cut_count]].ravel()

    @cached_property
    def _components(self) -> tuple[IntArray, ClusterMembers]:
        candidates, records = self._candidates, self.report.estimate.records
        links = self.report.labels, candidates.seed_cluster, candidates.exact_duplicate_of
        labels = find_components(len(records), np.tile(records, len(links)), np.concatenate(links))
        return labels, ClusterMembers(labels)

    @cached_property
    def _ranked_cut_sides(self) -> IntArray:
        cuts, errors = self.report.estimate.clustering.cuts, self.report.cut_errors
        # Non-negative floats sort as their bits do.
        order = argsort_integers(errors.astype(np.float32).view(np.uint32))[::-1][: len(self.report.labels)]
        return np.array([cuts.smaller[order], cuts.cluster[order]])
