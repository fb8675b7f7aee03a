"""The error model of language models: one worker each, whose error rates depend on text similarity."""

import numpy as np
from scipy.special import expit

from perc.auto.inference.error_rates import RatePrior, compute_vote_likelihood, estimate_rates
from perc.auto.inference.parameters import InferenceParameters
from perc.auto.inference.votes import Votes
from perc.model.arrays import FloatArray, IntArray, expand_runs, sum_by_key


class LanguageModelErrors:
    """`log_likelihood` has each answered pair's votes given a non-match (row 0) and a match (row 1)."""

    def __init__(self, votes: Votes, seed_pairs: IntArray, parameters: InferenceParameters) -> None:
        """`seed_pairs` has for each vote a key of its pair's two seed clusters."""
        self._votes, model_count = votes, len(votes.workers)
        rates = [parameters.model_false_positive_rates, 1 - np.array(parameters.model_false_negative_rates)]
        self._bin_count = bin_count = len(parameters.model_false_positive_rates)
        self._channel = votes.worker_index * bin_count + votes.similarity_bin
        self._prior = RatePrior(
            np.repeat(np.arange(model_count), bin_count),
            np.tile(rates, model_count),
            parameters.model_prior_strength,
            np.full(model_count, parameters.useless_model_probability),
            (0.5, 0.5),  # a useless model tends to give one constant answer
        )
        # A model repeats its errors on near-identical pairs, so its later votes on them count less.
        earlier_counts = _count_earlier(seed_pairs * max(1, model_count) + votes.worker_index)
        self._vote_weights = ((1 + earlier_counts) ** -0.5).clip(parameters.min_model_vote_weight)
        self._clear_log_odds = parameters.clear_log_odds
        self._yes_rates = self._prior.yes_rates
        self._honest_vote_rates = self._yes_rates[:, self._channel]
        self.useless_probability = self._prior.spammer_probability  # by model
        self.log_evidence = 0.0  # the part of the log marginal likelihood that is not in `log_likelihood`
        self._update_likelihoods(self._honest_vote_rates)

    def refit(self, log_odds: FloatArray) -> None:
        """Run one EM step. `log_odds` is each answered pair's match log-odds without models' votes on it."""
        votes = self._votes
        if not len(votes.is_yes):
            return
        # A model is asked where the text is unclear. If weak scores were trusted, it would seem to guess.
        log_odds = log_odds * (abs(log_odds) / self._clear_log_odds).clip(max=1)
        total = log_odds + self.log_likelihood[1] - self.log_likelihood[0]
        match_probability = expit((total[votes.pair_index] - self._vote_log_odds).clip(-30, 30))
        rates = estimate_rates(
            self._channel, votes.is_yes, match_probability, self._honest_vote_rates, self._prior
        )
        self._yes_rates, self._honest_vote_rates = rates.yes_rates, rates.honest_vote_yes_rates
        self.useless_probability, self.log_evidence = rates.spammer_probability, rates.log_evidence
        self._update_likelihoods(rates.vote_yes_rates)

    def get_bin_yes_rates(self, model_index: int) -> FloatArray:
        """Return a model's yes rates on true non-matches (row 0) and matches (row 1), by similarity bin."""
        return self._yes_rates[:, self._prior.worker_of_channel == model_index]

    def get_worker_yes_rates(self) -> FloatArray:
        """Return each model's yes rates, averaged over the similarity bins of its votes."""
        counts = (
            np.bincount(self._channel, minlength=self._yes_rates.shape[1]).reshape(-1, self._bin_count) + 1
        )
        rates: FloatArray = (self._yes_rates.reshape(2, *counts.shape) * counts).sum(axis=2) / counts.sum(
            axis=1
        )
        return rates

    def _update_likelihoods(self, vote_yes_rates: FloatArray) -> None:
        votes, pair_count = self._votes, len(self._votes.abstention_counts)
        by_vote = np.log(compute_vote_likelihood(votes.is_yes, vote_yes_rates))
        mean = by_vote.mean(axis=0)
        by_vote = mean + self._vote_weights * (by_vote - mean)
        self._vote_log_odds = by_vote[1] - by_vote[0]
        self.log_likelihood: FloatArray = np.array(
            [sum_by_key(votes.pair_index, row, pair_count) for row in by_vote]
        )


def _count_earlier(keys: IntArray) -> IntArray:
    """Return for each element the number of earlier elements with the same key."""
    counts = np.empty(len(keys), np.int64)
    counts[np.argsort(keys, kind="stable")] = expand_runs(np.unique(keys, return_counts=True)[1])[1]
    return counts
