"""Priors for textless records, which only answers, and vectors if they have any, can assign to clusters."""

from typing import NamedTuple

import numpy as np

from perc.auto.inference.edges import ClusterEdges
from perc.auto.inference.parameters import InferenceParameters
from perc.model.arrays import BoolArray, FloatArray, encode_pairs, find_components, sum_by_key
from perc.model.inputs import Labels

_PRIOR_MATCH_COUNT = 10  # the weight of the initial estimates, in matching pairs


class TextlessPrior(NamedTuple):
    log_odds: float = 0.0  # that a textless record matches a random other record
    unscored_share: float = 1.0  # of those matches, the share that vector scores do not find

    @classmethod
    def from_record_count(cls, record_count: int) -> "TextlessPrior":
        """Return the prior before any answer, assuming sqrt(`record_count`) entities of equal size."""
        return cls(-0.5 * float(np.log(record_count)))

    @classmethod
    def from_clustering(
        cls, labels: Labels, is_textless: BoolArray, answered: Labels, likely_candidates: Labels
    ) -> "TextlessPrior":
        """Estimate the prior from the clusters compared so far. The last two arrays have a row per side."""
        record_count, sizes = len(labels), np.bincount(labels)
        compared = labels[answered[:, is_textless[answered].any(axis=0)]]
        left, right = np.divmod(np.unique(encode_pairs(compared[0], compared[1], record_count)), record_count)
        non_match_count = (sizes[left] * sizes[right])[left != right].sum()
        left, right = likely_candidates[:, labels[likely_candidates[0]] == labels[likely_candidates[1]]]
        match_count, scored_count = (
            (np.bincount(groups)[groups[is_textless]] - 1).sum() / 2
            for groups in (labels, find_components(record_count, left, right))
        )
        initial_odds = np.exp(cls.from_record_count(record_count).log_odds)
        unscored_count = match_count - scored_count + _PRIOR_MATCH_COUNT
        unscored_share = unscored_count / (match_count + _PRIOR_MATCH_COUNT)
        # Vectors that find most matches have in effect compared all the pairs.
        non_match_count += (1 - unscored_share) ** 2 * is_textless.sum() ** 2 / 2
        odds = unscored_count / (non_match_count + _PRIOR_MATCH_COUNT / initial_odds)
        return cls(float(np.log(odds).clip(max=0)), float(unscored_share))


class PartnerCompetition:
    """A Chinese-restaurant prior: a cluster's possible partners compete, in proportion to their sizes."""

    def __init__(
        self, sizes: FloatArray, edges: ClusterEdges, prior: TextlessPrior, parameters: InferenceParameters
    ) -> None:
        """`sizes` is by cluster label, and `edges` are contracted to those labels."""
        record_count, self._prior = len(sizes), prior
        sides = (edges.left, edges.right), (edges.right, edges.left)
        # A cluster is expected to absorb, at its match rate so far, the clusters not yet compared with it.
        base_rate, strength = np.exp(prior.log_odds), parameters.match_rate_prior_strength
        compared = sum(sum_by_key(side, edges.vote_log_odds != 0, record_count) for side, _ in sides)
        found = (sizes - 1).clip(0) * prior.unscored_share
        match_rate = (found + strength * base_rate) / (found + compared + strength)
        self.expected_sizes = sizes + match_rate * (np.count_nonzero(sizes) - 1 - compared).clip(0)
        self._shares = sizes / record_count
        excess = np.exp(edges.vote_log_odds.clip(-30, 30)) - 1
        self._total_mass = np.ones(record_count)
        for side, partner in sides:
            self._total_mass += sum_by_key(side, self._shares[partner] * excess, record_count)

    def compute_offsets(self, smaller: Labels, larger: Labels, vote_log_odds: FloatArray) -> FloatArray:
        """Return what to add to `prior.log_odds`: each partner excluded makes the others more probable."""
        own_mass = self._shares[larger] * np.exp(vote_log_odds.clip(-30, 30))
        other_mass = (self._total_mass[smaller] - own_mass).clip(0.05)
        expected_share = self._prior.unscored_share * self.expected_sizes[larger] / len(self._shares)
        offsets: FloatArray = np.log((expected_share / np.exp(self._prior.log_odds)).clip(0.5) / other_mass)
        return offsets
