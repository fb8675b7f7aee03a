"""The log-odds, before any vote, that two clusters are one entity."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from perc.auto.inference.edges import ClusterEdges
from perc.auto.inference.exclusions import Exclusions
from perc.auto.inference.parameters import InferenceParameters
from perc.auto.inference.textless import TextlessPrior
from perc.model.arrays import BoolArray, FloatArray, IntArray

EXCLUDED_LOG_ODDS = -1e4  # only a must-link constraint outweighs it
_MAX_ATYPICAL_LOG_ODDS = 30


class ClusterPriors(NamedTuple):
    """Table-wide terms of the log-odds that two clusters match."""

    textless: TextlessPrior = TextlessPrior()
    third_record_log_odds: float = 0.0  # added to a merge whose result has three or more records
    outlier_size: float = np.inf  # a merge into a larger cluster is penalised as a likely chaining error
    size_shift: float = 0.0  # added per logarithm of the number of record pairs between the clusters
    validated_share: float = 0.0  # from 0 to 1, how far answers have validated the text scores


class TextLinkage:
    """Average linkage on match probabilities. `sizes` counts the distinct records under each label."""

    def __init__(
        self,
        has_text: BoolArray,
        blocking_coverage: FloatArray,
        exclusions: Exclusions,
        priors: ClusterPriors,
        parameters: InferenceParameters,
    ) -> None:
        """Start from singletons. `blocking_coverage`, 0 to 1, is how far an unscored pair is a non-match."""
        self.exclusions, self._priors, self._parameters = exclusions, priors, parameters
        self.sizes: FloatArray = np.ones(len(has_text))
        self._text_counts, self._coverage = 1.0 * has_text, has_text * blocking_coverage

    def absorb(self, clusters: IntArray, hosts: IntArray) -> None:
        for sums in (self.sizes, self._text_counts, self._coverage):
            np.add.at(sums, hosts, sums[clusters])
        self.exclusions.absorb(clusters, hosts)

    def compute_log_odds(self, edges: ClusterEdges, *, ignore_unscored: bool = False) -> FloatArray:
        """Return the log-odds that the two current clusters of each edge match."""
        parameters, priors = self._parameters, self._priors
        left_count, right_count = self._text_counts[edges.left], self._text_counts[edges.right]
        pair_count, smaller_count = left_count * right_count, np.minimum(left_count, right_count).clip(1)
        weight = edges.scored_pairs
        if not ignore_unscored:
            unscored = self._coverage[edges.left] * self._coverage[edges.right]
            unscored *= (1 - edges.scored_pairs / pair_count.clip(1)).clip(0)
            weight = weight + parameters.unscored_pair_weight * unscored
        log_odds = self._pool_scores(edges.expected_matches / weight.clip(1e-9), np.log(smaller_count))
        if priors.third_record_log_odds:
            log_odds += priors.third_record_log_odds * smaller_count.clip(max=2) * (pair_count > 1)
        if priors.outlier_size < np.inf:
            merged_count = left_count + right_count
            outliers = np.flatnonzero(merged_count > priors.outlier_size)
            penalty = np.log(merged_count[outliers] / priors.outlier_size).clip(
                max=parameters.max_size_penalty
            )
            # A single record is no less likely to belong to a large entity.
            log_odds[outliers] -= penalty * (1 - 1 / smaller_count[outliers])
        if (is_textless := pair_count == 0).any():
            log_odds[is_textless] = self._compute_textless_log_odds(edges.select(is_textless))
        if priors.size_shift:
            log_pair_count = np.log(self.sizes[edges.left] * self.sizes[edges.right])
            log_odds += priors.size_shift * log_pair_count * (edges.scored_pairs > 0)
        log_odds[self.exclusions.find_conflicts(edges.left, edges.right)] = EXCLUDED_LOG_ODDS
        return log_odds

    def _pool_scores(self, mean_probability: FloatArray, log_size: FloatArray) -> FloatArray:
        """Return log-odds that rise with the smaller cluster's `log_size`, and more slowly in the tails."""
        parameters = self._parameters
        mean = logit(mean_probability.clip(*parameters.text_probability_bounds))
        tail = parameters.tail_slope * mean
        log_odds: FloatArray = (mean * (1 + parameters.cluster_size_gain * log_size)).clip(
            tail.clip(max=0) + parameters.tail_offsets[0],
            tail.clip(0) + parameters.tail_offsets[1] + parameters.tail_size_gain * log_size,
        )
        return log_odds

    def _compute_textless_log_odds(self, edges: ClusterEdges) -> FloatArray:
        """Average the vector scores, if there are any, with the base rate for the unscored pairs."""
        parameters, sizes = self._parameters, self.sizes[[edges.left, edges.right]]
        unscored = parameters.unscored_pair_weight * (sizes.prod(axis=0) - edges.scored_pairs).clip(0)
        expected_matches = edges.expected_matches + unscored * expit(self._priors.textless.log_odds)
        probability = expected_matches / (edges.scored_pairs + unscored)
        log_odds: FloatArray = logit(probability.clip(1e-9, parameters.max_vector_probability))
        # Members of one entity can be far apart as vectors, so many close pairs outweigh a low mean.
        scored_share = edges.scored_pairs / sizes.prod(axis=0)
        log_odds += parameters.vector_size_gain * scored_share * np.log(edges.scored_pairs.clip(1))
        # Records that their cluster wrongly rejected merge with each other, and each brings that "no".
        discount_limit = parameters.false_negative_log_odds * (sizes.min(axis=0) - 1)
        rejection = (-edges.vote_log_odds).clip(0)
        log_odds += np.minimum(discount_limit, rejection)
        # An atypical record draws mostly "no" from its own cluster, yet far more "yes" than from any other.
        vote_log_odds = edges.vote_log_odds + np.minimum(discount_limit, rejection)
        (yes_weight, no_weight), share = parameters.atypical_vote_weights, parameters.atypical_share
        excess = (yes_weight - 1) * edges.support + (1 - no_weight) * (edges.support - vote_log_odds)
        log_odds += np.logaddexp(np.log1p(-share), np.log(share) + excess.clip(max=_MAX_ATYPICAL_LOG_ODDS))
        return log_odds


def replace_exclusions(pair_log_odds: FloatArray, own_log_odds: FloatArray) -> FloatArray:
    """Give each pair that an exclusion separates a negative version of its `own_log_odds`.

    A table that is declared free of duplicates may still have some.
    """
    is_excluded = abs(pair_log_odds - EXCLUDED_LOG_ODDS) < -EXCLUDED_LOG_ODDS / 2
    return np.where(is_excluded, own_log_odds.clip(max=0) - 1, pair_log_odds)
