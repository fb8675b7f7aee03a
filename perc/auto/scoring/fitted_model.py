"""The matcher as fitted to a table. It scores records that it has not seen against that table's."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from perc.auto.blocking.index import CandidateIndex, TermVectors, build_term_vectors
from perc.auto.encoding.frequencies import Frequencies
from perc.auto.encoding.grouping import GroupedTable
from perc.auto.encoding.profiles import Profiles
from perc.auto.encoding.schema import Columns, ExtractedField, Schema
from perc.auto.encoding.table import encode_table
from perc.auto.parameters import PARAMETERS
from perc.auto.scoring.learned_features import list_features
from perc.auto.scoring.network import load_prior
from perc.auto.scoring.pair_features import Features
from perc.auto.scoring.passes import score_seeds
from perc.auto.scoring.statistics import TableMeasurements
from perc.model.arrays import BoolArray, ClusterMembers, FloatArray, IntArray
from perc.model.blas import limit_blas_threads
from perc.model.executor import TaskRunner
from perc.model.inputs import ANY_SOURCE


class SeedClusters(NamedTuple):
    """The records that a `FittedModel` has indexed."""

    columns: Columns
    members: ClusterMembers

    def sample_members(self, labels: IntArray) -> tuple[IntArray, IntArray]:
        """Return some records of each seed cluster in `labels`, and each one's index in `labels`."""
        members = [self.members[label][: PARAMETERS.max_lookup_members] for label in labels.tolist()]
        return np.concatenate([labels[:0], *members]), np.arange(len(labels)).repeat([*map(len, members)])


class NewPairs(NamedTuple):
    labels: IntArray  # of the compared groups: the new records, then seed clusters of the table
    endpoints: IntArray  # as indexes in `labels`, the smaller in the first row
    log_odds: FloatArray
    features: Features

    def select(self, is_kept: BoolArray) -> "NewPairs":
        features = {name: values[is_kept] for name, values in self.features.items()}
        return NewPairs(self.labels, self.endpoints[:, is_kept], self.log_odds[is_kept], features)


@dataclass(frozen=True)
class FittedModel:
    schema: Schema
    measurements: TableMeasurements
    frequencies: Frequencies
    index: CandidateIndex  # of seed cluster labels

    def add_clusters(self, seeds: SeedClusters, labels: IntArray) -> "FittedModel":
        """Return the model with the clusters of `seeds` that have these `labels` added to its index."""
        if not len(labels):
            return self
        rows, group = seeds.sample_members(labels)
        vectors = self._build_vectors(self._extract_fields(seeds.columns, rows), group)
        return replace(self, index=self.index.merge(CandidateIndex.build(vectors, labels)))

    def score_records(self, columns: Columns, labels: IntArray, seeds: SeedClusters) -> NewPairs:
        """Score new records against their nearest seed clusters and each other.

        `columns` holds their cells, and `labels` the numbers by which the result names them. They and those
        clusters form a small table of their own, weighed by the frequencies and measurements of the whole.
        So each pair still has competitors, and the code that scored the table scores it.
        """
        new_records = np.arange(len(labels))
        fields = self._extract_fields(columns, new_records)
        neighbours = self.index.query(
            self._build_vectors(fields, new_records), PARAMETERS.lookup_neighbour_count
        )
        rows, group = seeds.sample_members(neighbours)
        chunks = [fields, self._extract_fields(seeds.columns, rows)] if len(rows) else [fields]
        group = np.append(new_records, len(labels) + group)
        profiles = Profiles(GroupedTable(encode_table(chunks, TaskRunner()), group), self.frequencies)
        with limit_blas_threads():
            scored = score_seeds(
                profiles, group, np.full(len(group), ANY_SOURCE), self.measurements, load_prior()
            )
        is_kept = np.ones(len(scored.log_odds), bool)
        features = dict(list_features(scored, set(self.measurements.field_names), is_kept))
        return NewPairs(np.append(labels, neighbours), scored.comparison.endpoints, scored.log_odds, features)

    def _extract_fields(self, columns: Columns, rows: IntArray) -> list[ExtractedField]:
        extracted = self.schema.extract_fields(columns, rows)
        return [part for part in extracted if part.field.name in self.measurements.field_names]

    def _build_vectors(self, fields: list[ExtractedField], group: IntArray) -> TermVectors:
        table = encode_table([fields], TaskRunner())
        presence = GroupedTable(table, group).build_presence_matrix()
        return build_term_vectors(table, presence, self.frequencies, TaskRunner())
