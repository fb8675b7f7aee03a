"""Reversible escaping of CSV cells that a spreadsheet would evaluate as formulas."""

import re

# A sign followed only by digits and punctuation, as in a phone number, has no function call or reference.
_NUMBER = r"[+-][0-9 ().,/-]*(?:(?<=[0-9])[eE][+-]?[0-9]+)?\Z"
# Leading apostrophes are skipped, so that a cell which already looks escaped is escaped again.
_FORMULA = re.compile(rf"'*(?:[\t\r]|\s*(?!{_NUMBER})[=+@＝＋－＠-])")


def escape_formula(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
