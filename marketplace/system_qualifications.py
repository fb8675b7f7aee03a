"""Amazon's system qualification types, computed from an invitation and the inviting account's records."""

from sqlalchemy import func, select

from marketplace.invitations import Worker
from marketplace.models import Assignment, AssignmentStatus, Requirement
from marketplace.transaction import Transaction

APPROVAL_RATE = "000000000000000000L0"
APPROVED_COUNT = "00000000000000000040"
LOCALE = "00000000000000000071"
ADULT = "00000000000000000060"
MASTERS = ("2F1QJWKUDD8XADTFD2Q0G6UTO95ALH", "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6")  # production, sandbox

NAMES = {
    APPROVAL_RATE: "Worker_PercentAssignmentsApproved",
    APPROVED_COUNT: "Worker_NumberHITsApproved",
    LOCALE: "Worker_Locale",
    ADULT: "Worker_Adult",
    **dict.fromkeys(MASTERS, "Masters"),
}
LOCALE_COMPARATORS = ("EqualTo", "NotEqualTo", "In", "NotIn")

_MIN_DECIDED_FOR_RATE = 100


def compute_score(tx: Transaction, worker: Worker, type_id: str) -> int | None:
    """Return the worker's score for the system type `type_id`, or None if they do not hold it.

    The invitation's score takes precedence, except that approvals on this marketplace add to its count.
    """
    invited_score = worker.scores.get(type_id)
    if type_id == APPROVED_COUNT:
        return (invited_score or 0) + _count_assignments(tx, worker, AssignmentStatus.APPROVED)
    if type_id == APPROVAL_RATE and invited_score is None:
        approved_count = _count_assignments(tx, worker, AssignmentStatus.APPROVED)
        decided_count = approved_count + _count_assignments(tx, worker, AssignmentStatus.REJECTED)
        return 100 if decided_count < _MIN_DECIDED_FOR_RATE else 100 * approved_count // decided_count
    return invited_score


def _count_assignments(tx: Transaction, worker: Worker, status: AssignmentStatus) -> int:
    query = select(func.count()).select_from(Assignment)
    return tx.session.scalar(query.filter_by(worker_id=worker.id, account=worker.account, status=status)) or 0


def meets_locale(requirement: Requirement, worker: Worker) -> bool:
    country, _, subdivision = worker.locale.partition("-")
    is_listed = any(
        locale["Country"] == country and locale.get("Subdivision", subdivision) == subdivision
        for locale in requirement["LocaleValues"]
    )
    return is_listed == (requirement["Comparator"] in ("EqualTo", "In"))
