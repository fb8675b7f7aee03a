"""Finds the notes and totals that reports append below their records.

Dropping a record is worse than keeping a note, so each rule requires evidence from both the row's shape
and its text.
"""

import math
import re
from collections.abc import Sequence

from perc.tables.header_detection import DATE_PATTERN
from perc.tables.table import NumberedRow, SkipReason

_MAX_FOOTER_ROWS = 20
_SAMPLE_ROWS = 1000
_MIN_UNMARKED_FOOTER_ROWS = 3
_MAX_PROSE_KEY_FRACTION = 0.05
# Text that only a report generator writes: a row count, a page number, a code fence and so on.
_REPORT_NOTE = re.compile(
    r"""(generated|exported|printed|created|prepared|run)\ (by|on|at)\b | (copyright\ (\(c\)|\d)|©)
    | (.{0,20}\(|totals?:?\ )?\d[\d,.]*\ (rows?|records?|row\(s\))(\ affected|\ selected)?[).]?$
    | total\ (rows|records)\b | total:?\ \d+$ | confidential(\ information\b|\ -|$)
    | page\ \d+\ of\ \d+ | end\ of\ (report|file) | \#\s | [-=*_`]{3,}$""",
    re.IGNORECASE | re.VERBOSE,
)
# A "label: value" pair, a date, or a sentence of six words or more.
_PROSE = re.compile(rf":(\s|$)|{DATE_PATTERN}|^(\S+\s+){{5}}\S")
_TOTAL_LABEL = re.compile(
    r"(grand )?total[se]?( général| general| geral)?|sum|summe|gesamt(summe)?|totaal|somme|summa|suma|razem"
    r"|итого|всего|合計|合计|总计",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"[$€£¥]?(?P<number>-?[$€£¥]?[0-9][0-9.,]*)(?:[$€£¥%]|[A-Za-z]{1,3})?")


def classify_footer(body: Sequence[NumberedRow]) -> list[SkipReason]:
    """Return a reason for each of the trailing rows of `body` that is not a record, in row order."""
    end = _find_note_block(body)
    reasons: list[SkipReason] = ["footer"] * (len(body) - end)
    while end > max(1, len(body) - _MAX_FOOTER_ROWS):
        cells = body[end - 1][1]
        if _is_total(cells, body[: end - 1]):
            reasons.insert(0, "total")
        elif _is_report_note(cells, body[: min(end - 1, _SAMPLE_ROWS)]):
            reasons.insert(0, "footer")
        else:
            break
        end -= 1
    return reasons


def _get_values(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _find_note_block(body: Sequence[NumberedRow]) -> int:
    """Return the index of the trailing notes that follow a blank row, or `len(body)` if there are none."""
    for start in range(max(1, len(body) - _MAX_FOOTER_ROWS), len(body)):
        previous_line, previous_cells = body[start - 1]
        follows_blank_row = body[start][0] > previous_line + 1 + "".join(previous_cells).count("\n")
        if follows_blank_row and _is_note_block(body[start:], body[: min(start, _SAMPLE_ROWS)]):
            return start
    return len(body)


def _is_note_block(block: Sequence[NumberedRow], records: Sequence[NumberedRow]) -> bool:
    notes = [_get_values(cells)[0] for _, cells in block]
    if _is_total_label(notes[0]):
        return False  # `_is_total` decides, with the sums as evidence
    if not all(_has_note_shape(cells) for _, cells in block):
        return False
    if any(map(_REPORT_NOTE.match, notes)):
        return any(len(_get_values(cells)) > 1 for _, cells in records)
    if not _is_sparse(1, records):
        return False
    # The notes must differ in kind from the records.
    record_values = [_get_values(cells) for _, cells in records]
    record_values = [values for values in record_values if not _is_total_label(values[0])]
    keys = [values[0] for values in record_values]
    has_prose_keys = sum(bool(_PROSE.search(key)) for key in keys) > _MAX_PROSE_KEY_FRACTION * len(keys)
    return (
        (not has_prose_keys and any(map(_PROSE.search, notes)))
        or (all(map(str.isdigit, keys)) and not any(map(str.isdigit, notes)))
        or max(len(cells) for _, cells in block) + 1 < min(len(cells) for _, cells in records)
        or (len(block) >= _MIN_UNMARKED_FOOTER_ROWS and all(len(values) > 1 for values in record_values))
    )


def _has_note_shape(cells: Sequence[str]) -> bool:
    """Return whether `cells` are one value, a label and its value, or a note that its commas split."""
    first_value, *other_values = _get_values(cells)
    if not other_values or _is_total_label(first_value):
        return True
    if _REPORT_NOTE.match(first_value) or first_value.endswith(":"):
        return len(other_values) == 1 or all(cell.startswith(" ") for cell in cells[1:])
    return all(": " in value for value in (first_value, *other_values))


def _is_total_label(cell: str) -> bool:
    return bool(_TOTAL_LABEL.fullmatch(cell.strip(" :")))


def _is_report_note(cells: Sequence[str], records: Sequence[NumberedRow]) -> bool:
    values = _get_values(cells)
    return bool(_REPORT_NOTE.match(values[0])) and len(values) <= 2 and _is_sparse(len(values), records)


def _is_sparse(value_count: int, records: Sequence[NumberedRow]) -> bool:
    """Return whether most `records` have more than `value_count` values."""
    return sum(len(_get_values(cells)) > value_count for _, cells in records) * 2 > len(records)


def _is_total(cells: Sequence[str], records: Sequence[NumberedRow]) -> bool:
    """Return whether `cells` are a total label and numbers, one of which sums or counts `records`."""
    (_, label), *figures = [(index, cell) for index, cell in enumerate(cells) if cell.strip()]
    if not _is_total_label(label):
        return False
    if not figures:  # formulas without cached values
        return all(len(_get_values(row)) > 1 for _, row in records[:_SAMPLE_ROWS])
    if any(_parse_amount(cell, ".") is None and _parse_amount(cell, ",") is None for _, cell in figures):
        return False
    return any(
        _is_column_total(cell, [row[index] for _, row in records if index < len(row)], decimal_mark)
        for index, cell in figures
        for decimal_mark in ".,"
    )


def _is_column_total(cell: str, column: Sequence[str], decimal_mark: str) -> bool:
    total = _parse_amount(cell, decimal_mark)
    amounts = [amount for value in column if (amount := _parse_amount(value, decimal_mark)) is not None]
    expected = sum(amounts) if amounts else len(column)
    rounding_error = 0.005 * (1 + math.sqrt(len(amounts)))  # amounts are displayed to two decimals
    return total is not None and math.isclose(total, expected, abs_tol=rounding_error)


def _parse_amount(cell: str, decimal_mark: str) -> float | None:
    """Parse a number with optional thousands separators, unit and accounting parentheses, or return None."""
    match = _AMOUNT.fullmatch(re.sub(r"[\s'’)]", "", cell).replace("(", "-"))
    if not match:
        return None
    try:
        return float(re.sub(f"[^-0-9{decimal_mark}]", "", match["number"]).replace(",", "."))
    except ValueError:
        return None
