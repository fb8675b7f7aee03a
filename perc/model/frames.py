"""Reads pandas, Polars and PyArrow frames as records."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from perc.errors import InvalidInput
from perc.model.cells import format_value
from perc.model.columns import TEXT_TYPE, build_text_array
from perc.model.executor import split_range
from perc.model.records import RecordBatch, parse_ids

if TYPE_CHECKING:
    import narwhals as nw

_CELLS_PER_BATCH = 65_536  # an array with 32-bit offsets holds at most 2 GB


def read_batch(records: Any, *, generate_ids: bool) -> RecordBatch:
    """Return `records`, which are mappings, a frame or a batch already, by column.

    If `generate_ids` is true, a frame without an "id" column uses its unique pandas index or its row numbers.
    """
    if isinstance(records, RecordBatch):
        return records
    frame = None if isinstance(records, list | tuple) else wrap_frame(records)
    if frame is None:
        if not isinstance(records, Iterable):
            raise InvalidInput(f"records must be mappings or a DataFrame, not {type(records).__name__}")
        return RecordBatch.from_mappings(records)
    ids = _read_values(frame["id"]) if "id" in frame.columns else _get_default_ids(frame, generate_ids)
    names = [name for name in frame.columns if name != "id"]
    return RecordBatch(
        parse_ids([None] * len(frame) if ids is None else ids),
        {str(name): _read_cells(frame.get_column(name)) for name in names},
    )


def wrap_frame(data: Any) -> "nw.DataFrame[Any] | None":
    """Return `data` as an eager narwhals frame, or None if it is not a frame."""
    import narwhals as nw  # imported here so that `import perc` stays fast

    try:
        frame = nw.from_native(data, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InvalidInput(f"the frame's column names must be unique: {error}") from error
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


def _read_cells(column: "nw.Series[Any]") -> pa.Array:
    import narwhals as nw

    # Not for pandas, whose columns of objects may hold text in only their first rows.
    if column.dtype == nw.String and not column.implementation.is_pandas_like():
        parts = (column[rows].to_arrow() for rows in split_range(len(column), _CELLS_PER_BATCH))
        return pa.concat_arrays([part.cast(TEXT_TYPE).fill_null("") for part in parts])
    values = _read_values(column)
    return build_text_array([value if type(value) is str else format_value(value) for value in values])


def _read_values(column: "nw.Series[Any]") -> list[Any]:
    import narwhals as nw

    # Widened to a Python float, the float32 value 0.1 would read 0.10000000149011612.
    return list(column.to_numpy()) if column.dtype == nw.Float32 else column.to_list()


def _get_default_ids(frame: "nw.DataFrame[Any]", generate_ids: bool) -> list[Any] | None:
    import narwhals as nw

    index = nw.maybe_get_index(frame)
    if index is not None and index.name == "id":
        return list(index)
    if not generate_ids:
        return None
    is_usable = index is not None and index.is_unique and index.inferred_type in ("integer", "string")
    return list(index if is_usable and index is not None else range(len(frame)))
