"""How many entities hold each token and value: what agreement on it is worth."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from perc.auto.encoding.grouping import GroupedTable
from perc.auto.encoding.hashing import HashArray
from perc.auto.encoding.vocabulary import count_trigrams
from perc.model.arrays import FloatArray, find_sorted, sum_by_key
from perc.model.columns import TextColumn
from perc.model.executor import TaskRunner, split_range

_UNSEEN_ENTITIES = 10  # a tiny table is taken as a sample of a somewhat larger one
TOKENS_PER_CHUNK = 300_000


class FrequencyTable(NamedTuple):
    """Holds only counts above 1, so nothing in it derives from a single record."""

    hashes: HashArray  # sorted
    counts: FloatArray

    @classmethod
    def build(cls, hashes: HashArray, counts: FloatArray) -> Self:
        repeated = np.flatnonzero(counts > 1)
        order = repeated[np.argsort(hashes[repeated])]
        return cls(hashes[order], counts[order].astype(np.float32))

    def get_counts(self, hashes: HashArray) -> FloatArray:
        """Return the count for each of `hashes`. One that was never seen counts as 1."""
        index, counts = find_sorted(self.hashes, hashes), np.ones(len(hashes), np.float32)
        counts[index >= 0] = self.counts[index[index >= 0]]
        return counts


class Frequencies(NamedTuple):
    """Counted over groups, so a word does not grow common because one entity is large."""

    entity_count: int
    tokens: FrequencyTable
    trigrams: FrequencyTable
    values: FrequencyTable

    @property
    def max_information(self) -> float:
        return float(np.log(self.entity_count + _UNSEEN_ENTITIES))

    def compute_idf(self, counts: FloatArray) -> FloatArray:
        idf: FloatArray = self.max_information - np.log1p(counts.clip(max=self.entity_count))
        return idf


def count_frequencies(groups: GroupedTable, presence: csr_array, runner: TaskRunner) -> Frequencies:
    """`presence` is `groups.build_presence_matrix()`."""
    table = groups.table
    token_counts = np.ones(groups.group_count, np.float32) @ presence
    chunks = split_range(len(token_counts), TOKENS_PER_CHUNK)
    codes, counts = zip(*runner.map(_count_trigrams, (table.tokens, token_counts), chunks), strict=True)
    trigrams, inverse_index = np.unique(np.concatenate(codes), return_inverse=True)
    return Frequencies(
        groups.group_count,
        FrequencyTable.build(table.token_hashes, token_counts),
        FrequencyTable.build(trigrams, sum_by_key(inverse_index, np.concatenate(counts), len(trigrams))),
        FrequencyTable.build(table.value_hashes, groups.count_values()),
    )


def _count_trigrams(shared: tuple[pa.Array, FloatArray], chunk: slice) -> tuple[HashArray, FloatArray]:
    tokens, token_counts = shared
    codes, trigrams = count_trigrams(TextColumn(tokens[chunk]).tolist())
    return codes, token_counts[chunk] @ trigrams
