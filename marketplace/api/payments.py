"""Operations on submitted work and on money."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select

from marketplace import money
from marketplace.api.call import ApiCall, Handler, Json, omit_none
from marketplace.api.hits import serialize_hit
from marketplace.assignments import LOCK_HIT_OF_ASSIGNMENT
from marketplace.errors import InvalidParameter
from marketplace.lifecycle import LockedHit, update_hit
from marketplace.models import Assignment, AssignmentStatus, Bonus, Funds, Hit, generate_id


def serialize_assignment(assignment: Assignment) -> Json:
    return omit_none(
        AssignmentId=assignment.id,
        WorkerId=assignment.worker_id,
        HITId=assignment.hit_id,
        AssignmentStatus=assignment.status,
        AutoApprovalTime=assignment.auto_approval_at,
        AcceptTime=assignment.accepted_at,
        SubmitTime=assignment.submitted_at,
        ApprovalTime=assignment.decided_at if assignment.status == AssignmentStatus.APPROVED else None,
        RejectionTime=assignment.decided_at if assignment.status == AssignmentStatus.REJECTED else None,
        Deadline=assignment.deadline,
        Answer=assignment.answer,
        RequesterFeedback=assignment.feedback,
    )


def serialize_bonus(bonus: Bonus) -> Json:
    return {
        "WorkerId": bonus.worker_id,
        "BonusAmount": money.to_dollars(bonus.cents),
        "AssignmentId": bonus.assignment_id,
        "Reason": bonus.reason,
        "GrantTime": bonus.granted_at,
    }


def _get_submitted_assignment(call: ApiCall) -> Assignment:
    """Return the assignment named by AssignmentId. One that is still in progress raises DoesNotExist."""
    assignment = call.get_owned_row(Assignment, "AssignmentId")
    if assignment.status == AssignmentStatus.ACCEPTED:
        raise call.build_not_found_error("AssignmentId")
    return assignment


@contextmanager
def lock_assignment(call: ApiCall) -> Iterator[tuple[LockedHit, Assignment]]:
    hit = call.tx.session.scalar(LOCK_HIT_OF_ASSIGNMENT, {"assignment": call.params["AssignmentId"]})
    if hit is None:
        raise call.build_not_found_error("AssignmentId")
    with update_hit(call.tx, hit) as locked:
        yield locked, _get_submitted_assignment(call)


def get_assignment(call: ApiCall) -> Json:
    assignment = _get_submitted_assignment(call)
    hit = call.tx.session.get_one(Hit, assignment.hit_id)
    return {
        "Assignment": serialize_assignment(assignment),
        "HIT": serialize_hit(hit, call.tx.get_hit_type(hit)),
    }


def list_assignments(call: ApiCall) -> Json:
    query = select(Assignment).where(
        Assignment.hit_id == call.params["HITId"],
        Assignment.account == call.account.name,
        Assignment.submitted_at.is_not(None),
    )
    if statuses := call.params.get("AssignmentStatuses"):
        query = query.where(Assignment.status.in_(set(statuses)))
    page = call.paginate("Assignments", query, Assignment.worker_id, serialize_assignment)
    if not page["NumResults"]:
        call.get_owned_row(Hit, "HITId")  # raises if the HIT does not exist
    return page


def approve_assignment(call: ApiCall) -> None:
    with lock_assignment(call) as (locked, assignment):
        feedback = call.params.get("RequesterFeedback")
        locked.approve(assignment, feedback, call.params.get("OverrideRejection", False))


def reject_assignment(call: ApiCall) -> None:
    with lock_assignment(call) as (locked, assignment):
        locked.reject(assignment, call.params["RequesterFeedback"])


def send_bonus(call: ApiCall) -> None:
    assignment = _get_submitted_assignment(call)
    if assignment.worker_id != call.params["WorkerId"]:
        raise InvalidParameter(f"Assignment {assignment.id} was not submitted by that worker.")
    cents = money.to_cents(call.params["BonusAmount"])
    if not cents:
        raise InvalidParameter("BonusAmount must be at least 0.01.")
    bonus = Bonus(
        id=generate_id(),
        account=call.account.name,
        assignment_id=assignment.id,
        hit_id=assignment.hit_id,
        worker_id=assignment.worker_id,
        cents=cents,
        reason=call.params["Reason"],
        granted_at=call.tx.clock(),
    )
    call.reject_duplicate_token("bonus", bonus.id)
    call.tx.session.add(bonus)
    money.update_funds(call.tx, call.account.name, spent=money.add_fee(call.account, cents))


def list_bonuses(call: ApiCall) -> Json:
    if ("HITId" in call.params) == ("AssignmentId" in call.params):
        raise InvalidParameter("Give either HITId or AssignmentId.")
    if "HITId" in call.params:
        scope = Bonus.hit_id == call.get_owned_row(Hit, "HITId").id
    else:
        scope = Bonus.assignment_id == _get_submitted_assignment(call).id
    return call.paginate("BonusPayments", select(Bonus).where(scope), Bonus.id, serialize_bonus)


def get_account_balance(call: ApiCall) -> Json:
    funds = call.tx.session.get(Funds, call.account.name) or Funds(spent_cents=0, held_cents=0)
    available = money.get_opening_balance(call.account) - funds.spent_cents - funds.held_cents
    return {
        "AvailableBalance": money.to_dollars(max(0, available)),
        "OnHoldBalance": money.to_dollars(funds.held_cents),
    }


OPERATIONS: dict[str, Handler] = {
    "GetAssignment": get_assignment,
    "ListAssignmentsForHIT": list_assignments,
    "ApproveAssignment": approve_assignment,
    "RejectAssignment": reject_assignment,
    "SendBonus": send_bonus,
    "ListBonusPayments": list_bonuses,
    "GetAccountBalance": get_account_balance,
}
