"""The HIT state machine. Every change to a HIT or its assignments is made here, under its row lock."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Select, bindparam, select

from marketplace import money
from marketplace.errors import InvalidParameter, RequestError
from marketplace.models import Assignment, AssignmentStatus, Hit, HitStatus, HitType, generate_id
from marketplace.transaction import Transaction

DAY_SECONDS = 24 * 3600
MAX_LIFETIME_SECONDS = 365 * DAY_SECONDS
_OVERRIDE_WINDOW_SECONDS = 30 * DAY_SECONDS
_NOT_DELETED = [status for status in HitStatus if status != HitStatus.DISPOSED]

_UNSETTLED = (
    select(Assignment)
    .where(
        Assignment.hit_id == bindparam("hit_id"),
        Assignment.decided_at.is_(None),
    )
    .execution_options(populate_existing=True)
)  # refresh rows that were loaded before the lock was taken


def select_hit_for_update(*conditions: ColumnElement[bool]) -> Select[Hit]:
    return select(Hit).where(*conditions).with_for_update()


def lock_hits(tx: Transaction, hit_ids: Sequence[str]) -> Sequence[Hit]:
    return tx.session.scalars(select_hit_for_update(Hit.id.in_(hit_ids)).order_by(Hit.account, Hit.id)).all()


def create_hit(
    tx: Transaction,
    hit_id: str,
    hit_type: HitType,
    question: str,
    annotation: str | None,
    max_assignments: int,
    lifetime: int,
) -> Hit:
    """Insert a HIT that expires in `lifetime` seconds, and hold the funds for `max_assignments`."""
    now = tx.clock()
    account = tx.config.get_account(hit_type.account)
    hit = Hit(
        id=hit_id,
        position=hit_id,
        account=account.name,
        type_id=hit_type.id,
        question=question,
        annotation=annotation,
        max_assignments=max_assignments,
        cost_cents=money.add_fee(account, hit_type.reward_cents, max_assignments),
        created_at=now,
        expires_at=now + lifetime,
        expired=False,
        in_progress=0,
        undecided=0,
        decided=0,
        held_cents=0,
    )
    tx.session.add(hit)
    LockedHit(tx, hit).save()
    return hit


@contextmanager
def update_hit(tx: Transaction, hit: Hit) -> Iterator["LockedHit"]:
    """Yield `hit`, which must be row-locked, with due transitions applied; save it on exit."""
    locked = LockedHit(tx, hit)
    yield locked
    locked.save()


class LockedHit:
    """A row-locked HIT. `save` derives its status, counters and held funds from its unsettled assignments."""

    def __init__(self, tx: Transaction, hit: Hit) -> None:
        self.hit = hit
        self._tx = tx
        self._now = tx.clock()
        self._charged_cents = 0
        self._unsettled: list[Assignment] = []
        if hit.in_progress or hit.undecided:
            self._unsettled += tx.session.scalars(_UNSETTLED, {"hit_id": hit.id})
        self._apply_clock()

    def find_assignment(self, assignment_id: str) -> Assignment | None:
        assignment = self._tx.session.get(Assignment, assignment_id)
        return None if assignment in self._tx.session.deleted else assignment

    def accept(self, worker_id: str) -> Assignment | None:
        """Create an assignment for `worker_id`. Return None if the HIT has no free slot."""
        if not self.hit.free_slots:
            return None
        assignment = Assignment(
            id=generate_id(),
            account=self.hit.account,
            hit_id=self.hit.id,
            type_id=self.hit.type_id,
            worker_id=worker_id,
            status=AssignmentStatus.ACCEPTED,
            accepted_at=self._now,
            deadline=self._now + self._tx.get_hit_type(self.hit).duration,
        )
        self._tx.session.add(assignment)
        self._unsettled.append(assignment)
        return assignment

    def return_assignment(self, worker_id: str, discard: bool = False) -> None:
        """End the accepted assignment of `worker_id`. `discard` deletes it even under `submit_on_exit`."""
        for assignment in self._filter_unsettled(AssignmentStatus.ACCEPTED):
            if assignment.worker_id == worker_id:
                self._exit_assignment(assignment, discard)

    def submit(self, assignment: Assignment, answer: str | None) -> None:
        """Store `answer`. A repeated submission is ignored."""
        if assignment.status == AssignmentStatus.ACCEPTED:
            assignment.status = AssignmentStatus.SUBMITTED
            assignment.answer = answer
            assignment.submitted_at = self._now
            assignment.auto_approval_at = self._now + self._tx.get_hit_type(self.hit).auto_approval_delay

    def approve(self, assignment: Assignment, feedback: str | None, override_rejection: bool) -> None:
        if override_rejection and assignment.status == AssignmentStatus.REJECTED:
            self._require_status(*_NOT_DELETED)
            if self._now > (assignment.submitted_at or 0) + _OVERRIDE_WINDOW_SECONDS:
                raise RequestError(
                    "InvalidAssignmentState", "A rejection can be overridden for 30 days from submission."
                )
        else:
            self._mark_decided(assignment)
        assignment.feedback = feedback
        self._mark_approved(assignment, self._now)

    def approve_partially(self, assignment: Assignment, reward_cents: int) -> None:
        """Approve `assignment` for `reward_cents` instead of the HIT's reward, and release the rest."""
        if reward_cents > self._tx.get_hit_type(self.hit).reward_cents:
            raise InvalidParameter("Reward cannot exceed the HIT's reward.")
        self._mark_decided(assignment)
        assignment.partial_reward_cents = reward_cents
        self._mark_approved(assignment, self._now)

    def reject(self, assignment: Assignment, feedback: str) -> None:
        self._mark_decided(assignment)
        assignment.status = AssignmentStatus.REJECTED
        assignment.decided_at = self._now
        assignment.feedback = feedback

    def add_assignments(self, count: int) -> None:
        self._require_status(*_NOT_DELETED)
        if self.hit.max_assignments < money.SURCHARGE_MIN_ASSIGNMENTS <= self.hit.max_assignments + count:
            raise RequestError(
                "InvalidMaximumAssignmentsIncrease",
                "A HIT created with fewer than 10 assignments cannot be extended to 10 or more.",
            )
        self.hit.max_assignments += count

    def set_expiration(self, timestamp: float) -> None:
        self._require_status(*_NOT_DELETED)
        if timestamp <= self._now:
            self.hit.expires_at = min(self.hit.expires_at, self._now)
        elif self.hit.expires_at <= timestamp <= self._now + MAX_LIFETIME_SECONDS:
            self.hit.expires_at = timestamp
            self.hit.expired = False
        else:
            raise InvalidParameter(
                "ExpireAt must be in the past, or between the HIT's expiration and a year from now."
            )

    def mark_reviewing(self, revert: bool) -> None:
        self._require_status(HitStatus.REVIEWING if revert else HitStatus.REVIEWABLE)
        self.hit.status = HitStatus.REVIEWABLE if revert else HitStatus.REVIEWING

    def dispose(self) -> None:
        self._require_status(HitStatus.REVIEWABLE, HitStatus.REVIEWING)
        if self.hit.undecided:
            raise RequestError("InvalidHITState", "Approve or reject every submitted assignment first.")
        self.hit.status = HitStatus.DISPOSED

    def save(self) -> None:
        self._apply_clock()
        hit = self.hit
        transition_times = [row.deadline for row in self._filter_unsettled(AssignmentStatus.ACCEPTED)]
        transition_times += [row.auto_approval_at for row in self._unsettled if row.auto_approval_at]
        hit.due_at = min(
            transition_times if hit.expired else [*transition_times, hit.expires_at], default=None
        )
        held_before = hit.held_cents
        hit.held_cents = hit.cost_cents * (hit.free_slots + len(self._unsettled))
        money.update_funds(
            self._tx, hit.account, spent=self._charged_cents, held=hit.held_cents - held_before
        )

    def _apply_clock(self) -> None:
        hit = self.hit
        # `expired` is stored, so that a process whose clock lags cannot reopen the HIT.
        hit.expired |= hit.expires_at <= self._now
        for assignment in self._filter_unsettled(AssignmentStatus.ACCEPTED):
            if assignment.deadline <= self._now:
                self._exit_assignment(assignment)
        for assignment in self._filter_unsettled(AssignmentStatus.SUBMITTED):
            if (approval_time := assignment.auto_approval_at) is not None and approval_time <= self._now:
                self._mark_decided(assignment)
                self._mark_approved(assignment, approval_time)

        hit.in_progress = len(self._filter_unsettled(AssignmentStatus.ACCEPTED))
        hit.undecided = len(self._unsettled) - hit.in_progress
        if hit.free_slots:
            hit.status = HitStatus.ASSIGNABLE
        elif hit.in_progress:
            hit.status = HitStatus.UNASSIGNABLE
        elif hit.status not in (HitStatus.REVIEWING, HitStatus.DISPOSED):
            hit.status = HitStatus.REVIEWABLE

    def _filter_unsettled(self, status: AssignmentStatus) -> list[Assignment]:
        return [assignment for assignment in self._unsettled if assignment.status == status]

    def _exit_assignment(self, assignment: Assignment, discard: bool = False) -> None:
        if self._tx.get_hit_type(self.hit).submit_on_exit and not discard:
            self.submit(assignment, None)
            assignment.auto_approval_at = None  # only the requester knows what it is worth
        else:
            self._unsettled.remove(assignment)
            self._tx.session.delete(assignment)

    def _mark_decided(self, assignment: Assignment) -> None:
        if assignment.status != AssignmentStatus.SUBMITTED:
            raise RequestError(
                "InvalidAssignmentState",
                f"This operation can be called with a status of: Submitted. It is {assignment.status}.",
            )
        self._unsettled.remove(assignment)
        self.hit.decided += 1

    def _mark_approved(self, assignment: Assignment, timestamp: float) -> None:
        assignment.status = AssignmentStatus.APPROVED
        assignment.decided_at = timestamp
        account = self._tx.config.get_account(self.hit.account)
        self._charged_cents += money.compute_charge(account, self.hit, assignment)

    def _require_status(self, *allowed: HitStatus) -> None:
        if self.hit.status not in allowed:
            raise RequestError(
                "InvalidHITState",
                f"This HIT is currently in the state '{self.hit.status}'. "
                f"This operation can be called with a status of: {', '.join(allowed)}.",
            )
