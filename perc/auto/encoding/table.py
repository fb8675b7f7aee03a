"""Records as indexes into one table of distinct values, and values as lists of tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from perc.auto.encoding.hashing import HashArray, hash_strings
from perc.auto.encoding.roles import Role
from perc.auto.encoding.schema import ExtractedField, Field
from perc.model.arrays import BoolArray, IndexArray, IntArray, compact_indexes
from perc.model.columns import build_text_array
from perc.model.executor import TaskRunner, split_range

_BLANK = build_text_array([""])
_VALUES_PER_CHUNK = 1_000_000


@dataclass(frozen=True)
class EncodedTable:
    """Any set of records. Hashes identify its tokens and values, so it needs nothing from other records."""

    fields: tuple[Field, ...]
    value_index: IndexArray  # a row for each field and a column for each record; value 0 is the blank
    value_hashes: HashArray  # equal text has different hashes in different fields
    value_tokens: pa.LargeListArray  # for each value, its indexes in `tokens`
    tokens: pa.Array  # the distinct tokens; token 0 is empty
    token_hashes: HashArray

    @property
    def record_count(self) -> int:
        return int(self.value_index.shape[1])

    def select_fields(self, is_kept: BoolArray) -> Self:
        fields = tuple(field for field, kept in zip(self.fields, is_kept, strict=True) if kept)
        return replace(self, fields=fields, value_index=self.value_index[is_kept])

    def take_records(self, records: IntArray) -> "EncodedTable":
        """Return a table of these `records`, with only the values and tokens that they use."""
        values, value_index = compact_indexes(self.value_index[:, records], len(self.value_hashes))
        lists = self.value_tokens.take(values)
        tokens, token_index = compact_indexes(lists.flatten().to_numpy(), len(self.tokens))
        return EncodedTable(
            self.fields,
            value_index,
            self.value_hashes[values],
            pa.LargeListArray.from_arrays(lists.offsets, token_index),
            self.tokens.take(tokens),
            self.token_hashes[tokens],
        )

    def build_word_matrix(self) -> csr_array:
        """Return a matrix of values by tokens, with a 1 for each token of a value."""
        tokens, offsets = self.value_tokens.values.to_numpy(), self.value_tokens.offsets.to_numpy()
        words = csr_array(
            (np.ones(len(tokens), np.float32), tokens.copy(), offsets.astype(np.int32)),
            shape=(len(self.value_hashes), len(self.tokens)),
        )
        words.sum_duplicates()
        words.data[:] = 1
        return words


def encode_table(chunks: Iterable[Sequence[ExtractedField]], runner: TaskRunner) -> EncodedTable:
    """Join `chunks`, which hold the same fields for consecutive ranges of records, into one table."""
    namespaces: dict[str, list[tuple[ExtractedField, ...]]] = {}
    for parts in zip(*chunks, strict=True):
        # Given and family names share their values, so that swapped names can be compared crosswise.
        is_swappable = parts[0].field.role in (Role.GIVEN_NAME, Role.FAMILY_NAME)
        namespaces.setdefault("name.*" if is_swappable else parts[0].field.name, []).append(parts)
    fields, rows, value_sets, value_count = [], [], [_BLANK[:0]], 0
    for members in namespaces.values():
        values, index = _factorize([part.values for parts in members for part in parts])
        index = np.where(index, index + np.int32(value_count), 0)
        for parts in members:
            cells = []
            for part in parts:
                cells.append(index[part.value_index])
                index = index[len(part.values) :]
            fields.append(parts[0].field)
            rows.append(np.concatenate(cells))
        value_sets.append(values[1:])
        value_count += len(values) - 1

    ranges = split_range(value_count, _VALUES_PER_CHUNK)
    hashes, token_counts, tokens, token_indexes = zip(
        *runner.map(_split_values, pa.concat_arrays(value_sets), ranges), strict=True
    )
    distinct_tokens, index = _factorize(list(tokens))
    starts = np.cumsum([0, *map(len, tokens)])
    value_tokens = pa.LargeListArray.from_arrays(
        np.concatenate([[0, 0], *token_counts]).cumsum(),
        np.concatenate([index[start:][own] for start, own in zip(starts, token_indexes, strict=False)]),
    )
    other_hashes = hash_strings(pa.concat_arrays([distinct_tokens, build_text_array(list(namespaces))]))
    token_hashes, namespace_hashes = np.split(other_hashes, [len(distinct_tokens)])
    value_hashes = np.concatenate(hashes) + namespace_hashes.repeat([*map(len, value_sets[1:])])
    return EncodedTable(
        tuple(fields),
        np.array(rows),
        np.append(np.uint64(0), value_hashes),
        value_tokens,
        distinct_tokens,
        token_hashes,
    )


def _split_values(values: pa.Array, chunk: slice) -> tuple[HashArray, IntArray, pa.Array, IndexArray]:
    """Return the hashes and token counts of a `chunk` of `values`, then their factorised tokens."""
    lists = pc.split_pattern(values[chunk], " ")
    return hash_strings(values[chunk]), np.diff(lists.offsets.to_numpy()), *_factorize([lists.flatten()])


def _factorize(parts: list[pa.Array]) -> tuple[pa.Array, IndexArray]:
    """Return "" and the other distinct strings of `parts`, and the index of each string among them."""
    encoded = pa.concat_arrays([_BLANK, *parts]).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()[1:]
