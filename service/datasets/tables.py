"""A project's tables. A record of a named table has the id `table:id`."""

from typing import Any

from sqlalchemy import ColumnElement, exists, func, literal, select, update
from sqlalchemy.orm import Session

from perc.errors import format_names
from perc.tables import qualify_id
from service.context import Context
from service.datasets import records, search_index
from service.errors import ConflictError, InvalidRequestError, NotFoundError
from service.models import Project, Record
from service.models.quality import Override

UNNAMED = ""  # the table of records that were uploaded without a table name
SOURCE_CONFLICT_MESSAGE = "A project links either named tables or the values of a source column, not both."


def build_table_filter(table: str) -> ColumnElement[bool]:
    return Record.table_name == table if table else Record.table_name.is_(None)


def require_table(session: Session, project: Project, table: str) -> None:
    """Raise NotFoundError unless the project has `table`."""
    if table in project.tables:
        return
    if table or not session.scalar(
        select(exists().where(Record.project_id == project.id, build_table_filter(table)))
    ):
        raise NotFoundError(
            f"No table has this name; there are {format_names(project.tables) or 'none'}.", "table"
        )


def get_settings(project: Project, table: str | None) -> dict[str, Any]:
    """Return the `id_column`, `encoding` and `rename` that earlier uploads to `table` gave."""
    return dict(project.table_settings.get(table or UNNAMED, {}))


def list_tables(session: Session, project: Project) -> list[dict[str, Any]]:
    counts = select(Record.table_name, func.count()).filter_by(project_id=project.id)
    record_counts = dict(session.execute(counts.group_by(Record.table_name)).all())
    return [
        {
            "name": name,
            "records": record_counts.get(name, 0),
            "clean": project.tables.get(name or UNNAMED, False),
        }
        | get_settings(project, name)
        for name in ([None] if None in record_counts else []) + list(project.tables)
    ]


def update_table(context: Context, project_id: str, table: str, name: str | None, clean: bool | None) -> None:
    """Rename `table` to `name`, and set whether it is free of duplicates. None leaves either as it is."""
    with context.lock_project(project_id) as (session, project):
        require_table(session, project, table)
        previous = project.tables
        if name not in (None, table):
            _rename_table(session, project, table, name)
        if clean is not None:
            project.tables = set_clean(project, name or table, clean)
        if project.tables != previous:
            records.log_revision(session, project)


def set_clean(project: Project, table: str, clean: bool | None) -> dict[str, Any]:
    """Return `project.tables` with `table` in it. If `clean` is None, a known table keeps its value."""
    if table == UNNAMED:
        if clean:
            raise InvalidRequestError("Only a named table can be declared free of duplicates.", "table")
        return project.tables
    if project.source_column:
        raise InvalidRequestError(SOURCE_CONFLICT_MESSAGE, "table")
    return project.tables | {table: project.tables.get(table, False) if clean is None else clean}


def _rename_table(session: Session, project: Project, table: str, name: str) -> None:
    new_prefix, old_length = qualify_id(name, ""), len(qualify_id(table, "")) if table else 0
    in_project = Record.project_id == project.id
    has_prefix = func.substr(Record.id, 1, len(new_prefix)) == new_prefix
    if name in project.tables or session.scalar(select(exists().where(in_project, has_prefix))):
        raise ConflictError(f"The project already has a table named {name!r}.", "name")
    for override in session.scalars(select(Override).filter_by(project_id=project.id)):
        named = select(Record.id).where(
            in_project, build_table_filter(table), Record.id.in_(override.records)
        )
        renamed = {id: new_prefix + id[old_length:] for id in session.scalars(named)}
        override.records = [renamed.get(id, id) for id in override.records]
    new_id = literal(new_prefix).concat(func.substr(Record.id, old_length + 1))
    session.connection().execute(
        update(Record).where(in_project, build_table_filter(table)).values(id=new_id, table_name=name)
    )
    search_index.invalidate_segments(session, project)
    project.tables = {name if key == table else key: clean for key, clean in project.tables.items()}
    project.tables = set_clean(project, name, None)
    project.table_settings = {
        name if key == table else key: value for key, value in project.table_settings.items()
    }
