"""Builds a table from the objects of a JSON or Parquet file."""

from collections.abc import Mapping, Sequence

from perc.errors import InvalidInput
from perc.model.cells import format_value
from perc.tables import limits
from perc.tables.errors import ErrorCollector
from perc.tables.table import Table, build_table, is_blank


def build_table_from_objects(objects: Sequence[tuple[int, object]], errors: ErrorCollector) -> Table:
    """Build a table from (line, object) pairs, with a column per key. Nested keys become `address.city`."""
    columns: dict[str, None] = {}
    records = []
    for line, value in objects:
        if not isinstance(value, dict):
            errors.add_error(line, 'not an object such as {"id": "1", "name": "Ann"}')
            continue
        record = value if set(map(type, value.values())) == {str} else _flatten_object(value, "")
        if not record.keys() <= columns.keys():
            columns |= dict.fromkeys(record)
            limits.check_shape(len(objects), len(columns), limits.MAX_DOCUMENT_CELLS)
        records.append((line, record))
    if not columns:
        errors.raise_errors()
        raise InvalidInput("the file holds no records")
    rows = [(line, [record.get(column, "") for column in columns]) for line, record in records]
    return build_table((1, list(columns)), [row for row in rows if not is_blank(row[1])], errors)


def _flatten_object(value: Mapping[str, object], prefix: str) -> dict[str, str]:
    cells = {}
    for key, item in value.items():
        if isinstance(item, dict):
            cells.update(_flatten_object(item, f"{prefix}{key}."))
        else:
            cells[prefix + key] = format_value(item)
    return cells
