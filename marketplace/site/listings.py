"""What the task list shows one person: HIT groups, notices and earnings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import bindparam, func, select

from marketplace.access import Access
from marketplace.assignments import (
    IS_OPEN_TO_WORKER,
    GroupAccess,
    find_group_access,
    list_accepted_assignments,
)
from marketplace.invitations import Worker
from marketplace.models import Assignment, AssignmentStatus, Bonus, Hit, HitType, WorkerProfile, WorkerStatus
from marketplace.qualification_requests import list_requestable_types
from marketplace.transaction import Transaction

_OPEN_COUNTS = (
    select(Hit.type_id, func.count())
    .where(Hit.account == bindparam("account"), IS_OPEN_TO_WORKER)
    .group_by(Hit.type_id)
)


@dataclass(frozen=True)
class Listing:
    group_access: GroupAccess
    hit_count: int  # including the one in progress
    started: bool
    requestable: bool  # the worker may request a missing qualification


@dataclass
class Earnings:
    submitted_count: int = 0
    paid_cents: Counter[str] = field(default_factory=Counter)  # by currency
    pending_cents: Counter[str] = field(default_factory=Counter)


def list_groups(tx: Transaction, workers: Sequence[Worker]) -> list[Listing]:
    """Return the groups with HITs for `workers`, and those that they were invited to."""
    listings = []
    for worker in workers:
        counts = dict(
            tx.session.execute(_OPEN_COUNTS, {"account": worker.account, "worker": worker.id}).all()
        )
        started = {row.type_id for row in list_accepted_assignments(tx, worker.account, worker.id)}
        profile = tx.session.get(WorkerProfile, (worker.account, worker.id))
        invited = {profile.type_id} if profile and profile.type_id else set()
        for group_id in counts.keys() | started | invited:
            group_access = find_group_access(tx, workers, group_id)
            if group_access and group_access.worker == worker:
                is_offered = group_access.access and group_access.status == WorkerStatus.ACTIVE
                hit_count = (counts.get(group_id, 0) if is_offered else 0) + (group_id in started)
                requestable = Access.NONE < group_access.access < Access.ACCEPT and bool(
                    list_requestable_types(tx, worker.id, group_access.group)
                )
                listings.append(Listing(group_access, hit_count, group_id in started, requestable))
    return sorted(listings, key=_get_sort_key)


def list_notices(tx: Transaction, workers: Sequence[Worker]) -> list[str]:
    """Return the notices for `workers` that are about no group."""
    profiles = [tx.session.get(WorkerProfile, (worker.account, worker.id)) for worker in workers]
    return [profile.notice for profile in profiles if profile and profile.notice and not profile.type_id]


def sum_earnings(tx: Transaction, workers: Sequence[Worker]) -> Earnings:
    earnings = Earnings()
    reward = func.coalesce(Assignment.partial_reward_cents, HitType.reward_cents)
    for worker in workers:
        is_own = (Assignment.worker_id == worker.id) & (Assignment.account == worker.account)
        rewards = (
            select(Assignment.status, HitType.currency, func.count(), func.sum(reward))
            .join(HitType, HitType.id == Assignment.type_id)
            # What an exit is worth is unknown until the requester approves it.
            .where(is_own, Assignment.answer.is_not(None) | (Assignment.status == AssignmentStatus.APPROVED))
            .group_by(Assignment.status, HitType.currency)
        )
        for status, currency, count, cents in tx.session.execute(rewards):
            earnings.submitted_count += count
            if status == AssignmentStatus.APPROVED:
                earnings.paid_cents[currency] += int(cents)
            elif status == AssignmentStatus.SUBMITTED:
                earnings.pending_cents[currency] += int(cents)
        bonuses = (
            select(HitType.currency, func.sum(Bonus.cents))
            .join_from(Bonus, Assignment)
            .join(HitType, HitType.id == Assignment.type_id)
            .where(Bonus.worker_id == worker.id, Bonus.account == worker.account)
            .group_by(HitType.currency)
        )
        earnings.paid_cents.update({currency: int(cents) for currency, cents in tx.session.execute(bonuses)})
    return earnings


def _get_sort_key(listing: Listing) -> tuple[bool, bool, str, str]:
    group = listing.group_access.group
    return not listing.started, not listing.hit_count, group.title, group.id
