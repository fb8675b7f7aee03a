"""A latent-class model of people's answers, fitted by expectation-maximisation.

A worker perceives a pair as a match with a probability set by its appearance, and then answers with their
own yes rates. Those are shrunk toward the rates of the worker's group: untrusted or trusted.
"""

from copy import copy

import numpy as np
from scipy.special import expit

from perc.auto.inference.appearances import Appearances
from perc.auto.inference.error_rates import (
    RateEstimate,
    RatePrior,
    compute_log_prior,
    compute_vote_likelihood,
    estimate_rates,
)
from perc.auto.inference.parameters import InferenceParameters
from perc.auto.inference.votes import Votes
from perc.model.arrays import BoolArray, FloatArray, sum_by_key

_MAX_VOTES_PER_PAIR = 3  # counted in the error rates, so that one disputed pair cannot discredit a crowd
_GROUP_RATE_BOUNDS = np.array([[0], [0.55]]), np.array([[0.4], [1]])  # honest workers beat chance


class WorkerModel:
    """`refit` rebinds attributes and never mutates them, so a shallow copy is independent."""

    def __init__(
        self,
        votes: Votes,
        is_trusted: BoolArray,
        isolated_log_odds: FloatArray,
        parameters: InferenceParameters,
    ) -> None:
        """`is_trusted` is by worker. `isolated_log_odds` is by answered pair; see `Appearances`."""
        self._votes, self._parameters, self._group = votes, parameters, is_trusted.astype(np.int64)
        errors = np.array([parameters.prior_false_positive_rates, parameters.prior_false_negative_rates])
        self._prior_rates = self._group_rates = np.array([errors[0], 1 - errors[1]])
        self._spammer_shares = np.array(parameters.prior_spammer_shares)
        self._worker_rates: FloatArray = self._prior_rates[:, self._group]
        self._honest_vote_rates = self._worker_rates[:, votes.worker_index]
        # The false positive and false negative rates over all votes.
        self.error_rates = self._prior_error_rates = abs(np.arange(2) - self._average_worker_rates())
        has_votes = np.bincount(votes.pair_index, minlength=len(isolated_log_odds)) > 0
        self.appearances = Appearances(has_votes, isolated_log_odds, self.error_rates, parameters)
        self.log_evidence = 0.0  # the part of the log marginal likelihood that is not in `log_likelihood`
        self._update_likelihoods(self._honest_vote_rates)

    @property
    def log_likelihood(self) -> FloatArray:
        """Of each answered pair's votes, given a non-match (row 0) and a match (row 1)."""
        mixture = (self.appearances.probabilities * self._likelihood).sum(axis=1)
        log_likelihood: FloatArray = np.log(mixture) + self._log_scale
        return log_likelihood

    @property
    def is_uninformative(self) -> bool:
        """Whether the votes so far have on average been little better than guesses."""
        return bool(1 - np.diff(self.get_crowd_yes_rates())[0] > self._parameters.max_useful_error_rate)

    def refit(self, log_odds: FloatArray) -> None:
        """Run one EM step. `log_odds` is each answered pair's match log-odds without people's votes on it."""
        votes = self._votes
        if not len(votes.is_yes):
            return
        truth = expit(np.array([-log_odds, log_odds]).clip(-30, 30))
        posterior = truth[:, None] * self.appearances.probabilities * self._likelihood
        posterior /= posterior.sum(axis=(0, 1))
        rates = self._refit_workers(posterior)
        group_log_prior = self._refit_groups(rates)
        error_log_prior = self._refit_error_rates(posterior)
        self.appearances = copy(self.appearances)
        self.appearances.refit(
            posterior, self._likelihood, self.error_rates, 1 - self._average_worker_rates()[1]
        )
        self.log_evidence = (
            rates.log_evidence + group_log_prior + error_log_prior + self.appearances.log_prior
        )

    def get_worker_yes_rates(self) -> FloatArray:
        """Return each worker's yes rate on true non-matches (row 0) and on true matches (row 1)."""
        return self._marginalize_appearances(self._worker_rates)

    def get_crowd_yes_rates(self) -> FloatArray:
        """Return the next vote's yes rates on a true non-match and on a true match."""
        return self._marginalize_appearances(self._average_worker_rates()[:, None])[:, 0]

    def compute_marginal_information(self) -> FloatArray:
        """Return for each answered pair the information in one more vote, relative to a first vote."""
        prior, perception = self.appearances.probabilities, self.appearances.perception
        first_contrast, next_contrast = (
            np.diff((weights * perception).sum(axis=1) / weights.sum(axis=1), axis=0)[0]
            for weights in (prior, prior * self._likelihood)
        )
        information: FloatArray = (next_contrast / first_contrast.clip(1e-3)).clip(0, 1) ** 2
        return information * 0.5**self._votes.abstention_counts

    def _refit_workers(self, posterior: FloatArray) -> RateEstimate:
        votes, parameters = self._votes, self._parameters
        cavity = posterior[:, :, votes.pair_index] / self._vote_likelihood
        match_probability = (cavity * self.appearances.perception).sum(axis=(0, 1)) / cavity.sum(axis=(0, 1))
        prior = RatePrior(
            np.arange(len(self._group)),
            self._group_rates[:, self._group],
            parameters.worker_prior_strength,
            self._spammer_shares[self._group],
            parameters.spammer_beta,
        )
        rates = estimate_rates(
            votes.worker_index, votes.is_yes, match_probability, self._honest_vote_rates, prior
        )
        self._worker_rates, self._honest_vote_rates = rates.yes_rates, rates.honest_vote_yes_rates
        self._update_likelihoods(rates.vote_yes_rates)
        return rates

    def _refit_groups(self, rates: RateEstimate) -> float:
        """Update each group's mean yes rates and share of spammers. Return the log prior of those rates."""
        strength, in_group = self._parameters.crowd_prior_strength, self._group[:, None] == np.arange(2)
        is_honest = in_group * (1 - rates.spammer_probability[:, None])
        yeses, trials = (
            rates.yeses @ is_honest + strength * self._prior_rates,
            rates.trials @ is_honest + strength,
        )
        self._group_rates = (yeses / trials).clip(*_GROUP_RATE_BOUNDS)
        spammers = rates.spammer_probability @ in_group + strength * np.array(
            self._parameters.prior_spammer_shares
        )
        self._spammer_shares = spammers / (in_group.sum(axis=0) + strength)
        fitted, prior = (np.array([rates, 1 - rates]) for rates in (self._group_rates, self._prior_rates))
        return compute_log_prior(fitted, strength * prior, axis=0)

    def _refit_error_rates(self, posterior: FloatArray) -> float:
        """Update `error_rates`. Return the log-likelihood lost by holding them to `max_miss_rate`.

        Workers who reject most true matches are implausible, so such answers count against the text.
        """
        votes, strength, limit = (
            self._votes,
            self._parameters.crowd_prior_strength,
            self._parameters.max_miss_rate,
        )
        # Expected counts by truth, then by no or yes.
        weights = (_MAX_VOTES_PER_PAIR / np.bincount(votes.pair_index)[votes.pair_index]).clip(max=1)
        counts = posterior.sum(axis=1)[:, votes.pair_index] @ (weights * [~votes.is_yes, votes.is_yes]).T
        error_counts = np.array([counts[0, 1], counts[1, 0]]) + strength * self._prior_error_rates
        self.error_rates = error_counts / (counts.sum(axis=1) + strength)
        if counts[1, 0] <= limit * counts[1].sum():
            return 0.0
        return compute_log_prior(np.array([limit, 1 - limit]), counts[1] + 1e-9, axis=0)

    def _marginalize_appearances(self, yes_rates: FloatArray) -> FloatArray:
        perceived = (self.appearances.shares * self.appearances.perception).sum(axis=1)
        rates: FloatArray = yes_rates[0] + perceived * (yes_rates[1] - yes_rates[0])
        return rates

    def _average_worker_rates(self) -> FloatArray:
        if not len(self._votes.is_yes):
            return self._prior_rates[:, 0]
        rates: FloatArray = self._worker_rates[:, self._votes.worker_index].mean(axis=1)
        return rates

    def _update_likelihoods(self, vote_yes_rates: FloatArray) -> None:
        votes, pair_count = self._votes, len(self._votes.abstention_counts)
        if_different, if_same = compute_vote_likelihood(votes.is_yes, vote_yes_rates)
        self._vote_likelihood = if_different + self.appearances.perception * (if_same - if_different)
        by_vote = np.log(self._vote_likelihood)
        by_pair = np.array(
            [[sum_by_key(votes.pair_index, row, pair_count) for row in rows] for rows in by_vote]
        )
        self._log_scale = by_pair.max(axis=(0, 1))
        self._likelihood = np.exp((by_pair - self._log_scale).clip(-200))
