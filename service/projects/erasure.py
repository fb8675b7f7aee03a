"""Erasing records and tables, with everything that is derived from their text. The ledger is untouched."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from service.context import Context
from service.datasets import media_upload, records, search_index, tables
from service.errors import NotFoundError
from service.models import FeatureCacheChunk, Membership, Project, Record, TruthLabel
from service.projects import lifecycle, upload_queue
from service.questions import withdrawal
from service.questions.events import EventData
from service.resolution import override_erasure
from service.scheduling import jobs

PURGE_DELAY_SECONDS = 2  # lets the round go first, and a series of erasures share one VACUUM


def erase_record(context: Context, project_id: str, record_id: str) -> None:
    with context.lock_project(project_id) as (session, project):
        numbers = records.find_numbers(session, project_id, [record_id])
        if not numbers:
            raise NotFoundError("No record has this id.")
        erase_records(session, project, list(numbers.values()), drop_columns=False)
    context.database.purge_deleted_data(rebuild=False)


def erase_table(context: Context, project_id: str, table: str) -> None:
    with context.lock_project(project_id) as (session, project):
        tables.require_table(session, project, table)
        in_table = (
            select(Record.number).filter_by(project_id=project_id).where(tables.build_table_filter(table))
        )
        erase_records(session, project, session.scalars(in_table).all(), drop_columns=True)
        project.tables = {name: clean for name, clean in project.tables.items() if name != table}
        project.table_settings = {
            name: value for name, value in project.table_settings.items() if name != table
        }
        records.log_revision(session, project)
    context.database.purge_deleted_data(rebuild=False)


def erase_records(session: Session, project: Project, numbers: Sequence[int], drop_columns: bool) -> None:
    """Erase the records `numbers`. With `drop_columns`, remove the columns that only they filled."""
    if not numbers:
        return
    rows = list(records.iterate_rows_by_number(session, project.id, numbers))
    for batch in records.iterate_batches(numbers):
        for column in (Record.number, TruthLabel.record, Membership.record):
            model = column.class_
            session.connection().execute(
                delete(model).where(model.project_id == project.id, column.in_(batch))
            )
    session.execute(delete(FeatureCacheChunk).filter_by(project_id=project.id))
    search_index.invalidate_segments(session, project, numbers)
    upload_queue.delete_failed_uploads(session, project.id)
    media_upload.delete_orphaned_files(session, project.id, (cell for row in rows for cell in row.cells))
    project.record_count -= len(rows)
    project.lock_version += 1  # a round in progress would store these records again
    records.log_changes(session, project, [EventData("erase")])
    withdrawal.withdraw_pairs(session, project, set(numbers))
    override_erasure.remove_records(session, project, {row.number: row.id for row in rows})
    if drop_columns:
        _drop_blank_columns(
            session, project, {index for row in rows for index, cell in enumerate(row.cells) if cell}
        )
    project.needs_purge = True
    jobs.schedule_steps(session, project.id, "erase", after=PURGE_DELAY_SECONDS)


def _drop_blank_columns(session: Session, project: Project, indexes: set[int]) -> None:
    """Remove those of the columns at `indexes` that no record fills, also from the options."""
    if not project.record_count:
        indexes = set(range(len(project.columns)))
    for row in records.iterate_rows(session, project.id):
        indexes -= {index for index, cell in enumerate(row.cells) if cell}
        if not indexes:
            return
    shortened = {
        row.number: [cell for index, cell in enumerate(row.cells) if index not in indexes]
        for row in records.iterate_rows(session, project.id)
        if len(row.cells) > min(indexes)
    }
    records.write_cells(session, project.id, shortened)
    columns = project.columns = [
        column for index, column in enumerate(project.columns) if index not in indexes
    ]
    project.column_types, project.label_columns = {}, []
    project.column_overrides = {
        column: name for column, name in project.column_overrides.items() if column in columns
    }
    project.must_match = [column for column in project.must_match if column in columns]
    project.cannot_differ = [column for column in project.cannot_differ if column in columns]
    if project.shown_columns is not None:
        project.shown_columns = [column for column in project.shown_columns if column in columns]
    if not project.visible_columns:
        lifecycle.pause_project(session, project, "no_shown_column")
    if project.source_column not in columns:
        project.source_column = None
    records.log_revision(session, project)
