"""The two append-only histories: what was asked and said, and what it cost."""

from typing import Literal

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, Cents, ProjectId, ProjectKey, Serial, Timestamp

EventKind = Literal[
    "question",
    "answer",
    "release",
    "retire",
    "bind",
    "unbind",
    "exclude",
    "include",
    "append",
    "revise",
    "recluster",
    "update",  # record `left` changed; answers about it still count if `same`
    "erase",  # some records were erased
]

_ANSWERS = text("kind = 'answer'")


class Event(Base):
    """One step of a project's story. Replaying these in order rebuilds the engine."""

    __tablename__ = "events"
    __table_args__ = (
        Index(
            "one_opinion_a_pair",
            *("project_id", "left", "right", "worker", "superseded_by"),
            unique=True,
            sqlite_where=_ANSWERS,
            postgresql_where=_ANSWERS,
        ),
        CheckConstraint('"left" < "right"', name="ordered_pair"),
    )

    project_id: Mapped[ProjectKey]
    number: Mapped[int] = mapped_column(primary_key=True)  # from 1, without gaps
    at: Mapped[Timestamp]
    kind: Mapped[EventKind]
    left: Mapped[int | None]
    right: Mapped[int | None]
    worker: Mapped[str | None]
    same: Mapped[bool | None]
    reason: Mapped[str | None]  # why the question was chosen; else whether it is an audit's, or imported
    seconds: Mapped[float | None]  # how long the answer took
    # The number of the event that replaced this answer, or 0. Not NULL, which a unique index would ignore.
    superseded_by: Mapped[int] = mapped_column(server_default="0")


class LedgerEntry(Base):
    __tablename__ = "ledger"
    __table_args__ = (
        UniqueConstraint("slot_id", "closes"),  # a slot is reserved once, then paid or released once
        CheckConstraint("closes = (kind <> 'reserve')", name="closes_follows_kind"),
        Index(None, "project_id", "id"),
    )

    id: Mapped[Serial]
    project_id: Mapped[ProjectId]
    slot_id: Mapped[str | None] = mapped_column(ForeignKey("slots.id"))  # None for a language model's cents
    at: Mapped[Timestamp]
    kind: Mapped[Literal["reserve", "pay", "release", "model"]]
    closes: Mapped[bool]
    cents: Mapped[Cents]
