"""SQLAlchemy models. Times are epoch seconds and amounts are integer cents."""

import base64
import secrets
import time
from enum import StrEnum
from typing import Annotated, Any

from sqlalchemy import (
    JSON,
    BigInteger,
    CheckConstraint,
    Double,
    ForeignKey,
    Index,
    MetaData,
    Text,
    UniqueConstraint,
    false,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, registry

from perc_db import NAMING_CONVENTION

ID_PATTERN = "[A-Z0-9]{1,64}"

Key = Annotated[str, mapped_column(primary_key=True)]
Requirement = dict[str, Any]  # a QualificationRequirement, as the API gives it


def encode_id(raw: bytes) -> str:
    return base64.b32hexencode(raw).decode()[:30]


def generate_id() -> str:
    """Return an id that sorts by creation time and ends in 94 random bits, so it is unguessable."""
    return encode_id((time.time_ns() // 1000).to_bytes(7) + secrets.token_bytes(12))


class HitStatus(StrEnum):
    ASSIGNABLE = "Assignable"
    UNASSIGNABLE = "Unassignable"
    REVIEWABLE = "Reviewable"
    REVIEWING = "Reviewing"
    DISPOSED = "Disposed"


class AssignmentStatus(StrEnum):
    ACCEPTED = "Accepted"
    SUBMITTED = "Submitted"
    APPROVED = "Approved"
    REJECTED = "Rejected"


class Base(DeclarativeBase):
    registry = registry(
        metadata=MetaData(naming_convention=NAMING_CONVENTION),
        type_annotation_map={str: Text, int: BigInteger, float: Double},
    )


class AccountScoped(Base):
    """A row that only one account can see."""

    __abstract__ = True

    id: Mapped[Key] = mapped_column(sort_order=-1)
    account: Mapped[str] = mapped_column(sort_order=-1)


class Funds(Base):
    """Running totals, so that a balance check reads one row."""

    __tablename__ = "market_funds"
    __table_args__ = (CheckConstraint("spent_cents >= 0 AND held_cents >= 0", name="not_negative"),)

    account: Mapped[Key]
    spent_cents: Mapped[int] = mapped_column(default=0)
    held_cents: Mapped[int] = mapped_column(default=0)


class HitType(AccountScoped):
    __tablename__ = "market_hit_types"

    title: Mapped[str]
    description: Mapped[str]
    keywords: Mapped[str]
    reward_cents: Mapped[int]
    duration: Mapped[int]
    auto_approval_delay: Mapped[int]
    requirements: Mapped[list[Requirement]] = mapped_column(JSON)
    notification: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # never sent
    notification_active: Mapped[bool] = mapped_column(server_default=false())

    # Set by the UpdateListing extension.
    currency: Mapped[str] = mapped_column(server_default="USD")
    submit_on_exit: Mapped[bool] = mapped_column(server_default=false())
    listing_revision: Mapped[int] = mapped_column(server_default="0")


class Hit(AccountScoped):
    __tablename__ = "market_hits"
    __table_args__ = (
        CheckConstraint("in_progress + undecided + decided <= max_assignments", name="not_overbooked"),
        Index(None, "account", "id"),
        Index(None, "account", "status", "position"),
        Index(None, "type_id", "status", "position"),
    )

    type_id: Mapped[str] = mapped_column(ForeignKey(HitType.id))
    # A copy of `id` that only the status indexes contain. With ORDER BY id, Postgres may scan the
    # whole primary key instead of using them.
    position: Mapped[str]
    question: Mapped[str]
    annotation: Mapped[str | None]
    max_assignments: Mapped[int]
    cost_cents: Mapped[int]  # of one assignment, fee included
    created_at: Mapped[float]
    expires_at: Mapped[float]

    # Maintained by marketplace.lifecycle.
    status: Mapped[str]
    expired: Mapped[bool]
    in_progress: Mapped[int]
    undecided: Mapped[int]
    decided: Mapped[int]
    held_cents: Mapped[int]
    due_at: Mapped[float | None] = mapped_column(index=True)  # the next time-based transition

    @property
    def free_slots(self) -> int:
        taken = self.in_progress + self.undecided + self.decided
        return 0 if self.expired else self.max_assignments - taken


_IN_PROGRESS = text("status = 'Accepted'")


class Assignment(AccountScoped):
    """One worker's claim on a HIT. A return or timeout deletes it, unless its type has `submit_on_exit`."""

    __tablename__ = "market_assignments"
    __table_args__ = (
        UniqueConstraint("hit_id", "worker_id"),
        Index(None, "worker_id", "status"),
        Index(
            "uq_market_assignments_one_in_hand",
            "type_id",
            "worker_id",
            unique=True,
            sqlite_where=_IN_PROGRESS,
            postgresql_where=_IN_PROGRESS,
        ),
    )

    hit_id: Mapped[str] = mapped_column(ForeignKey(Hit.id))
    type_id: Mapped[str]
    worker_id: Mapped[str]
    status: Mapped[str]
    accepted_at: Mapped[float]
    deadline: Mapped[float]
    submitted_at: Mapped[float | None]
    auto_approval_at: Mapped[float | None]
    decided_at: Mapped[float | None]
    answer: Mapped[str | None]  # None if it was submitted on exit
    feedback: Mapped[str | None]
    partial_reward_cents: Mapped[int | None]  # if it was approved for less than the whole reward


class Bonus(AccountScoped):
    __tablename__ = "market_bonuses"

    assignment_id: Mapped[str] = mapped_column(ForeignKey(Assignment.id), index=True)
    hit_id: Mapped[str] = mapped_column(index=True)
    worker_id: Mapped[str] = mapped_column(index=True)
    cents: Mapped[int]
    reason: Mapped[str]
    granted_at: Mapped[float]


class QualificationType(AccountScoped):
    __tablename__ = "market_qualification_types"
    __table_args__ = (UniqueConstraint("account", "name"),)

    name: Mapped[str]
    description: Mapped[str]
    keywords: Mapped[str]
    status: Mapped[str]
    created_at: Mapped[float]
    deleted: Mapped[bool] = mapped_column(server_default=false())  # the row stays for the HITs that use it
    auto_granted_value: Mapped[int | None]  # None unless requests are granted automatically
    retry_delay: Mapped[int | None]  # seconds between one worker's requests; None allows only one


class Qualification(Base):
    __tablename__ = "market_qualifications"

    type_id: Mapped[Key] = mapped_column(ForeignKey(QualificationType.id))
    worker_id: Mapped[Key]
    value: Mapped[int]
    revoked: Mapped[bool]
    granted_at: Mapped[float]


class QualificationRequest(AccountScoped):
    """A worker's latest request for a qualification."""

    __tablename__ = "market_qualification_requests"
    __table_args__ = (UniqueConstraint("type_id", "worker_id"),)

    type_id: Mapped[str] = mapped_column(ForeignKey(QualificationType.id))
    worker_id: Mapped[str]
    submitted_at: Mapped[float]
    pending: Mapped[bool]


class WorkerStatus(StrEnum):
    ACTIVE = "Active"
    WAITING = "Waiting"  # no HIT now; the site keeps polling
    CLOSED = "Closed"  # no HIT is to be expected


class WorkerProfile(Base):
    """What a requester has set for one worker with the UpdateListing extension."""

    __tablename__ = "market_worker_profiles"

    account: Mapped[Key]
    worker_id: Mapped[Key]
    name: Mapped[str]
    link_version: Mapped[int]  # links and cookies with a lower version are refused
    type_id: Mapped[str | None] = mapped_column(ForeignKey(HitType.id))  # the group that `status` is about
    status: Mapped[str]
    notice: Mapped[str]
    history_url: Mapped[str | None]


class Block(Base):
    __tablename__ = "market_blocks"

    account: Mapped[Key]
    worker_id: Mapped[Key]
    reason: Mapped[str]


class RequestToken(Base):
    __tablename__ = "market_request_tokens"

    account: Mapped[Key]
    purpose: Mapped[Key]
    token: Mapped[Key]
    result_id: Mapped[str]
    used_at: Mapped[float]
