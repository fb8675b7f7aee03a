"""Reads Excel 97-2003 workbooks.

Calamine loads every sheet of such a file at once and drops number formats. xlrd does neither.
"""

import io
from collections.abc import Iterator
from typing import Any

import xlrd
from olefile import OleFileIO

from perc.errors import InvalidInput
from perc.tables import limits
from perc.tables.sheets import ZERO_PADDED_FORMAT, SheetInfo, format_rows, select_sheet
from perc.tables.table import NumberedRow

_BLANK_TYPES = (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK, xlrd.XL_CELL_ERROR)


def read_xls(data: bytes, requested_sheet: str | None) -> list[NumberedRow]:
    """Return the non-blank rows of the sheet that `select_sheet` chooses."""
    try:
        book = xlrd.open_workbook(
            file_contents=_extract_workbook_stream(data),
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
        )
        sheets, visible = {}, []
        for name in book.sheet_names():
            sheet = book.sheet_by_name(name)
            sheets[name] = _measure_sheet(sheet)
            if not sheet.visibility:
                visible.append(name)
            book.unload_sheet(name)
        name = select_sheet(requested_sheet, sheets, visible)
        return format_rows(_read_values(book.sheet_by_name(name), sheets[name]), sheets[name])
    except InvalidInput:
        raise
    except Exception:  # xlrd reports corruption with assertion, index, struct and many other errors
        raise InvalidInput(
            "a password-protected or damaged workbook; save it again as plain .xlsx or CSV"
        ) from None


def _extract_workbook_stream(data: bytes) -> bytes:
    """Return the BIFF stream. xlrd's own container parser loops forever on a cyclic sector chain."""
    with OleFileIO(io.BytesIO(data)) as container:
        name = "Workbook" if container.exists("Workbook") else "Book"  # the latter before Excel 97
        if max(container.get_size(name), container.root.size) > len(data):
            raise ValueError("a stream is larger than its file")
        stream: bytes = container.openstream(name).read()
    if stream.startswith(data[:4]):
        raise ValueError("the stream is another container")
    return stream


def _measure_sheet(sheet: Any) -> SheetInfo:
    formats = [sheet.book.format_map.get(style.format_key) for style in sheet.book.xf_list]
    padding_widths = {
        index: len(number_format.format_str)
        for index, number_format in enumerate(formats)
        if number_format and ZERO_PADDED_FORMAT.fullmatch(number_format.format_str or "")
    }
    info, text_size = SheetInfo(), 0
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if cell.ctype not in _BLANK_TYPES:
                info.include_cell(row + 1, column + 1)
            if cell.ctype == xlrd.XL_CELL_TEXT:
                text_size += len(cell.value)
            elif cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in padding_widths:
                info.zero_padded_cells.append((row + 1, column + 1, padding_widths[cell.xf_index]))
        limits.check_text_size(text_size, limits.MAX_DOCUMENT_BYTES)
    return info


def _read_values(sheet: Any, info: SheetInfo) -> Iterator[list[object]]:
    for row in range(info.row_count):
        values = [_convert_cell(cell, sheet.book.datemode) for cell in sheet.row(row)[: info.column_count]]
        yield values + [""] * (info.column_count - len(values))


def _convert_cell(cell: Any, date_mode: int) -> object:
    if cell.ctype in _BLANK_TYPES:
        return ""
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype == xlrd.XL_CELL_DATE:
        try:
            timestamp = xlrd.xldate_as_datetime(cell.value, date_mode)
        except OverflowError:  # a large number in a cell formatted as a date
            return cell.value
        return timestamp.time() if 0 <= cell.value < 1 else timestamp
    return cell.value
