"""Store each round's result as a delta, and read the result as of any round."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, and_, bindparam, func, or_, select, update
from sqlalchemy.orm import Session

from perc import Resolver, lineage
from perc.metrics import pairwise
from perc.model.arrays import canonicalize_labels
from perc.model.inputs import Labels
from perc.version import ENGINE_VERSION
from perc_db import insert_many
from perc_db.bulk import fetch_integers
from service.context import Context, get_transaction_time
from service.datasets import column_types
from service.models import EntityChange, Membership, Project, Round, RoundDiagnostics, Slot
from service.questions import events
from service.resolution import outdated, review
from service.resolution.engine_cache import Engine

MAX_DOUBTFUL_ENTITIES = 200
MAX_OVERRULED_PAIRS = 1000
RECORDS_PER_STATEMENT = 5000

_SELECT_LATEST = (
    select(Round).filter_by(project_id=bindparam("project")).order_by(Round.number.desc()).limit(1)
)


class OverruledPair(NamedTuple):
    """A pair on which the clustering contradicts most answers. The field order is a storage format."""

    left: int
    right: int
    yes: int
    no: int


@dataclass(frozen=True)
class RoundResult:
    round: Round
    lineage: lineage.Lineage  # its `entities` are indexed by record number
    moved: NDArray[np.int64]  # the records whose entity is not what it was
    regrouped: NDArray[np.int64]  # the members of the entities that gained or lost a record
    diagnostics: RoundDiagnostics
    column_types: Mapping[str, str]


def get_latest_round(session: Session, project_id: str) -> Round | None:
    return session.scalar(_SELECT_LATEST, {"project": project_id})


def build_membership_filter(project_id: str, round: int | None = None) -> ColumnElement[bool]:
    """Return the condition that selects the memberships of `round`, by default the latest."""
    if round is None:
        return and_(Membership.project_id == project_id, Membership.until.is_(None))
    not_ended = or_(Membership.until.is_(None), Membership.until > round)
    return and_(Membership.project_id == project_id, Membership.since <= round, not_ended)


def is_event_applied(session: Session, project_id: str, last_round: Round | None, event: int) -> bool:
    """Return whether `last_round` reflects every event up to number `event`."""
    return last_round is not None and not events.has_new_events(
        session, project_id, last_round.seen_events, event
    )


def is_outdated(last_round: Round | None) -> bool:
    """Return whether `last_round` was computed by another engine version than the installed one."""
    return last_round is not None and last_round.engine_version != ENGINE_VERSION


def get_entity_labels(session: Session, project_id: str, round: int) -> NDArray[np.int64]:
    """Return the entity ids of `round`, indexed by record number. An erased record has `lineage.NEW`."""
    stored = select(Membership.record, Membership.entity).where(build_membership_filter(project_id, round))
    return _index_by_number(*fetch_integers(session, stored).T)


def get_entity_members(session: Session, project_id: str, records: Collection[int]) -> dict[int, int]:
    """Return {record number: entity id} for every member of the entities that hold `records`."""
    assigned = select(Membership.record, Membership.entity).where(build_membership_filter(project_id))
    entities = (
        assigned.with_only_columns(Membership.entity).where(Membership.record.in_(records)).correlate(None)
    )
    return dict(session.execute(assigned.where(Membership.entity.in_(entities))).all())


def compute_result(
    context: Context, project: Project, engine: Engine, last_round: Round | None, needs_upgrade: bool
) -> RoundResult:
    """Return the round after `last_round`. Unless `needs_upgrade`, decisions keep its engine version."""
    resolver = engine.resolver
    assigned, id_history = _load_entity_history(context, project, engine, last_round)
    labels, engine_version = resolver.labels(), ENGINE_VERSION
    if last_round and is_outdated(last_round) and not needs_upgrade:
        with context.read() as session:
            decided = outdated.apply_decisions(session, project, last_round, engine, assigned)
        if decided is not None:
            labels, engine_version = decided, last_round.engine_version
    numbers = engine.numbers
    previous_entities = np.r_[assigned, np.full(project.next_record_number - len(assigned), lineage.NEW)][
        numbers
    ]
    next_entity = last_round.next_entity if last_round else 1
    new_lineage = lineage.trace(previous_entities, labels, next_entity, id_history, keys=numbers)
    entities = new_lineage.entities
    is_moved = entities != previous_entities
    is_regrouped = np.isin(entities, np.r_[entities[is_moved], previous_entities[is_moved]])
    new_lineage = new_lineage._replace(entities=_index_by_number(numbers, entities))
    reliability, overruled = resolver.reliability(), _find_overruled_pairs(resolver, new_lineage.entities)
    round = Round(
        project_id=project.id,
        number=last_round.number + 1 if last_round else 0,
        seen_events=engine.applied_event_count,
        draft=project.state == "draft",
        engine_version=engine_version,
        answers=project.answer_count,
        overruled_answers=sum(max(pair.yes, pair.no) for pair in overruled),
        entities=int(np.count_nonzero(labels == np.arange(len(labels)))),
        next_entity=new_lineage.next_id,
        reliability=reliability.finite,
        unseparated=reliability.unseparated,
        likelihood=resolver.likelihood(),
    )
    if engine.truth is not None:
        labelled, true_entities = engine.truth[np.isin(engine.truth[:, 0], numbers)].T
        predicted = new_lineage.entities[labelled]
        round.precision, round.recall, round.f1 = pairwise(predicted, true_entities)
    errors = _find_largest_errors(resolver, entities)
    probabilities = engine.get_probabilities_of(np.flatnonzero(np.isin(entities, list(errors))))
    diagnostics = RoundDiagnostics(
        project_id=project.id,
        doubts=list(errors.items())[:MAX_DOUBTFUL_ENTITIES],
        review_items=review.select_review_items(new_lineage.entities, probabilities, errors),
        overruled_answers=overruled[:MAX_OVERRULED_PAIRS],
        worker_rates=resolver.worker_rates(),
    )
    return RoundResult(
        round, new_lineage, numbers[is_moved], numbers[is_regrouped], diagnostics, resolver.get_column_types()
    )


def get_stored_labels(context: Context, project: Project, engine: Engine, last_round: Round) -> Labels:
    """Return the labels of `last_round` by record number. Another engine version may have computed them."""
    return canonicalize_labels(_load_entity_history(context, project, engine, last_round)[0])


def update_totals(session: Session, project: Project, round: Round) -> None:
    """Set the answers and cost of `round` to the project's totals: an audit's answers make no new round."""
    round.answers, round.spent = project.answer_count, _sum_cost(session, project)


def _find_largest_errors(resolver: Resolver, entities: NDArray[np.int64]) -> dict[int, float]:
    """Return the expected wrong pairs of the entities with the most, largest first, omitting zeros."""
    errors = np.bincount(entities, resolver.get_expected_pair_errors())
    ranked = np.flatnonzero(errors > 0)
    if len(ranked) > review.MAX_CANDIDATES:
        ranked = ranked[
            errors[ranked] >= np.partition(errors, -review.MAX_CANDIDATES)[-review.MAX_CANDIDATES]
        ]
    ranked = ranked[np.argsort(-errors[ranked], kind="stable")[: review.MAX_CANDIDATES]]
    return dict(zip(ranked.tolist(), errors[ranked].tolist(), strict=True))


def _find_overruled_pairs(resolver: Resolver, entities: NDArray[np.int64]) -> list[OverruledPair]:
    """Return the pairs on which `entities` contradicts most answers, the largest majority first."""
    pairs = (
        OverruledPair(int(left), int(right), yes, no)
        for left, right, yes, no in resolver.get_overruled_answers()
    )
    overruled = (
        pair for pair in pairs if (pair.yes > pair.no) != (entities[pair.left] == entities[pair.right])
    )
    return sorted(overruled, key=lambda pair: -abs(pair.yes - pair.no))


def store_result(session: Session, project: Project, result: RoundResult) -> None:
    round = result.round
    round.at, round.spent = get_transaction_time(session), _sum_cost(session, project)
    session.add(round)
    column_types.store_column_types(project, result.column_types)
    session.merge(result.diagnostics)
    if not len(result.moved):
        return
    moved = result.moved.tolist()
    if round.number:
        end_memberships = (
            update(Membership).where(build_membership_filter(project.id)).values(until=round.number)
        )
        for start in range(0, len(moved), RECORDS_PER_STATEMENT):
            batch = moved[start : start + RECORDS_PER_STATEMENT]
            session.connection().execute(end_memberships.where(Membership.record.in_(batch)))
    insert_many(
        session,
        (Membership.project_id, Membership.since, Membership.record, Membership.entity),
        zip(repeat(project.id), repeat(round.number), moved, result.lineage.entities[result.moved].tolist()),
    )
    insert_many(
        session,
        (
            EntityChange.project_id,
            EntityChange.round,
            EntityChange.kind,
            EntityChange.before,
            EntityChange.after,
        ),
        (
            (project.id, round.number, kind, json.dumps(change.before), json.dumps(change.after))
            for kind, changes in (("split", result.lineage.splits), ("merge", result.lineage.merges))
            for change in changes
        ),
    )


def _index_by_number(numbers: NDArray[np.int64], entities: NDArray[np.int64]) -> NDArray[np.int64]:
    by_number = np.full(numbers.max(initial=-1) + 1, lineage.NEW)
    by_number[numbers] = entities
    return by_number


def _load_entity_history(
    context: Context, project: Project, engine: Engine, last_round: Round | None
) -> tuple[NDArray[np.int64], lineage.IdHistory]:
    """Return each record's entity id as of `last_round`, and the history of entity ids."""
    if last_round is None:
        return np.empty(0, np.int64), {}
    if engine.lineage and engine.round == last_round.number:
        return engine.lineage.entities, engine.lineage.past
    until = func.coalesce(Membership.until, lineage.NOT_ENDED)
    memberships = select(Membership.record, Membership.entity, Membership.since, until).where(
        Membership.project_id == project.id, Membership.since <= last_round.number
    )
    with context.read() as session:
        history = fetch_integers(session, memberships)
    current = history[(history[:, 3] == lineage.NOT_ENDED) | (history[:, 3] > last_round.number)]
    return _index_by_number(current[:, 0], current[:, 1]), lineage.rebuild_id_history(history)


def _sum_cost(session: Session, project: Project) -> int:
    """Return the cents paid or owed. Answers are counted as they arrive, so their cost is too."""
    unpaid = select(func.sum(Slot.price)).filter_by(project_id=project.id, state="submitted")
    return project.spent + int(session.scalar(unpaid) or 0)
