from itertools import count

import pytest

from perc import InvalidInput
from perc.results.survivorship import Member, merge_rows


def select_surviving_value(rule, *rows):
    """The name that survives among rows of (name, date), which alternate between two tables."""
    members = [Member("e", str(at), row, "ab"[at % 2]) for at, row in enumerate(rows)]
    [merged] = merge_rows(["name", "seen"], members, {"name": rule}, tables=["a", "b"])
    return merged.cells[0]


@pytest.mark.parametrize(
    ("rule", "names", "expected"),
    [
        ("common", ["Acme Inc", "Acme", "Acme"], "Acme"),
        ("common", ["Bolt Ltd", "ACME", "Acme"], "Acme"),
        ("common", ["A. Lee", "Ann Lee"], "Ann Lee"),
        ("common", ["N/A", "N/A", "", " ", "Bo"], "Bo"),
        ("common", ["N/A", ""], "N/A"),
        ("longest", ["Acme", "Acme      ", "Acme Inc"], "Acme Inc"),
        ("table:b", ["Acme", "Bolt", "Acme"], "Bolt"),
        ("table:b", ["Acme", ""], "Acme"),
    ],
)
def test_rules(rule, names, expected):
    assert select_surviving_value(rule, *([name, ""] for name in names)) == expected


@pytest.mark.parametrize(
    ("rule", "older", "newer"),
    [
        ("newest", "2024-01-31", "2024-02-01"),
        ("newest", "2024/01/02", "2024/01/03"),
        ("newest", "31/01/2024", "02/13/2024"),
        ("newest", "9 March 2023", "Jan 2, 2024"),
        ("newest", "2024-01-01T12:00:00+05:00", "2024-01-01 08:00"),
        ("newest", "", "1999"),
        ("newest-dmy", "02/01/2024", "01/02/2024"),
        ("newest-mdy", "01/02/2024", "02/01/2024"),
    ],
)
def test_the_newest_value_survives(rule, older, newer):
    assert (
        select_surviving_value(f"{rule}:seen", ["the older", older], ["new", newer], ["", "2030-01-01"])
        == "new"
    )


@pytest.mark.parametrize(
    ("date", "cause"),
    [
        ("01/02/2024", "day first or month first"),
        ("13/02/24", "four-digit year"),
        ("45123", "not a date"),
        ("soon", "not a date"),
        ("2 Jan 2024 10:00 CST", "not a date"),
    ],
)
def test_an_ambiguous_date_is_an_error(date, cause):
    with pytest.raises(InvalidInput, match=f"record '1': '{date}' .*{cause}"):
        select_surviving_value("newest:seen", ["a", "2024-01-01"], ["b", date])


@pytest.mark.parametrize(
    "rules", [{"age": "longest"}, {"name": "best"}, {"*": "newest:age"}, {"*": "table:c"}]
)
def test_a_bad_rule_is_refused_before_any_row_is_read(rules):
    with pytest.raises(InvalidInput, match=r"'(age|best|table:c)'"):
        merge_rows(["name"], [], rules, tables=["a"])


def test_entities_are_merged_one_at_a_time_with_their_ids():
    unbounded_members = (Member(f"e{number // 2}", str(number), ["x" * number]) for number in count())
    merged = merge_rows(["name"], unbounded_members)
    assert [next(merged).to_row(), next(merged).to_row()] == [["e0", "0 | 1", "x"], ["e1", "2 | 3", "xxx"]]
