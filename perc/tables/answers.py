"""Reads imported answers: a `left,right,worker,answer` table, or an MTurk batch-results file."""

import re
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from perc.errors import InvalidInput, format_names, quote_text
from perc.tables.reading import open_table
from perc.tables.table import Table, find_column, require_columns

_VERDICTS: dict[str, bool | None] = {
    **dict.fromkeys(["1", "1.0", "yes", "y", "true", "same", "match"], True),
    **dict.fromkeys(["0", "0.0", "no", "n", "false", "different", "no match"], False),
    **dict.fromkeys(["unsure", "not sure", "can't tell", "can’t tell", "cant tell", "cannot tell"], None),
}
_LEFT_INPUT = re.compile(r"input\.left(?P<id>_id)?(?P<number>_?[0-9]*)", re.IGNORECASE)

_Entry = tuple[int, str, str, str, str]  # line, left, right, worker, answer


class ImportedAnswer(NamedTuple):
    left: str
    right: str
    worker: str
    same: bool | None


def read_answers(
    data: bytes,
    name: str,
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    header_row: int | None = None,
) -> list[ImportedAnswer]:
    """Parse answers. A row with a blank worker gets a unique one, derived from `data` and its line."""
    with open_table(data, name, encoding, sheet, header_row) as (table, errors):
        is_batch = (
            find_column(table.columns, "AssignmentStatus") is not None
            and find_column(table.columns, "answer") is None
        )
        anonymous_prefix = f"anonymous-{sha256(data).hexdigest()[:8]}"
        answers = []
        for line, left, right, worker, answer in (
            _iter_batch_entries(table) if is_batch else _iter_entries(table)
        ):
            if not left.strip() or not right.strip():
                errors.add_error(line, "an id is blank")
            elif left == right:
                errors.add_error(line, f"{quote_text(left)} is paired with itself")
            elif _normalize_word(answer) not in _VERDICTS:
                errors.add_error(
                    line, f"the answer {quote_text(answer)} is not 1, 0, yes, no, same, different or unsure"
                )
            else:
                worker_id = worker.strip() or f"{anonymous_prefix}-{line}"
                answers.append(ImportedAnswer(left, right, worker_id, _VERDICTS[_normalize_word(answer)]))
        return answers


def _normalize_word(answer: str) -> str:
    return answer.strip().casefold().replace("_", " ")


def _iter_entries(table: Table) -> Iterator[_Entry]:
    left, right, worker, answer = require_columns(table.columns, ["left", "right", "worker", "answer"])
    for line, row in zip(table.lines, table.rows, strict=True):
        yield line, row[left], row[right], row[worker], row[answer]


def _iter_batch_entries(table: Table) -> Iterator[_Entry]:
    """Yield an entry for each answered pair of each assignment that was not rejected."""
    worker, status = require_columns(table.columns, ["WorkerId", "AssignmentStatus"])
    reject = find_column(table.columns, "Reject")
    pairs = _find_pair_columns(table)
    for line, row in zip(table.lines, table.rows, strict=True):
        if _normalize_word(row[status]) == "rejected" or (reject is not None and row[reject].strip()):
            continue
        for left, right, answer in pairs:
            if row[answer].strip() not in ("", "{}"):  # MTurk writes {} for a field left empty
                yield line, row[left], row[right], row[worker], row[answer]


def _find_pair_columns(table: Table) -> list[tuple[int, int, int]]:
    """Return the left, right and answer column indexes of each pair in a HIT, matched by numeric suffix."""
    inputs = [match for column in table.columns if (match := _LEFT_INPUT.fullmatch(column))]
    # Beside `left_id`, a column called `left` holds the text that workers saw.
    inputs = [match for match in inputs if match["id"]] or inputs
    if not inputs:
        names = [column for column in table.columns if column.casefold().startswith("input.")]
        raise InvalidInput(
            f"name the ids' columns Input.left and Input.right; the inputs are {format_names(names)}"
        )
    pairs = []
    for match in inputs:
        left, right = require_columns(
            table.columns, [match[0], f"Input.right{match['id'] or ''}{match['number']}"]
        )
        pairs.append((left, right, _find_answer_column(table, match["number"].lstrip("_"))))
    return pairs


def _find_answer_column(table: Table, number: str) -> int:
    """Return the index of the `Answer.` column with this `number`; of several, the one that has verdicts."""
    indexes = [
        index
        for index, column in enumerate(table.columns)
        if column.casefold().startswith("answer.")
        and (not number or re.findall("[0-9]+", column) == [number])
    ]
    if len(indexes) > 1:
        indexes = [index for index in indexes if _has_verdicts([row[index] for row in table.rows])]
    if len(indexes) != 1:
        names = [column for column in table.columns if column.casefold().startswith("answer.")]
        raise InvalidInput(
            f"keep one Answer column of yes and no for each pair; there are {format_names(names)}"
        )
    return indexes[0]


def _has_verdicts(cells: list[str]) -> bool:
    return sum(_normalize_word(cell) in _VERDICTS for cell in cells) * 2 > len(cells)
