"""Allocates an audit's answers to minimise the variance of its estimates, and computes the intervals."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from perc.audit.posterior import Posterior, Votes, sample_posterior
from perc.audit.strata import Kind, Stratum
from perc.model.arrays import BoolArray, FloatArray
from perc.model.evidence import count_answers
from perc.model.inputs import Pair

INTERVAL_LEVEL = 0.9
MAX_VOTES = 5
REPEAT_THRESHOLD = 0.8  # a pair is asked again above this variance, relative to an unasked pair
VOTE_VARIANCE = 0.002  # added by wrong votes; it masks the rarest errors
PILOT_PAIRS = 4  # drawn from every stratum, whatever its expected variance
REPEAT_RESERVE = 0.04  # the share of answers kept so that the last pairs can be checked too


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class Quality(NamedTuple):
    """Over pairs of records, with 90% intervals."""

    precision: Interval
    recall: Interval
    f1: Interval
    pairs: int  # with at least one yes or no
    miss_rate: float  # of the crowd, as its repeated votes show it
    false_yes_rate: float
    unseen_share: float  # of the true matches, thought to be among pairs that look unrelated
    unseen_pairs: int  # how many pairs look unrelated


class StratifiedEstimator:
    """One state of an audit. `drawn_counts` is how many pairs of each stratum's sample are in use."""

    def __init__(
        self,
        strata: Sequence[Stratum],
        drawn_counts: Sequence[int],
        answers: Mapping[Pair, Sequence[bool | None]],
        seed: int,
    ) -> None:
        self.strata, self.drawn_counts, self._answers, self._seed = strata, list(drawn_counts), answers, seed
        self._votes = [
            {pair: self._count_votes(pair) for pair in stratum.sample[:count]}
            for stratum, count in zip(strata, drawn_counts, strict=True)
        ]

    def select_pairs(
        self, limit: int, remaining_count: int, total_count: int, unavailable: Collection[Pair]
    ) -> list[Pair]:
        """Return up to `limit` pairs, when `remaining_count` of `total_count` answers are still unrequested.

        `unavailable` pairs have an answer pending, or no worker left to give one.
        """
        limit = min(limit, remaining_count)
        if limit <= 0 or not self.strata:
            return []
        ranked = self._rank_by_variance(unavailable)
        selected = [pair for variance, pair in ranked if variance > REPEAT_THRESHOLD][:limit]
        new_count = min(limit, remaining_count - int(REPEAT_RESERVE * total_count)) - len(selected)
        selected += self._draw_new_pairs(new_count, unavailable)
        others = [pair for variance, pair in ranked if REPEAT_THRESHOLD / 20 < variance <= REPEAT_THRESHOLD]
        return (selected + others)[:limit]

    def estimate_quality(self) -> Quality | None:
        """Return the estimates, or None until a pair has a yes or a no."""
        judged_count = sum(any(votes) for stratum_votes in self._votes for votes in stratum_votes.values())
        if not judged_count:
            return None
        matches, far = self._posterior.matches, self._mask_kind("far")
        false_positive_rate, true_positive_rate = self._posterior.yes_rates.mean(axis=0).tolist()
        sampled_errors, together = self._posterior.sampled_errors, self._mask_kind("together")
        errors = sampled_errors[:, together], sampled_errors[:, ~together], sampled_errors
        precision, recall, f1 = map(_compute_interval, self._compute_scores(), errors)
        unseen = np.median(matches[:, far].sum(axis=1) / matches.sum(axis=1).clip(1))
        far_pairs = sum(stratum.size for stratum in self.strata if stratum.kind == "far")
        return Quality(
            precision,
            recall,
            f1,
            judged_count,
            1 - true_positive_rate,
            false_positive_rate,
            float(unseen),
            far_pairs,
        )

    @cached_property
    def _posterior(self) -> Posterior:
        return sample_posterior(
            self.strata, [list(stratum_votes.values()) for stratum_votes in self._votes], self._seed
        )

    def _count_votes(self, pair: Pair) -> Votes:
        yes, no, _ = count_answers(self._answers.get(pair, ()))
        return yes, no

    def _mask_kind(self, kind: Kind) -> BoolArray:
        return np.array([stratum.kind == kind for stratum in self.strata])

    def _compute_scores(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        together = self._mask_kind("together")
        predicted = sum(stratum.size for stratum in self.strata if stratum.kind == "together")
        true_positives = self._posterior.matches[:, together].sum(axis=1)
        actual = self._posterior.matches.sum(axis=1)
        return (
            _compute_ratio(true_positives, np.full_like(actual, predicted)),
            _compute_ratio(true_positives, actual),
            _compute_ratio(2 * true_positives, predicted + actual),
        )

    def _rank_by_variance(self, unavailable: Collection[Pair]) -> list[tuple[float, Pair]]:
        """Return the pairs that can take another vote, by descending variance relative to their stratum."""
        rates = self._posterior.rates.mean(axis=0).tolist()
        ranked = [
            (error_probabilities[votes] * (1 - error_probabilities[votes]) / (rate * (1 - rate)), pair)
            for stratum_votes, error_probabilities, rate in zip(
                self._votes, self._posterior.error_probabilities, rates, strict=True
            )
            for pair, votes in stratum_votes.items()
            if pair not in unavailable and len(self._answers.get(pair, ())) < MAX_VOTES
        ]
        return sorted(ranked, reverse=True)

    def _draw_new_pairs(self, count: int, unavailable: Collection[Pair]) -> list[Pair]:
        """Draw each pair from the stratum where it most reduces the variance of precision and recall."""
        rates = self._posterior.rates
        covariance = np.cov(np.column_stack([rates, *self._compute_scores()[:2]]).T)
        noise = (rates * (1 - rates)).mean(axis=0) + VOTE_VARIANCE
        selected: list[Pair] = []

        def observe(index: int, pairs: int) -> None:
            column = covariance[:, index].copy()
            covariance[:] -= np.outer(column, column) * pairs / (pairs * column[index] + noise[index])

        for index, stratum_votes in enumerate(self._votes):
            observe(
                index, sum(pair in unavailable and not any(votes) for pair, votes in stratum_votes.items())
            )
        sizes = np.array([len(stratum.sample) for stratum in self.strata])
        while len(selected) < count and (has_pairs := np.array(self.drawn_counts) < sizes).any():
            deviation = np.sqrt(covariance.diagonal()[-2:, None]) + 1e-9
            gain = (covariance[-2:, :-2] ** 2 / deviation).sum(axis=0) / (covariance.diagonal()[:-2] + noise)
            index = int(np.where(has_pairs, gain + (np.array(self.drawn_counts) < PILOT_PAIRS), -1).argmax())
            pair = self.strata[index].sample[self.drawn_counts[index]]
            self.drawn_counts[index] += 1
            observe(index, 1)
            if pair not in self._answers:  # an earlier audit's answers are used again
                selected.append(pair)
        return selected


def _compute_ratio(part: FloatArray, whole: FloatArray) -> FloatArray:
    """As in `perc.metrics`, 0 / 0 is 1."""
    return np.where(whole > 0, part / whole.clip(1), 1.0)


def _compute_interval(draws: FloatArray, errors: FloatArray) -> Interval:
    """Return the interval of `draws`, rounded outwards. It reaches 1 unless the sample has an error."""
    tail = (1 - INTERVAL_LEVEL) / 2
    estimate, low, high = np.quantile(draws, [0.5, tail, 1 - tail]).tolist()
    may_be_perfect = np.mean(errors.sum(axis=1) == 0) > tail
    return Interval(
        round(estimate, 3), floor(low * 1000) / 1000, 1.0 if may_be_perfect else ceil(high * 1000) / 1000
    )
