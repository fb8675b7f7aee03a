"""Splits the rows of a sheet or delimited file into header, records and skipped rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from perc.errors import InvalidInput
from perc.tables.errors import ErrorCollector
from perc.tables.footer_detection import classify_footer
from perc.tables.header_detection import find_header_index, is_units_row
from perc.tables.table import (
    NumberedRow,
    SkippedRow,
    Table,
    build_table,
    describe_skipped_row,
    describe_width_mismatch,
    is_blank,
)

NO_HEADER = 0

_SAMPLE_ROWS = 60
_SEPARATOR_CELL = re.compile(r"\s*([-=+:]{2,}\s*)?")  # as SQL shells and Markdown print below a header


def extract_table(
    rows: Sequence[NumberedRow],
    header_row: int | None,
    errors: ErrorCollector,
    skipped_rows: Sequence[SkippedRow] = (),
    unterminated_line: int | None = None,
) -> Table:
    """Build the table contained in the non-blank `rows`.

    `header_row` is the header's line, `NO_HEADER`, or None to detect it. `skipped_rows` were already
    removed from `rows`. `unterminated_line` is the last line of a text file, if it has no line terminator.
    """
    header, title_rows, body = _split_at_header(rows, header_row, errors)
    header_line, names = header
    skipped = [*skipped_rows, *(describe_skipped_row(row, "title") for row in title_rows)]
    if len(names) > 1:
        if body and "---" in "".join(body[0][1]) and all(map(_SEPARATOR_CELL.fullmatch, body[0][1])):
            skipped.append(describe_skipped_row(body.pop(0), "separator"))
        if is_units_row([cells for _, cells in body[:_SAMPLE_ROWS]]):
            skipped.append(describe_skipped_row(body.pop(0), "units"))
        # Concatenated exports repeat their header.
        skipped += [describe_skipped_row(row, "repeated_header") for row in body if row[1] == names]
        body = [row for row in body if row[1] != names]
    for reason in reversed(classify_footer(body)):
        skipped.append(describe_skipped_row(body.pop(), reason))
    if len(names) > 1 and (comments := [row for row in body if _is_comment(row[1])]):
        skipped += [describe_skipped_row(row, "comment") for row in comments]
        body = [row for row in body if not _is_comment(row[1])]

    named_width = max((index + 1 for index, name in enumerate(names) if name.strip()), default=0)
    short_indexes = [index for index, (_, cells) in enumerate(body) if len(cells) < named_width]
    if damaged_rows := _find_damaged_rows(body, short_indexes, len(names), unterminated_line):
        for index, cause in damaged_rows.items():
            line, cells = body[index]
            errors.add_error(line, f"{describe_width_mismatch(len(cells), header)} ({cause})")
        body = [row for index, row in enumerate(body) if index not in damaged_rows]
    table = build_table(header, body, errors)
    return replace(
        table, header_row=header_line, skipped_rows=sorted(skipped), padded_row_count=len(short_indexes)
    )


def _split_at_header(
    rows: Sequence[NumberedRow], header_row: int | None, errors: ErrorCollector
) -> tuple[NumberedRow, Sequence[NumberedRow], list[NumberedRow]]:
    """Return the header, the rows above it and the rows below it."""
    lines = [line for line, _ in rows]
    if header_row and header_row not in lines:
        errors.raise_errors()
        raise InvalidInput(f"the header row is {header_row}, but {errors.unit} {header_row} is blank")
    if not rows:
        errors.raise_errors()
        raise InvalidInput("the file is empty")
    if header_row == NO_HEADER:
        return (NO_HEADER, [""] * max(len(cells) for _, cells in rows)), [], list(rows)
    index = lines.index(header_row) if header_row else find_header_index(rows)
    return rows[index], rows[:index], list(rows[index + 1 :])


def _is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith("# ") and is_blank(cells[1:])


def _find_damaged_rows(
    body: Sequence[NumberedRow], short_indexes: Sequence[int], width: int, unterminated_line: int | None
) -> dict[int, str]:
    """Return a cause for each short row, if damage explains all of them, and otherwise nothing.

    One short row with no such explanation shows that the file's writer omits trailing blank cells.
    """
    causes = {}
    for index in short_indexes:
        line, cells = body[index]
        # A line break in an unquoted cell turns one row into two, with one more cell between them.
        neighbours = [*body[max(0, index - 1) : index], *body[index + 1 : index + 2]]
        if width > 2 and any(len(cells) + len(other_cells) == width + 1 for _, other_cells in neighbours):
            causes[index] = "quote any cell that contains a line break"
        elif line == unterminated_line:
            causes[index] = "the file may be truncated"
        else:
            return {}
    # In a small file these patterns also arise by chance, so a second signal is required.
    if causes and len(body) < _SAMPLE_ROWS:
        full_rows = [cells for _, cells in body if len(cells) >= width]
        keeps_trailing_blanks = any(not cells[-1] for cells in full_rows)
        if not keeps_trailing_blanks and not any(
            _is_misaligned(body[index][1], full_rows) for index in causes
        ):
            return {}
    return causes


def _is_misaligned(cells: Sequence[str], full_rows: Sequence[Sequence[str]]) -> bool:
    """Return whether one of `cells` has digits and no other value in its column has, or the reverse."""

    def has_digit(cell: str) -> bool:
        return any(map(str.isdigit, cell))

    return any(
        {has_digit(row[index]) for row in full_rows if row[index]} == {not has_digit(cell)}
        for index, cell in enumerate(cells)
        if cell
    )
