"""Looking up a project's records, and logging changes to them."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Text, bindparam, cast, select, update
from sqlalchemy.orm import Session, aliased

from perc.errors import format_names
from perc.model.arrays import IntArray
from perc.model.columns import build_text_array
from perc_db.bulk import fetch_integers
from service.context import Context
from service.errors import InvalidRequestError
from service.models import Project, Record
from service.questions import queue
from service.questions.events import EventData

BATCH_SIZE = 10_000  # values in one IN clause
MAX_NUMBER = 2**31 - 1

_SELECT_BY_NUMBER = select(Record).where(
    Record.project_id == bindparam("project"), Record.number.in_(bindparam("numbers"))
)


def get_record_numbers(session: Session, project_id: str, ids: Sequence[str], field: str) -> list[int]:
    """Return the number of each of `ids`. An unknown id is reported as an error in the request's `field`."""
    known = find_numbers(session, project_id, ids)
    if unknown := [id for id in ids if id not in known]:
        example = session.scalar(
            select(Record.id).filter_by(project_id=project_id).order_by(Record.number).limit(1)
        )
        hint = "Upload the records first." if example is None else f"The records' ids look like {example!r}."
        raise InvalidRequestError(f"No record has the id {format_names(unknown)}. {hint}", field)
    return [known[id] for id in ids]


def find_erased(session: Session, project: Project, numbers: Iterable[int]) -> set[int]:
    """Return those of `numbers` whose record has been erased."""
    if project.record_count == project.next_record_number:
        return set()
    erased = set(numbers)
    existing = select(Record.number).filter_by(project_id=project.id)
    for batch in iterate_batches(list(erased)):
        erased.difference_update(session.scalars(existing.where(Record.number.in_(batch))))
    return erased


def iterate_batches(values: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (values[start : start + BATCH_SIZE] for start in range(0, len(values), BATCH_SIZE))


def iterate_rows(session: Session, project_id: str, start: int = 0, end: int = MAX_NUMBER) -> Iterator[Any]:
    """Yield (number, id, table_name, cells) of the records numbered in `range(start, end)`, in order."""
    rows = select(Record.number, Record.id, Record.table_name, Record.cells).filter_by(project_id=project_id)
    rows = rows.where(Record.number < end).order_by(Record.number).limit(BATCH_SIZE)
    while batch := session.connection().execute(rows.where(Record.number >= start)).all():
        yield from batch
        start = batch[-1].number + 1


def track_progress(rows: Iterable[Any], row_count: int, report: Callable[[float], None]) -> Iterator[Any]:
    """Yield `rows`, and `report` the fraction of `row_count` that is complete before each batch."""
    for index, row in enumerate(rows):
        if index % BATCH_SIZE == 0:
            report(index / max(1, row_count))
        yield row


def iterate_rows_by_number(session: Session, project_id: str, numbers: Iterable[int]) -> Iterator[Any]:
    """Like `iterate_rows`, for any amount of record `numbers`. Erased ones are skipped."""
    rows = select(Record.number, Record.id, Record.table_name, Record.cells).filter_by(project_id=project_id)
    for batch in iterate_batches(sorted(set(numbers))):
        yield from session.connection().execute(rows.where(Record.number.in_(batch)).order_by(Record.number))


def load_columns(
    session: Session, project: Project, numbers: Sequence[int], report: Callable[[float], None] | None = None
) -> tuple[IntArray, pa.Array, list[pa.Array]]:
    """Return those of the ascending `numbers` that exist, their table names, and their cells by column."""
    # Cells are read as text, since decoding a batch at once takes a third of the time.
    query = select(Record.number, Record.table_name, cast(Record.cells, Text)).filter_by(
        project_id=project.id
    )
    number_parts = [np.empty(0, np.int64)]
    parts = [[build_text_array([])] for _ in range(len(project.columns) + 1)]
    for index, batch in enumerate(iterate_batches(numbers)):
        if report:
            report(index * BATCH_SIZE / len(numbers))
        is_contiguous = batch[-1] - batch[0] < len(batch)
        in_batch = Record.number.between(batch[0], batch[-1]) if is_contiguous else Record.number.in_(batch)
        if rows := session.connection().execute(query.where(in_batch).order_by(Record.number)).all():
            found, table_names, texts = zip(*rows, strict=True)
            number_parts.append(np.array(found))
            cell_lists = json.loads(f"[{','.join(texts)}]")
            columns = chain([table_names], zip_longest(*cell_lists), repeat([None] * len(rows)))
            for column_parts, cells in zip(parts, columns, strict=False):
                column_parts.append(build_text_array(cells).fill_null(""))
    table_column, *cell_columns = (pa.concat_arrays(parts.pop(0)) for _ in range(len(parts)))
    return np.concatenate(number_parts), table_column, cell_columns


def load_numbers(session: Session, project_id: str) -> IntArray:
    """Return the numbers of all the project's records, in no particular order."""
    return fetch_integers(session, select(Record.number).filter_by(project_id=project_id))[:, 0]


def sample_numbers(session: Session, project: Project, limit: int) -> list[int]:
    """Return the numbers of about `limit` records, spread evenly over the project."""
    numbers = select(Record.number).filter_by(project_id=project.id).order_by(Record.number)
    stride = project.record_count // limit + 1
    return list(session.scalars(numbers.where(Record.number % stride == 0).limit(limit)))


def write_cells(session: Session, project_id: str, cells_by_number: Mapping[int, list[str]]) -> None:
    statement = update(Record).where(Record.project_id == project_id, Record.number == bindparam("key"))
    if cells_by_number:
        rows = [{"key": number, "cells": cells} for number, cells in cells_by_number.items()]
        session.connection().execute(statement, rows)


def get_records_by_number(session: Session, project_id: str, numbers: Iterable[int]) -> dict[int, Record]:
    found = session.scalars(_SELECT_BY_NUMBER, {"project": project_id, "numbers": list(set(numbers))})
    return {record.number: record for record in found}


def load_visible_cells(context: Context, project: Project, numbers: Iterable[int]) -> dict[int, list[str]]:
    """Return the cells that may be shown to a person or sent to a model, by record number."""
    with context.read() as session:
        found = get_records_by_number(session, project.id, numbers)
    fields = {number: build_fields(project, record.cells) for number, record in found.items()}
    return {
        number: [row.get(column, "") for column in project.visible_columns] for number, row in fields.items()
    }


def join_record_ids(project_id: str, pairs: Any, order: str) -> Any:
    """Return `pairs` ordered by the column `order`, with ids in place of the numbers `left` and `right`."""
    rows, left, right = pairs.subquery(), aliased(Record), aliased(Record)
    others = [column for column in rows.c if column.name not in ("left", "right")]
    return (
        select(left.id.label("left"), right.id.label("right"), *others)
        .select_from(rows)
        .join(left, (left.project_id == project_id) & (left.number == rows.c.left))
        .join(right, (right.project_id == project_id) & (right.number == rows.c.right))
        .order_by(rows.c[order])
    )


def pad_cells(project: Project, cells: list[str]) -> list[str]:
    """Return `cells` with a blank for each column that was added after the record."""
    return cells + [""] * (len(project.columns) - len(cells))


def build_fields(project: Project, cells: list[str]) -> dict[str, Any]:
    return dict(zip(project.columns, pad_cells(project, cells), strict=True))


def find_numbers(session: Session, project_id: str, ids: Sequence[str]) -> dict[str, int]:
    """Return the record number of each of `ids` that exists."""
    numbers = select(Record.id, Record.number).filter_by(project_id=project_id)
    if len(ids) <= BATCH_SIZE:
        return dict(session.execute(numbers.where(Record.id.in_(ids))).all())
    requested = set(ids)  # for this many, one scan is faster than index lookups
    return {id: number for id, number in session.connection().execute(numbers) if id in requested}


def log_revision(session: Session, project: Project) -> None:
    """Have the engine rebuilt and the project reclustered, and discard any round in progress."""
    project.lock_version += 1
    log_changes(session, project, [EventData("revise")])


def log_changes(session: Session, project: Project, changes: Sequence[EventData]) -> None:
    """Log `changes` and schedule a round, unless the project is a draft that has never been clustered."""
    if project.state != "draft" or project.event_count:
        queue.log_owner_changes(session, project, changes)
