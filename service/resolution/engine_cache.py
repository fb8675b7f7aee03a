"""A project's resolver, rebuilt from its records and events and cached between rounds.

Each project's engine lives in a child process of its own. `workers.engine_pool` bounds their memory.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from perc import Event, Resolver
from perc.lineage import Lineage
from perc.llm import MODEL_WORKER
from perc.model.arrays import find_sorted
from perc.model.executor import TaskRunner
from perc.model.inputs import Pair, sort_pair
from perc.model.records import RecordBatch
from perc.model.strategy import MatchProbabilities
from perc_db.bulk import fetch_integers
from service import providers
from service.context import Context
from service.datasets import embeddings, records
from service.models import ImportedMatcher, Project, TruthLabel, Worker
from service.models.annotation import OWNER_ID
from service.questions import events
from service.questions.events import EventData
from service.resolution import feature_cache, rules

LOCAL_RUNNER = TaskRunner()
FIT_START, FIT_END = 0.05, 0.75  # the fractions of a first round's time at which the fit starts and ends
# An engine is always built from the present records, tables and truth, so it skips these.
NON_RESOLVER_KINDS = ("append", "update", "erase", "revise", "recluster")
TABLE_FIELD = "\0table"  # no uploaded column can have this name


@dataclass
class Engine:
    """A resolver whose record ids are the record numbers, as text."""

    resolver: Resolver
    numbers: NDArray[np.int64]  # the record number at each index of the resolver, ascending
    loaded_at: int  # the project's event count just after records were last loaded
    applied_event_count: int = 0  # the events up to this number are applied
    own_events: range = range(0)  # and so are these later ones, which are its own questions
    round: int | None = None  # the round that `lineage` is from
    lineage: Lineage | None = None
    truth: NDArray[np.int64] | None = None  # rows of record and entity, for scores alone

    def get_probabilities_of(self, indexes: NDArray[np.int64]) -> MatchProbabilities:
        """Return by record number the pairs that have a record at one of the resolver's `indexes`."""
        pairs = self.resolver.get_match_probabilities_of(indexes)
        return MatchProbabilities(self.numbers[pairs.left], self.numbers[pairs.right], pairs.probability)

    def select_questions(self, count: int) -> list[EventData]:
        questions = self.resolver.questions(count)
        return [
            EventData("question", int(left), int(right), reason=reason) for left, right, reason in questions
        ]

    def select_model_pairs(self, count: int) -> list[Pair]:
        pairs = self.resolver.ask(count, model=MODEL_WORKER)
        for pair in pairs:  # the event log does not hold them: `model_queue` tracks what is pending
            self.resolver.release(*pair, model=MODEL_WORKER)
        return [sort_pair(int(left), int(right)) for left, right in pairs]


_caches: WeakKeyDictionary[Context, dict[str, Engine]] = WeakKeyDictionary()


def acquire_engine(context: Context, project: Project, runner: TaskRunner = LOCAL_RUNNER) -> Engine:
    """Pop the cached engine and replay events through `project.event_count`; rebuild on a cache miss.

    A rebuilt engine keeps `runner` for this fit and later ones.
    """
    engine = _caches.setdefault(context, {}).pop(project.id, None)
    if engine is None or engine.applied_event_count > project.event_count:
        return _build_engine(context, project, runner)
    if engine.applied_event_count == project.event_count:
        return engine
    with context.read() as session:
        new_events = events.list_events(session, project.id, engine.applied_event_count, project.event_count)
    kinds = {event.kind for event in new_events}
    has_record_changes = not kinds.isdisjoint(("append", "update", "erase"))
    # Records are synchronised before the events are replayed, so an undone decision could still reject them.
    if (
        "revise" in kinds
        or (has_record_changes and ("unbind" in kinds or _has_embeddings(context, project)))
        or _has_premature_update(engine, new_events)
    ):
        del engine  # two engines of a large project may not fit in memory
        return _build_engine(context, project, runner)
    if has_record_changes:
        _sync_records(context, project, engine, new_events)
    _replay_events(engine, new_events)
    _trust_colleagues(context, project, engine)
    return engine


def _has_premature_update(engine: Engine, new_events: list[EventData]) -> bool:
    """Whether the engine may have loaded a record's new identity before the answers about its old one.

    The resolver would then see no change, and keep those answers.
    """
    concurrent_events = new_events[: max(0, engine.loaded_at - engine.applied_event_count)]
    return any(event.kind == "update" and not event.same for event in concurrent_events)


def _get_event_count(session: Session, project: Project) -> int:
    return session.scalars(select(Project.event_count).filter_by(id=project.id)).one()


def _has_embeddings(context: Context, project: Project) -> bool:
    with context.read() as session:
        return embeddings.has_embeddings(session, project.id)


def release_engine(context: Context, project: Project, engine: Engine) -> None:
    _caches[context][project.id] = engine


def evict_engine(context: Context, project_id: str) -> None:
    _caches.get(context, {}).pop(project_id, None)


def _load_batch(
    session: Session,
    project: Project,
    requested: Sequence[int],
    report: Callable[[float], None] | None = None,
) -> tuple[NDArray[np.int64], RecordBatch]:
    """Return the numbers and the resolver's form of the `requested` records that exist."""
    numbers, table_names, cells = records.load_columns(session, project, requested, report)
    columns = dict(zip(project.columns, cells, strict=True))
    if project.tables:
        columns[TABLE_FIELD] = table_names
    return numbers, RecordBatch([*map(str, numbers.tolist())], columns)


def _sync_records(context: Context, project: Project, engine: Engine, new_events: list[EventData]) -> None:
    """Give the resolver the records that were added, updated or erased by `new_events`."""
    updated = [event.left for event in new_events if event.kind == "update" and event.left is not None]
    first_new = int(engine.numbers.max(initial=-1)) + 1
    has_erasures = any(event.kind == "erase" for event in new_events)
    with context.read() as session:
        is_kept = np.ones(len(engine.numbers), bool)
        if has_erasures:
            is_kept = np.isin(engine.numbers, records.load_numbers(session, project.id))
        requested = sorted({*updated, *range(first_new, project.next_record_number)})
        numbers, batch = _load_batch(session, project, requested)
        engine.loaded_at = _get_event_count(session, project)
    engine.resolver.delete_records(map(str, engine.numbers[~is_kept].tolist()))
    if batch.ids:
        engine.resolver.upsert_records(batch)
    engine.numbers = np.r_[engine.numbers[is_kept], numbers[numbers >= first_new]]


def _build_engine(context: Context, project: Project, runner: TaskRunner) -> Engine:
    loading = runner.narrow(0, FIT_START, "Loading records")
    with context.read() as session:
        numbers, batch = _load_batch(session, project, range(project.next_record_number), loading.report)
        loaded_at = _get_event_count(session, project)
        vectors = embeddings.load_embeddings(session, project, batch.columns)
        matcher = session.scalar(select(ImportedMatcher.data).filter_by(project_id=project.id))
        event_log = events.list_events(session, project.id, 0, project.event_count)
        select_truth = select(TruthLabel.record, TruthLabel.entity).filter_by(project_id=project.id)
        truth = fetch_integers(session, select_truth.where(TruthLabel.record < project.next_record_number))
        cached_features, end_number = feature_cache.load_features(session, project)
    # The cache is valid for the records that it covers, so later ones are appended to them.
    can_append = project.state != "draft" and not vectors
    cached_count = int(np.searchsorted(numbers, end_number)) if can_append else len(numbers)
    resolver = Resolver(
        batch.slice(0, cached_count),
        strategy=project.strategy,
        clusterer=project.clusterer,
        seed=project.seed,
        max_votes=project.effective_max_votes,
        source=TABLE_FIELD if project.tables else project.source_column,
        dedupe=[name for name, clean in project.tables.items() if not clean],
        columns={
            column: name
            for column, name in project.column_overrides.items()
            if column in project.columns and column != project.source_column
        },
        must_match=rules.filter_uploaded(project, project.must_match),
        cannot_differ=rules.filter_uploaded(project, project.cannot_differ),
        matcher=matcher,
        models=[MODEL_WORKER],
        embeddings=vectors,
        features=cached_features or None,
        runner=runner.narrow(FIT_START, FIT_END),
    )
    if cached_count < len(numbers):
        resolver.features()  # loads the cache
        resolver.append(batch.slice(cached_count, len(numbers)))
    del batch
    engine = Engine(resolver, numbers, loaded_at, truth=truth if len(truth) else None)
    _replay_events(engine, event_log)
    _trust_colleagues(context, project, engine)
    features = resolver.features() or b""
    pa.default_memory_pool().release_unused()  # Arrow would keep what the fit has freed
    runner.narrow(FIT_END, 1, "Clustering").report(0)
    if features != cached_features:
        feature_cache.store_features(context, project, features)
    return engine


def _trust_colleagues(context: Context, project: Project, engine: Engine) -> None:
    """Trust the owner and invited people. Simulated workers are invited too, but represent strangers."""
    if not providers.get_provider_class(project).simulated:
        with context.read() as session:
            for worker_id in session.scalars(
                select(Worker.id).where(
                    Worker.project_id == project.id, Worker.invited | (Worker.id == OWNER_ID)
                )
            ):
                engine.resolver.trust(worker_id)


def _get_resolver_kind(event: EventData) -> str:
    return "revise_answer" if event.kind == "answer" and event.reason == events.REVISED else event.kind


def _replay_events(engine: Engine, new_events: list[EventData]) -> None:
    engine.resolver.replay(
        Event(
            _get_resolver_kind(event),
            str(event.left),
            str(event.right),
            event.worker,
            event.same,
            event.reason,
        )
        for number, event in _drop_withdrawn(engine, new_events)
        if number not in engine.own_events
        and event.reason != events.AUDIT
        and event.kind not in NON_RESOLVER_KINDS
    )
    engine.applied_event_count += len(new_events)


def _drop_withdrawn(engine: Engine, new_events: list[EventData]) -> list[tuple[int, EventData]]:
    """Number `new_events`. Drop those about an erased record, or about a record's earlier identity."""
    numbered = list(enumerate(new_events, engine.applied_event_count + 1))
    changed_at = {
        event.left: number for number, event in numbered if event.kind == "update" and not event.same
    }
    named = {side for event in new_events for side in (event.left, event.right) if side is not None}
    erased = set(compress(named, find_sorted(engine.numbers, np.fromiter(named, np.int64)) < 0))
    return [
        (number, event)
        for number, event in numbered
        if erased.isdisjoint((event.left, event.right))
        and (
            event.kind in ("bind", "unbind")
            or number > max(changed_at.get(event.left, 0), changed_at.get(event.right, 0))
        )
    ]
