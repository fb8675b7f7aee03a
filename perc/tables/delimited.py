"""Reads delimited text: CSV, TSV, and semicolon- or pipe-separated files."""

import csv
import re
from collections.abc import Iterator, Sequence

from perc.tables import limits
from perc.tables.dialect import Dialect, infer_dialect, parse_sample
from perc.tables.errors import ErrorCollector
from perc.tables.formulas import unescape_formula
from perc.tables.header_detection import has_header_contrast, has_id_column
from perc.tables.layout import extract_table
from perc.tables.table import NumberedRow, SkipReason, Table, describe_skipped_row, is_blank

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_DELIMITER_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?[,;]*\s*', re.IGNORECASE)
_UNQUOTED_DELIMITERS = "\t|"  # files with these are often written without any quoting
_STRAY_QUOTE = 'a stray quote: a cell that opens with " must end with one, and double any inside'


def read_delimited(text: str, header_row: int | None, errors: ErrorCollector) -> Table:
    """Parse `text`. `header_row` is as in `extract_table`."""
    text = text.removesuffix("\x1a")  # the DOS end-of-file marker
    lines = _split_lines(text)
    dialect = None
    if lines and (declaration := _DELIMITER_DECLARATION.fullmatch(lines[0])):
        lines[0], dialect = "\n", Dialect(declaration[1])

    # The preamble is removed before parsing, because its quotes and delimiters are not CSV syntax.
    start = min(header_row - 1, len(lines)) if header_row else _count_comment_lines(lines)
    dialect = dialect or infer_dialect(lines[start:], starts_with_header=header_row is not None)
    if header_row is None and start and _is_header_line(lines[start - 1], lines[start:], dialect):
        start -= 1
    reason: SkipReason = "title" if header_row else "comment"
    preamble = [(number, [line]) for number, line in enumerate(lines[:start], 1) if line.strip()]

    limits.check_limit(text.count(dialect.delimiter), limits.MAX_CELLS, "cells")
    rows = list(_parse_rows(lines, start, dialect, errors))
    if "'" in text:
        for _, cells in rows:
            if "'" in "".join(cells):
                cells[:] = map(unescape_formula, cells)
    skipped_rows = [describe_skipped_row(row, reason) for row in preamble]
    unterminated_line = None if text.endswith(("\n", "\r")) else len(lines)
    return extract_table(rows, header_row, errors, skipped_rows, unterminated_line)


def _split_lines(text: str) -> list[str]:
    """Return lines with their terminators. Unlike `str.splitlines`, split only at CR and LF."""
    limits.check_limit(max(text.count("\n"), text.count("\r")) - 1, limits.MAX_ROWS, "rows")
    return _LINE.findall(text)


def _count_comment_lines(lines: Sequence[str]) -> int:
    """Return the number of leading lines up to the last `#` line, or 0 if nothing else follows."""
    comment_count = 0
    for number, line in enumerate(lines, 1):
        if line.startswith("#"):
            comment_count = number
        elif line.strip():
            return comment_count
    return 0


def _is_header_line(line: str, following_lines: Sequence[str], dialect: Dialect) -> bool:
    """Return whether a `#` line is the header, as `#,name` is, and not a comment."""
    names = [cell for _, cells in parse_sample([line], dialect.delimiter) for cell in cells]
    rows = [cells for _, cells in parse_sample(following_lines, dialect.delimiter)]
    if not rows or len(names) < 2 or len(names) < len(rows[0]):
        return False
    if names[0].strip() == "#":
        return True
    is_prose = dialect.delimiter + " " in line and not dialect.skip_initial_space
    precedes_header = has_id_column(rows[0]) or has_header_contrast(rows[0], rows[1:])
    return not is_prose and not precedes_header and len(names) == max(map(len, rows))


def _parse_rows(
    lines: list[str], start: int, dialect: Dialect, errors: ErrorCollector
) -> Iterator[NumberedRow]:
    """Yield the non-blank rows from index `start`, and add syntax errors to `errors`."""
    end = start  # the index of the next line that the reader consumes

    def consume_lines() -> Iterator[str]:
        nonlocal end
        while end < len(lines):
            end += 1
            yield lines[end - 1]

    def create_reader() -> Iterator[list[str]]:
        delimiter, skip_initial_space = dialect
        return csv.reader(
            consume_lines(), delimiter=delimiter, skipinitialspace=skip_initial_space, strict=True
        )

    first_line = next((line for line in lines[start:] if dialect.delimiter in line), "")
    allows_literal_quotes = dialect.delimiter in _UNQUOTED_DELIMITERS and not first_line.startswith('"')
    reader = create_reader()
    while (start := end) < len(lines):
        cause = None
        try:
            cells = next(reader)
        except csv.Error as error:
            if "field limit" in str(error) and len(lines[end - 1]) > limits.MAX_CELL_LENGTH:
                limits.check_cell_length(len(lines[end - 1]), f"line {start + 1}")
            cause = _STRAY_QUOTE
        else:
            if end > start + 1 and _are_complete_rows(lines[start:end], len(cells), dialect.delimiter):
                cause = f"a stray quote makes one cell of the rows down to line {end}"
        if cause and allows_literal_quotes:
            cells, end, reader = (
                lines[start].rstrip("\r\n").split(dialect.delimiter),
                start + 1,
                create_reader(),
            )
        elif cause:
            errors.add_error(start + 1, cause)
            if cause == _STRAY_QUOTE and end > start + 1:
                errors.raise_errors()  # the next row's start is unknown, so further errors would be spurious
            continue
        if not is_blank(cells):
            yield start + 1, cells


def _are_complete_rows(lines: list[str], width: int, delimiter: str) -> bool:
    """Return whether each line has a full row's delimiters, as between two stray quotes."""
    if lines[0].startswith('"') and lines[-1].rstrip().endswith('"'):
        return False
    return width > 1 and all(
        line.count(delimiter) - line.count(delimiter + " ") == width - 1 for line in lines
    )
