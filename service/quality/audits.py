"""Audits: answers answer_count on a random sample of pairs, to measure the result."""

import sys
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from perc.audit import Interval, Quality, StratifiedEstimator, Stratum
from perc.audit.strata import stratify
from perc.model.arrays import canonicalize_labels
from perc.model.inputs import Labels, Pair
from service import providers
from service.context import Context, get_transaction_time
from service.datasets import records
from service.errors import ConflictError, InvalidRequestError, NotFoundError
from service.models import Event, Project, Question
from service.models.quality import Audit
from service.projects import lifecycle, quotes, reasons
from service.questions import events, queue
from service.questions.events import AUDIT, EventData
from service.resolution.engine_cache import Engine
from service.scheduling import jobs

LIMIT_TITLES = {"budget": "the budget", "max_answers": "the answer limit"}
DEFAULT_ANSWER_COUNT = 300
MAX_PENDING_QUESTIONS = 60  # few, since each answer changes which question is best next


def request_audit(
    context: Context, project_id: str, answers: int, budget: int | None = None, max_answers: int | None = None
) -> Audit:
    """Start an audit. A finished project resumes for it; a paused one runs it when it is resumed.

    `budget` and `max_answers` raise those limits atomically, so that nothing else spends the increase.
    """
    with context.lock_project(project_id) as (session, project):
        previous_limits = project.budget, project.max_answers
        project.budget = _raise_limit("budget", project.budget, budget)
        project.max_answers = _raise_limit("max_answers", project.max_answers, max_answers)
        _check_can_audit(session, project, answers)
        audit = create_audit(session, project, answers)
        audit.previous_reason_code = project.reason_code if project.state == "finished" else None
        project.lock_version += 1  # a round under way would queue the engine's questions
        jobs.schedule_steps(session, project_id, "decide")
    if audit.previous_reason_code:
        try:
            lifecycle.resume_project(context, project_id)
        except Exception:
            with context.lock_project(project_id) as (session, project):
                session.execute(delete(Audit).filter_by(project_id=project_id, number=audit.number))
                project.budget, project.max_answers = previous_limits
            raise
    return audit


def _raise_limit(name: str, current: int | None, requested: int | None) -> int | None:
    if requested is None:
        return current
    if current is None or requested < current:
        raise InvalidRequestError(
            f"An audit can only raise {LIMIT_TITLES[name]}, and this would lower it.", name
        )
    return requested


def stop_audit(context: Context, project_id: str, number: int) -> Audit:
    with context.lock_project(project_id) as (session, project):
        audit = get_audit(session, project_id, number)
        if audit.finished_at is None:
            project.lock_version += 1  # a round under way would queue more of its questions
            queue.release_unleased(session, project)
            _finish_audit(session, project, audit)
            jobs.schedule_steps(session, project_id, "decide")
        return audit


def get_audit(session: Session, project_id: str, number: int) -> Audit:
    audit = session.get(Audit, (project_id, number))
    if audit is None:
        raise NotFoundError("This project has no such audit.")
    return audit


def get_latest_audit(session: Session, project_id: str) -> Audit | None:
    return session.scalar(
        select(Audit).filter_by(project_id=project_id).order_by(Audit.number.desc()).limit(1)
    )


def get_latest_measured_audit(session: Session, project_id: str) -> Audit | None:
    """Return the latest finished audit that has an estimate."""
    finished = select(Audit).where(Audit.project_id == project_id, Audit.finished_at.is_not(None))
    return next(
        (audit for audit in session.scalars(finished.order_by(Audit.number.desc())) if audit.quality), None
    )


@dataclass
class AuditProgress:
    """An open audit during one round: read under the project's lock, advanced without it, then stored."""

    audit: Audit
    strata: list[Stratum] | None  # None until the sample is drawn
    answers: dict[Pair, list[bool | None]]
    pending: set[Pair]
    retired: set[Pair]
    answer_count: int
    seed: int
    other_pending_count: int  # questions in the queue that are not the audit's
    changes: dict[str, Any]
    done: bool = False

    def count_spare_answers(self, project: Project) -> int:
        """Return how many answers the engine may request without taking money that this audit needs."""
        if self.audit.previous_reason_code:
            return 0
        remaining = quotes.count_remaining_answers(project, project.price)
        if remaining is None:
            return sys.maxsize
        return max(0, remaining - self.other_pending_count - (self.audit.wanted - self.answer_count))

    def draw_sample(self, engine: Engine, labels: Labels, round: int) -> None:
        """Sample the clustering of round number `round`. `labels` is indexed by record number."""
        resolver, numbers = engine.resolver, engine.numbers.tolist()
        labels = canonicalize_labels(labels[engine.numbers])
        self.strata = [
            stratum._replace(sample=[(numbers[left], numbers[right]) for left, right in stratum.sample])
            for stratum in stratify(resolver.inputs, labels, resolver.beliefs(), self.audit.wanted, self.seed)
        ]
        self.changes = {"round": round, "strata": self.strata, "drawn": [0] * len(self.strata)}

    def select_questions(self, capacity: int) -> list[EventData]:
        """Update the estimate from the answers so far, and return up to `capacity` questions."""
        if self.strata is None:
            return []
        estimator = StratifiedEstimator(
            self.strata, self.changes.get("drawn", self.audit.drawn), self.answers, self.seed
        )
        remaining = self.audit.wanted - self.answer_count - len(self.pending)
        capacity = min(capacity, MAX_PENDING_QUESTIONS - len(self.pending))
        pairs = estimator.select_pairs(capacity, remaining, self.audit.wanted, self.pending | self.retired)
        self.done = not pairs and not self.pending and (capacity > 0 or remaining <= 0)
        self.changes |= {
            "drawn": estimator.drawn_counts,
            "answers": self.answer_count,
            "unanswerable": len(self.retired - self.answers.keys()),
            "quality": _serialize_quality(estimator.estimate_quality()),
        }
        return [EventData("question", *pair, reason=AUDIT) for pair in pairs]


def load_progress(session: Session, project: Project) -> AuditProgress | None:
    """Return the state of the open audit, if there is one."""
    audit = get_latest_audit(session, project.id)
    if audit is None or audit.finished_at is not None:
        return None
    answers, retired, answer_count = defaultdict(list), set(), 0
    excluded = events.get_excluded_workers(session, project.id)
    select_events = select(Event.number, Event.kind, Event.left, Event.right, Event.worker, Event.same)
    for event in session.execute(
        select_events.filter_by(project_id=project.id, reason=AUDIT, superseded_by=0)
    ):
        pair, is_own = (event.left, event.right), event.number > audit.since
        if event.kind == "answer":
            answer_count += is_own
            answers[pair].append(None if event.worker in excluded else event.same)
        elif event.kind == "retire" and is_own:
            retired.add(pair)
    queued = select(Question.left, Question.right).filter_by(project_id=project.id, reason=AUDIT)
    pending = {(left, right) for left, right in session.execute(queued)}
    other_pending_count = queue.get_backlog(session, project).total - len(pending)
    strata = None if audit.round is None else [_deserialize_stratum(*stored) for stored in audit.strata]
    sampled = [pair for stratum in strata or () for pair in stratum.sample]
    erased = records.find_erased(session, project, (number for pair in sampled for number in pair))
    retired |= {pair for pair in sampled if not erased.isdisjoint(pair)}
    return AuditProgress(
        audit,
        strata,
        dict(answers),
        pending,
        retired,
        answer_count,
        project.seed + audit.number,
        other_pending_count,
        {},
    )


def store_progress(session: Session, project: Project, progress: AuditProgress) -> None:
    audit = get_audit(session, project.id, progress.audit.number)
    for name, value in progress.changes.items():
        setattr(audit, name, value)
    if progress.done:
        _finish_audit(session, project, audit)
        jobs.schedule_steps(session, project.id, "decide")
    elif providers.get_provider_class(project).by_invitation and queue.retire_unanswerable_pairs(
        session, project
    ):
        jobs.schedule_steps(session, project.id, "decide")


def close_open_audit(session: Session, project: Project) -> None:
    """The project has ended, so an open audit ends with what it has."""
    audit = get_latest_audit(session, project.id)
    if audit and audit.finished_at is None:
        audit.finished_at = get_transaction_time(session)


def _check_can_audit(session: Session, project: Project, answers: int) -> None:
    if not providers.get_provider_class(project).asks_people:
        raise ConflictError("An audit asks people. Choose a crowd first.", "crowd")
    if project.state == "draft":
        raise ConflictError("Start the project first: an audit asks its crowd.", "state")
    if project.state == "stopping":
        raise ConflictError("The project is stopping. Audit it once it has finished.", "state")
    if (latest := get_latest_audit(session, project.id)) and latest.finished_at is None:
        raise ConflictError(f"Audit {latest.number} is still under way.", "state")
    if (
        remaining := quotes.count_remaining_answers(project, project.price)
    ) is not None and remaining < answers:
        by_limit = project.max_answers is not None and project.max_answers - project.answer_count < answers
        limit = "max_answers" if by_limit else "budget"
        raise ConflictError(
            f"The audit needs {answers:,} answers, and {LIMIT_TITLES[limit]} leaves {remaining:,}. "
            "Raise it first.",
            limit,
        )


def create_audit(session: Session, project: Project, answers: int) -> Audit:
    latest = get_latest_audit(session, project.id)
    queue.release_unleased(session, project)
    audit = Audit(
        project_id=project.id,
        number=latest.number + 1 if latest else 1,
        created_at=get_transaction_time(session),
        since=project.event_count,
        wanted=answers,
        answers_before=project.answer_count,
    )
    session.add(audit)
    session.flush()
    return audit


def _finish_audit(session: Session, project: Project, audit: Audit) -> None:
    audit.finished_at = get_transaction_time(session)
    code = audit.previous_reason_code
    if stop_if_target_met(session, project, audit) or code is None:
        return
    if code in reasons.ENGINE_CODES:
        lifecycle.begin_stop(session, project, code, f"{_describe_finding(audit)}. {reasons.MESSAGES[code]}")
    else:
        lifecycle.begin_stop(session, project, "audit_finished", f"{_describe_finding(audit)}.")


def stop_if_target_met(session: Session, project: Project, audit: Audit) -> bool:
    """Stop the project, and return True, if the lower bound of the F1 of `audit` reaches `target_f1`."""
    if project.target_f1 is None or not audit.quality or audit.quality["f1"]["low"] < project.target_f1:
        return False
    message = f"{_describe_finding(audit)}, which meets the target of {project.target_f1:g}."
    lifecycle.begin_stop(session, project, "target_met", message)
    return True


def _describe_finding(audit: Audit) -> str:
    if not audit.quality:
        return "An audit ended"
    f1 = Interval(**audit.quality["f1"])
    return f"An audit put F1 at {f1.estimate:.3f} ({f1.low:.3f} to {f1.high:.3f})"


def _deserialize_stratum(kind: Any, size: int, sample: list[list[int]], searched: bool) -> Stratum:
    return Stratum(kind, size, [(left, right) for left, right in sample], searched)


def _serialize_quality(quality: Quality | None) -> dict[str, Any]:
    fields = quality._asdict() if quality else {}
    return {name: value._asdict() if isinstance(value, Interval) else value for name, value in fields.items()}
