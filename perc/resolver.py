"""The library's entry point: it selects questions, takes answers and reports entities."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from perc.bindings import Binding
from perc.configuration import ResolverOptions, parse_integer, parse_probability, parse_same
from perc.errors import InvalidInput, format_names
from perc.graph.reliability import Reliability
from perc.model.arrays import FloatArray, IntArray
from perc.model.cells import format_value
from perc.model.column_types import ColumnType
from perc.model.embeddings import parse_embeddings
from perc.model.event_log import Event, EventLog
from perc.model.evidence import tally_by_pair
from perc.model.executor import TaskRunner
from perc.model.frames import read_batch
from perc.model.inputs import Labels, ResolutionInput
from perc.model.records import Record, RecordBatch, RecordStore
from perc.model.snapshot import dump_snapshot, load_snapshot
from perc.model.sorting import sort_distinct
from perc.model.strategy import MatchProbabilities, StopReason, WorkerRates
from perc.results.confidence import compute_confidences, split_uncertain
from perc.results.consistency import ConsistencyChecker
from perc.results.explanation import EntityExplanation, Explainer, PairExplanation
from perc.results.solver import Solver, StrategyFactory
from perc.state import ResolverState

MIN_NEIGHBOUR_PROBABILITY = 0.01  # `confirm_entity` separates the entity from records at least this probable

Records = Iterable[Record] | Any
"""Mappings with an "id", or a pandas, Polars or PyArrow frame."""


class Question(NamedTuple):
    left: str
    right: str
    reason: str


class Match(NamedTuple):
    entity: str  # the id of the entity's first record
    probability: float


class OverruledPair(NamedTuple):
    left: str
    right: str
    yes: int
    no: int


class Resolver:
    """Finds which records are the same thing. The same records, seed and calls give the same result.

    A call that reports an event only logs it; the work is done when a result is next requested.
    docs/library.md describes the options.
    """

    def __init__(
        self,
        records: Records,
        *,
        strategy: str = "auto",
        clusterer: str | None = None,
        seed: int = 0,
        max_votes: int = 10,
        source: str | None = None,
        pairs: Iterable[tuple[str, str]] | None = None,
        dedupe: Iterable[str] = (),
        columns: Mapping[str, str] | None = None,
        must_match: Iterable[str] = (),
        cannot_differ: Iterable[str] = (),
        models: Iterable[str] = (),
        embeddings: Mapping[str, ArrayLike] | None = None,
        matcher: bytes | None = None,
        features: bytes | None = None,
        runner: TaskRunner | None = None,
    ) -> None:
        options = ResolverOptions(
            strategy=strategy,
            clusterer=clusterer,
            seed=seed,
            max_votes=max_votes,
            source=source,
            pairs=pairs,
            dedupe=dedupe,
            columns={} if columns is None else columns,
            must_match=must_match,
            cannot_differ=cannot_differ,
            models=models,
        )
        if not isinstance(matcher, bytes | None):
            raise InvalidInput(f"matcher must be the bytes from export_matcher, not {type(matcher).__name__}")
        store = RecordStore(source).upsert(read_batch(records, generate_ids=True))
        options.check_names(store)
        vectors = parse_embeddings(embeddings, len(store.ids))
        factory = StrategyFactory(strategy, features)
        self._state = ResolverState(options, store, vectors, matcher, [], factory, runner or TaskRunner())

    @property
    def ids(self) -> list[str]:
        """Record ids, in the order that `labels` uses."""
        return self._records.ids

    @property
    def inputs(self) -> ResolutionInput:
        """The records and options as the strategy receives them."""
        return self._state.inputs

    def get_column_types(self) -> dict[str, ColumnType]:
        """Return each column's type, as set by `columns` or else inferred."""
        return dict(self._state.get_column_types())

    # Questions and answers

    def ask(self, n: int, *, model: str | None = None) -> list[tuple[str, str]]:
        """Return at most `n` pairs for people, or for `model`. A pair listed twice needs two people."""
        return [(left, right) for left, right, _ in self.questions(n, model=model)]

    def questions(self, n: int, *, model: str | None = None) -> list[Question]:
        """Like `ask`, with the reason why each pair was selected."""
        self._check_model(model)
        if parse_integer("n", n, minimum=0) == 0:
            return []
        strategy = self._solver.get_selection_strategy()
        selected = strategy.select_pairs(n) if model is None else strategy.select_model_pairs(n, model)
        questions = [Question(*self._records.get_pair_ids(pair), reason) for pair, reason in selected]
        for question in questions:
            self.hand_out(*question, model=model)
        return questions

    def get_stop_reason(self, model: str | None = None) -> StopReason | None:
        """Return why `ask` has nothing for people, or for `model`; None if it has, or does not know."""
        self._check_model(model)
        return self._solver.get_selection_strategy().get_stop_reason(model)

    def hand_out(self, left: str, right: str, reason: str, *, model: str | None = None) -> None:
        """Mark one answer on this pair as pending, as `questions` does."""
        self._check_model(model)
        self._log.apply(Event("question", left, right, model, reason=reason))

    def tell(self, left: str, right: str, *, worker: str, same: bool | None) -> None:
        """Add an answer, requested or not. None is "can't tell". A worker counts once on a pair."""
        self._log.apply(Event("answer", left, right, str(worker), None if same is None else parse_same(same)))

    def revise_answer(self, left: str, right: str, *, worker: str, same: bool | None) -> None:
        """Replace the answer that `worker` gave on this pair. It uses no further vote."""
        if (self._records.get_pair(left, right), str(worker)) not in self._log.evidence.opinions:
            raise InvalidInput(f"worker {worker!r} has given no answer on {left!r} and {right!r}")
        same = None if same is None else parse_same(same)
        self._log.apply(Event("revise_answer", left, right, str(worker), same))

    def release(self, left: str, right: str, *, model: str | None = None) -> None:
        """Cancel one pending answer on this pair. It may be asked again."""
        self._check_model(model)
        self._log.apply(Event("release", left, right, model))

    def retire(self, left: str, right: str) -> None:
        """Cancel the answers pending from people on this pair, and never ask people about it again."""
        self._log.apply(Event("retire", left, right))

    def trust(self, worker: str) -> None:
        """Mark `worker` as a known colleague, whose answers need less confirmation than a stranger's."""
        self._log.apply(Event("trust", worker=str(worker)))

    def exclude(self, worker: str) -> None:
        """Ignore the past and future answers of `worker`."""
        self._log.apply(Event("exclude", worker=str(worker)))

    def include(self, worker: str) -> None:
        self._log.apply(Event("include", worker=str(worker)))

    def replay(self, events: Iterable[Event]) -> None:
        """Apply stored events in order. Their decisions are not checked for contradictions again."""
        events = list(events)
        for event in events:
            self._log.validate(event)
        for event in events:
            self._log.apply(event)
        self._state.checker = None

    # Results

    def labels(self, *, min_confidence: float | None = None) -> Labels:
        """Return, for each record, the index in `ids` of its entity's first record.

        With `min_confidence`, records stay together only through matches of at least that probability.
        """
        if min_confidence is None:
            return self._solver.get_overlay().labels.copy()
        threshold = parse_probability("min_confidence", min_confidence)
        return split_uncertain(self.labels(), self.beliefs(), threshold)

    def clusters(self, *, min_confidence: float | None = None) -> dict[str, str]:
        """Like `labels`, as a map from each record's id to the id of its entity's first record."""
        ids, labels = self.ids, self.labels(min_confidence=min_confidence).tolist()
        return {record_id: ids[label] for record_id, label in zip(ids, labels, strict=True)}

    def get_confidences(self, *, min_confidence: float | None = None) -> dict[str, float]:
        """Return, by id, the probability that the record is in the right entity of `clusters`."""
        confidences = compute_confidences(self.labels(min_confidence=min_confidence), self.beliefs())
        return dict(zip(self.ids, confidences.tolist(), strict=True))

    def beliefs(self) -> MatchProbabilities:
        """Return the match probability of each pair that the strategy has scored, by index in `ids`."""
        return self._solver.get_match_probabilities()

    def get_match_probabilities_of(self, indices: IntArray) -> MatchProbabilities:
        """Like `beliefs`, for the pairs that have a record among `indices`."""
        return self._solver.get_match_probabilities_of(indices)

    def get_expected_pair_errors(self) -> FloatArray:
        """Like `doubts`, as an array indexed by label."""
        return self._solver.get_expected_pair_errors()

    def doubts(self) -> dict[str, float]:
        """Return, by entity, the expected number of wrong pairs that have a record in it."""
        errors = self.get_expected_pair_errors().tolist()
        return {self.ids[label]: errors[label] for label in sort_distinct(self.labels()).tolist()}

    def reliability(self) -> Reliability:
        return self._solver.compute_reliability()

    def likelihood(self) -> float:
        """Return the log10 probability of the clustering in the graph of answers."""
        return self._solver.compute_likelihood()

    def worker_rates(self) -> dict[str, WorkerRates]:
        return self._solver.get_result_strategy().get_worker_rates() if self._log.evidence.answers else {}

    def get_overruled_answers(self) -> list[OverruledPair]:
        """Return the pairs on which the clustering contradicts a majority of people, except decided ones."""
        tallies = tally_by_pair(
            answer for answer in self._log.evidence.answers if answer.worker not in self.inputs.models
        )
        labels = self._solver.get_overlay().labels
        return [
            OverruledPair(self.ids[left], self.ids[right], yes, no)
            for (left, right), (yes, no, _) in tallies.items()
            if yes != no
            and (yes > no) != (labels[left] == labels[right])
            and (left, right) not in self._log.constraints
        ]

    def explain(self, left: str, right: str) -> PairExplanation:
        """Return the evidence for why two records are together, or apart."""
        explainer = self._create_explainer(self._records.get_pair(left, right))
        return explainer.explain_pair(*map(self._records.get_index, (left, right)))

    def explain_entity(self, record: str) -> EntityExplanation:
        """Return the evidence that connects the entity of `record`."""
        index = self._records.get_index(record)
        return self._create_explainer([index]).explain_entity(index)

    def match_record(self, record: Record, limit: int = 5) -> list[Match]:
        """Return up to `limit` entities that the unseen `record` may belong to, most probable first."""
        limit = parse_integer("limit", limit, minimum=1)
        if not isinstance(record, Mapping):
            raise InvalidInput(f"record must be a mapping, not {type(record).__name__}")
        if not self.ids:
            return []
        fields = self.inputs.fields
        cells = {
            str(key): format_value(record[key]) for key in record if key not in ("id", self._records.source)
        }
        if unknown := [column for column in cells if column not in fields]:
            raise InvalidInput(
                f"the record has {format_names(unknown)}, "
                f"but the columns are {format_names(fields) or 'none'}"
            )
        labels = self._solver.get_overlay().labels
        matches = self._solver.get_result_strategy().match_record(dict.fromkeys(fields, "") | cells, labels)
        matches = self._state.rule_index.apply_rules(cells, matches, labels)
        best_labels = heapq.nsmallest(limit, matches, key=lambda label: (-matches[label], label))
        return [Match(self.ids[label], float(matches[label])) for label in best_labels]

    # Decisions

    def bind(self, left: str, right: str, *, same: bool) -> None:
        """Decide one pair. Raises `Contradiction` or `RuleConflict` if that is ruled out."""
        self.bind_all([(left, right, same)])

    def bind_all(self, bindings: Iterable[tuple[str, str, bool]]) -> list[Binding[str]]:
        """Decide several pairs as one atomic decision. Return the bindings that were not already in force."""
        requested = [Binding(left, right, parse_same(same)) for left, right, same in bindings]
        # Detached while in use: an error leaves it holding part of a rejected decision.
        checker = self._state.checker or ConsistencyChecker(
            self.inputs, self._state.rules, self._log.constraints
        )
        self._state.checker = None
        for left, right, same in requested:
            checker.add_constraint(self._records.get_index(left), self._records.get_index(right), same)
        self._state.checker = checker
        first_event = len(self._log.events)
        for left, right, same in requested:
            self._log.apply(Event("bind", left, right, same=same, reason=str(first_event)))
        return [
            Binding(event.left, event.right, bool(event.same)) for event in self._log.events[first_event:]
        ]

    def merge_entities(self, records: Iterable[str]) -> list[Binding[str]]:
        """Bind together every member of the entities that contain `records`. Return the new bindings."""
        indices = [self._records.get_index(record) for record in records]
        if len(set(indices)) < 2:
            raise InvalidInput("merge_entities needs at least two different records")
        first, *others = self._solver.get_overlay().get_members(indices).tolist()
        return self.bind_all((self.ids[first], self.ids[other], True) for other in others)

    def confirm_entity(self, record: str) -> list[Binding[str]]:
        """Bind the entity of `record` together, and apart from its neighbours. Return the new bindings."""
        members = self._solver.get_overlay().get_members([self._records.get_index(record)])
        left, right, probability = self.get_match_probabilities_of(members)
        is_near = (np.isin(left, members) != np.isin(right, members)) & (
            probability >= MIN_NEIGHBOUR_PROBABILITY
        )
        neighbours = np.setdiff1d(np.r_[left[is_near], right[is_near]], members)
        return self.bind_all(
            (self.ids[members[0]], self.ids[other], same)
            for others, same in ((members[1:], True), (neighbours, False))
            for other in others
        )

    def unbind(self, left: str, right: str) -> None:
        self.replay([Event("unbind", left, right)])

    # Changing the records

    def append(self, records: Records, *, embeddings: Mapping[str, ArrayLike] | None = None) -> None:
        """Add records, whose ids must be new. Every answer and pending question is kept."""
        batch = read_batch(records, generate_ids=False)
        for record_id in batch.ids:
            if record_id in self._records:
                raise InvalidInput(f"two records have the id {record_id!r}")
        self._upsert(batch, embeddings)

    def upsert_records(self, records: Records, *, embeddings: Mapping[str, ArrayLike] | None = None) -> None:
        """Update the records whose ids exist, and add the rest. `embeddings` has one row for each of them.

        Answers about a record are dropped if one of its identifying values is replaced or cleared.
        """
        self._upsert(read_batch(records, generate_ids=False), embeddings)

    def delete_records(self, ids: Iterable[str]) -> None:
        """Erase records, with their questions and answers. Later records move to lower indices."""
        if deleted := {ids} if isinstance(ids, str) else set(ids):
            self._state = self._state.delete_records(deleted)

    # Saving

    def features(self) -> bytes | None:
        """Return the candidate cache. Pass it as `features` to skip comparing the same records again."""
        return self._solver.get_result_strategy().dump_candidate_cache()

    def export_matcher(self) -> bytes:
        """Return what the strategy has learned, without record text. Pass it as `matcher` to reuse it."""
        if not self.ids:
            raise InvalidInput("export_matcher needs a resolver that has records")
        return self._solver.get_result_strategy().export_matcher()

    def save(self) -> bytes:
        return dump_snapshot(self._state.create_snapshot())

    @classmethod
    def restore(cls, data: bytes) -> Self:
        """Return the resolver that `save` wrote, in this version or an earlier one."""
        resolver = cls.__new__(cls)
        resolver._state = ResolverState.from_snapshot(load_snapshot(data))
        return resolver

    @property
    def _records(self) -> RecordStore:
        return self._state.records

    @property
    def _log(self) -> EventLog:
        return self._state.log

    @property
    def _solver(self) -> Solver:
        return self._state.solver

    def _upsert(self, batch: RecordBatch, embeddings: Mapping[str, ArrayLike] | None) -> None:
        self._state = self._state.upsert_records(batch, parse_embeddings(embeddings, len(batch.ids)))

    def _check_model(self, model: str | None) -> None:
        if model is not None and model not in self.inputs.models:
            models = format_names(self._state.options.models) or "empty"
            raise InvalidInput(f"model {model!r} is not in the `models` option, which is {models}")

    def _create_explainer(self, indices: Sequence[int]) -> Explainer:
        log, members = self._log, self._solver.get_overlay().get_members(indices)
        return Explainer(
            self.ids,
            self.inputs.fields,
            self.labels(),
            self.get_match_probabilities_of(members),
            log.answers,
            log.excluded,
            log.constraints,
        )
