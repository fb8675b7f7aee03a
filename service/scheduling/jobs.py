"""Due times and locks, kept in the database so that losing the broker loses nothing.

A lock saves doing work twice. Safety does not depend on it: every step may run twice at once.
For the same reason these writes need not be durable.
"""

from typing import Any, get_args

from sqlalchemy import (
    ColumnElement,
    CursorResult,
    Double,
    Executable,
    String,
    and_,
    bindparam,
    case,
    exists,
    func,
    or_,
    update,
)
from sqlalchemy.orm import Session

from service.context import Context, get_transaction_time
from service.models import Job, Project, Step, generate_id

LOCK_TTL_SECONDS = 12  # how long a killed worker holds up its step
RESEND_SECONDS = 5  # how long a lost message does
# From this size, a round goes first to the worker that ran the last one, since it holds the engine.
MIN_AFFINITY_RECORD_COUNT = 10_000
KILLED_MESSAGE = "The worker was killed during this step."


def build_runnable_filter(now: float | ColumnElement[float]) -> ColumnElement[bool]:
    return or_(and_(Job.due_at <= now, Job.claim.is_(None)), Job.claimed_until < now)


# Every step runs these, and building one takes longer than running it.
_NOW, _DUE = bindparam("now", type_=Double), bindparam("due", type_=Double)
_UPDATE_PROJECT_JOBS = update(Job).where(Job.project_id == bindparam("project"))
_SCHEDULE = (
    _UPDATE_PROJECT_JOBS.where(Job.step.in_(bindparam("steps")))
    .where(or_(Job.failures == 0, Job.claim.is_not(None)))
    .where(or_(Job.due_at.is_(None), Job.due_at > _DUE))
    .values(due_at=_DUE, sent_at=bindparam("sent"))
    .returning(Job.step, Job.claim, Job.queue)
)
_UPDATE_STEP_JOB = _UPDATE_PROJECT_JOBS.where(Job.step == bindparam("name"))
_WAS_KILLED = Job.claim.is_not(None)  # the last holder let the lock expire
_IS_LARGE_ROUND = (Job.step == "decide") & exists().where(
    Project.id == Job.project_id, Project.record_count >= bindparam("min_record_count")
)
_ACQUIRE = (
    _UPDATE_STEP_JOB.where(build_runnable_filter(_NOW))
    .values(
        claim=bindparam("token"),
        claimed_until=_NOW + LOCK_TTL_SECONDS,
        due_at=None,
        sent_at=None,
        progress=None,
    )
    .values(
        failures=Job.failures + case((_WAS_KILLED, 1), else_=0),
        error=case((_WAS_KILLED, KILLED_MESSAGE), else_=Job.error),
        queue=case((_IS_LARGE_ROUND, bindparam("worker_queue", type_=String))),
    )
    .returning(Job.failures, (Job.error == KILLED_MESSAGE).label("was_killed"))
)
_UPDATE_OWNED = _UPDATE_STEP_JOB.where(Job.claim == bindparam("token"))
_RENEW = _UPDATE_OWNED.values(claimed_until=_NOW + LOCK_TTL_SECONDS)
_RELEASE = _UPDATE_OWNED.values(claim=None, claimed_until=None, progress=None)
_FAIL = _RELEASE.values(due_at=_DUE, sent_at=None, failures=Job.failures + 1, error=bindparam("cause"))
_NEXT_DUE_AT = func.coalesce(Job.due_at, _DUE)
_FINISH = _RELEASE.values(
    due_at=_NEXT_DUE_AT, sent_at=case((_NEXT_DUE_AT <= _NOW, _NOW)), failures=0, error=None
).returning(Job.sent_at, Job.queue)


def create_jobs(session: Session, project_id: str) -> None:
    session.add_all(Job(project_id=project_id, step=step) for step in get_args(Step))


def schedule_steps(session: Session, project_id: str, *steps: Step, after: float = 0) -> None:
    """Make steps due, now or within `after` seconds, except one that is backing off."""
    due = get_transaction_time(session) + after
    scheduled = session.connection().execute(
        _SCHEDULE, {"project": project_id, "steps": steps, "due": due, "sent": None if after else due}
    )
    session.info["messages"] += [
        (step, project_id, queue) for step, claim, queue in scheduled if claim is None and not after
    ]


def reset_and_schedule_steps(session: Session, project_id: str, *steps: Step) -> None:
    """Clear the project's failure counts, since the owner has acted, and schedule `steps`."""
    session.connection().execute(_UPDATE_PROJECT_JOBS.values(failures=0, error=None), {"project": project_id})
    schedule_steps(session, project_id, *steps)


def dispatch_due_jobs(context: Context) -> None:
    """Send a message for each due job that has had none for `RESEND_SECONDS`."""
    now = context.now()
    unsent = or_(Job.sent_at.is_(None), Job.sent_at <= now - RESEND_SECONDS)
    with context.write(durable=False) as session:
        # Skipping locked rows keeps the sweep out of deadlocks with transactions that schedule several.
        due = session.query(Job).filter(build_runnable_filter(now), unsent).with_for_update(skip_locked=True)
        for job in due.order_by(Job.due_at):
            # A worker that has left one message unanswered, or let its lock expire, is busy or gone.
            queue = job.queue if job.sent_at is None and job.claim is None else None
            job.sent_at = now
            session.info["messages"].append((job.step, job.project_id, queue))


class JobLock:
    """One worker's expiring lock on one step of one project."""

    def __init__(self, context: Context, step: Step, project_id: str) -> None:
        self.context, self.step, self.project_id = context, step, project_id
        self.token = generate_id()
        self.failure_count = 0  # of consecutive earlier runs, killed ones included
        self.was_killed = False  # the previous run

    def acquire(self) -> bool:
        with self.context.write(durable=False) as session:
            row = self._execute(
                session,
                _ACQUIRE,
                worker_queue=self.context.worker_queue,
                min_record_count=MIN_AFFINITY_RECORD_COUNT,
            ).first()
        if row is not None:
            self.failure_count, self.was_killed = row.failures, bool(row.was_killed)
        return row is not None

    def renew(self) -> None:
        with self.context.write(durable=False) as session:
            self._execute(session, _RENEW)

    def release(self, delay: float | None, error: str | None = None) -> None:
        """Unlock, due after `delay` seconds. A step scheduled meanwhile is due at once, unless it failed."""
        with self.context.write(durable=False) as session:
            due_at = None if delay is None else get_transaction_time(session) + delay
            if error:
                self._execute(session, _FAIL, due=due_at, cause=error)
            elif (job := self._execute(session, _FINISH, due=due_at).first()) and job.sent_at is not None:
                session.info["messages"].append((self.step, self.project_id, job.queue))

    def _execute(self, session: Session, statement: Executable, **values: object) -> CursorResult[Any]:
        parameters = {
            "project": self.project_id,
            "name": self.step,
            "token": self.token,
            "now": get_transaction_time(session),
        }
        return session.connection().execute(statement, parameters | values)
