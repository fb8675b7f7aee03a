"""A clustering of the records together with its cuts: the decisions in it that could be wrong."""

from functools import cached_property

import numpy as np
from scipy.special import log_expit

from perc.auto.inference.candidate_table import CandidateTable
from perc.auto.inference.cuts import CutIndex, build_inner_cuts, convert_to_log_odds
from perc.auto.inference.merging import ClusteringEvidence, RecordMerger
from perc.auto.inference.parameters import InferenceParameters
from perc.auto.inference.vote_attribution import VoteAttributor
from perc.clusterers import GraphClusterer
from perc.model.arrays import ClusterMembers, FloatArray, IntArray
from perc.model.executor import split_range
from perc.model.inputs import Labels

_PAIRS_PER_CHUNK = 200_000


class Clustering:
    """Has the fields of `Partition`. `cuts` has the outer cuts, then the inner ones."""

    def __init__(
        self,
        table: CandidateTable,
        evidence: ClusteringEvidence,
        pieces: Labels | None,
        graph_clusterer: GraphClusterer | None,
        parameters: InferenceParameters,
    ) -> None:
        """`pieces` come from `find_pieces`. See `RecordMerger.merge_records`."""
        self.candidates, self.priors, self.parameters = table.candidates, evidence.priors, parameters
        merger = RecordMerger(table, evidence, parameters)
        self.labels, self.sizes, self.is_textless, cuts, self.competition = merger.merge_records(
            pieces, graph_clusterer
        )
        self.dendrogram, self.exclusions = merger.build_dendrogram(), merger.exclusions
        del merger
        self.cuts = cuts = cuts.concatenate(build_inner_cuts(self.dendrogram, self.labels))
        self.cut_index = index = CutIndex(cuts, self.labels, self.dendrogram)

        constraints, votes = evidence.constraints, evidence.votes
        crossings = index.find_crossings(constraints.left, constraints.right)
        constraint_log_odds = constraints.vote_log_odds[crossings.pair_index] * crossings.is_separating
        np.add.at(cuts.vote_log_odds, crossings.cut_index, constraint_log_odds)
        self._vote_log_odds = votes.vote_log_odds
        self._attributor = attributor = VoteAttributor(
            cuts, index.find_crossings(votes.left, votes.right), parameters
        )
        cuts.vote_log_odds[attributor.cut_indices] += attributor.propagate_votes(
            votes.vote_log_odds
        ).vote_log_odds

    @cached_property
    def members(self) -> ClusterMembers:
        return ClusterMembers(self.labels)

    @cached_property
    def log_membership(self) -> FloatArray:
        """For each record, the log-probability that no inner cut separates it from its cluster."""
        inner, by_node = ~self.cuts.is_outer, np.zeros(len(self.dendrogram.parents))
        by_node[self.cuts.node[inner]] = log_expit(self.cuts.get_log_odds(inner))
        return self.dendrogram.sum_over_ancestors(by_node)

    def compute_context_log_odds(self, vote_log_odds: FloatArray) -> FloatArray:
        """Return what the text and the other pairs' `vote_log_odds` imply for each answered pair."""
        return self._attributor.propagate_votes(vote_log_odds).context_log_odds

    def compute_pair_log_odds(self, left: IntArray, right: IntArray) -> FloatArray:
        """Return the log-odds that each pair of records is a match."""
        log_match = np.full(len(left), -np.inf)
        is_inner = self.labels[left] == self.labels[right]
        outer, inner = np.flatnonzero(~is_inner), np.flatnonzero(is_inner)
        cut = self.cut_index.find_outer_cuts(left[outer], right[outer])
        outer, cut = outer[cut >= 0], cut[cut >= 0]
        log_match[outer] = log_expit(self.cuts.get_log_odds(cut))
        log_match[outer] += self.log_membership[left[outer]] + self.log_membership[right[outer]]
        for chunk in split_range(len(inner), _PAIRS_PER_CHUNK):
            pairs = inner[chunk]
            crossings = self.cut_index.find_crossings(left[pairs], right[pairs])
            log_match[pairs] = crossings.combine(self.cuts.get_log_odds(crossings.cut_index))[0]
        return convert_to_log_odds(log_match)

    def find_pieces(self) -> Labels:
        """Label the sets of records that no vote disputes: the clusters, with weak subclusters split off."""
        pieces = self.labels.copy()
        for node in np.sort(self._attributor.find_weak_nodes(self._vote_log_odds))[::-1]:
            pieces[self.dendrogram.get_records(node)] = len(pieces) + node
        return pieces
