"""Writes xlsx with text cells, so that a spreadsheet neither converts nor evaluates them."""

import io
from collections.abc import Iterable, Sequence
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any

from xlsxwriter import Workbook

from perc.tables.limits import TooLarge

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_CELL_LENGTH = 32_767

_TEXT_FORMAT = "@"
_COLUMN_WIDTH = 18


def write_xlsx(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Return a workbook of one sheet. Raise `TooLarge` if Excel could not hold the table whole."""
    output = io.BytesIO()
    with (
        TemporaryDirectory() as directory,
        Workbook(output, {"constant_memory": True, "tmpdir": directory, "use_zip64": True}) as workbook,
    ):
        sheet = workbook.add_worksheet()
        text_style = workbook.add_format({"num_format": _TEXT_FORMAT})
        header_style = workbook.add_format({"num_format": _TEXT_FORMAT, "bold": True})
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(header) - 1, _COLUMN_WIDTH)
        for row_index, row in enumerate(chain([header], rows)):
            if row_index >= MAX_SHEET_ROWS:
                raise TooLarge(f"an xlsx sheet holds at most {MAX_SHEET_ROWS:,} rows; use CSV or Parquet")
            for column_index, cell in enumerate(row):
                if isinstance(cell, int | float):
                    sheet.write_number(row_index, column_index, cell)
                elif cell:
                    style = text_style if row_index else header_style
                    _write_text(sheet, row_index, column_index, str(cell), style)
    return output.getvalue()


def _write_text(sheet: Any, row_index: int, column_index: int, text: str, style: Any) -> None:
    if len(text) > MAX_SHEET_CELL_LENGTH:
        raise TooLarge(
            f"an xlsx cell holds at most {MAX_SHEET_CELL_LENGTH:,} characters, "
            f"and row {row_index + 1} has one of {len(text):,}; use CSV or Parquet"
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own rich-text markup and would not escape it.
        sheet.write_rich_string(row_index, column_index, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row_index, column_index, text, style)
