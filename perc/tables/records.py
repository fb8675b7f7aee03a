"""Reads tables whose rows have ids: records and ground truth."""

from dataclasses import dataclass, field

from perc.errors import InvalidInput, format_names, quote_text
from perc.tables.errors import ErrorCollector
from perc.tables.reading import open_table
from perc.tables.table import SkippedRow, Table, deduplicate_names, find_column, require_columns


@dataclass(frozen=True)
class Records:
    """Rows with distinct ids. `columns` and `rows` exclude the id column.

    `id_column` is that column's name, or None if the ids are row numbers. The other fields are as in `Table`.
    """

    ids: list[str]
    columns: list[str]
    rows: list[list[str]]
    id_column: str | None = None
    header_row: int | None = None
    skipped_rows: list[SkippedRow] = field(default_factory=list)
    padded_row_count: int = 0

    def mappings(self) -> list[dict[str, str]]:
        """Return one dictionary per record, as `perc.Resolver` takes them."""
        keys = ["id", *self.columns]
        return [dict(zip(keys, (id, *row), strict=True)) for id, row in zip(self.ids, self.rows, strict=True)]


def read_records(
    data: bytes,
    name: str,
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    header_row: int | None = None,
    id_column: str | None = None,
    first_number: int = 1,
) -> Records:
    """Parse a file as `read_table` does, and take its ids as `extract_records` does."""
    with open_table(data, name, encoding, sheet, header_row) as (table, errors):
        return extract_records(table, id_column, errors, first_number)


def extract_records(
    table: Table, id_column: str | None, errors: ErrorCollector, first_number: int = 1
) -> Records:
    """Split off the ids: from `id_column`, else the column `id`, else numbered from `first_number`."""
    columns, rows = table.columns, table.rows
    id_index = require_columns(columns, [id_column])[0] if id_column else find_column(columns, "id")
    if not rows:
        errors.raise_errors()
        raise InvalidInput(f"no records below the header {format_names(columns)}")
    if id_index is None:
        ids, id_column = [str(first_number + offset) for offset in range(len(rows))], None
    else:
        ids, id_column = _extract_ids(table, id_index, errors), columns[id_index]
        for row in [columns, *rows]:
            del row[id_index]
        columns = deduplicate_names(columns, reserved=["id"])
    return Records(
        ids, columns, rows, id_column, table.header_row, table.skipped_rows, table.padded_row_count
    )


def read_truth(
    data: bytes,
    name: str,
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    header_row: int | None = None,
) -> dict[str, str]:
    """Return each id's entity, from the columns `id` and `entity`."""
    with open_table(data, name, encoding, sheet, header_row) as (table, errors):
        id_index, entity_index = require_columns(table.columns, ["id", "entity"])
        entities = [row[entity_index] for row in table.rows]
        for line, entity in zip(table.lines, entities, strict=True):
            if not entity.strip():
                errors.add_error(line, "the entity is blank")
        return dict(zip(_extract_ids(table, id_index, errors), entities, strict=True))


def _extract_ids(table: Table, id_index: int, errors: ErrorCollector) -> list[str]:
    """Return the column at `id_index`, and add an error for each blank or duplicate id."""
    ids = [row[id_index] for row in table.rows]
    first_lines: dict[str, int] = {}
    for line, id in zip(table.lines, ids, strict=True):
        if not id.strip():
            errors.add_error(line, "the id is blank")
        elif (first_line := first_lines.setdefault(id, line)) != line:
            errors.add_error(line, f"duplicate id {quote_text(id)}, first used on {errors.unit} {first_line}")
    return ids
