"""Attributes each answer to the cuts that its pair crosses.

A "no" says that at least one of those cuts separates two entities, as in noisy group testing. So a doubtful
member accounts for its own rejections, and the rest of its cluster stays as it was. A "yes" to another
cluster may also mean that a subcluster should *move* there.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from perc.auto.inference.cuts import Crossings, Cuts, convert_to_log_odds
from perc.auto.inference.parameters import InferenceParameters
from perc.model.arrays import FloatArray, IndexArray, sum_by_key

_ITERATION_COUNT = 8
_DAMPING = 0.4
_MAX_VOTE_LOG_ODDS = 200  # keeps the likelihood ratios finite
_MIN_OBJECTION = 0.1  # log-odds; votes that weigh less against a cut do not make it weak


class Attribution(NamedTuple):
    vote_log_odds: FloatArray  # by element of `VoteAttributor.cut_indices`
    context_log_odds: FloatArray  # by answered pair: of a match, given all but its own votes


class VoteAttributor:
    """Works on `cut_indices`, the cuts that some answered pair crosses."""

    def __init__(self, cuts: Cuts, crossings: Crossings, parameters: InferenceParameters) -> None:
        self.cut_indices, self._cut = np.unique(crossings.cut_index, return_inverse=True)
        self._cuts = Cuts._make(column[self.cut_indices] for column in cuts)
        self._crossings, self._parameters = crossings, parameters
        # A move is a subcluster and an outer cut of its cluster.
        self._leaving, cut_count = np.flatnonzero(~crossings.is_separating), max(1, len(self.cut_indices))
        targets = self.cut_indices.searchsorted(crossings.outer_cut[crossings.pair_index[self._leaving]])
        keys, self._move = np.unique(self._cut[self._leaving] * cut_count + targets, return_inverse=True)
        self._moved_cut, self._target_cut = np.divmod(keys, cut_count)

    def propagate_votes(self, pair_vote_log_odds: FloatArray) -> Attribution:
        """Run loopy belief propagation, with a binary variable for each cut and a factor for each pair."""
        crossings, votes = self._crossings, self._expand_votes(pair_vote_log_odds)
        move_log_odds, likelihood_ratio = self._weigh_moves(votes), np.exp(votes)
        is_inner = ~self._cuts.is_outer[self._cut]  # an outer cut takes its votes whole, as a merge does
        messages = votes * crossings.is_top  # the clustering's own view: every lower merge is right
        for _ in range(_ITERATION_COUNT):
            vote_log_odds = self._sum_by_cut(messages) - move_log_odds
            cavity = (self._cuts.log_odds + vote_log_odds)[self._cut] - messages
            log_context, log_others = crossings.combine(cavity)
            others = np.exp(log_others.clip(max=0) * is_inner)
            messages += (1 - _DAMPING) * (np.log(1 - others + others * likelihood_ratio) - messages)
        return Attribution(vote_log_odds, convert_to_log_odds(log_context))

    def find_weak_nodes(self, pair_vote_log_odds: FloatArray) -> IndexArray:
        """Return the subclusters whose removal explains the votes: greedily, each cluster's weakest first.

        Propagation cannot choose them: nested cuts would share many votes, and each would stay plausible.
        """
        cuts, pair_index, votes = (
            self._cuts,
            self._crossings.pair_index,
            self._expand_votes(pair_vote_log_odds),
        )
        is_inner = self._crossings.is_separating & ~cuts.is_outer[self._cut]
        weak = [np.empty(0, np.int64)]
        while True:
            vote_log_odds = self._sum_by_cut(votes * is_inner) - self._weigh_moves(votes)
            log_odds = cuts.log_odds + vote_log_odds
            is_weak = (log_odds < self._parameters.weak_cut_log_odds) & (vote_log_odds < -_MIN_OBJECTION)
            if not is_weak.any():
                return cuts.node[np.concatenate(weak)]
            found = np.flatnonzero(is_weak)[np.argsort(log_odds[is_weak], kind="stable")]
            weak.append(found[np.unique(cuts.cluster[found], return_index=True)[1]])
            votes[np.isin(pair_index, pair_index[np.isin(self._cut, weak[-1])])] = 0

    def _expand_votes(self, pair_vote_log_odds: FloatArray) -> FloatArray:
        return pair_vote_log_odds.clip(-_MAX_VOTE_LOG_ODDS, _MAX_VOTE_LOG_ODDS)[self._crossings.pair_index]

    def _sum_by_cut(self, values: FloatArray) -> FloatArray:
        return sum_by_key(self._cut, values, len(self.cut_indices))

    def _weigh_moves(self, votes: FloatArray) -> FloatArray:
        """Return by cut the log-likelihood ratio that its subcluster belongs to another cluster instead."""
        move_votes = sum_by_key(self._move, votes[self._leaving], len(self._moved_cut))
        # If the two whole clusters match, that explains the votes and nothing has to move.
        target_log_odds = (self._cuts.log_odds + self._sum_by_cut(votes))[self._target_cut]
        move_votes *= expit(move_votes.clip(0) - target_log_odds)
        excess = self._parameters.move_probability * np.expm1(move_votes.clip(max=_MAX_VOTE_LOG_ODDS))
        log_ratio: FloatArray = np.log1p(
            sum_by_key(self._moved_cut, excess, len(self.cut_indices)).clip(-0.5)
        )
        return log_ratio
