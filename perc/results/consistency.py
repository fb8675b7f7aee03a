"""Rejects a decision that contradicts earlier decisions or the rules."""

from perc.bindings import Binding, Bindings
from perc.errors import quote_text
from perc.model.disjoint_sets import ConstrainedSets
from perc.model.evidence import Constraints
from perc.model.inputs import NO_VALUE, ResolutionInput
from perc.model.rules import RuleConflict, Rules


class ConsistencyChecker:
    """Starts from `constraints`, which are not checked. Discard it after `add_constraint` raises."""

    def __init__(self, inputs: ResolutionInput, rules: Rules, constraints: Constraints) -> None:
        self._ids, self._rule_columns, self._groups = (
            inputs.record_ids,
            list(inputs.cannot_differ),
            rules.groups,
        )
        self._bindings = Bindings((self._ids[a], self._ids[b], same) for (a, b), same in constraints.items())
        self._sets = ConstrainedSets[int](lambda group: rules.values[group].tolist())
        for (left, right), same in constraints.items():
            self._sets.add_constraint(int(rules.groups[left]), int(rules.groups[right]), same)

    def add_constraint(self, left: int, right: int, same: bool) -> None:
        """Raise Contradiction if earlier decisions rule this out, and RuleConflict if a rule does."""
        binding = Binding(self._ids[left], self._ids[right], same)
        self._bindings.bind(binding.left, binding.right, same=same)
        groups = int(self._groups[left]), int(self._groups[right])
        if self._sets.add_constraint(*groups, same):
            return
        values = zip(self._rule_columns, *(self._sets.find(group).values for group in groups), strict=True)
        column = next((column for column, a, b in values if NO_VALUE != a != b != NO_VALUE), None)
        rule = "the must-match rule" if column is None else f"the cannot-differ rule on {quote_text(column)}"
        raise RuleConflict(f'the decision "{binding}" contradicts {rule}', [binding.left, binding.right])
