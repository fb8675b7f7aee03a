"""Validates the caller's records and stores them by column."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count
from numbers import Integral
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pyarrow as pa

from perc.errors import InvalidInput
from perc.model.arrays import BoolArray, IntArray
from perc.model.cells import format_value
from perc.model.columns import TEXT_TYPE, TextColumn, build_text_array
from perc.model.inputs import ANY_SOURCE, Pair, sort_pair

Record = Mapping[str, Any]


class RecordBatch(NamedTuple):
    """Records by column. The ids are distinct."""

    ids: list[str]
    columns: dict[str, pa.Array]  # of `TEXT_TYPE`; null where a record omits the column

    @classmethod
    def from_mappings(cls, records: Iterable[Record]) -> "RecordBatch":
        """Raises InvalidInput if a record is not a mapping, or its "id" is missing, invalid or repeated."""
        records = list(records)
        columns: dict[str, list[str | None]] = {}
        for index, record in enumerate(records):
            if not isinstance(record, Mapping):
                raise InvalidInput(f"record {index + 1} must be a mapping, not {type(record).__name__}")
            for key, value in record.items():
                if key != "id":
                    if (name := str(key)) not in columns:
                        columns[name] = [None] * len(records)
                    columns[name][index] = value if type(value) is str else format_value(value)
        ids = parse_ids(record.get("id") for record in records)
        return cls(ids, {name: build_text_array(columns.pop(name)) for name in list(columns)})

    def slice(self, start: int, stop: int) -> "RecordBatch":
        return RecordBatch(
            self.ids[start:stop], {name: cells[start:stop] for name, cells in self.columns.items()}
        )


@dataclass(frozen=True, eq=False)
class RecordStore:
    """Immutable: a change returns a new store, so a rejected change leaves nothing behind."""

    source: str | None  # the name of the source column
    ids: list[str] = field(default_factory=list)
    columns: dict[str, TextColumn] = field(default_factory=dict)
    row_versions: IntArray = field(default_factory=lambda: np.empty(0, np.int64))  # see ResolutionInput
    change_count: int = 0  # of the records ever added, updated or deleted; it exceeds every row version

    def upsert(self, batch: RecordBatch) -> "RecordStore":
        """Return a store in which `batch` is updated or appended, or this store if that changes nothing.

        An existing record keeps its value in every column that its update omits.
        """
        old_count, batch_size = len(self.ids), len(batch.ids)
        indices = np.full(batch_size, -1)
        if self.ids:
            indices[:] = [self._indices.get(record_id, -1) for record_id in batch.ids]
        is_new = indices < 0
        self._require_source(batch, is_new)
        new_ids = list(compress(batch.ids, is_new.tolist()))
        indices[is_new] = old_count + np.arange(len(new_ids))
        columns, is_changed = {}, is_new.copy()
        for name in self.columns | batch.columns:
            cells = self.columns[name] if name in self.columns else TextColumn.create_blank(old_count)
            updates = batch.columns[name] if name in batch.columns else pa.nulls(batch_size, TEXT_TYPE)
            columns[name], changed_rows = _upsert_column(cells, updates, indices)
            is_changed[changed_rows] = True
        changed = indices[is_changed]
        if not len(changed) and len(columns) == len(self.columns):
            return self
        versions = np.pad(self.row_versions, (0, len(new_ids)))
        versions[changed] = self.change_count + np.arange(len(changed))
        store = RecordStore(
            self.source, self.ids + new_ids, columns, versions, self.change_count + len(changed)
        )
        if self.ids:  # copying the index is several times faster than rebuilding it
            vars(store)["_indices"] = self._indices | dict(zip(new_ids, count(old_count)))
        return store

    def delete(self, indices: Collection[int]) -> "RecordStore":
        """Return a store without the records at `indices`. Later records move to lower indices."""
        is_kept = np.ones(len(self.ids), bool)
        is_kept[list(indices)] = False
        mask = pa.array(is_kept)
        return RecordStore(
            self.source,
            list(compress(self.ids, is_kept.tolist())),
            {name: TextColumn(cells.array.filter(mask)) for name, cells in self.columns.items()},
            self.row_versions[is_kept],
            self.change_count + len(indices),
        )

    def __contains__(self, record_id: object) -> bool:
        return record_id in self._indices

    def get_index(self, record_id: str) -> int:
        if record_id not in self._indices:
            raise InvalidInput(f"no record has the id {record_id!r}")
        return self._indices[record_id]

    def get_pair(self, left: str, right: str) -> Pair:
        if left == right:
            raise InvalidInput(f"a pair needs two different records, but both are {left!r}")
        return sort_pair(self.get_index(left), self.get_index(right))

    def get_pair_ids(self, pair: Pair) -> tuple[str, str]:
        return self.ids[pair[0]], self.ids[pair[1]]

    def get_fields(self) -> dict[str, TextColumn]:
        """Return every column except the source column."""
        return {name: cells for name, cells in self.columns.items() if name != self.source}

    def get_record(self, record_id: str) -> dict[str, str]:
        """Return one record's cells, without the source column."""
        index = self.get_index(record_id)
        return {name: cells[index] for name, cells in self.get_fields().items()}

    def factorize_sources(self) -> tuple[list[str], IntArray]:
        """Return the distinct sources, and each record's index among them."""
        if self.source in self.columns:
            return self.columns[self.source].factorize()
        return [""], np.zeros(len(self.ids), np.int64)

    def get_source_codes(self, dedupe: Iterable[str]) -> IntArray:
        """Return one code per record. A blank source, or one listed in `dedupe`, gets ANY_SOURCE."""
        (sources, source_index), unconstrained = self.factorize_sources(), {"", *dedupe}
        codes = [ANY_SOURCE if source in unconstrained else code for code, source in enumerate(sources)]
        return np.array(codes, np.int64)[source_index]

    def _require_source(self, batch: RecordBatch, is_new: BoolArray) -> None:
        if self.source is None:
            return
        is_missing = is_new.copy()
        if self.source in batch.columns:
            is_missing &= batch.columns[self.source].is_null().to_numpy(zero_copy_only=False)
        if is_missing.any():
            raise InvalidInput(f"record {is_missing.argmax() + 1} lacks the source field {self.source!r}")

    @cached_property
    def _indices(self) -> dict[str, int]:
        return dict(zip(self.ids, count()))


def _upsert_column(cells: TextColumn, updates: pa.Array, indices: IntArray) -> tuple[TextColumn, IntArray]:
    """Write `updates` at `indices`, which append in order. Also return the rows that replaced a cell."""
    if not cells:
        return TextColumn(updates.fill_null("")), np.empty(0, np.int64)
    new_rows, rows = np.flatnonzero(indices >= len(cells)), np.flatnonzero(indices < len(cells))
    versions = zip(cells.take(indices[rows]), updates.take(rows).to_pylist(), strict=True)
    rows = rows[np.fromiter((new is not None and new != old for old, new in versions), bool)]
    if not len(rows) and not len(new_rows):
        return cells, rows
    joined = TextColumn(pa.concat_arrays([cells.array, updates.take(np.r_[new_rows, rows]).fill_null("")]))
    if not len(rows):
        return joined, rows
    selection = np.arange(len(cells) + len(new_rows))
    selection[indices[rows]] = len(selection) + np.arange(len(rows))
    return joined.take(selection), rows


def parse_ids(values: Iterable[Any]) -> list[str]:
    """Return `values` as record ids. Raises InvalidInput if one is missing, invalid or repeated."""
    values = list(values)
    if {*map(type, values)} <= {str} and all(values) and len(set(values)) == len(values):
        return values  # as the loop would, in a fraction of its time
    ids: dict[str, None] = {}
    for number, value in enumerate(values, 1):
        record_id = _parse_id(value)
        if record_id is None:
            raise InvalidInput(f'record {number} needs an "id" that is text or a whole number')
        if record_id in ids:
            raise InvalidInput(f"two records have the id {record_id!r}")
        ids[record_id] = None
    return list(ids)


def _parse_id(value: Any) -> Any:
    """Return `value` as a str or an int, or None if it cannot be an id."""
    if isinstance(value, str | UUID):
        return str(value) or None
    # pandas reads an integer column as float. Above 2**53 that has already lost digits.
    is_integral_float = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_integral_float or isinstance(value, Integral) else None
