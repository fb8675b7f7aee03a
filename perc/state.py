"""One version of a resolver's records, with the event log and the solver that belong to it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from perc.configuration import ResolverOptions
from perc.model.changes import drop_answers, drop_records, has_identity_changed
from perc.model.column_types import ColumnType
from perc.model.columns import build_text_array
from perc.model.embeddings import Embeddings, upsert_embeddings
from perc.model.event_log import Event, EventLog
from perc.model.executor import TaskRunner
from perc.model.records import RecordBatch, RecordStore
from perc.model.rules import build_rules, check_rules
from perc.model.snapshot import Snapshot
from perc.results.consistency import ConsistencyChecker
from perc.results.lookup import RuleIndex
from perc.results.solver import Solver, StrategyFactory

MAX_UNTYPED_SHARE = 0.02  # column types are inferred again once this share of the records has changed


class ResolverState:
    """A change to the records returns a new state, so one that raises leaves this state as it was."""

    def __init__(
        self,
        options: ResolverOptions,
        records: RecordStore,
        embeddings: Embeddings,
        matcher: bytes | None,
        events: list[Event],
        factory: StrategyFactory,
        runner: TaskRunner,
    ) -> None:
        self.options, self.records = options, records
        self.inputs = options.build_inputs(records, embeddings, matcher, runner)
        self.rules, self.log = build_rules(self.inputs), EventLog(records, self.inputs.models, events)
        check_rules(self.inputs, self.rules)
        self.solver = Solver(self.inputs, self.rules, self.log, factory)
        self.checker: ConsistencyChecker | None = None  # of the log's constraints, built on first use
        self._column_types: dict[str, ColumnType] | None = None
        self._typed_at = 0  # the store's `change_count` when they were inferred

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot) -> "ResolverState":
        options = ResolverOptions(**snapshot.options)
        columns = {name: build_text_array(cells) for name, cells in snapshot.columns.items()}
        records = RecordStore(options.source).upsert(RecordBatch(snapshot.ids, columns))
        factory = StrategyFactory(options.strategy, snapshot.features)
        return cls(
            options, records, snapshot.embeddings, snapshot.matcher, snapshot.events, factory, TaskRunner()
        )

    def create_snapshot(self) -> Snapshot:
        inputs, records, solver = self.inputs, self.records, self.solver
        pairs = (
            None if inputs.pairs is None else [records.get_pair_ids(pair) for pair in sorted(inputs.pairs)]
        )
        return Snapshot(
            records.ids,
            {name: cells.tolist() for name, cells in records.columns.items()},
            vars(self.options) | {"pairs": pairs},
            self.log.events,
            inputs.embeddings,
            inputs.matcher,
            solver.get_result_strategy().dump_candidate_cache() if solver.has_candidates() else None,
        )

    @cached_property
    def rule_index(self) -> RuleIndex:
        return RuleIndex(self.inputs)

    def get_column_types(self) -> dict[str, ColumnType]:
        from perc.auto.encoding import infer_column_types  # imported here so that `import perc` stays fast

        inputs, change_count = self.inputs, self.records.change_count
        if (
            self._column_types is None
            or list(self._column_types) != list(inputs.fields)
            or change_count - self._typed_at > MAX_UNTYPED_SHARE * inputs.record_count
        ):
            self._column_types = infer_column_types(inputs.fields, inputs.column_types)
            self._typed_at = change_count
        return self._column_types

    def upsert_records(self, batch: RecordBatch, vector_updates: Embeddings) -> "ResolverState":
        """`vector_updates` has one row for each record of `batch`."""
        old, new, old_vectors = self.records, self.records.upsert(batch), self.inputs.embeddings
        vectors = upsert_embeddings(old_vectors, vector_updates, batch.ids, old, new)
        if new is old and all(np.array_equal(vectors[name], old_vectors.get(name, ())) for name in vectors):
            return self
        # Inferring the column types is the slow step, so it is skipped unless an answer depends on it.
        asked_ids = {record_id for event in self.log.events for record_id in (event.left, event.right)}
        versions = {
            key: (old.get_record(key), new.get_record(key)) for key in asked_ids.intersection(batch.ids)
        }
        changed_ids = {
            record_id
            for record_id, (before, after) in versions.items()
            if before != after and has_identity_changed(before, after, self.get_column_types())
        }
        state = self._derive_state(self.options, new, vectors, drop_answers(self.log.events, changed_ids))
        if not state.rules.is_empty():  # the new values may contradict a decision
            checker = ConsistencyChecker(state.inputs, state.rules, {})
            for pair, same in state.log.constraints.items():
                checker.add_constraint(*pair, same)
        return state

    def delete_records(self, ids: set[str]) -> "ResolverState":
        options, indices = self.options, [self.records.get_index(record_id) for record_id in ids]
        if options.pairs is not None:
            options = replace(options, pairs=[pair for pair in options.pairs if ids.isdisjoint(pair)])
        bindings = [(*self.records.get_pair_ids(pair), same) for pair, same in self.log.constraints.items()]
        vectors = {name: np.delete(rows, indices, axis=0) for name, rows in self.inputs.embeddings.items()}
        events = drop_records(self.log.events, ids, bindings)
        return self._derive_state(options, self.records.delete(indices), vectors, events)

    def _derive_state(
        self, options: ResolverOptions, records: RecordStore, embeddings: Embeddings, events: list[Event]
    ) -> "ResolverState":
        inputs, factory = self.inputs, self.solver.get_strategy_factory()
        state = ResolverState(options, records, embeddings, inputs.matcher, events, factory, inputs.runner)
        state._column_types, state._typed_at = self._column_types, self._typed_at
        return state
