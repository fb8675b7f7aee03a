"""Finds the header row below any title, export details or group labels."""

import re
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

from perc.tables.table import NumberedRow

DATE_PATTERN = r"\b\d{1,4}(?P<separator>[./-])\d{1,2}(?P=separator)\d{2,4}\b"

_MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 60
_MAX_LABEL_LENGTH = 50
# A comment marker, a "label: value" pair, a date, a year after a word, or a page number.
_ANNOTATION = re.compile(rf"^#\s|:\s|{DATE_PATTERN}|[^\W\d] (19|20)\d\d$|^(Page|Seite) \d")
_LABELLED_DATE = re.compile(rf":\s*{DATE_PATTERN}")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"[-+]?\d[\d\s.,]*")
_UNIT = re.compile(r"\D{1,12}")
_MIN_ROWS_BELOW_UNITS = 2


class _RowShape(NamedTuple):
    line: int
    cell_count: int
    filled_count: int
    last_filled_index: int
    has_id: bool
    has_only_labels: bool
    has_annotation: bool
    has_labelled_date: bool
    has_initial_space: bool


def find_header_index(rows: Sequence[NumberedRow]) -> int:
    """Return the header's index in the non-blank `rows`: 0, unless a later row has only titles above it."""
    sample = rows[:_SAMPLE_ROWS]
    shapes = [_measure_row(row) for row in sample]
    for index in range(min(_MAX_TITLE_ROWS, len(shapes) - 2), 0, -1):
        above, header, below = shapes[:index], shapes[index], shapes[index + 1 :]
        spans_table = header.last_filled_index >= median_low(row.last_filled_index for row in below)
        is_too_wide = header.cell_count > max(row.cell_count for row in below) and not header.has_id
        # Wider rows of one width above the candidate are themselves a table.
        overflow_widths = [row.cell_count for row in above if row.filled_count > header.cell_count]
        if not spans_table or is_too_wide or len(set(overflow_widths)) < len(overflow_widths):
            continue
        # Comparing the gaps keeps a double-spaced file from separating every row.
        has_gap = header.line - above[-1].line > below[0].line - header.line
        has_contrast = has_header_contrast(sample[index][1], [cells for _, cells in sample[index + 1 :]])
        # Without any sign of a header, this row is a record unless only obvious titles precede it.
        if not (
            header.has_id
            or has_gap
            or header.has_only_labels
            or all(row.filled_count == 1 or row.has_labelled_date for row in above)
        ):
            continue
        is_separated = header.has_id or has_gap or has_contrast
        if all(not row.has_id and _is_title(row, header, is_separated) for row in above):
            return index
    return 0


def has_id_column(cells: Sequence[str]) -> bool:
    return any(cell.strip().casefold() == "id" for cell in cells)


def has_header_contrast(cells: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Return whether `cells` are labels, one of them above a column whose values all contain digits."""
    if not _has_only_labels(cells):
        return False
    for index, cell in enumerate(cells):
        values = [row[index] for row in body if index < len(row) and row[index].strip()]
        if values and cell.strip() and not _DIGIT.search(cell) and all(map(_DIGIT.search, values)):
            return True
    return False


def is_units_row(body: Sequence[Sequence[str]]) -> bool:
    """Return whether the first row of `body` has only short text without digits, above numeric columns."""
    if len(body) <= _MIN_ROWS_BELOW_UNITS:
        return False
    for index, cell in enumerate(map(str.strip, body[0])):
        values = [row[index].strip() for row in body[1:] if index < len(row) and row[index].strip()]
        if cell and not (_UNIT.fullmatch(cell) and values and all(map(_NUMBER.fullmatch, values))):
            return False
    return True


def _has_only_labels(cells: Sequence[str]) -> bool:
    """Return whether the non-blank `cells` are distinct short words, without value syntax."""
    labels = [cell.strip() for cell in cells if cell.strip()]
    return len(set(labels)) == len(labels) and all(
        len(label) <= _MAX_LABEL_LENGTH
        and label[0].isalpha()
        and "@" not in label
        and not _ANNOTATION.search(label)
        for label in labels
    )


def _measure_row(row: NumberedRow) -> _RowShape:
    line, cells = row
    filled_indexes = [index for index, cell in enumerate(cells) if cell.strip()]
    return _RowShape(
        line=line,
        cell_count=len(cells),
        filled_count=len(filled_indexes),
        last_filled_index=filled_indexes[-1],
        has_id=has_id_column(cells),
        has_only_labels=_has_only_labels(cells),
        has_annotation=any(_ANNOTATION.search(cell.strip()) for cell in cells),
        has_labelled_date=any(map(_LABELLED_DATE.search, cells)),
        has_initial_space=any(cell.startswith(" ") for cell in cells[1:]),
    )


def _is_title(row: _RowShape, header: _RowShape, is_separated: bool) -> bool:
    """Return whether `row` is a title above `header`. `is_separated` is independent evidence for `header`."""
    if row.filled_count * 2 < header.filled_count:
        return True
    if row.last_filled_index < header.last_filled_index:
        if is_separated or row.filled_count * 2 == header.filled_count:
            return True
    elif row.last_filled_index > header.last_filled_index and row.cell_count != header.cell_count:
        # A sentence that its commas split, unless it is the header of rows that omit trailing cells.
        return is_separated and (row.has_initial_space or not row.has_only_labels)
    # Each of these signals also occurs in real headers, so several are required.
    signals = (
        row.filled_count < header.filled_count,
        row.has_annotation,
        row.has_labelled_date,
        is_separated,
    )
    return sum(signals) >= (2 if header.has_only_labels else 3)
