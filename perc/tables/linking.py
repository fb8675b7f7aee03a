"""Combines several tables into one list of records."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from perc.errors import InvalidInput, format_names, quote_text
from perc.tables.records import Records
from perc.tables.table import require_columns


def rename_columns(records: Records, mapping: Mapping[str, str]) -> Records:
    """Return `records` with its columns renamed by `mapping`, from old name to new."""
    new_names = dict(zip(require_columns(records.columns, mapping), mapping.values(), strict=True))
    columns = [new_names.get(index, column).strip() for index, column in enumerate(records.columns)]
    for column in columns:
        if column in ("", "id"):
            raise InvalidInput(f"a column cannot be renamed to {quote_text(column)}")
        if columns.count(column) > 1:
            raise InvalidInput(f"two columns would be named {quote_text(column)}")
    return replace(records, columns=columns)


def qualify_id(table: str, id: str) -> str:
    """Return `table:id`, which is unique across tables that use the same ids."""
    if ":" in table:
        raise InvalidInput(f"a table's name cannot hold a colon, as {quote_text(table)} does")
    return f"{table}:{id}"


def align_column_names(columns: Sequence[str], known_columns: Sequence[str]) -> list[str]:
    """Return `columns`, each replaced by the one of `known_columns` that differs only in letter case."""
    spellings = {column.casefold(): column for column in known_columns if column not in columns}
    return [
        column if column in known_columns else spellings.pop(column.casefold(), column) for column in columns
    ]


def stack_tables(tables: Mapping[str, Records]) -> Records:
    """Concatenate `tables`, keyed by name, with qualified ids and the union of their aligned columns."""
    columns: list[str] = []
    aligned_columns = {}
    for name, table in tables.items():
        aligned_columns[name] = align_column_names(table.columns, columns)
        columns += [column for column in aligned_columns[name] if column not in columns]

    ids, rows = [], []
    for name, table in tables.items():
        table_columns = aligned_columns[name]
        other_columns = {column for other in tables if other != name for column in aligned_columns[other]}
        if other_columns and other_columns.isdisjoint(table_columns):
            raise InvalidInput(
                f"{quote_text(name)} shares no column with another table; "
                f"map some of {format_names(table.columns)} to {format_names(sorted(other_columns))}"
            )
        indexes = [table_columns.index(column) if column in table_columns else None for column in columns]
        ids += [qualify_id(name, id) for id in table.ids]
        rows += [["" if index is None else row[index] for index in indexes] for row in table.rows]
    return Records(ids, columns, rows)
