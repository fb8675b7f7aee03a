"""Reads and writes Parquet."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from perc.errors import InvalidInput
from perc.tables import limits
from perc.tables.errors import ErrorCollector
from perc.tables.table import Table, deduplicate_names
from perc.tables.values import build_table_from_objects

_BATCH_BYTES = 200_000_000
_BATCH_ROWS = 50_000


def read_parquet(data: bytes, errors: ErrorCollector) -> Table:
    errors.unit = "row"
    try:
        rows = [row for batch in _read_batches(data) for row in _convert_batch(batch)]
        return build_table_from_objects(list(enumerate(rows, 1)), errors)
    except UnicodeDecodeError:
        raise InvalidInput("a column holds bytes that are not UTF-8 text") from None
    except InvalidInput:
        raise
    except (pa.ArrowException, OSError, KeyError, ValueError, OverflowError) as error:
        raise InvalidInput(f"not a readable Parquet file ({' '.join(str(error).split())[:200]})") from None


def write_parquet(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    columns = list(zip(*rows, strict=True)) or [pa.array([], pa.string())] * len(header)
    output = pa.BufferOutputStream()
    pq.write_table(pa.table(list(map(pa.array, columns)), names=list(header)), output)
    return bytes(output.getvalue())


def _read_batches(data: bytes) -> list[Any]:
    """Return record batches, with text kept dictionary-encoded until its decoded size is checked."""
    metadata = pq.read_metadata(pa.BufferReader(data))
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    limits.check_unpacked_size(
        sum(group.total_byte_size for group in groups), limits.MAX_UNPACKED_PARQUET_BYTES
    )
    # Reading a corrupt chunk's metadata aborts the process. Scanning it first raises an exception instead.
    pq.ParquetFile(pa.BufferReader(data)).scan_contents(
        batch_size=_compute_batch_size(group.total_byte_size for group in groups)
    )
    chunks = [(index, group.column(index)) for group in groups for index in range(metadata.num_columns)]
    limits.check_limit(sum(chunk.num_values for _, chunk in chunks), limits.MAX_CELLS, "cells")
    limits.check_text_size(
        sum(chunk.num_values * metadata.schema.column(index).length for index, chunk in chunks)
    )
    # Delta-encoded text cannot be read as a dictionary, so it is decoded in small batches.
    delta_chunks = [
        chunk for _, chunk in chunks if any(name.endswith("BYTE_ARRAY") for name in chunk.encodings)
    ]
    batch_rows = _compute_batch_size(chunk.total_uncompressed_size for chunk in delta_chunks)
    dictionary_paths = {chunk.path_in_schema for _, chunk in chunks} - {
        chunk.path_in_schema for chunk in delta_chunks
    }
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=list(dictionary_paths))
    batches, size = [], 0
    for batch in file.iter_batches(batch_rows, use_threads=False):
        size += sum(map(_compute_unpacked_size, batch.columns))
        limits.check_text_size(size)
        batches.append(batch)
    return batches


def _compute_batch_size(part_sizes: Iterable[int]) -> int:
    """Return how many values fit in `_BATCH_BYTES`, given that none exceeds the largest of `part_sizes`."""
    return max(1, min(_BATCH_ROWS, _BATCH_BYTES // max([1, *part_sizes])))


def _compute_unpacked_size(array: Any) -> int:
    if pa.types.is_dictionary(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices), min_count=0).as_py())
    if pa.types.is_struct(array.type):
        return sum(map(_compute_unpacked_size, array.flatten()))
    return _compute_unpacked_size(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)


def _convert_batch(batch: Any) -> list[dict[str, object]]:
    columns = {
        name: _convert_array(array)
        for name, array in zip(deduplicate_names(batch.schema.names), batch.columns, strict=True)
        if not name.startswith("__index_level_")  # the row numbers that pandas saves
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _convert_array(array: Any) -> Any:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    elif pa.types.is_timestamp(array.type):
        array = array.cast(pa.timestamp("us", array.type.tz), safe=False)  # the resolution of datetime
    elif pa.types.is_float32(array.type):
        array = array.cast(pa.string()).cast(pa.float64())  # so that 0.1 does not become 0.10000000149
    return array.to_pylist()
