"""The `must_match` and `cannot_differ` rules: value comparison, closure and conflicts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perc.errors import InvalidInput, quote_text
from perc.model.arrays import BoolArray, IntArray, canonicalize_labels, find_components, group_by_key
from perc.model.cells import fold_text, is_placeholder
from perc.model.columns import TextColumn
from perc.model.inputs import NO_VALUE, Labels, ResolutionInput

MAX_CONFLICTS_SHOWN = 3
# In a shorter value the separators can matter: 2001-1-12 is not 2001-11-2.
_LONG_NUMBER = re.compile(r"(?!-)[a-z+(]*(?:[ ()-]*[0-9]){9,}[ a-z)]*")
_SEPARATORS = re.compile(r"[ ()-]")
_ZERO_FILLED = re.compile(r"(?:[ ()./-]*0){5,}")  # such as 000-00-0000 or 0000-00-00


class RuleConflict(InvalidInput):
    """The rules contradict each other or a decision. `records` has the ids of the records concerned."""

    def __init__(self, message: str, records: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.records = list(records)


class Rules(NamedTuple):
    """The rules after transitive closure."""

    groups: Labels  # the records that `must_match` joins, directly or through other records
    values: IntArray  # records by `cannot_differ` columns: the code of the record's group, or NO_VALUE

    def is_empty(self) -> bool:
        return not self.values.size and bool((self.groups == np.arange(len(self.groups))).all())

    def take(self, records: IntArray) -> "Rules":
        """Restrict the rules to `records`, which are reindexed by their position."""
        return Rules(canonicalize_labels(self.groups[records]), self.values[records])


def normalize_rule_value(cell: str) -> str:
    """Return the form in which rules compare `cell`, or "" if it holds no value."""
    value = fold_text(cell)
    if is_placeholder(value) or _ZERO_FILLED.fullmatch(value):
        return ""
    return _SEPARATORS.sub("", value) if _LONG_NUMBER.fullmatch(value) else value


def encode_rule_column(cells: TextColumn) -> IntArray:
    """Return one code per cell: equal for equal values, and NO_VALUE for a cell without a value."""
    codes, (distinct_cells, cell_index) = {"": NO_VALUE}, cells.factorize()
    by_cell = [codes.setdefault(normalize_rule_value(cell), len(codes)) for cell in distinct_cells]
    return np.array(by_cell, np.int64)[cell_index]


def build_rules(inputs: ResolutionInput) -> Rules:
    record_count = inputs.record_count
    groups = records = np.arange(record_count)
    if inputs.must_match:
        first_equal = [
            np.where(codes == NO_VALUE, records, canonicalize_labels(codes))
            for codes in inputs.must_match.values()
        ]
        groups = find_components(
            record_count, np.tile(records, len(first_equal)), np.concatenate(first_equal)
        )
    return Rules(groups, spread_values(groups, _stack_codes(inputs)))


def spread_values(labels: Labels, values: IntArray) -> IntArray:
    """Give each record its cluster's code in each column of `values`; the highest, if there are several."""
    by_cluster = np.full_like(values, NO_VALUE)
    np.maximum.at(by_cluster, labels, values)
    return by_cluster[labels]


def have_conflict(left_values: IntArray, right_values: IntArray) -> BoolArray:
    """Return, element by element, whether both codes are present and unequal."""
    return np.asarray((left_values != right_values) & (left_values != NO_VALUE) & (right_values != NO_VALUE))


def check_rules(inputs: ResolutionInput, rules: Rules) -> None:
    """Raise RuleConflict if `must_match` joins records that `cannot_differ` separates."""
    codes = _stack_codes(inputs)
    conflicts = have_conflict(codes, rules.values)
    records = np.flatnonzero(np.isin(rules.groups, rules.groups[conflicts.any(axis=1)]))
    if not len(records):
        return
    groups = [members for _, members in group_by_key(rules.groups[records], records)]
    examples = []
    for members in groups[:MAX_CONFLICTS_SHOWN]:
        row, column = np.argwhere(conflicts[members])[0]
        left, right = sorted((members[row], members[codes[members, column].argmax()]))
        name = list(inputs.cannot_differ)[column]
        examples.append(
            f"{inputs.record_ids[left]!r} and {inputs.record_ids[right]!r}, whose {quote_text(name)} is "
            f"{quote_text(inputs.fields[name][left])} and {quote_text(inputs.fields[name][right])}"
        )
    if len(groups) > MAX_CONFLICTS_SHOWN:
        examples.append(f"and {len(groups) - MAX_CONFLICTS_SHOWN:,} more")
    raise RuleConflict(
        f"the must-match rule joins records that the cannot-differ rule separates: {'; '.join(examples)}",
        [inputs.record_ids[record] for record in records.tolist()],
    )


def _stack_codes(inputs: ResolutionInput) -> IntArray:
    codes = np.array(list(inputs.cannot_differ.values()), np.int64)
    return codes.reshape(len(inputs.cannot_differ), inputs.record_count).T
