"""Infers the delimiter of a text file."""

import csv
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from perc.tables.footer_detection import classify_footer
from perc.tables.header_detection import find_header_index, has_id_column
from perc.tables.table import NumberedRow, is_blank

_DELIMITERS = "\t;,|"  # in order of preference on a tie
_SAMPLE_LINES = 200
_SAMPLE_LINE_LENGTH = 100_000


class Dialect(NamedTuple):
    delimiter: str
    skip_initial_space: bool = False


class _DelimiterScore(NamedTuple):
    """How well a delimiter fits a file. Fields are compared in order."""

    splits_header: bool = False
    has_no_tab_in_header: bool = True
    fits_every_row: bool = False
    finds_id_column: bool = False
    fitting_row_count: int = 0
    has_no_initial_space: bool = True
    column_count: int = 0


def infer_dialect(lines: Sequence[str], *, starts_with_header: bool) -> Dialect:
    """Return the dialect that best fits the first `lines`."""
    scores = {
        delimiter: _score_delimiter(parse_sample(lines, delimiter), starts_with_header)
        for delimiter in _DELIMITERS
    }
    delimiter = max(scores, key=scores.__getitem__)
    return Dialect(delimiter, skip_initial_space=not scores[delimiter].has_no_initial_space)


def parse_sample(lines: Sequence[str], delimiter: str) -> list[NumberedRow]:
    """Return the non-blank rows in the first `lines`, up to any syntax error."""
    rows: list[NumberedRow] = []
    reader = csv.reader((line[:_SAMPLE_LINE_LENGTH] for line in lines[:_SAMPLE_LINES]), delimiter=delimiter)
    with suppress(csv.Error):  # the full parse reports it with its line
        rows.extend((reader.line_num, cells) for cells in reader if not is_blank(cells))
    return rows


def _score_delimiter(rows: list[NumberedRow], starts_with_header: bool) -> _DelimiterScore:
    if not rows:
        return _DelimiterScore()
    header_index = 0 if starts_with_header else find_header_index(rows)
    line, header = rows[header_index]
    rows = rows[: len(rows) - len(classify_footer(rows[header_index + 1 :]))]
    widths = [len(cells) for _, cells in rows[header_index:]]
    fitting_row_count = widths.count(len(header))
    has_initial_space = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    # A list of names such as "Lee, Ann" is one column, and its header is not a title.
    is_one_column = sum(1 < width <= len(header) for width in widths) * 2 <= len(widths) or (
        has_initial_space and line == rows[header_index - 1][0] + 1
    )
    if header_index > 0 and is_one_column and not has_id_column(header):
        return _DelimiterScore()
    return _DelimiterScore(
        splits_header=len(header) > 1,
        has_no_tab_in_header="\t" not in "".join(header),
        fits_every_row=fitting_row_count == len(rows),
        finds_id_column=has_id_column(header),
        fitting_row_count=fitting_row_count,
        has_no_initial_space=not has_initial_space,
        column_count=len(header),
    )
