"""Learns from the answers a linear correction to the candidates' log-odds.

Answers that contradict the text have two explanations: the workers err, or the text scores are wrong for
this table. Each *regime* is a prior on the correction's size. The correction and the workers' error rates
are fitted jointly under each, and the regimes are compared by their marginal likelihood.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit, softmax

from perc.auto.inference.answer_model import AnswerModel
from perc.auto.inference.clustering import Clustering
from perc.auto.inference.design_matrix import FIXED_ROW_NAMES, DesignMatrix
from perc.auto.inference.linkage import replace_exclusions
from perc.auto.inference.parameters import InferenceParameters, Regime
from perc.auto.scoring.scored_candidates import ScoredCandidates
from perc.model.arrays import FloatArray, IntArray, sum_by_key

_MAX_LOG_ODDS = 10


class Calibration(NamedTuple):
    """A Gaussian approximation to the posterior of the weights under one regime."""

    regime: Regime
    weights: FloatArray
    covariance: FloatArray
    answers: AnswerModel
    log_likelihood: float
    log_prior: float  # of the regime and the weights, with the posterior's volume
    tempering: float  # the factor on the log-likelihood


class _TrainingSet(NamedTuple):
    columns: FloatArray  # of the design matrix, one per answered candidate
    prior_log_odds: FloatArray
    scored_pairs: IntArray  # indices of the answered pairs that have a candidate
    column_index: IntArray  # of each of those pairs
    independence: FloatArray  # by column, the share of an independent observation that it counts as

    def sum_by_column(self, values: FloatArray) -> FloatArray:
        return sum_by_key(self.column_index, values[self.scored_pairs], len(self.prior_log_odds))


class LogisticCalibrator:
    """Bayesian logistic regression on noisy labels, with the prior log-odds as offset."""

    def __init__(
        self,
        candidates: ScoredCandidates,
        prior_weights: Mapping[str, float],
        cluster_by_text: Callable[[FloatArray], Clustering],
        parameters: InferenceParameters,
    ) -> None:
        """`prior_weights`, from `DesignMatrix.export_weights`, is the mean of the prior."""
        self._candidates, self._parameters = candidates, parameters
        self._cluster_by_text = cluster_by_text
        self.design = DesignMatrix(candidates, parameters)
        self._prior_mean = self.design.import_weights(prior_weights)

    def fit_regimes(self, initial_answers: AnswerModel) -> tuple[list[Calibration], FloatArray]:
        """Return a fit for each regime, with its own copy of `initial_answers`, and their probabilities."""
        training_set, fits = self._build_training_set(initial_answers), []
        for regime in self._parameters.regimes:
            answers, start = initial_answers.clone(), self._prior_mean
            if regime.distrusts_text:
                # EM from the text's scores would explain every contradiction as a worker's error.
                vote_log_odds = training_set.sum_by_column(answers.vote_log_odds)
                start = self._fit_labels(
                    training_set.columns,
                    training_set.prior_log_odds,
                    1.0 * (vote_log_odds > 0),
                    training_set.independence * abs(np.tanh(vote_log_odds / 2)),
                    regime,
                    start,
                )
            fits.append(
                self._fit_votes(training_set, answers, regime, self._prior_mean, start, refit_answers=True)
            )
            if not len(self._candidates.keys):  # without text scores, the regimes are all the same
                break
        tempering = max(fit.tempering for fit in fits)
        return fits, softmax([tempering * fit.log_likelihood + fit.log_prior for fit in fits])

    def refine(self, fit: Calibration, sample_log_odds: FloatArray) -> Calibration:
        """Self-train, then refit the votes with the result as the prior's mean.

        `sample_log_odds` is what the clustering implies for `design.sample`. It shows which features matter
        where other pairs confirm or exclude a pair.
        """
        sample, counts = self.design.sample, self.design.sample_weights
        if not len(sample):
            return fit
        columns, offset = self.design.get_columns(sample), self._candidates.log_odds[sample]
        probability = expit(offset + fit.weights @ columns)
        uncertain_count = 4 * float(counts @ (probability * (1 - probability)))
        label_weights = counts / max(1, uncertain_count / self._parameters.self_training_weight)
        mean = self._fit_labels(
            columns, offset, expit(sample_log_odds), label_weights, fit.regime, fit.weights
        )
        if not fit.regime.distrusts_text:  # only answers may shift or sharpen the scores as a whole
            mean[: len(FIXED_ROW_NAMES)] = self._prior_mean[: len(FIXED_ROW_NAMES)]
        training_set = self._build_training_set(fit.answers)
        return self._fit_votes(training_set, fit.answers, fit.regime, mean, mean, refit_answers=False)

    def _build_training_set(self, answers: AnswerModel) -> _TrainingSet:
        candidate_index = self._candidates.find_candidates(answers.answered.left, answers.answered.right)
        scored_pairs = np.flatnonzero(candidate_index >= 0)
        indices, column_index = np.unique(candidate_index[scored_pairs], return_inverse=True)
        columns, log_odds = self.design.get_columns(indices), self._candidates.log_odds[indices]
        if len(indices):
            shift = self._compute_context_shift(indices, log_odds + self._prior_mean @ columns)
            log_odds = log_odds + shift
            columns[FIXED_ROW_NAMES.index("prior_log_odds")] += shift
        # A record in the wrong seed cluster contradicts the text in every pair: that is one observation.
        vote_log_odds = sum_by_key(column_index, answers.vote_log_odds[scored_pairs], len(indices))
        is_contradicted = (vote_log_odds * log_odds < 0) & self.design.is_inside_seed[indices]
        independence = np.ones(len(indices))
        ends = self.design.endpoints[:, indices[is_contradicted]]
        independence[is_contradicted] = 1 / np.bincount(ends.ravel())[ends].max(axis=0)
        return _TrainingSet(columns, log_odds, scored_pairs, column_index, independence)

    def _compute_context_shift(self, indices: IntArray, own_log_odds: FloatArray) -> FloatArray:
        """Return what clustering by text adds to the log-odds of the candidates at `indices`.

        A pair is asked because its cut is uncertain, whatever its own score. Measured against their own
        scores, the answers would suggest that scores mean nothing.
        """
        left, right = self.design.endpoints[:, indices].astype(np.int64)
        log_odds = self._text_clustering.compute_pair_log_odds(left, right)
        log_odds = replace_exclusions(log_odds, own_log_odds).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        shift: FloatArray = log_odds - own_log_odds
        return shift

    @cached_property
    def _text_clustering(self) -> Clustering:
        return self._cluster_by_text(self.design.compute_log_odds(self._prior_mean))

    def _get_precision(self, regime: Regime) -> FloatArray:
        scales = [regime.intercept_scale, regime.intercept_scale / 2, regime.slope_scale]
        precision: FloatArray = (
            np.append(scales, [regime.feature_scale] * len(self._candidates.features)) ** -2.0
        )
        return precision

    def _fit_labels(
        self,
        columns: FloatArray,
        offset: FloatArray,
        target: FloatArray,
        label_weights: FloatArray,
        regime: Regime,
        weights: FloatArray,
    ) -> FloatArray:
        """Return the MAP weights for exact labels `target`, by damped Newton steps from `weights`."""
        precision = self._get_precision(regime)
        for _ in range(6):
            probability = expit(offset + weights @ columns)
            residual = target - probability
            information = label_weights * np.maximum(probability * (1 - probability), 0.3 * abs(residual))
            gradient = columns @ (label_weights * residual) - precision * (weights - self._prior_mean)
            weights = weights + np.linalg.solve(_build_hessian(columns, information, precision), gradient)
        return weights

    def _fit_votes(
        self,
        training_set: _TrainingSet,
        answers: AnswerModel,
        regime: Regime,
        mean: FloatArray,
        weights: FloatArray,
        *,
        refit_answers: bool,
    ) -> Calibration:
        """Alternate Newton steps from `weights`, under a prior centred on `mean`, with EM on `answers`."""
        parameters, precision = self._parameters, self._get_precision(regime)
        columns, offset, scored_pairs, column_index, independence = training_set
        held_out, other_votes = np.zeros((2, len(answers.answered.left)))
        unscored_pairs, unscored_log_odds = np.delete(np.arange(len(held_out)), scored_pairs), -2.0
        for _ in range(parameters.iteration_count if len(offset) else 1):
            pair_vote_log_odds = answers.vote_log_odds
            vote_log_odds = training_set.sum_by_column(pair_vote_log_odds)
            text_log_odds = offset + weights @ columns
            if_different, if_same = self._allow_outliers(np.zeros_like(vote_log_odds), vote_log_odds)
            prior, posterior = expit(text_log_odds), expit(text_log_odds + if_same - if_different)
            # Tempered, or the weights would learn a poor crowd's systematic errors.
            correlated_error = parameters.correlated_error_share * answers.total_error_rate**2
            correlated_error += (
                parameters.difficulty_error_weight * answers.people.appearances.difficulty_miss_rate**2
            )
            tempering = 1 / (1 + len(offset) * correlated_error)
            residual, variance = tempering * independence * (posterior - prior), prior * (1 - prior)
            # Observed information: that of exact labels, less the variance that the noisy votes leave.
            information = np.maximum(variance - posterior * (1 - posterior), 0.3 * variance)
            information *= tempering * independence
            covariance = np.linalg.inv(_build_hessian(columns, information, precision))
            weights = weights + covariance @ (columns @ residual - precision * (weights - mean))
            # The pairs that are no candidates share one match rate.
            match_count = expit(unscored_log_odds + pair_vote_log_odds[unscored_pairs]).sum()
            unscored_log_odds = logit((match_count + 0.5) / (len(unscored_pairs) + 4))
            if refit_answers and len(offset):
                held_out[unscored_pairs] = unscored_log_odds
                # Leave-one-out predictions, so that an overfitted weight does not vouch for a worker.
                predictive_variance = (columns * (covariance @ columns)).sum(axis=0)
                predictive_variance /= (1 - predictive_variance * information).clip(0.05)
                held_out[scored_pairs] = (text_log_odds - predictive_variance * residual)[column_index]
                other_votes[scored_pairs] = vote_log_odds[column_index] - pair_vote_log_odds[scored_pairs]
                # Text scores have heavy tails, so one that contradicts a pair's votes is clipped.
                is_contradicted = held_out * pair_vote_log_odds < 0
                bounded = np.where(is_contradicted, held_out.clip(*parameters.text_bounds), held_out)
                answers.refit(bounded + other_votes)

        log_likelihood = answers.log_evidence + self._compute_log_likelihood(
            training_set, answers, weights, unscored_log_odds
        )
        log_volume = np.linalg.slogdet(covariance)[1] + np.log(precision).sum()
        log_prior = np.log(regime.probability) + (log_volume - precision @ (weights - mean) ** 2) / 2
        # Unanimous votes leave no curvature at the mode, yet they rule out weights: average it over them.
        for _ in range(3 if refit_answers else 0):
            _, slope = predict_matches(offset + weights @ columns, columns, covariance)
            expected_information = slope * (1 - answers.total_error_rate) ** 2
            covariance = np.linalg.inv(
                _build_hessian(columns, np.maximum(information, expected_information), precision)
            )
        return Calibration(regime, weights, covariance, answers, log_likelihood, float(log_prior), tempering)

    def _allow_outliers(self, if_different: FloatArray, if_same: FloatArray) -> FloatArray:
        """Mix two log-likelihoods: some pairs defy any score, and must not bend the weights for the rest."""
        share, log_likelihood = self._parameters.outlier_share, np.array([if_different, if_same])
        mixed: FloatArray = np.logaddexp(
            np.log1p(-share) + log_likelihood, np.log(share) + log_likelihood[::-1]
        )
        return mixed

    def _compute_log_likelihood(
        self, training_set: _TrainingSet, answers: AnswerModel, weights: FloatArray, unscored_log_odds: float
    ) -> float:
        by_pair = answers.log_likelihood
        unscored = np.delete(by_pair, training_set.scored_pairs, axis=1)
        scored = self._allow_outliers(*map(training_set.sum_by_column, by_pair))
        if_different, if_same = np.hstack([scored, unscored])
        log_odds = np.append(
            training_set.prior_log_odds + weights @ training_set.columns,
            np.full(unscored.shape[1], unscored_log_odds),
        )
        by_column = np.logaddexp(log_expit(-log_odds) + if_different, log_expit(log_odds) + if_same)
        return float(by_column @ np.append(training_set.independence, np.ones(unscored.shape[1])))


def predict_matches(
    log_odds: FloatArray, columns: FloatArray, covariance: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return each column's expected match probability, and its derivative by `log_odds`."""
    variance = (columns * (covariance @ columns)).sum(axis=0)
    scale = (1 + np.pi / 8 * variance) ** -0.5  # MacKay's approximation to the logistic-normal integral
    probability = expit(scale * log_odds)
    return probability, scale * probability * (1 - probability)


def _build_hessian(columns: FloatArray, information: FloatArray, precision: FloatArray) -> FloatArray:
    hessian: FloatArray = (columns * information) @ columns.T + np.diag(precision)
    return hessian
