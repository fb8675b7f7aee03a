"""The result, round by round. Each round stores only what it changed."""

from typing import Any, Literal

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, Cents, ProjectId, ProjectKey, Serial, Timestamp


class Round(Base):
    __tablename__ = "rounds"

    project_id: Mapped[ProjectKey]
    number: Mapped[int] = mapped_column(primary_key=True)  # from 0
    at: Mapped[Timestamp]
    seen_events: Mapped[int]  # the clustering reflects the events up to this one
    draft: Mapped[bool] = mapped_column(default=False)  # a preview, under options that may yet change
    engine_version: Mapped[int]
    answers: Mapped[int]
    overruled_answers: Mapped[int] = mapped_column(default=0)  # that the clustering contradicts
    spent: Mapped[Cents]
    entities: Mapped[int]
    next_entity: Mapped[int]  # the lowest entity id that has never been used
    reliability: Mapped[float]
    unseparated: Mapped[float]  # cluster pairs with no answer between them; may pass 2**31
    likelihood: Mapped[float]
    precision: Mapped[float | None]
    recall: Mapped[float | None]
    f1: Mapped[float | None]


class Membership(Base):
    """A record belongs to an entity from round `since` until just before round `until`."""

    __tablename__ = "memberships"
    # With no rowid, SQLite's index holds the key too, so listing entities never visits the table.
    __table_args__ = (Index(None, "project_id", "entity", "until"), {"sqlite_with_rowid": False})

    project_id: Mapped[ProjectKey]
    record: Mapped[int] = mapped_column(primary_key=True)
    since: Mapped[int] = mapped_column(primary_key=True)
    until: Mapped[int | None]
    entity: Mapped[int]


class EntityChange(Base):
    __tablename__ = "entity_changes"
    __table_args__ = (Index(None, "project_id", "id"),)

    id: Mapped[Serial]
    project_id: Mapped[ProjectId]
    round: Mapped[int]
    kind: Mapped[Literal["merge", "split"]]
    before: Mapped[list[Any]]
    after: Mapped[list[Any]]


class RoundDiagnostics(Base):
    """What the engine thought at the latest round, for pages that cannot wait for it."""

    __tablename__ = "insights"

    project_id: Mapped[ProjectKey]
    doubts: Mapped[list[Any]]  # [entity, doubt], most doubtful first
    worker_rates: Mapped[dict[str, Any]]  # worker: [miss, false yes]
    overruled_answers: Mapped[list[Any]] = mapped_column(default=list)  # rows of OverruledPair
    review_items: Mapped[list[Any]] = mapped_column(default=list)  # rows of ReviewItem


class MatchProbabilityChunk(Base):
    """The engine's probability for each pair that it has an opinion on, at a recent round."""

    __tablename__ = "links"

    project_id: Mapped[ProjectKey]
    part: Mapped[int] = mapped_column(primary_key=True)  # from 0; holds the pairs of a run of left records
    round: Mapped[int]
    at: Mapped[Timestamp]
    data: Mapped[bytes]
