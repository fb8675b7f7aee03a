"""Worker operations: accept, return and submit HITs."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, exists, select

from marketplace.access import Access, get_access, is_forbidden
from marketplace.invitations import Worker
from marketplace.lifecycle import lock_hits, select_hit_for_update, update_hit
from marketplace.models import (
    Assignment,
    AssignmentStatus,
    Hit,
    HitStatus,
    HitType,
    WorkerProfile,
    WorkerStatus,
)
from marketplace.transaction import Transaction

IS_OPEN_TO_WORKER = (Hit.status == HitStatus.ASSIGNABLE) & ~exists().where(
    Assignment.hit_id == Hit.id, Assignment.worker_id == bindparam("worker")
)
_NEXT = (
    select(Hit)
    .where(Hit.type_id == bindparam("group"), Hit.expires_at > bindparam("now"), IS_OPEN_TO_WORKER)
    .order_by(Hit.position)
    .limit(1)
)
_LOCK_NEXT = _NEXT.with_for_update()
_ACCEPTED_ASSIGNMENTS = select(Assignment).where(
    Assignment.worker_id == bindparam("worker"),
    Assignment.status == AssignmentStatus.ACCEPTED,
    Assignment.account == bindparam("account"),
)
LOCK_HIT_OF_ASSIGNMENT = select_hit_for_update(
    Hit.id == select(Assignment.hit_id).where(Assignment.id == bindparam("assignment")).scalar_subquery()
)


@dataclass(frozen=True)
class GroupAccess:
    """One worker's access level to a HIT group."""

    group: HitType
    worker: Worker
    access: Access
    profile: WorkerProfile | None  # only if it is about this group

    @property
    def status(self) -> str:
        return self.profile.status if self.profile else WorkerStatus.ACTIVE


def find_group_access(
    tx: Transaction, workers: Sequence[Worker], group_id: str, lock: bool = False
) -> GroupAccess | None:
    """Return the highest access that any of `workers` has to `group_id`; ties go to the first.

    A worker who was invited to the group is preferred, and is returned even with no access.
    """
    group = tx.find_hit_type(group_id)
    candidates = []
    for worker in workers:
        if group and worker.account == group.account:
            profile = tx.session.get(WorkerProfile, (worker.account, worker.id))
            access = get_access(tx, worker, group, lock=lock)
            if profile and profile.type_id == group_id:
                return GroupAccess(group, worker, access, profile)
            if access:
                candidates.append(GroupAccess(group, worker, access, None))
    return max(candidates, key=lambda candidate: candidate.access, default=None)


def find_next_hit(
    tx: Transaction, group_access: GroupAccess, required: Access, *, lock: bool = False
) -> Hit | None:
    """Return the group's oldest HIT that is open to the worker, if they have the `required` access."""
    if group_access.access < required or group_access.status != WorkerStatus.ACTIVE:
        return None
    parameters = {"group": group_access.group.id, "worker": group_access.worker.id, "now": tx.clock()}
    return tx.session.scalar(_LOCK_NEXT if lock else _NEXT, parameters)


def find_accepted_assignment(tx: Transaction, group_access: GroupAccess) -> Assignment | None:
    accepted = list_accepted_assignments(tx, group_access.worker.account, group_access.worker.id)
    return next((assignment for assignment in accepted if assignment.type_id == group_access.group.id), None)


def accept_next_hit(tx: Transaction, group_access: GroupAccess) -> Assignment | None:
    """Accept the group's oldest assignable HIT. Return None if there is none once its lock is held."""
    hit = find_next_hit(tx, group_access, Access.ACCEPT, lock=True)
    if hit is None:
        return None
    with update_hit(tx, hit) as locked:
        return locked.accept(group_access.worker.id)


def submit_assignment(tx: Transaction, assignment_id: str, answer: str) -> bool:
    """Store `answer`. Return False if the assignment was returned or has timed out."""
    hit = tx.session.scalar(LOCK_HIT_OF_ASSIGNMENT, {"assignment": assignment_id})
    if hit is None:
        return False
    with update_hit(tx, hit) as locked:
        if assignment := locked.find_assignment(assignment_id):
            locked.submit(assignment, answer)
        return assignment is not None and assignment.answer is not None


def return_assignments(
    tx: Transaction, worker_id: str, hit_ids: Sequence[str], discard: bool = False
) -> None:
    for hit in lock_hits(tx, hit_ids):
        with update_hit(tx, hit) as locked:
            locked.return_assignment(worker_id, discard)


def return_forbidden_assignments(tx: Transaction, account_name: str, worker_id: str) -> None:
    """Return the assignments that `worker_id` holds in groups that they may no longer accept."""
    forbidden_hit_ids = [
        assignment.hit_id
        for assignment in list_accepted_assignments(tx, account_name, worker_id)
        if is_forbidden(tx, worker_id, tx.get_hit_type(assignment))
    ]
    return_assignments(tx, worker_id, forbidden_hit_ids)


def list_accepted_assignments(tx: Transaction, account_name: str, worker_id: str) -> Sequence[Assignment]:
    return tx.session.scalars(_ACCEPTED_ASSIGNMENTS, {"account": account_name, "worker": worker_id}).all()
