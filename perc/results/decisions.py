"""Applies recent decisions to a clustering, at a cost proportional to the entities that they name."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from perc.model.arrays import (
    ClusterMembers,
    IntArray,
    canonicalize_labels,
    find_sorted,
    group_by_key,
)
from perc.model.evidence import Constraints
from perc.model.inputs import Labels
from perc.model.rules import Rules
from perc.model.strategy import MatchProbabilities
from perc.results.constraints import apply_constraints


class DecisionOverlay:
    """Starts from `labels`, which satisfy `constraints` and `rules`, and applies decisions in order."""

    def __init__(
        self,
        labels: Labels,
        constraints: Constraints,
        rules: Rules,
        get_probabilities_of: Callable[[IntArray], MatchProbabilities],
    ) -> None:
        self.labels = labels.copy()
        self.decision_sizes: list[int] = []  # the number of constraints in each applied decision
        self._initial_labels, self._initial_constraints = labels, constraints
        self._rules, self._get_probabilities_of = rules, get_probabilities_of
        self._changed_members: dict[int, IntArray] = {}

    def apply_decision(self, decision: Constraints) -> None:
        self.decision_sizes.append(len(decision))
        if not decision:
            return
        for (left, right), same in decision.items():
            self._constraints_by_left[left][right] = same
        records = self.get_members([record for pair in decision for record in pair])
        local_index = {record: index for index, record in enumerate(records.tolist())}
        local_constraints = {
            (index, local_index[right]): same
            for left, index in local_index.items()
            for right, same in self._constraints_by_left.get(left, {}).items()
            if right in local_index
        }
        local_labels = apply_constraints(
            canonicalize_labels(self.labels[records]),
            local_constraints,
            self._rules.take(records),
            lambda _: self._get_probabilities_among(records),
        )
        self.labels[records] = records[local_labels]
        self._changed_members.update(group_by_key(records[local_labels], records))

    def get_members(self, records: Sequence[int]) -> IntArray:
        """Return the sorted members of the entities that contain `records`."""
        members = [
            self._changed_members[label] if label in self._changed_members else self._initial_members[label]
            for label in np.unique(self.labels[list(records)]).tolist()
        ]
        return np.sort(np.concatenate(members))

    def _get_probabilities_among(self, records: IntArray) -> MatchProbabilities:
        """Return the scored pairs within the sorted `records`, reindexed by position in `records`."""
        left, right, probability = self._get_probabilities_of(records)
        local = MatchProbabilities(find_sorted(records, left), find_sorted(records, right), probability)
        return local.take((local.left >= 0) & (local.right >= 0))

    @cached_property
    def _initial_members(self) -> ClusterMembers:
        return ClusterMembers(self._initial_labels)

    @cached_property
    def _constraints_by_left(self) -> defaultdict[int, dict[int, bool]]:
        by_left: defaultdict[int, dict[int, bool]] = defaultdict(dict)
        for (left, right), same in self._initial_constraints.items():
            by_left[left][right] = same
        return by_left
