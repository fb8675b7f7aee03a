"""Reads dates in numeric and written forms as YYYYMMDD."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from dateutil.parser import parserinfo

DAYS_PER_YEAR = 366
_MONTH_NAMES = parserinfo()
_TIME = r"(?:[ t,]+(?P<time>\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]m)?).{0,14})?"
_PATTERNS = [
    re.compile(pattern + _TIME)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>(?:1[6-9]|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)",
        r"(?P<first>\d\d?)[-/. ](?P<second>\d\d?)[-/. ](?P<year>\d{4}|\d\d)",
        r"(?P<day>\d\d?)(?:st|nd|rd|th)?[-. ]*(?P<month>[a-z]{3,9})[-., ]*(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9})[. ]+(?P<day>\d\d?)(?:st|nd|rd|th)?[, ]+(?P<year>\d{4})",
    )
]
_CENTURY_PIVOT = 40  # fixed, so that a result does not depend on the day it was computed


class ParsedDate(NamedTuple):
    date: str  # YYYYMMDD. It is not validated, so a mistyped date stays close to the right one
    time: str  # its digits, or ""


def parse_date(text: str, *, day_first: bool = False) -> ParsedDate | None:
    """Parse folded `text`. `day_first` decides 03/04/2001. Returns None if it is not a date."""
    parts = _match_date(text)
    if parts is None:
        return None
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        day, month = (first, second) if first > 12 or (day_first and second <= 12) else (second, first)
    else:
        day = int(parts["day"])
        month = int(parts["month"]) if parts["month"].isdigit() else _MONTH_NAMES.month(parts["month"]) or 0
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        if not 1 <= month <= 12 or day > 31:  # more likely a phone number or a code
            return None
        year += 2000 if year < _CENTURY_PIVOT else 1900
    return ParsedDate(f"{year:04}{month:02}{day:02}", "".join(filter(str.isdigit, parts["time"] or "")))


def is_day_first(texts: Iterable[str]) -> bool:
    """Whether the unambiguous dates among folded `texts` mostly put the day before the month."""
    matches = (parts for parts in map(_match_date, texts) if parts and "first" in parts)
    return sum((int(parts["first"]) > 12) - (int(parts["second"]) > 12) for parts in matches) > 0


def count_days(date: str) -> float:
    """Return the approximate day number of a YYYYMMDD `date`."""
    return int(date[:4]) * DAYS_PER_YEAR + (int(date[4:6]) - 1) * 30.5 + int(date[6:8]) - 1


def _match_date(text: str) -> dict[str, str] | None:
    for pattern in _PATTERNS:
        if match := pattern.fullmatch(text):
            return match.groupdict()
    return None
