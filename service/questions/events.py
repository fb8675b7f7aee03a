"""A project's ordered log of questions, answers and overrides."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, SQLColumnExpression, and_, bindparam, exists, literal_column, select
from sqlalchemy.orm import Session

from perc_db import insert_many
from service.context import get_transaction_time
from service.models import Event, EventKind, Project, Worker

# Reasons that mark where an event comes from. The engine never sees an audit's, to keep it unbiased.
AUDIT, IMPORTED, REVISED = "audit", "imported", "revised"
MODEL = "model"
IS_ENGINE_EVENT = Event.reason.is_distinct_from(AUDIT)

_IN_RANGE = and_(
    Event.project_id == bindparam("project"),
    Event.number > bindparam("after"),
    Event.number <= bindparam("through"),
)
_HAS_NEW_EVENTS = select(
    exists().where(_IN_RANGE, Event.kind.not_in(["question", "release"]), IS_ENGINE_EVENT)
)


class EventData(NamedTuple):
    kind: EventKind
    left: int | None = None
    right: int | None = None
    worker: str | None = None
    same: bool | None = None
    reason: str | None = None
    seconds: float | None = None


_COLUMNS = [getattr(Event, field) for field in EventData._fields]


def append_events(session: Session, project: Project, new_events: Sequence[EventData]) -> None:
    """Append `new_events`. The caller must hold the project's lock, which orders them."""
    if not new_events:
        return
    insert_many(
        session,
        (Event.project_id, Event.at, Event.number, *_COLUMNS),
        (
            (project.id, get_transaction_time(session), number, *event)
            for number, event in enumerate(new_events, project.event_count + 1)
        ),
    )
    project.event_count += len(new_events)


def list_events(session: Session, project_id: str, after: int, through: int) -> list[EventData]:
    parameters = {"project": project_id, "after": after, "through": through}
    return [
        EventData(*row)
        for row in session.execute(select(*_COLUMNS).where(_IN_RANGE).order_by(Event.number), parameters)
    ]


def has_new_events(session: Session, project_id: str, after: int, through: int) -> bool:
    """Return whether an event in (`after`, `through`] could change the clustering or its scores."""
    parameters = {"project": project_id, "after": after, "through": through}
    return after < through and bool(session.scalar(_HAS_NEW_EVENTS, parameters))


def get_excluded_workers(session: Session, project_id: str) -> set[str]:
    """Return the ids of the workers whose answers are ignored."""
    return set(session.scalars(select(Worker.id).filter_by(project_id=project_id, excluded=True)))


def build_answer_filter(
    project_id: str | SQLColumnExpression[str], through: int | None = None
) -> ColumnElement[bool]:
    """Match the project's current answers, or those that were current at event number `through`."""
    # A literal, not a bound parameter, so that the planner can use the partial index on answers.
    is_answer = and_(Event.project_id == project_id, Event.kind == literal_column("'answer'"))
    is_current = Event.superseded_by == literal_column("0")
    if through is None:
        return is_answer & is_current
    return and_(is_answer, Event.number <= through, is_current | (Event.superseded_by > through))
