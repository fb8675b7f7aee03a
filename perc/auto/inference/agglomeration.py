"""Greedy agglomerative clustering on the text's log-odds plus the summed vote log-odds."""

import numpy as np

from perc.auto.inference.dendrogram import MergeRound
from perc.auto.inference.edges import ClusterEdges, hash_pairs
from perc.auto.inference.linkage import TextLinkage
from perc.auto.inference.parameters import InferenceParameters
from perc.model.arrays import FloatArray, IntArray, find_components


class AgglomerativeClusterer:
    """Merges clusters and records the dendrogram in `rounds`. A cluster's label is one of its records."""

    def __init__(self, linkage: TextLinkage, content_rank: IntArray, parameters: InferenceParameters) -> None:
        """Start from singletons. `content_rank` breaks ties."""
        self.labels = np.arange(len(content_rank))
        self.rounds: list[MergeRound] = []
        self._linkage, self._content_rank, self._parameters = linkage, content_rank, parameters
        self._nodes, self._node_count = self.labels.copy(), len(content_rank)  # of the dendrogram, by label

    def merge_clusters(
        self,
        edges: ClusterEdges,
        vote_weight: float = 0,
        *,
        min_log_odds: float = 0,
        ignore_unscored: bool = False,
    ) -> None:
        """Merge along `edges` until no two clusters have log-odds above `min_log_odds`.

        The best merge comes first, with its votes weighted by `vote_weight`.
        """
        while True:
            edges = edges.contract(self.labels)
            text_log_odds = self._linkage.compute_log_odds(edges, ignore_unscored=ignore_unscored)
            is_positive = text_log_odds + edges.vote_log_odds > min_log_odds
            if not is_positive.any():
                return
            # Most edges join different components of the positive edges, and can skip the inner rounds.
            components = find_components(len(self.labels), edges.left[is_positive], edges.right[is_positive])
            is_active = components[edges.left] == components[edges.right]
            active, text_log_odds = edges.select(is_active), text_log_odds[is_active]
            while self.merge_once(active, text_log_odds, vote_weight, min_log_odds):
                active = active.contract(self.labels)
                text_log_odds = self._linkage.compute_log_odds(active, ignore_unscored=ignore_unscored)

    def merge_once(
        self, edges: ClusterEdges, text_log_odds: FloatArray, vote_weight: float, min_log_odds: float = 0
    ) -> bool:
        """Merge mutual best partners, and the clusters whose clearly best partner is one of those.

        Return False if no edge exceeds `min_log_odds`.
        """
        log_odds, record_count = text_log_odds + edges.vote_log_odds, len(self.labels)
        positive = np.flatnonzero(log_odds > min_log_odds)
        if not len(positive):
            return False
        priority = text_log_odds[positive] + vote_weight * edges.vote_log_odds[positive]
        # Ties are broken pseudo-randomly: in index order, a chain of equal edges takes one round per edge.
        jitter = hash_pairs(*(self._content_rank[ends[positive]] for ends in (edges.left, edges.right)))
        positive = positive[np.argsort(priority + 1e-4 * jitter)]
        best_rank = np.full(record_count, -1, np.int32)
        for ends in (edges.left, edges.right):
            np.maximum.at(best_rank, ends[positive], np.arange(len(positive), dtype=np.int32))

        # The remaining arrays are by element of `clusters`, and `partner` is an index in them.
        clusters = np.flatnonzero(best_rank >= 0)
        best_edge, indices = positive[best_rank[clusters]], np.arange(len(clusters))
        index_by_label = np.empty(record_count, np.int64)
        index_by_label[clusters] = indices
        partner = index_by_label[edges.left[best_edge] + edges.right[best_edge] - clusters]
        is_mutual = partner[partner] == indices
        precedence = self._linkage.sizes[clusters] - self._content_rank[clusters] / record_count
        is_follower = (
            is_mutual[partner]
            & self._linkage.exclusions.is_subsumed(clusters, clusters[partner])
            & (log_odds[best_edge] > max(min_log_odds, self._parameters.parallel_merge_log_odds))
            & (precedence[partner] > precedence - 1)
        )
        host = np.where(is_mutual & (precedence[partner] > precedence), partner, indices)[partner]
        is_merging = is_mutual | is_follower
        self._merge(clusters[is_merging], clusters[host[is_merging]], text_log_odds[best_edge[is_merging]])
        return True

    def _merge(self, clusters: IntArray, hosts: IntArray, text_log_odds: FloatArray) -> None:
        """Give each of `clusters` the label in `hosts`. Every host is among `clusters`."""
        children, is_host = self._nodes[clusters], clusters == hosts
        host_count = int(np.count_nonzero(is_host))
        self._nodes[clusters[is_host]] = self._node_count + np.arange(host_count)
        self._node_count += host_count
        self.rounds.append(MergeRound(children, self._nodes[hosts], text_log_odds))
        relabelled = self.labels.copy()
        relabelled[clusters] = hosts
        self.labels = relabelled[self.labels]
        self._linkage.absorb(clusters[~is_host], hosts[~is_host])
