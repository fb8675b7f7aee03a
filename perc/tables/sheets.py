"""Sheet selection and zero-padded numbers, shared by the workbook formats."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from perc.errors import InvalidInput, format_names, quote_text
from perc.model.cells import format_value
from perc.tables import limits
from perc.tables.table import NumberedRow, find_column, is_blank

ZERO_PADDED_FORMAT = re.compile(r"0{2,30}")  # a number format such as 00000, which shows 2134 as 02134


@dataclass
class SheetInfo:
    """A sheet's extent from cell A1, and the 1-based (row, column, width) of its zero-padded numbers."""

    row_count: int = 0
    column_count: int = 0
    zero_padded_cells: list[tuple[int, int, int]] = field(default_factory=list)

    def include_cell(self, row: int, column: int) -> None:
        """Extend the sheet to this 1-based cell. Raise `TooLarge` if that exceeds a limit."""
        if row > self.row_count or column > self.column_count:
            self.row_count, self.column_count = max(row, self.row_count), max(column, self.column_count)
            limits.check_shape(self.row_count - 1, self.column_count, limits.MAX_DOCUMENT_CELLS)


def select_sheet(requested: str | None, sheets: Mapping[str, SheetInfo], visible: Sequence[str]) -> str:
    """Return the name of the `requested` sheet, or else of the only `visible` one that has a table."""
    if requested:
        names = list(sheets)
        if (index := find_column(names, requested)) is None:
            raise InvalidInput(
                f"no sheet named {quote_text(requested)}; the sheets are {format_names(names)}"
            )
        return names[index]
    non_empty = [name for name in visible if sheets[name].row_count]
    # A single row or column beside a two-dimensional table is a note.
    tables = [name for name in non_empty if sheets[name].row_count > 1 and sheets[name].column_count > 1]
    candidates = tables or non_empty
    if not candidates:
        raise InvalidInput("the workbook is empty")
    if len(candidates) > 1:
        raise InvalidInput(f"several sheets hold tables ({format_names(candidates)}); name the sheet to read")
    return candidates[0]


def format_rows(values: Iterable[Sequence[object]], sheet: SheetInfo) -> list[NumberedRow]:
    """Return the non-blank rows as text, with leading zeros restored. Empty cells in `values` are ""."""
    rows = {
        number: list(map(format_value, row))
        for number, row in enumerate(values, 1)
        if row.count("") < len(row)
    }
    for number, column, width in sheet.zero_padded_cells:
        cells = rows.get(number, [])
        if column <= len(cells) and cells[column - 1].isdigit():
            cells[column - 1] = cells[column - 1].zfill(width)
    return [(number, cells) for number, cells in rows.items() if not is_blank(cells)]
