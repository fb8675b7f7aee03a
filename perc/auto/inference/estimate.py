"""From a table's candidates and all judgements to a clustering, with the workers and weights behind it."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit, softmax

from perc.auto.inference.answer_model import AnswerModel
from perc.auto.inference.calibration import Calibration, LogisticCalibrator
from perc.auto.inference.candidate_table import CandidateTable
from perc.auto.inference.clustering import Clustering
from perc.auto.inference.cuts import Cuts
from perc.auto.inference.edges import ClusterEdges
from perc.auto.inference.exact_duplicates import refine_labels, separate_exact_duplicates
from perc.auto.inference.linkage import ClusterPriors, replace_exclusions
from perc.auto.inference.merging import ClusteringEvidence, build_constraint_edges
from perc.auto.inference.model_errors import LanguageModelErrors
from perc.auto.inference.parameters import InferenceParameters
from perc.auto.inference.textless import TextlessPrior
from perc.auto.inference.votes import AnsweredPairs, Judgements
from perc.auto.inference.worker_model import WorkerModel
from perc.clusterers import GraphClusterer
from perc.model.arrays import FloatArray, IntArray, encode_pairs
from perc.model.inputs import Labels, ResolutionInput


class Estimate(NamedTuple):
    """Records are numbered within the estimated table, which may be a region of the whole."""

    records: IntArray  # see `CandidateTable`
    calibrator: LogisticCalibrator
    regime_fits: list[Calibration]
    regime_probabilities: FloatArray
    calibration: Calibration  # that of the chosen regime, refined
    log_odds: FloatArray  # per candidate, calibrated, without its own votes
    clustering: Clustering
    answers: AnswerModel  # fitted to all votes, even if the rest ignores some


class TableEstimator:
    """Its estimates depend on the judgements alone, and not on earlier calls."""

    def __init__(
        self,
        table: CandidateTable,
        inputs: ResolutionInput,
        prior_weights: Mapping[str, float],
        parameters: InferenceParameters,
        whole_labels: Labels | None = None,
    ) -> None:
        """A region's clusters are not typical, so it takes its prior on their sizes from `whole_labels`."""
        self._whole_labels = whole_labels
        self.original, self._prior_weights, self._parameters = table, prior_weights, parameters
        self._graph_clusterer = (
            GraphClusterer(inputs.clusterer, len(table.records), inputs.seed) if inputs.clusterer else None
        )
        self._disputed_records: IntArray | None = None

    def compute_estimate(self, judgements: Judgements) -> Estimate:
        """If the crowd or a model turns out to be guessing, estimate again from the reliable workers."""
        judgements = judgements.renumber(self.original.records)
        self._separate_duplicates(judgements.list_rejected_pairs())
        answered = judgements.group_by_pair(self._table.candidates.exact_duplicate_of)
        estimate = self._fit(answered, judgements)
        people, models = estimate.answers.people, estimate.answers.models
        is_useful = models.useless_probability < self._parameters.max_useless_probability
        reliable = answered._replace(model_votes=answered.model_votes.select_workers(is_useful))
        if people.is_uninformative:
            contrast = np.diff(people.get_worker_yes_rates(), axis=0)[0]
            is_reliable = contrast > self._parameters.min_reliable_contrast
            reliable = reliable._replace(human_votes=answered.human_votes.select_workers(is_reliable))
        if reliable.vote_count == answered.vote_count:
            return estimate
        return self._fit(reliable, judgements)._replace(answers=estimate.answers)

    def _separate_duplicates(self, rejected_pairs: IntArray) -> None:
        """Restore the exact duplicates that one of `rejected_pairs` or a rule distinguishes."""
        table, parameters, record_count = self.original, self._parameters, len(self.original.records)
        left, right = table.candidates.exact_duplicate_of[rejected_pairs.T]
        disputed = np.unique(rejected_pairs[left == right])
        if self._disputed_records is not None and np.array_equal(disputed, self._disputed_records):
            return
        distinctions = [*table.must_match, *table.cannot_differ]
        if len(disputed):
            distinctions.append(np.full(record_count, -1))
            distinctions[-1][disputed] = disputed
        log_odds = np.full(record_count, parameters.duplicate_log_odds[0], float)
        log_odds[disputed] = parameters.duplicate_log_odds[1]
        candidates = separate_exact_duplicates(table.candidates, distinctions, log_odds)
        self._table, self._disputed_records = table._replace(candidates=candidates), disputed
        self._calibrator = LogisticCalibrator(
            candidates, self._prior_weights, partial(_cluster_by_text, self._table, parameters), parameters
        )

    def _fit(self, answered: AnsweredPairs, judgements: Judgements) -> Estimate:
        """Cluster, refit the workers, calibration and priors to that result, and cluster its pieces."""
        table, calibrator, parameters = self._table, self._calibrator, self._parameters
        candidates, design = table.candidates, calibrator.design
        fits, probabilities = calibrator.fit_regimes(self._build_answer_model(answered, judgements))
        best_fit = fits[-1] if probabilities[-1] > parameters.min_distrust_probability else fits[0]
        answers, constraints = best_fit.answers, build_constraint_edges(table, judgements.constraints)
        informative_count = answered.vote_count * min(1.0, 2 * (1 - answers.total_error_rate))
        priors = ClusterPriors(
            TextlessPrior.from_record_count(len(table.records)),
            validated_share=min(1.0, informative_count / parameters.answers_to_validate_scores),
        )

        def build_clustering(log_odds: FloatArray, pieces: Labels | None) -> Clustering:
            votes = ClusterEdges.from_votes(answered.left, answered.right, answers.vote_log_odds)
            evidence = ClusteringEvidence(log_odds, votes, constraints, priors)
            return Clustering(table, evidence, pieces, self._graph_clusterer, parameters)

        calibration, log_odds = best_fit, design.compute_log_odds(best_fit.weights)
        clustering, pieces = build_clustering(log_odds, None), np.zeros(len(table.records), np.int64)
        sizes = np.bincount(clustering.labels if self._whole_labels is None else self._whole_labels)
        sizes = sizes[sizes > 1]
        priors = priors._replace(
            third_record_log_odds=_estimate_third_record_log_odds(sizes, parameters),
            outlier_size=_estimate_outlier_size(sizes, parameters),
            size_shift=_estimate_size_shift(clustering.cuts, parameters) if len(log_odds) else 0.0,
        )
        for _ in range(3 if candidates.is_textless.any() else 1):
            for _ in range(5):
                context = clustering.compute_context_log_odds(answers.vote_log_odds)
                context = replace_exclusions(context, np.zeros(len(context)))
                answers.refit(context.clip(-parameters.max_context_log_odds, parameters.max_context_log_odds))
            if candidates.is_textless.any():
                answered_pairs = np.array([answered.left, answered.right])
                likely_pairs = np.array(candidates.get_endpoints())[:, log_odds > 0]
                textless = TextlessPrior.from_clustering(
                    clustering.labels, candidates.is_textless, answered_pairs, likely_pairs
                )
                priors = priors._replace(textless=textless)
            pieces = refine_labels(pieces, [clustering.find_pieces()])
            calibration = calibrator.refine(best_fit, clustering.compute_pair_log_odds(*design.sample_pairs))
            log_odds = design.compute_log_odds(calibration.weights)
            del clustering  # two of a large table may not fit in memory
            clustering = build_clustering(log_odds, pieces)
        # Merges by votes put new pairs in one cluster, and the votes on those may dispute a piece.
        if (
            answered.vote_count
            and ((finer := refine_labels(pieces, [clustering.find_pieces()])) != pieces).any()
        ):
            del clustering
            clustering = build_clustering(log_odds, finer)
        return Estimate(
            table.records, calibrator, fits, probabilities, calibration, log_odds, clustering, answers
        )

    def _build_answer_model(self, answered: AnsweredPairs, judgements: Judgements) -> AnswerModel:
        model_votes, seeds = answered.model_votes, self._table.candidates.seed_cluster
        seed_pairs = encode_pairs(seeds[answered.left], seeds[answered.right], len(seeds))
        isolated_log_odds = self._get_isolated_log_odds(answered)
        return AnswerModel(
            answered,
            WorkerModel(answered.human_votes, judgements.is_trusted, isolated_log_odds, self._parameters),
            LanguageModelErrors(model_votes, seed_pairs[model_votes.pair_index], self._parameters),
        )

    def _get_isolated_log_odds(self, answered: AnsweredPairs) -> FloatArray:
        """Return the prior log-odds of each pair of singleton seed clusters with text, and NaN for others."""
        candidates = self._table.candidates
        seeds, index = candidates.seed_cluster, candidates.find_candidates(answered.left, answered.right)
        sizes = np.bincount(
            seeds[candidates.exact_duplicate_of == np.arange(len(seeds))], minlength=len(seeds)
        )
        is_isolated = (sizes[seeds[answered.left]] * sizes[seeds[answered.right]] == 1) & (index >= 0)
        is_isolated &= ~candidates.is_textless[answered.left] & ~candidates.is_textless[answered.right]
        log_odds = np.full(len(index), np.nan)
        log_odds[is_isolated] = candidates.log_odds[index[is_isolated]]
        return log_odds


def _cluster_by_text(
    table: CandidateTable, parameters: InferenceParameters, log_odds: FloatArray
) -> Clustering:
    no_edges = ClusterEdges.from_votes(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
    priors = ClusterPriors(TextlessPrior.from_record_count(len(table.records)))
    return Clustering(table, ClusteringEvidence(log_odds, no_edges, no_edges, priors), None, None, parameters)


def _estimate_size_shift(cuts: Cuts, parameters: InferenceParameters) -> float:
    """Return the posterior mean of `ClusterPriors.size_shift`, from the votes on each answered cut."""
    answered = np.flatnonzero(abs(cuts.vote_log_odds) > 0.01)
    deviations = np.linspace(-5, 5, 41)
    shifts = parameters.size_shift_scale * deviations
    log_odds = cuts.text_log_odds[answered] + np.outer(shifts, np.log(cuts.pair_count[answered].clip(1)))
    by_cut = np.logaddexp(
        log_expit(-log_odds), log_expit(log_odds) + cuts.vote_log_odds[answered].clip(-20, 20)
    )
    return float(softmax(by_cut.sum(axis=1) - deviations**2 / 2) @ shifts) if len(answered) else 0.0


def _estimate_third_record_log_odds(sizes: IntArray, parameters: InferenceParameters) -> float:
    """Return a penalty of at most 0, lower where duplicates come in pairs, as between two clean tables."""
    share = (np.count_nonzero(sizes > 2) + 2) / (len(sizes) + 5)
    return min(0.0, parameters.third_record_weight * float(np.log(share / parameters.prior_share_above_two)))


def _estimate_outlier_size(sizes: IntArray, parameters: InferenceParameters) -> float:
    is_measurable = len(sizes) >= parameters.min_size_sample_count
    return float(np.quantile(sizes, parameters.outlier_size_quantile)) if is_measurable else np.inf
