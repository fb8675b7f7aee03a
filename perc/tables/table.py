"""The table type, column lookup, and validation of rows against a header."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from perc.errors import InvalidInput, format_names, quote_text
from perc.tables import limits
from perc.tables.errors import ErrorCollector

NumberedRow = tuple[int, list[str]]  # the 1-based line or sheet row, and the cells
SkipReason = Literal["title", "comment", "repeated_header", "separator", "units", "total", "footer"]

_UNSTORABLE_CHARACTER = re.compile("[\0\ud800-\udfff]")
_MAX_SKIPPED_TEXT_LENGTH = 200


class SkippedRow(NamedTuple):
    """A non-blank row that is neither the header nor a record. `text` is a printable excerpt."""

    line: int
    reason: SkipReason
    text: str


@dataclass(frozen=True)
class Table:
    """Distinct column names, rows of that width, and the line on which each row starts.

    `header_row` is the header's line: 0 if there is no header, and None in formats whose records have keys.
    `padded_row_count` counts the rows whose omitted trailing cells were read as blank.
    """

    columns: list[str]
    rows: list[list[str]]
    lines: list[int]
    header_row: int | None = None
    skipped_rows: list[SkippedRow] = field(default_factory=list)
    padded_row_count: int = 0


def find_column(columns: Sequence[str], name: str) -> int | None:
    """Return the index of `name` in `columns`: an exact match, else a case-insensitive one, else None."""
    if name in columns:
        return columns.index(name)
    folded_columns = [column.casefold() for column in columns]
    return folded_columns.index(name.casefold()) if name.casefold() in folded_columns else None


def require_columns(columns: Sequence[str], names: Iterable[str]) -> list[int]:
    """Return the index of each of `names`, or raise `InvalidInput` listing those that are missing."""
    matches = [(name, find_column(columns, name)) for name in names]
    if missing_names := [name for name, index in matches if index is None]:
        raise InvalidInput(
            f"no column named {format_names(missing_names)}; the columns are {format_names(columns)}"
        )
    return [index for _, index in matches if index is not None]


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def deduplicate_names(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Return `names` with a numeric suffix, as in `name (2)`, on each one that is repeated or `reserved`."""
    requested_names, used_names = list(names), set(reserved)
    original_names = set(requested_names)
    unique_names = []
    for name in requested_names:
        candidate, number = name, 1
        while candidate in used_names or (number > 1 and candidate in original_names):
            number += 1
            candidate = f"{name} ({number})"
        used_names.add(candidate)
        unique_names.append(candidate)
    return unique_names


def describe_skipped_row(row: NumberedRow, reason: SkipReason) -> SkippedRow:
    line, cells = row
    text = " | ".join(cell.strip() for cell in cells if cell.strip())[:_MAX_SKIPPED_TEXT_LENGTH]
    return SkippedRow(line, reason, " ".join(_UNSTORABLE_CHARACTER.sub("?", text).split()))


def build_table(header: NumberedRow, body: Sequence[NumberedRow], errors: ErrorCollector) -> Table:
    """Pad short rows, and drop columns that have neither a name nor a value.

    A row with a value beyond the header's last column is added to `errors` and omitted.
    """
    header_line, names = header
    width = len(names)
    limits.check_shape(len(body), width)
    rows, lines = [], []
    for line, cells in body:
        if len(cells) != width:
            if not is_blank(cells[width:]):
                errors.add_error(line, describe_width_mismatch(len(cells), header))
                continue
            cells = cells[:width] + [""] * (width - len(cells))
        rows.append(cells)
        lines.append(line)
    _check_cells([names, *rows], [header_line, *lines], errors)

    indexes = [
        index for index, name in enumerate(names) if name.strip() or any(row[index].strip() for row in rows)
    ]
    if len(indexes) < width:
        rows = [[row[index] for index in indexes] for row in rows]
    columns = deduplicate_names(names[index].strip() or f"column {index + 1}" for index in indexes)
    return Table(columns, rows, lines)


def describe_width_mismatch(cell_count: int, header: NumberedRow) -> str:
    header_line, names = header
    count_text = "1 cell" if cell_count == 1 else f"{cell_count} cells"
    return f"{count_text} where the header on line {header_line} has {len(names)}"


def _check_cells(rows: list[list[str]], lines: list[int], errors: ErrorCollector) -> None:
    for line, row in zip(lines, rows, strict=True):
        text = "".join(row)
        if len(text) > limits.MAX_CELL_LENGTH:
            limits.check_cell_length(max(map(len, row)), f"{errors.unit} {line}")
        if ("\0" in text or not text.isascii()) and (match := _UNSTORABLE_CHARACTER.search(text)):
            kind = "a NUL character" if match[0] == "\0" else "a lone surrogate"
            cell = next(cell for cell in row if match[0] in cell)
            errors.add_error(line, f"{kind} in {quote_text(cell)}, which cannot be stored")
