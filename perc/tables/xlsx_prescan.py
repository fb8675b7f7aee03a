"""Measures the sheets of an .xlsx workbook without loading them."""

import posixpath
from functools import lru_cache
from zipfile import ZipFile

from perc.tables import limits
from perc.tables.sheets import ZERO_PADDED_FORMAT, SheetInfo
from perc.tables.xml_stream import Attributes, stream_xml

_MAX_METADATA_BYTES = 20_000_000


def prescan_xlsx(archive: ZipFile) -> dict[str, SheetInfo]:
    """Return each sheet's measurements by name. Raise `TooLarge` if a sheet exceeds a limit."""
    links = [link for _, link in _read_elements(archive, "xl/_rels/workbook.xml.rels") if "Target" in link]
    paths = {link["Id"]: posixpath.join("/xl", link["Target"]).lstrip("/") for link in links}
    parts = {link["Type"].rpartition("/")[2]: paths[link["Id"]] for link in links}
    string_lengths = _read_string_lengths(archive, parts["sharedStrings"]) if "sharedStrings" in parts else []
    padding_widths = _read_padding_widths(archive, parts["styles"]) if "styles" in parts else {}
    sheet_paths = {
        attributes["name"]: paths[value]
        for tag, attributes in _read_elements(archive, "xl/workbook.xml")
        for key, value in attributes.items()
        if tag == "sheet" and key.endswith(":id")
    }
    sheets = {
        path: _measure_sheet(archive, path, string_lengths, padding_widths)
        for path in set(sheet_paths.values())
    }
    return {name: sheets[path] for name, path in sheet_paths.items()}


def _measure_sheet(
    archive: ZipFile, path: str, string_lengths: list[int], padding_widths: dict[str, int]
) -> SheetInfo:
    sheet = SheetInfo()
    row = column = text_size = 0
    cell: Attributes = {}
    is_shared_string = False

    def handle_start(tag: str, attributes: Attributes) -> None:
        nonlocal row, column, cell, is_shared_string
        if tag == "c":
            cell, is_shared_string = attributes, False
            if reference := cell.get("r"):
                letters = reference.rstrip("0123456789")
                row, column = int(reference[len(letters) :]), _parse_column_letters(letters)
            else:
                column += 1
        elif tag in ("v", "is"):
            is_shared_string = cell.get("t") == "s"
            sheet.include_cell(row, column)
            if padding_widths and cell.get("s") in padding_widths and cell.get("t", "n") == "n":
                sheet.zero_padded_cells.append((row, column, padding_widths[cell["s"]]))
        elif tag == "row":
            row, column = int(attributes.get("r", row + 1)), 0

    def handle_text(text: str) -> None:
        nonlocal text_size
        if is_shared_string and text.strip():
            text_size += string_lengths[int(text)]
            limits.check_text_size(text_size, limits.MAX_DOCUMENT_BYTES)

    stream_xml(archive, path, handle_start, handle_text if string_lengths else None)
    return sheet


@lru_cache(maxsize=limits.MAX_COLUMNS)
def _parse_column_letters(letters: str) -> int:
    """Return the 1-based number of a column such as `AB`."""
    return sum(
        (ord(letter) - ord("A") + 1) * 26**exponent for exponent, letter in enumerate(letters.upper()[:-5:-1])
    )


def _read_string_lengths(archive: ZipFile, path: str) -> list[int]:
    """Return the length of each entry in the shared string table."""
    lengths: list[int] = []

    def handle_start(tag: str, _: Attributes) -> None:
        if tag == "si":
            lengths.append(0)
            limits.check_limit(len(lengths), limits.MAX_DOCUMENT_CELLS, "cells")

    def handle_text(text: str) -> None:
        if lengths:
            lengths[-1] += len(text)

    stream_xml(archive, path, handle_start, handle_text)
    return lengths


def _read_padding_widths(archive: ZipFile, path: str) -> dict[str, int]:
    """Return the digit count of each cell style whose number format is all zeros, by style index."""
    widths: dict[str, int] = {}
    format_ids: list[str] = []
    for tag, attributes in _read_elements(archive, path):
        if tag == "numFmt" and ZERO_PADDED_FORMAT.fullmatch(attributes["formatCode"]):
            widths[attributes["numFmtId"]] = len(attributes["formatCode"])
        elif tag == "cellXfs":
            format_ids.clear()  # the preceding entries are named styles, which cells do not reference
        elif tag == "xf":
            format_ids.append(attributes.get("numFmtId", ""))
    return {
        str(index): widths[format_id] for index, format_id in enumerate(format_ids) if format_id in widths
    }


def _read_elements(archive: ZipFile, path: str) -> list[tuple[str, Attributes]]:
    limits.check_limit(archive.getinfo(path).file_size, _MAX_METADATA_BYTES, "bytes of styles or sheet names")
    elements: list[tuple[str, Attributes]] = []
    stream_xml(archive, path, lambda tag, attributes: elements.append((tag, attributes)))
    return elements
