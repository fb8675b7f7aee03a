"""Comparing an upload with a project's records: which rows are new, changed or unchanged."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, islice
from typing import Any, Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from perc.tables import Records, align_column_names, qualify_id
from service.datasets import records, tables
from service.models import Project, Record

OnConflict = Literal["error", "update", "skip"]


@dataclass(frozen=True)
class Upload:
    records: Records
    table: str | None = None  # None if the request named none
    clean: bool | None = None
    on_conflict: OnConflict = "error"
    replace: bool = False  # erase the table's records that are not in `records`
    settings: Mapping[str, Any] = field(default_factory=dict)  # for the table to remember
    omitted_cells: Mapping[int, Collection[int]] = field(default_factory=dict)  # row index: column indexes


class ChangedRecord(NamedTuple):
    id: str
    old_cells: list[str]
    new_cells: list[str]


@dataclass
class UploadPlan:
    upload_columns: list[str]  # in the project's spelling
    columns: list[str]  # the project's, after the upload
    new: dict[str, list[str]] = field(default_factory=dict)  # id: cells
    changed: dict[int, ChangedRecord] = field(default_factory=dict)  # by record number
    unchanged: list[str] = field(default_factory=list)  # ids
    removed: list[int] = field(default_factory=list)  # record numbers

    def count_changes(self) -> dict[str, int]:
        return {name: len(getattr(self, name)) for name in ("new", "changed", "unchanged", "removed")}


def plan_upload(session: Session, project: Project, upload: Upload) -> UploadPlan:
    """Compare by id. A known record keeps its cells in the columns that the upload lacks."""
    upload_columns = align_column_names(upload.records.columns, project.columns)
    plan = UploadPlan(upload_columns, list(dict.fromkeys([*project.columns, *upload_columns])))
    ids = _get_project_ids(session, project, upload)
    numbers = records.find_numbers(session, project.id, ids) if project.record_count else {}
    stored = {
        row.id: row.cells for row in records.iterate_rows_by_number(session, project.id, numbers.values())
    }
    targets = [plan.columns.index(column) for column in upload_columns]
    is_aligned = targets == list(range(len(targets)))
    for row_index, (id, row) in enumerate(zip(ids, upload.records.rows, strict=True)):
        if is_aligned and id not in stored:
            plan.new[id] = row
            continue
        old_cells = stored.get(id, [])
        old_cells = old_cells + [""] * (len(plan.columns) - len(old_cells))
        new_cells, omitted = old_cells.copy(), upload.omitted_cells.get(row_index, ())
        for index, target in enumerate(targets):
            if index not in omitted:
                new_cells[target] = row[index]
        if id not in stored:
            plan.new[id] = new_cells
        elif new_cells == old_cells:
            plan.unchanged.append(id)
        else:
            plan.changed[numbers[id]] = ChangedRecord(id, old_cells, new_cells)
    if upload.replace:
        in_table = select(Record.number).filter_by(project_id=project.id)
        table_numbers = session.scalars(
            in_table.where(tables.build_table_filter(upload.table or tables.UNNAMED))
        )
        plan.removed = sorted(set(table_numbers) - set(numbers.values()))
    return plan


def _get_project_ids(session: Session, project: Project, upload: Upload) -> list[str]:
    prefix = qualify_id(upload.table, "") if upload.table else ""
    ids = upload.records.ids
    if upload.records.id_column is None:
        return list(islice(_generate_ids(session, project, prefix, len(ids)), len(ids)))
    # Ids that were copied from one of the project's own downloads have the prefix already.
    if prefix and all(id.startswith(prefix) for id in ids) and records.find_numbers(session, project.id, ids):
        return ids
    return [prefix + id for id in ids]


def _generate_ids(session: Session, project: Project, prefix: str, batch_size: int) -> Iterator[str]:
    """Yield row numbers, continued from the project's last record, that no record has as its id."""
    for start in count(project.next_record_number + 1, batch_size):
        candidates = [f"{prefix}{number}" for number in range(start, start + batch_size)]
        taken = records.find_numbers(session, project.id, candidates)
        yield from (id for id in candidates if id not in taken)
