"""Short labels for records, from the columns that identify them."""

from collections.abc import Mapping, Sequence

from perc.model.cells import is_readable
from perc.model.column_types import ColumnType
from service.models import Project

MAX_LABEL_LENGTH = 80
MAX_LABEL_PARTS = 2
# How readily a person recognises a record by a value of each type.
_TYPE_WEIGHTS: dict[str, float] = {
    ColumnType.FULL_NAME: 1,
    ColumnType.GIVEN_NAME: 1,
    ColumnType.FAMILY_NAME: 1,
    ColumnType.ORGANISATION: 1,
    ColumnType.TEXT: 0.6,
    ColumnType.ADDRESS: 0.4,
    ColumnType.EMAIL: 0.4,
    ColumnType.IGNORE: 0,
}
_DEFAULT_TYPE_WEIGHT = 0.15
_NAME_PARTS = (ColumnType.GIVEN_NAME, ColumnType.FAMILY_NAME)


def rank_columns(
    columns: Sequence[str], rows: Sequence[Sequence[str]], column_types: Mapping[str, str]
) -> list[str]:
    """Return `columns`, the best for a label first: by their type, and their distinct values in `rows`."""

    def score_column(column: str) -> float:
        is_name_part = column_types[column] in _NAME_PARTS
        group = _list_name_parts(column_types) if is_name_part else [column]
        indexes = [columns.index(member) for member in group]
        values = {" ".join(row[index] for index in indexes) for row in rows}
        return _TYPE_WEIGHTS.get(column_types[column], _DEFAULT_TYPE_WEIGHT) * sum(map(is_readable, values))

    return sorted(columns, key=score_column, reverse=True)


def build_label(project: Project, record_id: str, cells: Sequence[str]) -> str:
    """Join the record's best readable cells, with the parts of a name as one. Fall back on `record_id`."""
    fields = {
        column: cell.strip()
        for column, cell in zip(project.columns, cells, strict=False)
        if is_readable(cell)
    }
    name_parts = [column for column in _list_name_parts(project.column_types) if column in fields]
    fields |= dict.fromkeys(name_parts, " ".join(fields[column] for column in name_parts))
    parts = dict.fromkeys(
        fields[column] for column in project.label_columns or project.columns if column in fields
    )
    label = " · ".join(list(parts)[:MAX_LABEL_PARTS]) or record_id
    return label if len(label) <= MAX_LABEL_LENGTH else label[: MAX_LABEL_LENGTH - 1] + "…"


def _list_name_parts(column_types: Mapping[str, str]) -> list[str]:
    return [
        column for part in _NAME_PARTS for column, column_type in column_types.items() if column_type == part
    ]
