"""Adding, updating and replacing records."""

import json
from collections.abc import Callable, Iterable
from itertools import count, repeat
from typing import Any

from sqlalchemy.orm import Session

from perc.errors import format_names, quote_text
from perc.model.changes import has_identity_changed
from perc.tables import TooLarge, limits
from perc_db import insert_many
from service.context import Context
from service.datasets import records, search_index, tables
from service.datasets.upload_plan import Upload, UploadPlan, plan_upload
from service.errors import InvalidRequestError
from service.models import Project, Record
from service.projects import erasure
from service.questions import withdrawal
from service.questions.events import EventData
from service.resolution import overrides
from service.settings import MEGABYTE

# With a table name in front, it still fits in a Postgres index entry, which holds 2,704 bytes.
MAX_ID_BYTES = 1800
# Below what the engine takes on any measured table, so that only a project that cannot fit is refused.
MIN_BYTES_PER_RECORD, MIN_BYTES_PER_FILLED_CELL = 400, 60


def apply_upload(context: Context, project_id: str, upload: Upload) -> UploadPlan:
    """Store `upload`, all or none, and return what it changed."""
    with context.lock_project(project_id) as (session, project):
        return store_upload(session, project, upload, context.settings.engine_memory_mb)


def summarize_upload(upload: Upload, plan: UploadPlan) -> dict[str, Any]:
    return {"changes": plan.count_changes(), "skipped_count": len(upload.records.skipped_rows)}


def store_upload(
    session: Session,
    project: Project,
    upload: Upload,
    engine_memory_mb: int,
    report_fraction: Callable[[float], None] | None = None,
) -> UploadPlan:
    """Like `apply_upload`, for a caller that holds the project's lock."""
    _check_ids(project, upload)
    plan = plan_upload(session, project, upload)
    _resolve_conflicts(upload, plan)
    _check_columns(project, plan)
    _check_limits(project, plan)
    _check_memory(project, plan, engine_memory_mb)
    table, previous_layout = upload.table or tables.UNNAMED, (project.columns, project.tables)
    if project.state != "draft":
        # Workers are never shown a column that the owner has not seen in the list.
        project.shown_columns = project.visible_columns
    project.tables, project.columns = tables.set_clean(project, table, upload.clean), plan.columns
    if upload.settings:
        project.table_settings = project.table_settings | {table: dict(upload.settings)}
    _update_records(session, project, plan)
    _insert_records(session, project, plan, table, report_fraction)
    if (project.columns, project.tables) != previous_layout:
        project.column_types = {}
        records.log_revision(session, project)
    elif project.state == "draft":
        project.column_types = {}
    erasure.erase_records(session, project, plan.removed, drop_columns=True)
    if plan.new or plan.changed:
        overrides.check_rules(session, project)
    return plan


def _check_ids(project: Project, upload: Upload) -> None:
    if upload.table is None and project.tables:
        raise InvalidRequestError(
            f"Name the table that these records belong to: {format_names(project.tables)}, or a new one.",
            "table",
        )
    if upload.on_conflict != "error" and upload.records.id_column is None and not upload.replace:
        raise InvalidRequestError(
            "Rows are compared with the stored ones by id, and these have none. Name their id column.",
            "id_column",
        )
    if long_id := next((id for id in upload.records.ids if len(id.encode()) > MAX_ID_BYTES), None):
        raise InvalidRequestError(
            f"The id {quote_text(long_id)} is longer than {MAX_ID_BYTES:,} bytes.", "file"
        )


def _resolve_conflicts(upload: Upload, plan: UploadPlan) -> None:
    changed_ids = [record.id for record in plan.changed.values()]
    if upload.on_conflict == "skip":
        plan.unchanged += changed_ids
        plan.changed = {}
    elif upload.on_conflict == "error" and not upload.replace and (known := changed_ids + plan.unchanged):
        raise InvalidRequestError(
            f"The project already has records with these ids: {format_names(sorted(known))}. "
            "Set on_conflict to update or skip.",
            "file",
        )


def _check_columns(project: Project, plan: UploadPlan) -> None:
    has_other_records = project.record_count > len(plan.removed) and project.columns
    if (
        has_other_records
        and plan.new
        and plan.upload_columns
        and set(project.columns).isdisjoint(plan.upload_columns)
    ):
        raise InvalidRequestError(
            "The file shares no column with the project, so nothing could be compared. Map "
            f"some of {format_names(plan.upload_columns)} to {format_names(project.columns)}.",
            "rename",
        )


def _check_limits(project: Project, plan: UploadPlan) -> None:
    for amount, limit, unit in (
        (project.record_count + len(plan.new) - len(plan.removed), limits.MAX_ROWS, "records"),
        (len(plan.columns), limits.MAX_COLUMNS, "columns"),
    ):
        if amount > limit:
            raise InvalidRequestError(
                f"The project would have {amount:,} {unit}; the limit is {limit:,}.", "file"
            )


def _check_memory(project: Project, plan: UploadPlan, limit_mb: int) -> None:
    """Refuse an upload that grows the project beyond the engine's memory. Its rows stand for all the rows."""
    added_count = len(plan.new) - len(plan.removed)
    if added_count <= 0:
        return
    filled_per_record = sum(len(cells) - cells.count("") for cells in plan.new.values()) / len(plan.new)
    record_count = project.record_count + added_count
    needed_mb = (
        record_count * (MIN_BYTES_PER_RECORD + MIN_BYTES_PER_FILLED_CELL * filled_per_record) / MEGABYTE
    )
    if needed_mb > limit_mb:
        raise TooLarge(
            f"{record_count:,} such records need more than {int(needed_mb):,} MB to match, and the engine "
            f"has {limit_mb:,} MB. Upload fewer, or raise PERC_ENGINE_MEMORY_MB."
        )


def _update_records(session: Session, project: Project, plan: UploadPlan) -> None:
    if not plan.changed:
        return
    records.write_cells(
        session, project.id, {number: record.new_cells for number, record in plan.changed.items()}
    )
    search_index.invalidate_segments(session, project, plan.changed)
    reidentified = {
        number
        for number, (_, old_cells, new_cells) in plan.changed.items()
        if has_identity_changed(
            records.build_fields(project, old_cells),
            records.build_fields(project, new_cells),
            project.column_types,
        )
    }
    project.lock_version += 1  # a round in progress has read the old cells
    changes = [EventData("update", number, same=number not in reidentified) for number in plan.changed]
    records.log_changes(session, project, changes)
    withdrawal.withdraw_pairs(session, project, reidentified)


def _insert_records(
    session: Session,
    project: Project,
    plan: UploadPlan,
    table: str,
    report_fraction: Callable[[float], None] | None,
) -> None:
    if not plan.new:
        return
    cells: Iterable[str] = map(json.dumps, plan.new.values())
    if report_fraction:
        cells = records.track_progress(cells, len(plan.new), report_fraction)
    insert_many(
        session,
        (Record.project_id, Record.number, Record.id, Record.table_name, Record.cells),
        zip(repeat(project.id), count(project.next_record_number), plan.new, repeat(table or None), cells),
    )
    project.record_count += len(plan.new)
    project.next_record_number += len(plan.new)
    search_index.invalidate_segments(session, project, [project.next_record_number - len(plan.new)])
    records.log_changes(session, project, [EventData("append")])
