"""Leases: the pairs that one worker holds in one slot, their drafts, and the answers that result."""

import secrets
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from perc.model.inputs import sort_pair
from service import providers
from service.annotation import annotators, answers, throttling
from service.context import Context, get_transaction_time
from service.errors import NotFoundError
from service.models import UNFILLED_STATES, Lease, Project, Slot
from service.providers import CrowdProvider, SlotResult, WorkerSession
from service.questions import queue
from service.questions.events import EventData
from service.scheduling import jobs

Verdict = Literal["same", "different", "unsure"]
VERDICTS: dict[str, bool | None] = {"same": True, "different": False, "unsure": None}

MAX_LEASES_PER_SLOT = 8  # bounds what someone holding only the slot's address can read
GRACE_SECONDS = 5

ENDED_MESSAGE = "This task has ended. Its time ran out, or it was submitted or given back."
ENDED_PAID_MESSAGE = "This task has ended. The answers that you gave in time were handed in."

_IN_SLOTS = select(Lease).where(Lease.slot_id.in_(bindparam("slots")))
_DEADLINES = select(func.count(Lease.expires_at), func.min(Lease.expires_at)).where(
    Lease.project_id == bindparam("project")
)


def open_lease(context: Context, provider: CrowdProvider, worker_session: WorkerSession) -> Lease | None:
    """Create or renew the worker's lease in the slot and return it. Return None if they may not have one."""
    with context.lock_project(provider.project.id) as (session, project):
        provider.project = project
        slot = session.get_one(Slot, worker_session.slot_id)
        if slot.state not in UNFILLED_STATES or not annotators.has_access(
            session, project, worker_session.worker
        ):
            return None
        leases = {lease.worker: lease for lease in _list_leases(session, slot)}
        lease = leases.get(worker_session.worker)
        if not annotators.is_eligible(session, project, worker_session.worker):
            return lease if lease and lease.expires_at else None  # work in progress may be finished
        if lease is None and len(leases) >= MAX_LEASES_PER_SLOT:
            slot.lease_limit_reached = True
            jobs.schedule_steps(session, project.id, "publish")
            return None
        was_busy = throttling.is_busy(project, get_active_leases(session, project.id).leases)
        if lease is None:
            lease = Lease(
                project_id=project.id, slot_id=slot.id, worker=worker_session.worker, pairs={}, drafts={}
            )
            session.add(lease)
        if lease.expires_at is None:
            # A slot has one worker at a time, so whoever held it before has given it up.
            queue.requeue_leases(session, *leases.values())
            _reacquire_pairs(session, project, lease)
        lease.expires_at = get_transaction_time(session) + provider.seconds_allowed + GRACE_SECONDS
        _refill_lease(session, project, provider, lease)
        # The window size and poll interval depend on the lease count. A busy project updates both itself.
        if not provider.simulated and not was_busy:
            jobs.schedule_steps(session, project.id, "decide", "collect")
        return lease


def save_drafts(
    context: Context, provider: CrowdProvider, lease_id: str, drafts: Mapping[str, Any], link_version: int = 0
) -> Lease:
    """Store `drafts` by form field in the lease, top it up, and return it."""
    with context.lock_project(provider.project.id) as (session, project):
        provider.project = project
        lease = session.get(Lease, lease_id)
        if lease is None:
            raise NotFoundError(ENDED_PAID_MESSAGE if provider.pays_partial_work else ENDED_MESSAGE)
        annotators.require_access(session, project, lease.worker, link_version)
        if session.get_one(Slot, lease.slot_id).state in UNFILLED_STATES:
            lease.drafts = lease.drafts | {field: drafts[field] for field in lease.pairs if field in drafts}
            if lease.expires_at is not None and annotators.is_eligible(session, project, lease.worker):
                _refill_lease(session, project, provider, lease)
        return lease


class ActiveLeases(NamedTuple):
    leases: int
    first_deadline: float | None


def get_active_leases(session: Session, project_id: str) -> ActiveLeases:
    """Return the count and earliest expiry of the leases that are held, or submitted and not collected."""
    return ActiveLeases(*session.execute(_DEADLINES, {"project": project_id}).one())


def expects_more_questions(project: Project) -> bool:
    """Return whether a worker who is short of pairs should wait for the next round."""
    return project.state == "running" and not project.questions_exhausted


def close_leases(session: Session, project: Project, results: Mapping[Slot, SlotResult]) -> None:
    """Store the answers of the worker that each of `results` names, and requeue every other leased pair."""
    leases_by_key = {(lease.slot_id, lease.worker): lease for lease in _list_leases(session, *results)}
    queue.requeue_leases(session, *leases_by_key.values())
    for closed_lease in leases_by_key.values():
        session.delete(closed_lease)
    submissions = []
    pays_partial_work = providers.get_provider_class(project).pays_partial_work
    for slot, result in results.items():
        slot.worker, slot.assignment_id = result.worker, result.assignment_id
        lease = leases_by_key.get((slot.id, result.worker or ""))
        lease_answers = _extract_answers(lease, result.fields) if lease else []
        if lease and (result.submitted or len(lease_answers) == len(lease.pairs)):
            slot.answers = len(lease_answers)
        if result.submitted:
            slot.state = "submitted"
        if result.submitted and pays_partial_work:
            slot.partial_reward = _compute_partial_reward(
                project, len(lease_answers), len(lease.pairs) if lease else 0
            )
        # A HIT that was left with no answer is not work, whereas an empty form counts towards a block.
        if result.submitted and result.worker and (lease_answers or result.fields or not pays_partial_work):
            submissions.append((result.worker, lease_answers))
    answers.store_answers(session, project, submissions)


def _compute_partial_reward(project: Project, answer_count: int, pair_count: int) -> int | None:
    """Return the reward's share in cents, rounded up, or None if all `pair_count` pairs were answered."""
    if answer_count == 0:
        return 0
    return None if answer_count == pair_count else -(-(project.reward or 0) * answer_count // pair_count)


def _list_leases(session: Session, *slots: Slot) -> list[Lease]:
    return list(session.scalars(_IN_SLOTS, {"slots": [slot.id for slot in slots]}))


def _reacquire_pairs(session: Session, project: Project, lease: Lease) -> None:
    """Keep those pairs and drafts of an expired `lease` that are still queued, and lease them again."""
    if lease.pairs:
        previous_pairs = {field: sort_pair(*pair) for field, pair in lease.pairs.items()}
        reacquired = queue.lease_questions(
            session, project, lease, len(previous_pairs), only=previous_pairs.values()
        )
        lease.pairs = {
            field: lease.pairs[field] for field, pair in previous_pairs.items() if pair in reacquired
        }
        lease.drafts = {field: draft for field, draft in lease.drafts.items() if field in lease.pairs}


def _refill_lease(session: Session, project: Project, provider: CrowdProvider, lease: Lease) -> None:
    unanswered_count = len(lease.pairs) - len(lease.drafts)
    requested_count = min(
        project.pairs_per_hit - len(lease.pairs), provider.max_unanswered_pairs - unanswered_count
    )
    if requested_count <= 0:
        return
    session.flush()
    pairs = queue.lease_questions(session, project, lease, requested_count)
    # Random field names keep a stale page from answering another pair; random sides prevent position bias.
    new_pairs = {f"pair_{secrets.token_hex(5)}": pair[:: secrets.choice((1, -1))] for pair in pairs}
    lease.pairs = lease.pairs | new_pairs
    if len(pairs) < requested_count and expects_more_questions(project):
        project.shortfall = max(project.shortfall, requested_count - len(pairs))
        jobs.schedule_steps(session, project.id, "decide")


def _extract_answers(lease: Lease, fields: Mapping[str, str]) -> list[EventData]:
    extracted = []
    for field, pair in lease.pairs.items():
        draft = lease.drafts.get(field, {})
        verdict = fields[field] if fields.get(field) in VERDICTS else draft.get("answer")
        if verdict is not None:
            same, seconds = VERDICTS[verdict], draft.get("seconds")
            extracted.append(EventData("answer", *sort_pair(*pair), lease.worker, same, seconds=seconds))
    return extracted
