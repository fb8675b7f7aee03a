"""Granting qualifications, and workers' requests for them."""

from sqlalchemy import select

from marketplace.access import list_unmet_requirements
from marketplace.models import HitType, Qualification, QualificationRequest, QualificationType, generate_id
from marketplace.transaction import Transaction


def grant_qualification(tx: Transaction, type_id: str, worker_id: str, score: int) -> None:
    values = {"value": score, "revoked": False, "granted_at": tx.clock()}
    tx.upsert(Qualification, {"type_id": type_id, "worker_id": worker_id}, values)


def list_requestable_types(tx: Transaction, worker_id: str, group: HitType) -> list[QualificationType]:
    """Return the types that `worker_id` lacks for `group` and may request now."""
    types = [
        tx.session.get_one(QualificationType, requirement["QualificationTypeId"])
        for requirement in list_unmet_requirements(tx, worker_id, group)
        if requirement["Comparator"] != "DoesNotExist"
    ]
    return [row for row in types if _may_request(tx, worker_id, row)]


def request_qualifications(tx: Transaction, worker_id: str, group: HitType) -> None:
    """Request every type in `list_requestable_types`. An auto-granted type is granted at once."""
    for row in list_requestable_types(tx, worker_id, group):
        values = {"id": generate_id(), "account": row.account, "submitted_at": tx.clock()}
        key = {"type_id": row.id, "worker_id": worker_id}
        tx.upsert(QualificationRequest, key, values | {"pending": row.auto_granted_value is None})
        if row.auto_granted_value is not None:
            grant_qualification(tx, row.id, worker_id, row.auto_granted_value)


def _may_request(tx: Transaction, worker_id: str, row: QualificationType) -> bool:
    if row.deleted or row.status != "Active":
        return False
    previous = tx.session.scalar(select(QualificationRequest).filter_by(type_id=row.id, worker_id=worker_id))
    if previous is None:
        # An automatic grant must not overwrite a score, or a revocation, that the requester has set.
        return row.auto_granted_value is None or tx.session.get(Qualification, (row.id, worker_id)) is None
    if previous.pending or row.retry_delay is None:
        return False
    return previous.submitted_at + row.retry_delay <= tx.clock()
