"""Applies the rules to the matches of a record that is not in the table."""

from collections.abc import Mapping

import numpy as np

from perc.model.inputs import NO_VALUE, Labels, ResolutionInput
from perc.model.rules import normalize_rule_value


class RuleIndex:
    """Maps each value of a rule column to the first record that has it."""

    def __init__(self, inputs: ResolutionInput) -> None:
        self._inputs = inputs
        self._first_record = {
            column: {
                normalize_rule_value(inputs.fields[column][record]): record
                for record in np.unique(codes, return_index=True)[1].tolist()
                if codes[record] != NO_VALUE
            }
            for column, codes in (inputs.must_match | inputs.cannot_differ).items()
        }

    def apply_rules(
        self, record: Mapping[str, str], matches: dict[int, float], labels: Labels
    ) -> dict[int, float]:
        """Return `matches`, which are probabilities by label, corrected by the rules.

        `must_match` makes an entity certain. `cannot_differ` removes it, even if `must_match` names it.
        """
        values = {column: normalize_rule_value(record.get(column, "")) for column in self._first_record}
        for column in self._inputs.must_match:
            if (first := self._first_record[column].get(values[column])) is not None:
                matches = matches | {int(labels[first]): 1.0}
        for column, codes in self._inputs.cannot_differ.items():
            if values[column]:
                first = self._first_record[column].get(values[column])
                differs = (codes != NO_VALUE) & (codes != (NO_VALUE if first is None else codes[first]))
                is_ruled_out = np.bincount(labels[differs], minlength=len(labels)) > 0
                matches = {label: p for label, p in matches.items() if not is_ruled_out[label]}
        return matches
