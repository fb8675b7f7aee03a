"""Transitive closure: believe each majority, and ask only what earlier answers do not imply."""

from collections.abc import Iterator

import numpy as np

from perc.model.arrays import find_components
from perc.model.strategy import SelectedPair
from perc.paper.batch import Batch
from perc.paper.selector import Selector


class Transitive(Selector):
    def propose(self, batch: Batch) -> Iterator[SelectedPair]:
        # A pair waits if it would be implied should every open question come back as a match.
        pending_pairs = batch.labels[np.array(list(batch.pending_pairs), dtype=np.int64).reshape(-1, 2)]
        optimistic_labels = find_components(self.inputs.record_count, *pending_pairs.T)
        for cluster, others in batch.iterate_unlinked_clusters(batch.sort_clusters_by_size()):
            for other in others[optimistic_labels[others] != optimistic_labels[cluster]]:
                if optimistic_labels[other] != optimistic_labels[cluster] and (
                    pair := batch.sample_pair_between(cluster, int(other))
                ):
                    optimistic_labels[optimistic_labels == optimistic_labels[other]] = optimistic_labels[
                        cluster
                    ]
                    yield SelectedPair(pair, "unseparated")
