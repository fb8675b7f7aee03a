"""The value of an answer for the calibration: how much it should correct all the other candidates."""

import numpy as np

from perc.auto.inference.calibration import predict_matches
from perc.auto.inference.estimate import Estimate
from perc.model.arrays import FloatArray, IntArray

_MIN_REGIME_PROBABILITY = 0.001


class LearningGain:
    """Greedy transductive experimental design on the weights' Gaussian posterior, averaged over regimes.

    A gain is the expected reduction in the Brier score, summed over record pairs.
    """

    def __init__(self, estimate: Estimate, pool: IntArray, yes_rates: FloatArray) -> None:
        """`pool` has the indices of the candidates that may be asked, or -1 for a pair that is none."""
        design, clustering = estimate.calibrator.design, estimate.clustering
        candidates, sample = clustering.candidates, design.sample
        left, right = design.sample_pairs
        seed_sizes = np.bincount(
            candidates.seed_cluster[candidates.exact_duplicate_of], minlength=len(clustering.labels)
        )
        pair_counts = np.where(candidates.is_inside_seed[sample], 1, seed_sizes[left] * seed_sizes[right])
        # What other pairs and answers add to each sampled candidate's own score.
        context = clustering.compute_pair_log_odds(left, right).clip(-20, 20) - estimate.log_odds[sample]
        sample_columns = design.get_columns(sample)
        self._columns = columns = design.get_columns(pool) * (pool >= 0)
        self._regimes = []
        for fit, probability in zip(estimate.regime_fits, estimate.regime_probabilities, strict=True):
            if probability < _MIN_REGIME_PROBABILITY:
                continue
            sample_log_odds = candidates.log_odds[sample] + fit.weights @ sample_columns + context
            _, sample_slope = predict_matches(sample_log_odds, sample_columns, fit.covariance)
            importance = probability * design.sample_weights * pair_counts * sample_slope**2
            risk = (sample_columns * importance) @ sample_columns.T
            match_probability, slope = predict_matches(
                candidates.log_odds[pool] + fit.weights @ columns, columns, fit.covariance
            )
            yes_probability = yes_rates[0] + match_probability * (yes_rates[1] - yes_rates[0])
            information = (slope * (yes_rates[1] - yes_rates[0])) ** 2 / (
                yes_probability * (1 - yes_probability)
            )
            information *= fit.tempering**2
            shifts = fit.covariance @ columns
            self._regimes.append((information, shifts, risk @ shifts))

    def compute_gains(self) -> FloatArray:
        """Return the gain of asking each pool element next."""
        gains = np.zeros(self._columns.shape[1])
        for information, shifts, weighted_shifts in self._regimes:
            gains += information * np.einsum("ij,ij->j", shifts, weighted_shifts)
        return gains

    def add_question(self, index: int) -> None:
        """Shrink the covariance by the expected effect of an answer on pool element `index`."""
        for information, shifts, weighted_shifts in self._regimes:
            overlap = shifts[:, index] @ self._columns
            overlap *= min(information[index], 0.9 / max(overlap[index], 1e-9))
            shifts -= np.outer(shifts[:, index], overlap)
            weighted_shifts -= np.outer(weighted_shifts[:, index], overlap)
