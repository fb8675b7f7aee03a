"""Checks `target_f1` by audits, and stops the project once one shows that it is met."""

from math import ceil
from typing import NamedTuple

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from service import providers
from service.models import Event, Project, Round
from service.models.quality import Audit
from service.projects import quotes
from service.quality import audits
from service.resolution import rounds

# With n correct answers on a perfect clustering, the lower bound of F1 is about 1 - 2 / n, up to this.
MAX_PROVABLE_TARGET = 0.99
LOWER_BOUND_DEFICIT = 2
MIN_AUDIT_ANSWERS = 40
# These leave the records as they are, and only add evidence about them.
_EVIDENCE_KINDS = ("question", "answer", "release", "retire", "bind", "unbind")


class TargetPlan(NamedTuple):
    due_in: int = 0  # answers until the next audit
    audit_size: int = 0
    problem: str | None = None  # why there will be no next audit


def check_target(session: Session, project: Project) -> None:
    """Stop a running project whose latest audit meets its target, or start the next audit if it is due."""
    if project.target_f1 is None or project.state != "running":
        return
    latest = audits.get_latest_audit(session, project.id)
    if latest and latest.finished_at is None:
        return
    measured = audits.get_latest_measured_audit(session, project.id)
    if (
        measured
        and _is_still_valid(session, project, measured)
        and audits.stop_if_target_met(session, project, measured)
    ):
        return
    plan = _plan_next_audit(project, project.target_f1, latest)
    if plan.problem is None and plan.due_in <= 0:
        audits.create_audit(session, project, plan.audit_size).automatic = True


def get_target_problem(session: Session, project: Project) -> str | None:
    """Return why `target_f1` will not be checked before the project reaches its limits, or None."""
    if project.target_f1 is None or project.state in ("stopping", "finished"):
        return None
    latest = audits.get_latest_audit(session, project.id)
    if latest and latest.finished_at is None:
        return None
    return _plan_next_audit(project, project.target_f1, latest).problem


def _plan_next_audit(project: Project, target: float, latest: Audit | None) -> TargetPlan:
    """Double the interval each time, so that audits take a falling share, but fit one in before the end."""
    if not providers.get_provider_class(project).asks_people:
        return TargetPlan(problem="Checking the target F1 takes people, and this project has no crowd.")
    if target > MAX_PROVABLE_TARGET:
        return TargetPlan(problem=f"No audit can show an F1 above {MAX_PROVABLE_TARGET}. Lower the target.")
    min_size = max(MIN_AUDIT_ANSWERS, ceil(round(LOWER_BOUND_DEFICIT / (1 - target), 6)))
    audited_at = latest.answers_before + latest.answers if latest else 0
    answers_since = project.answer_count - audited_at
    size = max(min_size, audits.DEFAULT_ANSWER_COUNT)
    interval = max(size, audited_at)
    remaining = quotes.count_remaining_answers(project, project.price or project.reward)
    if remaining is not None:
        available = remaining + answers_since
        size = max(min_size, min(size, available // 3))
        # An audit is worth its price only if stopping after it would save about as much.
        interval = min(max(size, audited_at), available - 2 * size)
        needed = 3 * min_size - answers_since if latest and interval < size else ceil(1.5 * min_size)
        if remaining < needed:
            return TargetPlan(
                problem=f"The next check of the target F1 takes at least {needed:,} more answers, "
                f"and the limits leave {remaining:,}. The project will run to its limit."
            )
        size = min(size, remaining)
    return TargetPlan(interval - answers_since, size)


def _is_still_valid(session: Session, project: Project, audit: Audit) -> bool:
    """Return whether the records, options and engine are those that `audit` measured."""
    is_changed = exists().where(
        Event.project_id == project.id, Event.number > audit.since, Event.kind.not_in(_EVIDENCE_KINDS)
    )
    audited_round = session.get(Round, (project.id, audit.round))
    return not rounds.is_outdated(audited_round) and not session.scalar(select(is_changed))
