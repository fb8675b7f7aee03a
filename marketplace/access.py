"""Evaluation of worker blocks and qualification requirements."""

from collections.abc import Callable
from enum import IntEnum

from sqlalchemy import bindparam, select

from marketplace import system_qualifications
from marketplace.invitations import Worker
from marketplace.models import Block, HitType, Qualification, Requirement
from marketplace.transaction import Transaction


class Access(IntEnum):
    NONE = 0
    DISCOVER = 1
    PREVIEW = 2
    ACCEPT = 3


_ACCESS_WHEN_UNMET = {
    "Accept": Access.PREVIEW,
    "PreviewAndAccept": Access.DISCOVER,
    "DiscoverPreviewAndAccept": Access.NONE,
}
_COMPARATORS: dict[str, Callable[[int, list[int]], bool]] = {
    "Exists": lambda value, operands: True,
    "DoesNotExist": lambda value, operands: False,
    "LessThan": lambda value, operands: value < operands[0],
    "LessThanOrEqualTo": lambda value, operands: value <= operands[0],
    "GreaterThan": lambda value, operands: value > operands[0],
    "GreaterThanOrEqualTo": lambda value, operands: value >= operands[0],
    "EqualTo": lambda value, operands: value in operands,
    "NotEqualTo": lambda value, operands: value not in operands,
    "In": lambda value, operands: value in operands,
    "NotIn": lambda value, operands: value not in operands,
}

_BLOCKED = select(Block.worker_id).where(
    Block.account == bindparam("account"), Block.worker_id == bindparam("worker")
)
_SCORE = select(Qualification.value).where(
    Qualification.type_id == bindparam("type"),
    Qualification.worker_id == bindparam("worker"),
    ~Qualification.revoked,
)
_LOCKED_SCORE = _SCORE.with_for_update(read=True)


def get_access(tx: Transaction, worker: Worker, group: HitType, *, lock: bool = False) -> Access:
    """Return what `worker` may do with the HITs of `group`.

    With `lock`, the qualification rows are share-locked, so a concurrent revocation waits for this
    transaction and sees the assignment that it accepts.
    """
    if _is_blocked(tx, group.account, worker.id):
        return Access.NONE
    unmet = list_unmet_requirements(tx, worker.id, group, lock=lock) + [
        requirement
        for requirement in group.requirements
        if _is_system(requirement) and not _meets_system_requirement(tx, worker, requirement)
    ]
    return min((_ACCESS_WHEN_UNMET[item["ActionsGuarded"]] for item in unmet), default=Access.ACCEPT)


def is_forbidden(tx: Transaction, worker_id: str, group: HitType) -> bool:
    """Return whether a block, or one of the account's own qualifications, bars `worker_id` from `group`."""
    return _is_blocked(tx, group.account, worker_id) or bool(list_unmet_requirements(tx, worker_id, group))


def list_unmet_requirements(
    tx: Transaction, worker_id: str, group: HitType, *, lock: bool = False
) -> list[Requirement]:
    """Return the requirements of `group` on the account's own qualifications that `worker_id` fails."""
    query = _LOCKED_SCORE if lock else _SCORE
    return [
        requirement
        for requirement in group.requirements
        if not _is_system(requirement)
        and not _accepts_score(
            requirement,
            tx.session.scalar(query, {"type": requirement["QualificationTypeId"], "worker": worker_id}),
        )
    ]


def _is_blocked(tx: Transaction, account_name: str, worker_id: str) -> bool:
    return tx.session.scalar(_BLOCKED, {"account": account_name, "worker": worker_id}) is not None


def _is_system(requirement: Requirement) -> bool:
    return requirement["QualificationTypeId"] in system_qualifications.NAMES


def _meets_system_requirement(tx: Transaction, worker: Worker, requirement: Requirement) -> bool:
    type_id = requirement["QualificationTypeId"]
    if type_id == system_qualifications.LOCALE:
        return system_qualifications.meets_locale(requirement, worker)
    return _accepts_score(requirement, system_qualifications.compute_score(tx, worker, type_id))


def _accepts_score(requirement: Requirement, score: int | None) -> bool:
    comparator: str = requirement["Comparator"]
    if score is None:
        return comparator == "DoesNotExist"
    return _COMPARATORS[comparator](score, requirement.get("IntegerValues", []))
