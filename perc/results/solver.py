"""Computes a resolver's results from its event log, and caches them until an event invalidates them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from perc.graph.reliability import Reliability, ReliabilityMeter, compute_likelihood
from perc.graph.uncertain_graph import Edges, UncertainGraph
from perc.model.arrays import BoolArray, FloatArray, IntArray, canonicalize_labels, sum_by_key
from perc.model.event_log import EventLog
from perc.model.evidence import Constraints, Evidence
from perc.model.inputs import Labels, ResolutionInput
from perc.model.rules import Rules
from perc.model.strategy import MatchProbabilities, Strategy
from perc.options import load_strategy_class
from perc.results.constraints import apply_constraints, constrain_probabilities
from perc.results.decisions import DecisionOverlay


@dataclass(frozen=True)
class StrategyFactory:
    """Creates the strategy called `name`, reusing the `previous` one or else the cached `features`."""

    name: str
    features: bytes | None = None
    previous: Strategy | None = None

    def create_strategy(self, inputs: ResolutionInput, evidence: Evidence) -> Strategy:
        if not inputs.record_count:
            # There is nothing to fit, so a strategy that ignores the fields stands in.
            return load_strategy_class("random")(inputs, evidence)
        if self.previous is not None and self.previous.inputs.record_count:
            return self.previous.derive(inputs, evidence)
        return load_strategy_class(self.name)(inputs, evidence, self.features)


class Solver:
    """Results are a function of the log alone: they do not depend on when they were requested.

    They come from a strategy that knows the constraints as of the last answer, with the later decisions
    applied on top. Questions come from a strategy that knows all constraints.
    """

    def __init__(
        self, inputs: ResolutionInput, rules: Rules, log: EventLog, factory: StrategyFactory
    ) -> None:
        self._inputs, self._rules, self._log = inputs, rules, log
        self._factory = factory
        self._meter = ReliabilityMeter(inputs.seed)
        self._graph: UncertainGraph | None = None
        self._strategies: list[Strategy] = []
        self._baseline: _Baseline | None = None
        self._overlay: DecisionOverlay | None = None
        self._overlay_revision = -1

    def get_strategy_factory(self) -> StrategyFactory:
        """Return a factory that reuses this solver's work."""
        return self._factory

    def has_candidates(self) -> bool:
        """Return whether the records, or an earlier version of them, have been compared already."""
        return self._factory.previous is not None or self._factory.features is not None

    def get_result_strategy(self) -> Strategy:
        return self._get_strategy(self._log.evidence.constraints)

    def get_selection_strategy(self) -> Strategy:
        return self._get_strategy(self._log.constraints)

    def get_overlay(self) -> DecisionOverlay:
        """Return the clustering with every decision applied."""
        log, baseline, overlay = self._log, self._baseline, self._overlay
        strategy = self.get_result_strategy()
        is_stale = baseline is None or not baseline.is_current(strategy)
        if is_stale or self._overlay_revision != log.decision_revision:
            learned = log.evidence.constraints
            kept = {pair: same for pair, same in learned.items() if log.constraints.get(pair) == same}
            if baseline is None or is_stale or kept != baseline.constraints:
                baseline = self._baseline = _Baseline(strategy, self._get_strategy(kept), self._rules)
            overlay = None
        assert baseline is not None
        decision_sizes = list(map(len, log.recent_decisions))
        if overlay is None or overlay.decision_sizes != decision_sizes[: len(overlay.decision_sizes)]:
            overlay = DecisionOverlay(
                baseline.labels, baseline.constraints, self._rules, baseline.get_probabilities_of
            )
            self._overlay, self._overlay_revision = overlay, log.decision_revision
        for decision in log.recent_decisions[len(overlay.decision_sizes) :]:
            overlay.apply_decision(decision)
        return overlay

    def get_match_probabilities(self) -> MatchProbabilities:
        return constrain_probabilities(
            self._get_baseline().get_probabilities(), self._log.constraints, self._rules
        )

    def get_match_probabilities_of(self, records: IntArray) -> MatchProbabilities:
        scored = self._get_baseline().get_probabilities_of(records)
        return constrain_probabilities(scored, self._log.constraints, self._rules).select_incident(records)

    def get_expected_pair_errors(self) -> FloatArray:
        """Return an array, indexed by label, of the expected wrong pairs with a record in that entity."""
        baseline, labels = self._get_baseline(), self.get_overlay().labels
        constraints, strategy = self._log.constraints, baseline.strategy
        errors = sum_by_key(labels, strategy.get_expected_pair_errors(), len(labels))
        if not constraints and not baseline.is_revised.any() and self._rules.is_empty():
            return errors

        # The strategy's estimate is out of date wherever a constraint or a rule overrides it.
        strategy_labels = strategy.get_labels()
        moved = np.flatnonzero((labels != strategy_labels) | baseline.is_revised)
        moved = np.r_[moved, strategy_labels[moved]]
        if self._rules.is_empty():
            affected = labels[np.r_[moved, np.array(list(constraints), np.int64).ravel()]]
            original = baseline.get_probabilities_of(np.flatnonzero(np.isin(labels, affected)))
        else:
            original = baseline.get_probabilities()
        left, right, probability = constrain_probabilities(original, constraints, self._rules)
        is_changed = np.ones(len(left), bool)
        is_changed[: len(original.left)] = probability[: len(original.left)] != original.probability
        outdated = labels[np.r_[left[is_changed], right[is_changed], moved]]
        is_inside = labels[left] == labels[right]
        pair_errors = np.where(is_inside, 1 - probability, probability)
        recomputed = sum_by_key(labels[left], pair_errors, len(labels))
        recomputed += sum_by_key(labels[right], pair_errors * ~is_inside, len(labels))
        errors[outdated] = recomputed[outdated]
        return errors

    def compute_reliability(self) -> Reliability:
        return self._meter(self._get_edges(), self.get_overlay().labels)

    def compute_likelihood(self) -> float:
        return compute_likelihood(self._get_edges(), self.get_overlay().labels)

    def _get_edges(self) -> Edges:
        evidence, constraints = self._log.evidence, self._log.constraints
        graph = self._graph
        if (
            not graph
            or graph.evidence.answers is not evidence.answers
            or graph.evidence.constraints != constraints
        ):
            graph = self._graph = UncertainGraph(self._inputs, self._create_view(constraints))
        return graph.get_edges()

    def _create_view(self, constraints: Constraints) -> Evidence:
        """Return the log's evidence with other `constraints`, sorted to make results reproducible."""
        return replace(self._log.evidence, constraints=dict(sorted(constraints.items())))

    def _get_baseline(self) -> "_Baseline":
        self.get_overlay()
        assert self._baseline is not None
        return self._baseline

    def _get_strategy(self, constraints: Constraints) -> Strategy:
        evidence = self._log.evidence
        current = [strategy for strategy in self._strategies if strategy.evidence.answers is evidence.answers]
        for strategy in current:
            if strategy.evidence.constraints == constraints:
                return strategy
        strategy = self._factory.create_strategy(self._inputs, self._create_view(constraints))
        in_use = [other for other in current if other.evidence.constraints == evidence.constraints]
        self._strategies = [*in_use, strategy]
        self._factory = StrategyFactory(self._factory.name, previous=strategy)
        return strategy


class _Baseline:
    """The result as of the last answer, less the effect of the constraints that were removed since.

    `revised_strategy` lacks those constraints. Its result is used only in the entities that they named.
    """

    def __init__(self, strategy: Strategy, revised_strategy: Strategy, rules: Rules) -> None:
        self.strategy, self._revised_strategy = strategy, revised_strategy
        self.constraints = revised_strategy.evidence.constraints
        self._answer_count = len(strategy.evidence.answers)
        self._trusted_count = len(strategy.evidence.trusted_workers)
        self.labels = _get_constrained_labels(strategy, rules)
        removed = list(strategy.evidence.constraints.keys() - self.constraints.keys())
        self.is_revised: BoolArray = np.isin(self.labels, self.labels[np.array(removed, np.int64)])
        if removed:
            revised_labels = _get_constrained_labels(revised_strategy, rules) + len(self.labels)
            self.labels = canonicalize_labels(np.where(self.is_revised, revised_labels, self.labels))

    def is_current(self, strategy: Strategy) -> bool:
        evidence = strategy.evidence
        return (
            strategy is self.strategy
            and len(evidence.answers) == self._answer_count
            and len(evidence.trusted_workers) == self._trusted_count
        )

    def get_probabilities(self) -> MatchProbabilities:
        return self._probabilities

    def get_probabilities_of(self, records: IntArray) -> MatchProbabilities:
        return self._combine_probabilities(lambda strategy: strategy.get_match_probabilities_of(records))

    @cached_property
    def _probabilities(self) -> MatchProbabilities:
        return self._combine_probabilities(lambda strategy: strategy.get_match_probabilities())

    def _combine_probabilities(self, read: Callable[[Strategy], MatchProbabilities]) -> MatchProbabilities:
        scored = read(self.strategy)
        if self._revised_strategy is self.strategy:
            return scored
        revised = read(self._revised_strategy)
        return scored.take(~self._touches_revised(scored)).concatenate(
            revised.take(self._touches_revised(revised))
        )

    def _touches_revised(self, scored: MatchProbabilities) -> BoolArray:
        return self.is_revised[scored.left] | self.is_revised[scored.right]


def _get_constrained_labels(strategy: Strategy, rules: Rules) -> Labels:
    constraints = strategy.evidence.constraints
    return apply_constraints(strategy.get_labels(), constraints, rules, strategy.get_match_probabilities_of)
