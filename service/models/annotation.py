"""Slots, leases, the question queue and workers."""

from typing import Any, Literal

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, Cents, ProjectId, ProjectKey, Serial, Timestamp, generate_id

SlotState = Literal["reserved", "open", "submitted", "paid", "released"]
WorkerStatus = Literal["active", "revoked", "blocked"]

OWNER_ID = "owner"  # the worker under whom the owner's own answers are stored

UNFILLED_STATES: tuple[SlotState, ...] = ("reserved", "open")
UNSETTLED_STATES: tuple[SlotState, ...] = (*UNFILLED_STATES, "submitted")


class Slot(Base):
    """One paid unit of work for one worker: a HIT, or a Prolific session. Its id is its request token."""

    __tablename__ = "slots"
    __table_args__ = (
        Index(None, "project_id", "state"),
        UniqueConstraint("project_id", "external_id"),
        UniqueConstraint("project_id", "assignment_id"),  # no piece of work is paid from two slots
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=generate_id)
    project_id: Mapped[ProjectId]
    created_at: Mapped[Timestamp]
    state: Mapped[SlotState] = mapped_column(default="reserved")
    price: Mapped[Cents]
    public_url: Mapped[str]  # the service's URL when this slot was published
    attempts: Mapped[int] = mapped_column(default=0)  # to publish it; any of them may have succeeded
    attempted_at: Mapped[Timestamp | None]
    lease_limit_reached: Mapped[bool] = mapped_column("spoiled", default=False)  # it can open no more leases
    withdrawn: Mapped[bool] = mapped_column(default=False)
    external_id: Mapped[str | None]
    assignment_id: Mapped[str | None]
    worker: Mapped[str | None]
    answers: Mapped[int] = mapped_column(default=0)  # of finished work; in a released slot it went unpaid
    partial_reward: Mapped[Cents | None]  # owed for a partly answered slot; None is the whole reward


class Lease(Base):
    """The pairs that one worker was shown in one slot, and their drafts."""

    __tablename__ = "leases"
    __table_args__ = (UniqueConstraint("slot_id", "worker"), Index(None, "project_id", "expires_at"))

    id: Mapped[str] = mapped_column(primary_key=True, default=generate_id)
    project_id: Mapped[ProjectId]
    slot_id: Mapped[str] = mapped_column(ForeignKey("slots.id"))
    worker: Mapped[str]
    expires_at: Mapped[Timestamp | None]  # None once it holds no questions
    pairs: Mapped[dict[str, Any]]  # form field: [left, right], in the order and on the sides shown
    drafts: Mapped[dict[str, Any]]  # form field: {answer, seconds}


class Question(Base):
    """A queued request for one answer. The row is deleted when it is answered; events keep the history."""

    __tablename__ = "questions"
    __table_args__ = (UniqueConstraint("project_id", "left", "right", "worker"),)

    id: Mapped[Serial]
    project_id: Mapped[ProjectId]
    left: Mapped[int]
    right: Mapped[int]
    reason: Mapped[str]
    lease_id: Mapped[str | None] = mapped_column(ForeignKey("leases.id"), index=True)
    worker: Mapped[str | None]  # the lease's, so that nobody can hold two copies of a pair


class Worker(Base):
    __tablename__ = "workers"

    project_id: Mapped[ProjectKey]
    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    invited: Mapped[bool] = mapped_column(default=False)
    status: Mapped[WorkerStatus] = mapped_column(default="active")
    synced: Mapped[bool] = mapped_column(default=True)  # the provider knows this status
    trusted: Mapped[bool] = mapped_column(default=False)  # the owner lifted a block, so it stays lifted
    excluded: Mapped[bool] = mapped_column(default=False)  # their answers are ignored
    link_version: Mapped[int] = mapped_column(default=0, server_default="0")  # incremented to void old links
    answers: Mapped[int] = mapped_column(default=0)
    seconds: Mapped[float] = mapped_column(default=0.0)
    slots: Mapped[int] = mapped_column(default=0)

    @hybrid_property
    def is_eligible(self) -> bool:
        """Whether the worker may be given new pairs."""
        return (self.status == "active") & (self.excluded == False)  # noqa: E712 (also an SQL expression)
