"""Beta-binomial estimates of workers' yes rates, with a spammer hypothesis for each worker.

Rate arrays have two rows: the yes rate on a pair perceived as a non-match, then as a match.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, expit, logit, xlogy

from perc.model.arrays import BoolArray, FloatArray, IntArray, sum_by_key


class RatePrior(NamedTuple):
    """A channel is a subset of one worker's votes that has its own error rates."""

    worker_of_channel: IntArray
    yes_rates: FloatArray  # the mean for an honest worker, by channel
    strength: float  # the number of observations that `yes_rates` is worth
    spammer_probability: FloatArray  # by worker
    spammer_beta: tuple[float, float]  # Beta parameters of a spammer's yes rate, which ignores the pair


class RateEstimate(NamedTuple):
    yes_rates: FloatArray  # by channel, averaged over both hypotheses
    vote_yes_rates: FloatArray  # the same by vote, from the worker's other votes only
    honest_vote_yes_rates: FloatArray  # the same, if the worker is honest
    trials: FloatArray  # expected counts by channel, if the worker is honest
    yeses: FloatArray
    spammer_probability: FloatArray  # by worker
    log_evidence: float  # the log marginal likelihood, less the log-likelihood under `vote_yes_rates`


def estimate_rates(
    channel: IntArray,
    is_yes: BoolArray,
    match_probability: FloatArray,
    honest_vote_yes_rates: FloatArray,
    prior: RatePrior,
) -> RateEstimate:
    """Run one variational update.

    By vote, `match_probability` is the probability of a perceived match given everything except that vote,
    and `honest_vote_yes_rates` is the previous estimate.
    """
    channel_count, worker_count = len(prior.worker_of_channel), len(prior.spammer_probability)
    worker, is_yes_count = prior.worker_of_channel[channel], is_yes * 1.0
    cavity = np.array([1 - match_probability, match_probability])
    likelihood = compute_vote_likelihood(is_yes, honest_vote_yes_rates)
    predictive = (cavity * likelihood).sum(axis=0)
    vote_trials = cavity * likelihood / predictive
    vote_yeses = vote_trials * is_yes
    divergence = (vote_trials * np.log(likelihood / predictive)).sum(axis=0)
    trials, yeses = (
        np.array([sum_by_key(channel, row, channel_count) for row in rows])
        for rows in (vote_trials, vote_yeses)
    )
    alpha = prior.strength * prior.yes_rates + yeses
    beta = prior.strength * (1 - prior.yes_rates) + trials - yeses
    by_channel = betaln(alpha, beta) - betaln(alpha - yeses, beta - trials + yeses)
    if_honest = sum_by_key(prior.worker_of_channel, by_channel.sum(axis=0), worker_count)
    if_honest -= sum_by_key(worker, divergence, worker_count)
    spammer_yeses = prior.spammer_beta[0] + sum_by_key(worker, is_yes_count, worker_count)
    spammer_trials = sum(prior.spammer_beta) + np.bincount(worker, minlength=worker_count)
    if_spammer = betaln(spammer_yeses, spammer_trials - spammer_yeses) - betaln(*prior.spammer_beta)
    spammer_log_odds = if_spammer - if_honest + logit(prior.spammer_probability)
    yes_rates = _mix_rates(
        alpha / (alpha + beta),
        (spammer_yeses / spammer_trials)[prior.worker_of_channel],
        spammer_log_odds[prior.worker_of_channel],
    )

    # Leave-one-out: a vote is weighted by its worker's other votes, so that it cannot vouch for itself.
    honest_rates = (alpha[:, channel] - vote_yeses) / ((alpha + beta)[:, channel] - vote_trials)
    spammer_rate = (spammer_yeses[worker] - is_yes_count) / (spammer_trials[worker] - 1)
    own_log_odds = np.log(compute_vote_likelihood(is_yes, spammer_rate) / predictive)
    vote_yes_rates = _mix_rates(honest_rates, spammer_rate, spammer_log_odds[worker] - own_log_odds)

    marginal = if_honest + np.log1p(-prior.spammer_probability) + np.logaddexp(0, spammer_log_odds)
    point_estimate = np.log((cavity * compute_vote_likelihood(is_yes, vote_yes_rates)).sum(axis=0))
    log_evidence = float(marginal.sum() - point_estimate.sum())
    return RateEstimate(
        yes_rates, vote_yes_rates, honest_rates, trials, yeses, expit(spammer_log_odds), log_evidence
    )


def compute_vote_likelihood(is_yes: BoolArray, yes_rates: FloatArray) -> FloatArray:
    return np.where(is_yes, yes_rates, 1 - yes_rates)


def compute_log_prior(probabilities: FloatArray, pseudo_counts: FloatArray, axis: int) -> float:
    """Return the Dirichlet log density of `probabilities` along `axis`, relative to that of its mode."""
    mode = pseudo_counts / pseudo_counts.sum(axis=axis, keepdims=True)
    return float(xlogy(pseudo_counts, probabilities / mode).sum())


def _mix_rates(if_honest: FloatArray, if_spammer: FloatArray, spammer_log_odds: FloatArray) -> FloatArray:
    rates: FloatArray = if_honest + expit(spammer_log_odds) * (if_spammer - if_honest)
    mean_rate: FloatArray = rates.mean(axis=0)
    return np.where(rates[1] > rates[0], rates, mean_rate)  # a yes never counts against a match
