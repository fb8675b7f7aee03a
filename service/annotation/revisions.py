"""Corrections of stored answers. A correction is unpaid, and the answer that it replaces stays in the log."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.context import Context
from service.errors import NotFoundError
from service.models import Event, Project, Worker
from service.questions import events
from service.questions.events import EventData
from service.scheduling import jobs

HISTORY_PAGE_SIZE = 20


def build_history_path(context: Context, worker: Worker) -> str:
    """Return the signed path of an invited worker's answer history. It works while they have access."""
    token = context.get_signer("history").dumps([worker.project_id, worker.id, worker.link_version])
    return f"/answer/history/{token}"


def list_recent_answers(
    session: Session, project: Project, worker_id: str, before: int | None
) -> list[Event]:
    """Return up to HISTORY_PAGE_SIZE + 1 current answers with event numbers under `before`, newest first."""
    query = select(Event).where(events.build_answer_filter(project.id), Event.worker == worker_id)
    if before is not None:
        query = query.where(Event.number < max(0, min(before, project.event_count + 1)))
    return list(session.scalars(query.order_by(Event.number.desc()).limit(HISTORY_PAGE_SIZE + 1)))


def find_current_answer(
    session: Session, project: Project, worker_id: str, left: int | None, right: int | None
) -> Event | None:
    key = {"worker": worker_id, "left": left, "right": right}
    return session.scalar(select(Event).where(events.build_answer_filter(project.id)).filter_by(**key))


def revise_answer(
    context: Context, project_id: str, worker_id: str, event_number: int, same: bool | None
) -> None:
    """Set the worker's answer on the pair of their event `event_number` to `same`."""
    with context.lock_project(project_id) as (session, project):
        event = session.get(Event, (project_id, event_number))
        is_own = event is not None and event.worker == worker_id
        current = (
            find_current_answer(session, project, worker_id, event.left, event.right)
            if event and is_own
            else None
        )
        if current is None:
            raise NotFoundError("This answer no longer exists.")
        supersede_answers(session, project, [(current, same)])


def supersede_answers(
    session: Session, project: Project, changes: Sequence[tuple[Event, bool | None]]
) -> None:
    """Replace each (current answer, new value) in `changes` whose value differs."""
    changes = [(current, same) for current, same in changes if current.same != same]
    replacements = []
    for number, (current, same) in enumerate(changes, project.event_count + 1):
        current.superseded_by = number
        reason = events.AUDIT if current.reason == events.AUDIT else events.REVISED
        replacements.append(EventData("answer", current.left, current.right, current.worker, same, reason))
    if replacements:
        session.flush()  # frees the unique index for the replacements
        events.append_events(session, project, replacements)
        jobs.schedule_steps(session, project.id, "decide")
