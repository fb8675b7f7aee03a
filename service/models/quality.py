"""The owner's own decisions, and audits of the result."""

from typing import Any, Literal

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, ProjectId, ProjectKey, Timestamp, generate_id
from service.models.projects import ReasonCode

OverrideKind = Literal["merge", "split", "never_merge", "remove", "confirm"]


class Override(Base):
    """One decision. The engine learns of it through the bind and unbind events that it causes."""

    __tablename__ = "overrides"
    __table_args__ = (Index(None, "project_id", "event"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=generate_id)
    project_id: Mapped[ProjectId]
    created_at: Mapped[Timestamp]
    kind: Mapped[OverrideKind]
    records: Mapped[list[str]]  # the ids that the owner named
    bindings: Mapped[list[Any]]  # [left, right, same], by record number
    note: Mapped[str]
    event: Mapped[int]  # the last event of making it, or of undoing it
    undone_at: Mapped[Timestamp | None]


class ActiveConstraint(Base):
    """One of the `bindings` of an override that is in force, indexed by either record."""

    __tablename__ = "active_constraints"
    __table_args__ = (Index(None, "project_id", "right"), Index(None, "override_id"))

    project_id: Mapped[ProjectKey]
    left: Mapped[int] = mapped_column(primary_key=True)
    right: Mapped[int] = mapped_column(primary_key=True)
    override_id: Mapped[str] = mapped_column(primary_key=True)
    same: Mapped[bool]


class Audit(Base):
    """A measurement of one round's clustering. Its answers are events that the engine never sees."""

    __tablename__ = "audits"

    project_id: Mapped[ProjectKey]
    number: Mapped[int] = mapped_column(primary_key=True)  # from 1
    created_at: Mapped[Timestamp]
    finished_at: Mapped[Timestamp | None]
    since: Mapped[int]  # its own events come after this one
    wanted: Mapped[int]
    answers: Mapped[int] = mapped_column(default=0)
    answers_before: Mapped[int]  # that the project had bought
    automatic: Mapped[bool] = mapped_column(default=False)  # begun to check target_f1
    previous_reason_code: Mapped[ReasonCode | None]  # set if a finished project was resumed only for this
    round: Mapped[int | None]  # None until the sample is drawn
    strata: Mapped[list[Any]] = mapped_column(default=list, deferred=True)
    drawn: Mapped[list[Any]] = mapped_column(default=list)
    unanswerable: Mapped[int] = mapped_column(default=0)  # sampled pairs that the whole team had seen
    quality: Mapped[dict[str, Any]] = mapped_column(default=dict)
