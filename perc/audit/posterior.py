"""The posterior of each stratum's error rate: a latent-class model, solved on a grid.

A pair's true state is latent. Votes have separate false negative and false positive rates, and on hard pairs
everybody guesses; these rates are learned from repeated votes. The strata's log-odds of an error form a
random walk with downward drift, so a stratum with no observed error borrows strength from its neighbours.
The drift among candidate strata differs between tables, so it is learned too.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from perc.audit.strata import Stratum
from perc.model.arrays import FloatArray, IntArray

Votes = tuple[int, int]  # yes, no

DRAW_COUNT = 1500
WORKER_SAMPLE_COUNT = 420  # prior samples of the workers' error rates, which are weighted by the votes
LOG_ODDS_GRID = np.arange(-22, 5.1, 0.3)
ERROR_RATE_GRID = expit(LOG_ODDS_GRID)

# Each prior is a mean and a standard deviation, in log-odds.
PRIOR_FIRST_WITHIN, PRIOR_FIRST_CANDIDATE, PRIOR_UNRANKED = (-1.8, 2.0), (-1.0, 2.0), (-5.0, 2.5)
PRIOR_WITHIN_STEP, PRIOR_NON_CANDIDATE_STEP = (-0.7, 1.0), (-0.7, 1.0)
# Each of these goes with an equal share of the worker samples.
PRIOR_CANDIDATE_STEPS = (-0.8, 0.6), (-1.25, 0.6), (-1.8, 0.6), (-2.5, 0.6)
PRIOR_FALSE_NEGATIVE, PRIOR_FALSE_POSITIVE, PRIOR_HARD_PAIR = (-2.4, 0.6), (-3.1, 0.6), (-3.8, 0.8)
# Matches that both rankings put last, as a share of the within-cluster pairs. They are too sparse for
# a sample to rule out, however steeply the error rate falls among the candidates.
PRIOR_UNDETECTABLE = (-6.2, 1.2)
CROWD_NOISE_DEVIATION = 0.9  # of a term that these rates share: a careless crowd errs in every way
WIDE_STEP_WEIGHT = 0.01  # heavy tails, so that the votes can overrule a wrong ranking


class Posterior(NamedTuple):
    """One row for each draw, and one column for each stratum."""

    rates: FloatArray  # of clustering errors
    matches: FloatArray  # how many of the stratum's pairs truly match
    sampled_errors: FloatArray  # how many of its sampled pairs are errors
    yes_rates: FloatArray  # the probability of a yes on a false and on a true match, as two columns
    error_probabilities: list[dict[Votes, float]]  # by stratum, then by a pair's votes


def sample_posterior(strata: Sequence[Stratum], votes: Sequence[Sequence[Votes]], seed: int) -> Posterior:
    rng = np.random.default_rng(seed)
    workers = _WorkerSamples(rng)
    counts = [Counter(vote_counts) for vote_counts in votes]
    # By stratum: the likelihood of each vote pattern and worker sample, if the clustering is right or wrong.
    likelihoods = [
        workers.compute_likelihoods(list(vote_counts), s.kind == "together")
        for s, vote_counts in zip(strata, counts, strict=True)
    ]
    transitions = _build_transitions(strata)

    forward = [np.full((WORKER_SAMPLE_COUNT, len(LOG_ODDS_GRID)), 1 / len(LOG_ODDS_GRID))]
    log_evidence = np.zeros(WORKER_SAMPLE_COUNT)
    for transition, vote_counts, (right, wrong) in zip(transitions, counts, likelihoods, strict=True):
        log_likelihood = np.zeros((WORKER_SAMPLE_COUNT, len(LOG_ODDS_GRID)))
        for count, if_right, if_wrong in zip(vote_counts.values(), right, wrong, strict=True):
            log_likelihood += count * np.log(
                if_right[:, None] + np.outer(if_wrong - if_right, ERROR_RATE_GRID)
            )
        best = log_likelihood.max(axis=1, keepdims=True)
        by_slope = forward[-1].reshape(len(transition), -1, len(LOG_ODDS_GRID))
        joint = (by_slope @ transition).reshape(log_likelihood.shape) * np.exp(log_likelihood - best)
        log_evidence += best[:, 0] + np.log(joint.sum(axis=1))
        forward.append(joint / joint.sum(axis=1, keepdims=True))

    weights = np.exp(log_evidence - log_evidence.max())
    worker_sample = rng.choice(WORKER_SAMPLE_COUNT, DRAW_COUNT, p=weights / weights.sum())
    rates = np.zeros((DRAW_COUNT, len(strata)))
    backward: FloatArray = np.ones(1)
    for index in reversed(range(len(strata))):
        grid_index = _sample_columns(forward[index + 1][worker_sample] * backward, rng)
        rates[:, index] = expit(LOG_ODDS_GRID[grid_index] + rng.uniform(-0.15, 0.15, DRAW_COUNT))
        drift_index = worker_sample * len(transitions[index]) // WORKER_SAMPLE_COUNT
        backward = transitions[index][drift_index, :, grid_index]

    matches, sampled_errors, error_probabilities = np.zeros_like(rates), np.zeros_like(rates), []
    for index, (stratum, vote_counts, (right, wrong)) in enumerate(
        zip(strata, counts, likelihoods, strict=True)
    ):
        rate = rates[:, index]
        joint_wrong = rate * wrong[:, worker_sample]
        error_probability = joint_wrong / (joint_wrong + (1 - rate) * right[:, worker_sample])
        pair_counts = np.array(list(vote_counts.values()), np.int64)
        sampled_errors[:, index] = rng.binomial(pair_counts[:, None], error_probability).sum(axis=0)
        if stratum.kind == "far":
            rate = (rate + _sample_undetectable_matches(strata, rng) / max(1, stratum.size)).clip(max=1)
        errors = sampled_errors[:, index] + rng.binomial(max(0, stratum.size - vote_counts.total()), rate)
        matches[:, index] = stratum.size - errors if stratum.kind == "together" else errors
        error_probabilities.append(
            dict(zip(vote_counts, error_probability.mean(axis=1).tolist(), strict=True))
        )
    return Posterior(
        rates, matches, sampled_errors, workers.get_yes_rates()[worker_sample], error_probabilities
    )


def _sample_undetectable_matches(strata: Sequence[Stratum], rng: np.random.Generator) -> FloatArray:
    within_cluster_pairs = sum(stratum.size for stratum in strata if stratum.kind == "together")
    return np.asarray(within_cluster_pairs * expit(rng.normal(*PRIOR_UNDETECTABLE, DRAW_COUNT)))


class _WorkerSamples:
    def __init__(self, rng: np.random.Generator) -> None:
        crowd_noise = rng.normal(0, CROWD_NOISE_DEVIATION, WORKER_SAMPLE_COUNT)

        def sample_rates(prior: tuple[float, float], loading: float = 1) -> FloatArray:
            return np.asarray(
                expit(rng.normal(*prior, WORKER_SAMPLE_COUNT) + loading * crowd_noise).clip(max=0.45)
            )

        # Row 0 is for true non-matches, and row 1 for true matches.
        self._yes_rates = np.array(
            [sample_rates(PRIOR_FALSE_POSITIVE), 1 - sample_rates(PRIOR_FALSE_NEGATIVE)]
        )
        self._hard_pair_share = np.array([sample_rates(PRIOR_HARD_PAIR, loading=0.6) for _ in range(2)])

    def compute_likelihoods(
        self, votes: list[Votes], is_within_cluster: bool
    ) -> tuple[FloatArray, FloatArray]:
        yes, no = np.array(votes).reshape(-1, 2).T[:, :, None, None]
        informed = self._yes_rates**yes * (1 - self._yes_rates) ** no
        likelihood = (1 - self._hard_pair_share) * informed + self._hard_pair_share * 0.5 ** (yes + no)
        return likelihood[:, int(is_within_cluster)], likelihood[:, int(not is_within_cluster)]

    def get_yes_rates(self) -> FloatArray:
        return np.asarray((1 - self._hard_pair_share) * self._yes_rates + self._hard_pair_share / 2).T


def _build_transitions(strata: Sequence[Stratum]) -> list[FloatArray]:
    """Return, for each stratum and each drift, the transition matrix from the previous stratum's log-odds."""
    transitions = []
    for index, stratum in enumerate(strata):
        earlier = [other.size for other in strata[:index] if other.kind == stratum.kind]
        is_within_cluster = stratum.kind == "together"
        if stratum.kind == "far":
            alternatives = [_build_non_candidate_transition(strata)]
        elif not earlier:
            alternatives = [
                _build_transition(
                    *(PRIOR_FIRST_WITHIN if is_within_cluster else PRIOR_FIRST_CANDIDATE), is_relative=False
                )
            ]
        else:
            # Steps are stated for a stratum that lies e times as deep in the ranking as the one before.
            depth = float(np.log((sum(earlier) + stratum.size / 2) / (sum(earlier) - earlier[-1] / 2)))
            priors = (PRIOR_WITHIN_STEP,) if is_within_cluster else PRIOR_CANDIDATE_STEPS
            alternatives = [
                _build_transition(slope * depth, deviation, is_relative=True) for slope, deviation in priors
            ]
        transitions.append(np.array(alternatives))
    return transitions


def _build_non_candidate_transition(strata: Sequence[Stratum]) -> FloatArray:
    """A priori, non-candidate pairs hold about half as many matches as the last candidate stratum."""
    if len(strata) < 2 or strata[-2].kind != "near" or not strata[-1].searched:
        return _build_transition(*PRIOR_UNRANKED, is_relative=False)
    share, deviation = PRIOR_NON_CANDIDATE_STEP
    return _build_transition(
        share - max(0.0, float(np.log(strata[-1].size / strata[-2].size))), deviation, is_relative=True
    )


@lru_cache(maxsize=256)
def _build_transition(mean: float, deviation: float, is_relative: bool) -> FloatArray:
    expected = (LOG_ODDS_GRID[:, None] * is_relative + mean).clip(LOG_ODDS_GRID[0])
    distance = ((LOG_ODDS_GRID - expected) / deviation) ** 2
    transition = np.exp(-distance / 2) + WIDE_STEP_WEIGHT * np.exp(-distance / 12) + 1e-30
    return np.asarray(transition / transition.sum(axis=1, keepdims=True))


def _sample_columns(weights: FloatArray, rng: np.random.Generator) -> IntArray:
    """Return one column index per row, with a probability proportional to its weight."""
    cumulative = weights.cumsum(axis=1)
    return np.asarray((cumulative < rng.random((len(cumulative), 1)) * cumulative[:, -1:]).sum(axis=1))
