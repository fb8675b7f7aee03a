"""Merges a table's records into clusters: by rules, then by text, then by text and votes together."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from perc.auto.inference.agglomeration import AgglomerativeClusterer
from perc.auto.inference.candidate_table import CandidateTable
from perc.auto.inference.cuts import BETWEEN_CLUSTERS, Cuts
from perc.auto.inference.dendrogram import Dendrogram
from perc.auto.inference.edges import ClusterEdges
from perc.auto.inference.exclusions import Exclusions
from perc.auto.inference.linkage import EXCLUDED_LOG_ODDS, ClusterPriors, TextLinkage
from perc.auto.inference.parameters import InferenceParameters
from perc.auto.inference.textless import PartnerCompetition
from perc.clusterers import GraphClusterer
from perc.graph.uncertain_graph import Edges
from perc.model.arrays import BoolArray, FloatArray, IntArray, canonicalize_labels, expand_runs, sum_by_key
from perc.model.inputs import NO_VALUE, Labels

CONSTRAINT_LOG_ODDS = 1e6  # no number of answers outweighs it


class ClusteringEvidence(NamedTuple):
    log_odds: FloatArray  # by candidate
    votes: ClusterEdges
    constraints: ClusterEdges  # see `build_constraint_edges`
    priors: ClusterPriors


def build_constraint_edges(table: CandidateTable, constraints: IntArray) -> ClusterEdges:
    """Return edges for `must_match`, and for `constraints`, whose rows are as in `Judgements`."""
    rows = [constraints.T]
    for codes in table.must_match:
        records = np.flatnonzero(codes != NO_VALUE)
        rows.append(np.array([records, records[canonicalize_labels(codes[records])], np.ones_like(records)]))
    columns = np.hstack(rows)
    left, right = table.candidates.exact_duplicate_of[columns[:2]]
    return ClusterEdges.from_votes(left, right, (2 * columns[2] - 1) * CONSTRAINT_LOG_ODDS).select(
        left != right
    )


class Partition(NamedTuple):
    labels: Labels  # by representative record
    sizes: FloatArray  # by label, with exact duplicates
    is_textless: BoolArray  # by label
    outer_cuts: Cuts
    competition: PartnerCompetition | None  # None unless a cluster is textless


class RecordMerger:
    """Serves one call of `merge_records`."""

    def __init__(
        self, table: CandidateTable, evidence: ClusteringEvidence, parameters: InferenceParameters
    ) -> None:
        self._candidates = candidates = table.candidates
        self._evidence, self._parameters = evidence, parameters
        self._copy_counts = np.bincount(candidates.exact_duplicate_of, minlength=len(table.records))
        self.exclusions = Exclusions(candidates.sources, table.cannot_differ)
        coverage = self._estimate_blocking_coverage(table.neighbour_counts)
        has_text = (self._copy_counts > 0) & ~candidates.is_textless
        self._linkage = TextLinkage(
            has_text, coverage[candidates.seed_cluster], self.exclusions, evidence.priors, parameters
        )
        self._clusterer = AgglomerativeClusterer(self._linkage, candidates.content_rank, parameters)

    def merge_records(self, pieces: Labels | None, graph_clusterer: GraphClusterer | None) -> Partition:
        """Merge by text alone within `pieces`, and then by all evidence.

        Summed votes say whether two sets of records match only if each is one entity. So without `pieces`,
        the text alone decides, if every record has any. `graph_clusterer` decides across seed clusters.
        """
        clusterer, vote_weight = self._clusterer, self._parameters.vote_weight_in_piece_order
        groups = np.zeros(len(clusterer.labels), np.int64) if pieces is None else pieces
        edges = self._merge_within_seeds(groups)
        if graph_clusterer is None:
            clusterer.merge_clusters(edges.select_within(groups))
        edges = edges.concatenate(self._evidence.votes).contract(clusterer.labels)
        if graph_clusterer is not None:
            log_odds = self._linkage.compute_log_odds(edges) + edges.vote_log_odds
            clusters = graph_clusterer(Edges(edges.left, edges.right, expit(log_odds.clip(-30, 30))))
            clusterer.merge_clusters(edges.select_within(clusters), min_log_odds=EXCLUDED_LOG_ODDS / 2)
        elif pieces is not None or self._candidates.is_textless.any():
            clusterer.merge_clusters(edges.select_within(groups), vote_weight)
            clusterer.merge_clusters(edges, vote_weight=1)
        while True:
            edges = edges.contract(clusterer.labels)
            partition = self._read_partition(edges)
            # Competition between textless clusters changes with every merge.
            is_final = graph_clusterer is not None or partition.competition is None
            if is_final or not clusterer.merge_once(edges, partition.outer_cuts.text_log_odds, vote_weight):
                return partition

    def build_dendrogram(self) -> Dendrogram:
        return Dendrogram(self._clusterer.rounds, self._copy_counts)

    def _merge_within_seeds(self, groups: Labels) -> ClusterEdges:
        """Merge must-links, and then within each seed cluster and group. Return the edges that remain."""
        clusterer, constraints = self._clusterer, self._evidence.constraints
        clusterer.merge_clusters(constraints.select(constraints.vote_log_odds > 0))
        # Must-linked records may span seed clusters; all edges of a linked group have to move together.
        groups = (self._candidates.seed_cluster * len(groups) + groups)[clusterer.labels]
        edges = self._build_text_edges(is_inside_seed=True).concatenate(constraints)
        # A large seed cluster has only a few scored pairs per record, so the unscored ones are no evidence.
        clusterer.merge_clusters(edges.select_within(groups), ignore_unscored=True)
        edges = edges.contract(clusterer.labels)
        edges = edges.concatenate(self._expand_seed_edges(self._build_text_edges(is_inside_seed=False)))
        return edges.contract(clusterer.labels)

    def _build_text_edges(self, *, is_inside_seed: bool) -> ClusterEdges:
        boundary = np.count_nonzero(~self._candidates.is_inside_seed)
        part = slice(boundary, None) if is_inside_seed else slice(boundary)
        return ClusterEdges.from_text(
            *self._candidates.get_endpoints(part), expit(self._evidence.log_odds[part])
        )

    def _read_partition(self, edges: ClusterEdges) -> Partition:
        """`edges` are contracted to the current labels, and each becomes an outer cut."""
        labels, competition = self._clusterer.labels, None
        sizes = sum_by_key(labels, self._copy_counts, len(labels))
        is_textless = (sum_by_key(labels, ~self._candidates.is_textless, len(labels)) == 0) & (sizes > 0)
        swap = sizes[edges.left] > sizes[edges.right]
        smaller, larger = np.where(swap, edges.right, edges.left), np.where(swap, edges.left, edges.right)
        log_odds, pair_count = self._linkage.compute_log_odds(edges), sizes[smaller] * sizes[larger]
        if is_textless.any():
            competition = PartnerCompetition(sizes, edges, self._evidence.priors.textless, self._parameters)
            competes = (is_textless[smaller] | is_textless[larger]) & (log_odds != EXCLUDED_LOG_ODDS)
            offsets = competition.compute_offsets(smaller, larger, edges.vote_log_odds)
            log_odds += competes * offsets * (1 - edges.scored_pairs / pair_count).clip(0)
        node = np.full(len(smaller), BETWEEN_CLUSTERS, np.int32)
        cuts = Cuts(node, smaller, larger, log_odds, np.zeros(len(node)), pair_count)
        return Partition(labels, sizes, is_textless, cuts, competition)

    def _expand_seed_edges(self, edges: ClusterEdges) -> ClusterEdges:
        """Copy each edge between two seed clusters to every pair of their current fragments."""
        labels, record_count = self._clusterer.labels, len(self._clusterer.labels)
        keys = self._candidates.seed_cluster * record_count + labels
        keys, sizes = np.unique(keys[self._copy_counts > 0], return_counts=True)
        seeds, clusters = np.divmod(keys, record_count)
        counts = np.bincount(seeds, minlength=record_count)
        starts = counts.cumsum() - counts
        edge_index, offset = expand_runs(counts[edges.left] * counts[edges.right])
        row, column = np.divmod(offset, counts[edges.right[edge_index]])
        left, right = starts[edges.left[edge_index]] + row, starts[edges.right[edge_index]] + column
        probability, pair_count = edges.expected_matches[edge_index], sizes[left] * sizes[right] * 1.0
        return ClusterEdges.from_text(clusters[left], clusters[right], probability, pair_count)

    def _estimate_blocking_coverage(self, neighbour_counts: IntArray) -> FloatArray:
        """Return a value per seed cluster, near 0 if all its candidates match: blocking then missed others.

        It stays 1 until answers validate the scores, since it would otherwise chain similar non-matches.
        """
        validated_share = self._evidence.priors.validated_share
        if not validated_share:
            return np.ones(len(neighbour_counts))
        edges = self._build_text_edges(is_inside_seed=False)
        ends = np.append(edges.left, edges.right)
        match_share = sum_by_key(ends, np.tile(edges.expected_matches, 2), len(neighbour_counts))
        match_share /= neighbour_counts + 1
        return 1 - validated_share + validated_share * (1 - match_share**2) ** 5
