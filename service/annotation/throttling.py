"""Step intervals. With many active leases, the steps run less often and in larger batches."""

from sqlalchemy.orm import Session

from service import providers
from service.context import get_transaction_time
from service.models import Project, Round
from service.questions import queue
from service.resolution import rounds
from service.scheduling import jobs

BUSY_LEASES = 5
MIN_POSTPONING_RECORD_COUNT = 10_000  # below it, selecting questions delays a result too little to matter
POSTPONING_SECONDS = 1  # so that the next of several changes need not wait for a selection
BUSY_POLL_SECONDS, BUSY_ROUND_SECONDS = 4, 10
PROBABILITY_REFRESH_SECONDS, BUSY_PROBABILITY_REFRESH_SECONDS = (
    2,
    30,
)  # between two stores of the match probabilities


def is_busy(project: Project, lease_count: int) -> bool:
    return lease_count >= BUSY_LEASES and _has_human_workers(project)


def _has_human_workers(project: Project) -> bool:
    return project.state == "running" and not providers.get_provider_class(project).simulated


def compute_round_delay(session: Session, project: Project) -> float:
    """Return the seconds by which the next round can be delayed: 0 unless the project is busy and well
    stocked.
    """
    if not _has_human_workers(project):
        return 0
    backlog = queue.get_backlog(session, project)
    if not is_busy(project, backlog.leases) or 2 * backlog.queued < backlog.leased:
        return 0
    last_round = rounds.get_latest_round(session, project.id)
    return max(0, last_round.at + BUSY_ROUND_SECONDS - get_transaction_time(session)) if last_round else 0


def compute_prefetch_count(
    session: Session, project: Project, backlog: queue.Backlog, last_round: Round | None
) -> int:
    """Return how many questions a busy project consumes, at its current rate, before its next round."""
    if last_round is None or project.max_open_hits or not is_busy(project, backlog.leases):
        return 0
    answers_per_second = (project.answer_count - last_round.answers) / max(
        get_transaction_time(session) - last_round.at, BUSY_POLL_SECONDS
    )
    return int(answers_per_second * (BUSY_ROUND_SECONDS + 2 * BUSY_POLL_SECONDS))


def can_postpone_questions(project: Project, last_round: Round | None) -> bool:
    """Return whether only the owner's changes are new in a large project, and nobody is waiting for pairs."""
    return (
        project.record_count >= MIN_POSTPONING_RECORD_COUNT
        and last_round is not None
        and last_round.answers == project.answer_count
        and not project.shortfall
    )


def schedule_next_round(session: Session, project: Project) -> None:
    """Schedule a round. If it is delayed, schedule publishing at once to refill the window."""
    delay = compute_round_delay(session, project)
    jobs.schedule_steps(session, project.id, "decide", after=delay)
    if delay > 0:
        jobs.schedule_steps(session, project.id, "publish")
