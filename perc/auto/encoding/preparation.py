"""Sorts the input into exact duplicates, records without text, and records worth comparing."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from perc.auto.encoding.hashing import GOLDEN_RATIO, HashArray, hash_strings, mix_bits
from perc.auto.encoding.roles import Role
from perc.auto.encoding.schema import NO_GENERATION, Columns, ExtractedField, Schema
from perc.auto.encoding.table import EncodedTable, encode_table
from perc.model.arrays import BoolArray, FloatArray, IntArray, canonicalize_labels
from perc.model.cells import find_media, fold_texts
from perc.model.column_types import ColumnType
from perc.model.columns import build_text_array
from perc.model.executor import TaskRunner, split_range
from perc.model.inputs import ANY_SOURCE, Labels, ResolutionInput

_OPAQUE_ROLES = (Role.URL, Role.CODE, Role.IDENTIFIER)
_TINY_TABLE_ROWS = 20  # there, one value may still match the text of another field
_ROWS_PER_CHUNK = 125_000


class PreparedRecords(NamedTuple):
    schema: Schema
    table: EncodedTable  # a row for each of `compared`
    compared: IntArray  # record indexes, ordered by content so that the order of the input has no effect
    exact_duplicate_of: Labels
    content_rank: IntArray
    is_textless: BoolArray


def prepare_records(inputs: ResolutionInput, runner: TaskRunner) -> PreparedRecords:
    columns = {
        name: cells
        for name, cells in inputs.fields.items()
        if inputs.column_types.get(name) is not ColumnType.IGNORE
    }
    schema = Schema.fit(inputs.fields, inputs.column_types, runner.narrow(0, 0.05))
    chunks = split_range(inputs.record_count, _ROWS_PER_CHUNK)
    # The order breaks ties, so only a column that can be compared should decide it.
    ordering = {
        name
        for name, cells in columns.items()
        if schema.roles[name] is not Role.IGNORE and np.count_nonzero(pc.binary_length(cells.array)) > 1
    }
    hashed = runner.narrow(0.05, 0.1).map(_hash_rows, (columns, ordering), chunks)
    sort_keys, row_hashes, has_media = map(np.concatenate, zip(*hashed, strict=True))
    for vectors in inputs.embeddings.values():
        row_hashes += hash_strings(build_text_array([row.tobytes().hex() for row in vectors]))
        has_media |= vectors.any(axis=1)
    order = np.lexsort((row_hashes, sort_keys))
    first_copy = canonicalize_labels(row_hashes)
    is_clean = inputs.sources != ANY_SOURCE
    is_first_copy = canonicalize_labels(np.where(is_clean, -1, first_copy)) == np.arange(len(order))
    distinct = order[(is_first_copy | is_clean)[order]]

    row_chunks = [distinct[chunk] for chunk in split_range(len(distinct), _ROWS_PER_CHUNK)]
    extracted = [*runner.narrow(0.1, 0.9).map(_extract_fields, (schema, columns), row_chunks)]
    table = encode_table(_drop_blank_fields(extracted), runner.narrow(0.9, 1))
    information = np.zeros(len(order))
    information[first_copy[distinct]] = _measure_information(table, len(distinct))
    information = information[first_copy]
    # Rows that hold nothing but a common value, such as a country or "TBD", are equal by accident.
    is_vague = information <= max(0, np.log(len(distinct) / 4) / 2)
    is_textless = (is_vague & has_media) | _is_opaque(table)
    is_empty = ~has_media & is_vague & ((information == 0) | (np.bincount(first_copy)[first_copy] > 1))
    is_compared = ~(is_textless | is_empty)[distinct]
    exact_duplicate_of = canonicalize_labels(np.where(is_empty | is_clean, -1 - order, first_copy))
    content_rank = np.empty_like(order)
    content_rank[order] = np.arange(len(order))
    return PreparedRecords(
        schema,
        _keep_records(table, is_compared),
        distinct[is_compared],
        exact_duplicate_of,
        content_rank,
        is_textless,
    )


def _hash_rows(shared: tuple[Columns, set[str]], rows: slice) -> tuple[HashArray, HashArray, BoolArray]:
    """Return each row's hash over the listed columns and over all, and whether it names a media file.

    Case and spacing count only in the name of a media file.
    """
    columns, listed = shared
    listed_hashes, hashes = np.zeros((2, rows.stop - rows.start), np.uint64)
    has_media = np.zeros(len(hashes), bool)
    for name, cells in columns.items():
        encoded = cells.array[rows].dictionary_encode()
        distinct, index = encoded.dictionary, encoded.indices.to_numpy()
        is_media = find_media(distinct)
        cell_hashes = hash_strings(pc.if_else(is_media, distinct, fold_texts(distinct)))[index]
        hashes = mix_bits(hashes * GOLDEN_RATIO + cell_hashes)
        if name in listed:
            listed_hashes = mix_bits(listed_hashes * GOLDEN_RATIO + cell_hashes)
        has_media |= is_media[index]
    return listed_hashes, hashes, has_media


def _extract_fields(shared: tuple[Schema, Columns], rows: IntArray) -> list[ExtractedField]:
    schema, columns = shared
    return [*schema.extract_fields(columns, rows)]


def _drop_blank_fields(chunks: list[list[ExtractedField]]) -> list[list[ExtractedField]]:
    """Drop the fields that no record fills, and the generation if no name has a suffix."""

    def is_filled(part: ExtractedField) -> bool:
        blanks = ("", NO_GENERATION) if part.field.role is Role.GENERATION else ("",)
        return any(value.as_py() not in blanks for value in part.values)

    kept = [index for index, parts in enumerate(zip(*chunks, strict=True)) if any(map(is_filled, parts))]
    return [[chunk[index] for index in kept] for chunk in chunks]


def _keep_records(table: EncodedTable, is_kept: BoolArray) -> EncodedTable:
    """Drop the other records, and the fields in which no two records can then be compared."""
    if not table.fields:
        return table
    table = replace(table, value_index=table.value_index.compress(is_kept, axis=1))
    min_filled_count = 2 if table.record_count > _TINY_TABLE_ROWS else 1
    return table.select_fields(np.count_nonzero(table.value_index, axis=1) >= min_filled_count)


def _measure_information(table: EncodedTable, row_count: int) -> FloatArray:
    """Return each row's sum of log inverse frequencies. It is 0 only for a row with no value."""
    information = np.zeros(row_count)
    for index in table.value_index:
        information += (np.log(row_count / np.bincount(index)[index]) + 1e-6) * (index > 0)
    return information


def _is_opaque(table: EncodedTable) -> bool:
    """Whether the records have only keys or links that never repeat, which say nothing of their subject."""
    return all(
        field.role in _OPAQUE_ROLES and np.bincount(index)[1:].max(initial=0) <= 1
        for field, index in zip(table.fields, table.value_index, strict=True)
    )
