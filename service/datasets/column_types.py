"""Column types. They are inferred on a sample until a round stores the engine's."""

from collections.abc import Mapping, Sequence

from perc.model.column_types import ColumnType
from service.context import Context
from service.datasets import labels, records
from service.models import Project

SAMPLE_SIZE = 1000


def infer_types(
    columns: Sequence[str], rows: Sequence[Sequence[str]], overrides: Mapping[str, str]
) -> dict[str, str]:
    """Return the type of each of `columns`, from an even sample of `rows`."""
    from perc.auto.encoding import infer_column_types  # imported here so that the service starts quickly

    sample = rows[:: len(rows) // SAMPLE_SIZE + 1]
    fields = {column: [row[index] for row in sample] for index, column in enumerate(columns)}
    return dict(infer_column_types(fields, {column: ColumnType(name) for column, name in overrides.items()}))


def ensure_column_types(context: Context, project: Project) -> Project:
    """Return `project`, after inferring and storing its column types and label columns if needed."""
    if (project.column_types and project.label_columns) or not project.columns:
        return project
    with context.read() as session:
        sample = records.iterate_rows_by_number(
            session, project.id, records.sample_numbers(session, project, SAMPLE_SIZE)
        )
        rows = [records.pad_cells(project, row.cells) for row in sample]
    inferred = infer_types(project.columns, rows, project.column_overrides)
    with context.lock_project(project.id) as (_, latest):
        if (latest.columns, latest.column_overrides) == (project.columns, project.column_overrides):
            store_column_types(latest, inferred)
            latest.label_columns = labels.rank_columns(project.columns, rows, inferred)
        return latest


def store_column_types(project: Project, column_types: Mapping[str, str]) -> None:
    # The engine gives no type to `source_column`.
    project.column_types = {
        column: column_types.get(column, ColumnType.CATEGORY) for column in project.columns
    }
