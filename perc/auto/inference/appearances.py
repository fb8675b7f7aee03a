"""The latent classes of pairs, which make workers' errors on one pair correlated.

A pair's *appearance* is the probability that a worker perceives it as a match. Most pairs appear as they
are, some are ambiguous, and some mislead most workers. Arrays are indexed by truth (non-match, match), then
by appearance (typical, ambiguous, misleading), then by answered pair.
"""

import numpy as np
from scipy.special import expit, softmax

from perc.auto.inference.error_rates import compute_log_prior
from perc.auto.inference.parameters import InferenceParameters
from perc.model.arrays import BoolArray, FloatArray


class Appearances:
    """`probabilities` has P(appearance | truth) for each answered pair.

    Real workers err most where the text is unclear too, which looks just like a wrong text score. Other
    pairs of the same two entities tell these apart. An *isolated* pair has none, so its uncorrected text
    score is taken as calibrated, and any shortfall of "yes" is attributed to its *difficulty*.
    """

    def __init__(
        self,
        has_votes: BoolArray,
        isolated_log_odds: FloatArray,
        error_rates: FloatArray,
        parameters: InferenceParameters,
    ) -> None:
        """`isolated_log_odds` is NaN where a pair is not isolated. `error_rates` are as in `refit`."""
        self._has_votes, self._parameters = has_votes, parameters
        if_different, if_same = parameters.misleading_perceptions
        self.perception = np.array([[0, 0.5, if_different], [1, 0.5, if_same]])[:, :, None]
        self._isolated = np.flatnonzero(has_votes & ~np.isnan(isolated_log_odds))
        self._truth_log_odds = np.array([[-1], [1]]) * isolated_log_odds[self._isolated]
        self.shares = self._compute_prior_shares(error_rates)  # of a pair that is not isolated
        self.log_prior = 0.0
        self.difficulty_miss_rate = 0.0  # the share of answered pairs that are matches missed for difficulty
        self._set_difficulty(0)

    def refit(
        self, posterior: FloatArray, likelihood: FloatArray, error_rates: FloatArray, own_miss_rate: float
    ) -> None:
        """Run one M step, from each pair's `posterior` over classes and its votes' `likelihood`.

        `error_rates` has the false positive and false negative rates of all votes, and `own_miss_rate` is
        the rate of "no" on a perceived match.
        """
        parameters, posterior = self._parameters, posterior[:, :, self._has_votes]
        prior_counts = parameters.appearance_prior_strength * self._compute_prior_shares(error_rates)
        relative_rates = self.probabilities[:, :, self._has_votes] / self.shares
        exposure = (posterior.sum(axis=1, keepdims=True) * relative_rates).sum(axis=2, keepdims=True)
        counts = posterior.sum(axis=2, keepdims=True) + prior_counts
        self.shares = _normalize(counts / (exposure + parameters.appearance_prior_strength))
        self.log_prior = compute_log_prior(self.shares, prior_counts, axis=1)

        # Workers who agree with each other and with the clear text are believed on the unclear text too.
        carelessness = min(1, own_miss_rate / parameters.careless_miss_rate)
        levels = carelessness * np.array(parameters.difficulty_levels)
        joint = expit(self._truth_log_odds)[:, None] * likelihood[:, :, self._isolated]
        by_pair = [(joint * self._shift_shares(0, level)).sum(axis=(0, 1)) for level in levels]
        self._set_difficulty(softmax(np.log(by_pair).sum(axis=1)) @ levels)
        excess = ((self.shares[1] - self.probabilities[1]) * self.perception[1]).sum(axis=0)[self._has_votes]
        self.difficulty_miss_rate = float(excess @ posterior[1].sum(axis=0) / len(self._has_votes))

    def _set_difficulty(self, difficulty: float) -> None:
        self.probabilities: FloatArray = np.repeat(self.shares, len(self._has_votes), axis=2)
        non_match_difficulty = self._parameters.non_match_difficulty_ratio * difficulty
        self.probabilities[:, :, self._isolated] = self._shift_shares(non_match_difficulty, difficulty)

    def _shift_shares(self, non_match_difficulty: float, match_difficulty: float) -> FloatArray:
        """Return the isolated pairs' probabilities, with the atypical log-odds raised by up to these."""
        unclear = (1 - self._truth_log_odds / self._parameters.clear_log_odds).clip(0, 1)
        shift = np.array([[non_match_difficulty], [match_difficulty]]) * unclear
        return _normalize(self.shares * np.exp(shift[:, None] * np.array([[0], [1], [1]])))

    def _compute_prior_shares(self, error_rates: FloatArray) -> FloatArray:
        """Workers who err more share more of their errors."""
        parameters, error_rates = self._parameters, error_rates.clip(max=0.6)
        ambiguous = parameters.ambiguous_gain * error_rates
        misleading = parameters.min_misleading_share + parameters.misleading_gain * error_rates**2
        return np.array([1 - ambiguous - misleading, ambiguous, misleading]).T[:, :, None]


def _normalize(weights: FloatArray) -> FloatArray:
    probabilities: FloatArray = weights / weights.sum(axis=1, keepdims=True)
    return probabilities
