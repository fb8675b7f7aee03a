"""Measures the sheets of an OpenDocument spreadsheet without loading them."""

import re
from zipfile import ZipFile

from perc.tables import limits
from perc.tables.sheets import SheetInfo
from perc.tables.xml_stream import Attributes, stream_xml

ODS_CONTENT_PATH = "content.xml"

_ZERO_PADDED_TEXT = re.compile(r"0[0-9]{1,29}")


def prescan_ods(archive: ZipFile) -> dict[str, SheetInfo]:
    """Return each sheet's measurements by name. The limits apply to all sheets, which load together."""
    scanner = _ContentScanner()
    stream_xml(archive, ODS_CONTENT_PATH, scanner.handle_start, scanner.handle_text)
    cell_count = sum(sheet.row_count * sheet.column_count for _, sheet in scanner.sheets)
    limits.check_limit(cell_count, limits.MAX_DOCUMENT_CELLS, "cells")
    return dict(scanner.sheets)


class _ContentScanner:
    """Tracks the block of cells that the current element covers, since rows and cells have repeat counts."""

    def __init__(self) -> None:
        self.sheets: list[tuple[str, SheetInfo]] = []
        self._rows = self._columns = range(1, 1)
        self._has_value = self._is_number = False
        self._text_size = 0

    def handle_start(self, tag: str, attributes: Attributes) -> None:
        if tag == "table":
            self.sheets.append((attributes.get("table:name", ""), SheetInfo()))
            self._rows, self._has_value = range(1, 1), False
        elif tag == "table-row":
            self._rows = _advance_range(self._rows, attributes.get("table:number-rows-repeated", "1"))
            self._columns, self._has_value = range(1, 1), False
        elif tag in ("table-cell", "covered-table-cell"):
            self._columns = _advance_range(
                self._columns, attributes.get("table:number-columns-repeated", "1")
            )
            self._has_value = any(key.startswith("office:") or key == "table:formula" for key in attributes)
            self._is_number = attributes.get("office:value-type") == "float"
            if self._has_value:
                self.sheets[-1][1].include_cell(self._rows[-1], self._columns[-1])
                self._add_text_size(len(attributes.get("office:string-value", "")))
                self._add_text_size(len(attributes.get("table:formula", "")))
        elif tag == "s":  # a run of spaces
            self._add_text_size(abs(int(attributes.get("text:c", "1"))))

    def handle_text(self, text: str) -> None:
        self._add_text_size(len(text))
        # A cell's text is its displayed form, so no number format has to be looked up.
        if self._has_value and self._is_number and _ZERO_PADDED_TEXT.fullmatch(text):
            self._is_number = False
            cells = ((row, column, len(text)) for row in self._rows for column in self._columns)
            self.sheets[-1][1].zero_padded_cells.extend(cells)

    def _add_text_size(self, length: int) -> None:
        if self._has_value:
            self._text_size += length * len(self._rows) * len(self._columns)
            limits.check_text_size(self._text_size, limits.MAX_DOCUMENT_BYTES)


def _advance_range(previous: range, repeat_count: str) -> range:
    """Return the `repeat_count` positions that follow `previous`."""
    return range(previous.stop, previous.stop + max(1, int(repeat_count)))
