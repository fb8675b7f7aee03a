"""One merged row per entity, with a rule for which value survives in each column."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from dateutil import parser as dates

from perc.errors import InvalidInput, format_names, quote_text
from perc.model.cells import fold_text, is_placeholder
from perc.tables.table import deduplicate_names, require_columns

_DAY_FIRST = {"newest": None, "newest-dmy": True, "newest-mdy": False}
_UNDATED = datetime.min.replace(tzinfo=UTC)
_YEAR = re.compile(r"(?<![0-9])[0-9]{4}(?![0-9])")


class Member(NamedTuple):
    """A record, the entity that it is in, and the table that it came from."""

    entity: str
    id: str
    cells: Sequence[str]
    table: str = ""


class MergedRow(NamedTuple):
    entity: str
    ids: list[str]
    cells: list[str]

    def to_row(self) -> list[str]:
        """Return the cells in the order of `build_merged_header`."""
        return [self.entity, " | ".join(self.ids), *self.cells]


# A rule ranks the members that have a value. Among the best, the most common value survives.
_Rank = Callable[[Member], int | datetime]


def build_merged_header(columns: Iterable[str]) -> list[str]:
    return deduplicate_names(["entity", "ids", *columns])


def uses_date_rule(rules: Mapping[str, str]) -> bool:
    return any(rule.partition(":")[0] in _DAY_FIRST for rule in rules.values())


def merge_rows(
    columns: Sequence[str],
    members: Iterable[Member],
    rules: Mapping[str, str] | None = None,
    tables: Sequence[str] = (),
) -> Iterator[MergedRow]:
    """Merge each entity's members, which must be consecutive, with one entity in memory at a time.

    `rules` gives a column, or `*` for all the others, one of `common` (the default), `longest`,
    `newest:COLUMN` and `table:NAME`, where NAME is one of `tables`. A bad rule is refused at once,
    and a bad date when its row is reached.
    """
    rules = dict(rules or {})
    default = rules.pop("*", "common")
    rule_by_index = dict(zip(require_columns(columns, rules), rules.values(), strict=True))
    ranks = [
        _parse_rule(rule_by_index.get(column_index, default), column_index, columns, tables)
        for column_index in range(len(columns))
    ]
    return _iterate_merged_rows(members, ranks)


def _iterate_merged_rows(members: Iterable[Member], ranks: list[_Rank]) -> Iterator[MergedRow]:
    for entity, grouped in groupby(members, key=lambda member: member.entity):
        group = list(grouped)
        cells = [_select_value(group, column_index, rank) for column_index, rank in enumerate(ranks)]
        yield MergedRow(entity, [member.id for member in group], cells)


def _select_value(group: list[Member], column_index: int, rank: _Rank) -> str:
    filled = [member for member in group if not is_placeholder(member.cells[column_index])]
    if len(filled) <= 1:
        return (filled or group)[0].cells[column_index]
    ranks = list(map(rank, filled))
    best = max(ranks)
    values = [
        member.cells[column_index]
        for member, member_rank in zip(filled, ranks, strict=True)
        if member_rank == best
    ]
    # "ACME" and "Acme" vote together, and then for their spelling. A tie goes to the fuller value.
    spelling_counts, folded_counts = Counter(values), Counter(map(fold_text, values))
    return max(
        spelling_counts,
        key=lambda v: (folded_counts[fold_text(v)], spelling_counts[v], len(fold_text(v)), not v.isupper()),
    )


def _parse_rule(rule: str, column_index: int, columns: Sequence[str], tables: Sequence[str]) -> _Rank:
    kind, _, argument = rule.partition(":")
    if rule == "common":
        return lambda _: 0
    if rule == "longest":
        return lambda member: len(member.cells[column_index].strip())
    if kind == "table":
        if argument not in tables:
            raise InvalidInput(
                f"the rule {quote_text(rule)} names no table; there are {format_names(tables) or 'none'}"
            )
        return lambda member: member.table == argument
    if kind in _DAY_FIRST:
        [date_index] = require_columns(columns, [argument])
        return lambda member: _parse_member_date(member, date_index, _DAY_FIRST[kind])
    raise InvalidInput(f"unknown rule {quote_text(rule)}; use common, longest, newest:COLUMN or table:NAME")


def _parse_member_date(member: Member, column_index: int, day_first: bool | None) -> datetime:
    text = member.cells[column_index].strip()
    if is_placeholder(text):
        return _UNDATED
    try:
        candidates = _parse_date_candidates(text, day_first)
    except (ValueError, OverflowError):
        problem = "is not a date with a four-digit year; write it as 2024-01-31"
    else:
        if len(candidates) == 1:
            return min(candidates)
        problem = "could be day first or month first; use the rule newest-dmy or newest-mdy"
    raise InvalidInput(f"record {quote_text(member.id)}: {quote_text(text)} {problem}")


@lru_cache(maxsize=4096)
def _parse_date_candidates(text: str, day_first: bool | None) -> frozenset[datetime]:
    """Return every timestamp that `text` could mean. A time with no zone is read as UTC."""
    try:
        timestamps = [dates.isoparse(text)]
    except ValueError:
        year = _YEAR.search(text)
        if not year:
            raise
        orders = [False] if year.start() == 0 else [True, False] if day_first is None else [day_first]
        timestamps = [
            dates.parse(text, default=_UNDATED, dayfirst=order, tzinfos=_get_utc_offset) for order in orders
        ]
        if timestamps[0].year != int(year[0]):
            raise
    return frozenset(
        timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC) for timestamp in timestamps
    )


def _get_utc_offset(zone: str | None, seconds: int | None) -> int:
    if zone and seconds is None:
        raise ValueError(f"{zone} names several time zones")
    return seconds or 0
