"""The queue of pending questions, and its target size."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Select,
    SQLColumnExpression,
    String,
    bindparam,
    delete,
    exists,
    func,
    select,
    tuple_,
    update,
)
from sqlalchemy.orm import Session, aliased

from perc.model.inputs import Pair
from perc_db import insert_many
from service.models import Event, Lease, Project, Question, Worker
from service.questions import events, model_queue
from service.questions.events import AUDIT, EventData
from service.scheduling import jobs

MIN_WINDOW, MAX_WINDOW = 3, 50
ANSWERS_PER_OPEN_QUESTION = 20  # early answers change the next question most, so few are pending at first
MAX_BACKLOG = 2000  # questions that may wait for slow colleagues while a quick one goes on

_SELECT_QUEUE = select(Question.left, Question.right, Question.lease_id).filter_by(
    project_id=bindparam("project")
)
_UPDATE_BY_ID = update(Question).where(Question.id.in_(bindparam("ids")))


class Backlog(NamedTuple):
    queued: int
    leased: int
    leases: int
    max_copies: int  # of one queued pair; each copy needs another worker

    @property
    def total(self) -> int:
        return self.queued + self.leased


def get_backlog(session: Session, project: Project) -> Backlog:
    rows = session.connection().execute(_SELECT_QUEUE, {"project": project.id}).all()
    copies = Counter((left, right) for left, right, lease_id in rows if lease_id is None)
    leases = {lease_id for _, _, lease_id in rows if lease_id is not None}
    queued = copies.total()
    return Backlog(queued, len(rows) - queued, len(leases), max(copies.values(), default=0))


def compute_window_size(project: Project, backlog: Backlog) -> int:
    """Return how many slots to keep open: at least two for each active lease, and one for a newcomer."""
    by_progress = project.answer_count // (ANSWERS_PER_OPEN_QUESTION * project.pairs_per_hit)
    return project.max_open_hits or min(MAX_WINDOW, max(MIN_WINDOW, by_progress, 2 * backlog.leases + 1))


def compute_capacity(project: Project, backlog: Backlog, min_queued: int) -> int:
    """Return how many questions to add, to fill the window and have at least `min_queued` unleased."""
    # The paper's strategies queue every vote of a pair at once, and a slot takes only one of each.
    copies = 1 if project.strategy == "auto" else project.effective_max_votes
    depth = max(
        (compute_window_size(project, backlog) + copies - 1) * project.pairs_per_hit,
        backlog.leased + min_queued,
    )
    capacity = max(depth - backlog.total, min(project.shortfall * copies, MAX_BACKLOG - backlog.total))
    if project.max_answers is not None:
        capacity = min(capacity, project.max_answers - project.answer_count - backlog.total)
    return max(capacity, 0)


def count_required_slots(project: Project, backlog: Backlog) -> int:
    for_queued = max(-(-backlog.queued // project.pairs_per_hit), backlog.max_copies)
    return min(compute_window_size(project, backlog), backlog.leases + for_queued)


def enqueue_questions(session: Session, project: Project, questions: Sequence[EventData]) -> None:
    if questions:
        events.append_events(session, project, questions)
        insert_many(
            session,
            (Question.project_id, Question.left, Question.right, Question.reason),
            ((project.id, question.left, question.right, question.reason) for question in questions),
        )


def release_unleased(session: Session, project: Project) -> None:
    """Delete the unleased questions and log their release, so that the engine selects again."""
    events.append_events(session, project, _delete_unleased(session, project))


def log_owner_changes(session: Session, project: Project, changes: Sequence[EventData]) -> None:
    """Log changes by the owner that make the queued questions stale, and schedule a round."""
    model_queue.restart_model(session, project)
    release_unleased(session, project)
    events.append_events(session, project, changes)
    jobs.schedule_steps(session, project.id, "decide")


def retire_unanswerable_pairs(session: Session, project: Project) -> bool:
    """Retire the queued pairs that every invited worker has answered. Return whether there were any."""
    active_members = (
        select(Worker.id).filter_by(project_id=project.id, invited=True).where(Worker.is_eligible)
    )
    eligible_members = active_members.where(_is_empty(_select_worker_answer(project.id, Worker.id)))
    released = _delete_unleased(session, project, exists(active_members), ~exists(eligible_members))
    retired = [entry._replace(kind="retire") for entry in dict.fromkeys(released)]
    events.append_events(session, project, released + retired)
    return bool(retired)


def count_open_pairs(session: Session, project: Project) -> dict[str, int]:
    """Return how many waiting pairs each eligible invited worker holds or can lease. Zeros are omitted."""
    is_open = Question.lease_id.is_(None) & _is_empty(_select_worker_answer(project.id, Worker.id))
    rows = (
        select(Worker.id, Question.left, Question.right)
        .join(Question, Question.project_id == Worker.project_id)
        .where(Worker.project_id == project.id, Worker.invited, Worker.is_eligible)
        .where(is_open | (Question.worker == Worker.id))
        .distinct()
        .subquery()
    )
    return dict(session.execute(select(rows.c.id, func.count()).group_by(rows.c.id)).all())


def list_leasable_pairs(session: Session, project: Project, worker_id: str, limit: int) -> list[Pair]:
    """Return the oldest `limit` queued pairs that `worker_id` has not answered, without leasing them."""
    rows = session.execute(_select_leasable(), {"project": project.id, "worker": worker_id, "limit": limit})
    return [(left, right) for _, left, right in rows]


def lease_questions(
    session: Session, project: Project, lease: Lease, limit: int, only: Iterable[Pair] = ()
) -> list[Pair]:
    """Lease the oldest queued pairs that the worker has neither answered nor holds elsewhere."""
    leasable = _select_leasable().where(_build_pair_filter(only)) if only else _select_leasable()
    rows = session.execute(leasable, {"project": project.id, "worker": lease.worker, "limit": limit}).all()
    if rows:
        ids = [question_id for question_id, _, _ in rows]
        session.connection().execute(
            _UPDATE_BY_ID, {"ids": ids, "lease_id": lease.id, "worker": lease.worker}
        )
    return [(left, right) for _, left, right in rows]


@cache  # building it takes longer than running it
def _select_leasable() -> Select[int, int, int]:
    project, worker, held = (
        bindparam("project", type_=String),
        bindparam("worker", type_=String),
        aliased(Question),
    )
    select_held = select(held.id).where(
        held.project_id == project,
        held.left == Question.left,
        held.right == Question.right,
        held.worker == worker,
    )
    oldest = func.min(Question.id)
    return (
        select(oldest, Question.left, Question.right)
        .where(Question.project_id == project, Question.lease_id.is_(None))
        .where(_is_empty(select_held), _is_empty(_select_worker_answer(project, worker)))
        .group_by(Question.left, Question.right)
        .order_by(oldest)
        .limit(bindparam("limit"))
    )


def requeue_leases(session: Session, *leases: Lease) -> None:
    """Requeue the questions of `leases`. Each lease keeps its pairs, in case it is submitted late."""
    held = [lease for lease in leases if lease.expires_at is not None]
    if held:
        statement = update(Question).where(Question.lease_id.in_([lease.id for lease in held]))
        session.connection().execute(statement.values(lease_id=None, worker=None))
    for lease in held:
        lease.expires_at = None


def dequeue_answered(session: Session, project: Project, pairs: Sequence[Pair]) -> list[bool]:
    """Delete the oldest queued copy of each of `pairs`. Return, for each, whether it was an audit's."""
    queued = (
        select(Question.left, Question.right, Question.id, Question.reason)
        .where(Question.project_id == project.id, Question.lease_id.is_(None))
        .order_by(Question.id.desc())
    )
    copies = defaultdict(list)
    for row in session.connection().execute(queued):
        copies[row.left, row.right].append(row)
    removed = [copies[pair].pop() if copies[pair] else None for pair in pairs]
    session.connection().execute(delete(Question).where(Question.id.in_([row.id for row in removed if row])))
    return [row is not None and row.reason == AUDIT for row in removed]


def _build_pair_filter(pairs: Iterable[Pair]) -> ColumnElement[bool]:
    return tuple_(Question.left, Question.right).in_(list(pairs))


def _select_worker_answer(
    project_id: str | SQLColumnExpression[str], worker: SQLColumnExpression[str]
) -> Select[int]:
    same_pair = (Event.left == Question.left) & (Event.right == Question.right)
    statement = select(Event.number).where(
        events.build_answer_filter(project_id), same_pair, Event.worker == worker
    )
    return statement.correlate_except(Event)


def _is_empty(query: Select[int]) -> ColumnElement[bool]:
    """Use one index lookup a row. NOT EXISTS becomes a slow join while Postgres's statistics lag."""
    return query.scalar_subquery().is_(None)


def _delete_unleased(session: Session, project: Project, *conditions: ColumnElement[bool]) -> list[EventData]:
    """Delete the unleased questions that match `conditions`, and return their release events."""
    removed = session.execute(
        delete(Question)
        .where(Question.project_id == project.id, Question.lease_id.is_(None), *conditions)
        .returning(Question.left, Question.right, Question.reason)
        .execution_options(synchronize_session=False)
    )
    return [
        EventData("release", a, b, reason=AUDIT if reason == AUDIT else None)
        for a, b, reason in sorted(removed)
    ]
