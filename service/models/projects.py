"""A project, and the steps that are due for it."""

from typing import Any, Literal

from sqlalchemy import JSON, BigInteger, CheckConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, Cents, ProjectKey, Timestamp, generate_id
from service.models.language_model import ModelOptions, ModelOptionsJson

ProjectState = Literal["draft", "running", "paused", "stopping", "finished"]
Step = Literal[
    "decide",
    "publish",
    "collect",
    "pay",
    "rehearse",
    "compare",
    "erase",
    "ask_model",
    "embed",
    "import",
    "index",
]
Task = Step | Literal["chunk"]  # a Celery task; "chunk" has no job row, and any number may run at once
ReasonCode = Literal[
    "owner_paused",
    "failure",
    "provider_paused",
    "provider_stopped",
    "owner_stopped",
    "deleted",
    "budget_spent",
    "answer_limit",
    "nothing_to_ask",
    "answers_exhausted",
    "answers_uninformative",
    "inputs_changed",
    "target_met",
    "audit_finished",
    "no_crowd",
    "no_shown_column",
]


class Project(Base):
    """Every transaction that changes a project's work or money locks this row first."""

    __tablename__ = "projects"
    __table_args__ = (
        CheckConstraint("budget IS NULL OR spent + reserved <= budget", name="within_budget"),
        CheckConstraint("spent >= 0 AND reserved >= 0", name="no_negative_money"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=generate_id)
    name: Mapped[str]
    created_at: Mapped[Timestamp]
    state: Mapped[ProjectState] = mapped_column(default="draft")
    reason_code: Mapped[ReasonCode | None]  # why it is paused or has ended
    reason: Mapped[str | None]  # the same as a sentence, for display only
    engine_error: Mapped[str | None]  # while set, the engine is not run for this project
    deleted: Mapped[bool] = mapped_column(default=False)  # the row stays, for the ledger

    crowd: Mapped[str]
    crowd_state: Mapped[dict[str, Any]] = mapped_column(default=dict)  # the provider's own ids
    simulated_crowd: Mapped[str]
    pairs_per_hit: Mapped[int]
    max_open_hits: Mapped[int | None]
    max_answers: Mapped[int | None]
    target_f1: Mapped[float | None]
    seconds_per_pair: Mapped[int]
    question: Mapped[str]
    instructions: Mapped[str]
    shown_columns: Mapped[list[str] | None]  # None shows them all
    model: Mapped[ModelOptions | None] = mapped_column(ModelOptionsJson)

    strategy: Mapped[str]
    clusterer: Mapped[str | None]
    max_votes: Mapped[int | None]
    seed: Mapped[int] = mapped_column(BigInteger)
    source_column: Mapped[str | None]
    column_overrides: Mapped[dict[str, Any]] = mapped_column(default=dict)  # column: type set by the owner
    must_match: Mapped[list[str]] = mapped_column(default=list)
    cannot_differ: Mapped[list[str]] = mapped_column(default=list)
    has_matcher: Mapped[bool] = mapped_column(default=False)

    currency: Mapped[str] = mapped_column(server_default="USD")  # ISO 4217; a label, never converted
    reward: Mapped[Cents | None]
    price: Mapped[Cents | None]  # of one slot, fees included; known once the crowd is prepared
    budget: Mapped[Cents | None]
    spent: Mapped[Cents] = mapped_column(default=0)
    reserved: Mapped[Cents] = mapped_column(default=0)

    columns: Mapped[list[str]] = mapped_column(default=list)
    tables: Mapped[dict[str, Any]] = mapped_column(default=dict)  # name: free of duplicates?
    column_types: Mapped[dict[str, Any]] = mapped_column(default=dict)  # inferred, then overridden
    label_columns: Mapped[list[str]] = mapped_column(default=list)  # the most identifying first
    table_settings: Mapped[dict[str, Any]] = mapped_column(default=dict)  # name, or "": its upload options
    record_count: Mapped[int] = mapped_column(default=0)
    next_record_number: Mapped[int] = mapped_column(default=0)  # exceeds record_count after an erasure
    needs_purge: Mapped[bool] = mapped_column(default=False)  # erased rows may remain in the database files
    answer_count: Mapped[int] = mapped_column(default=0)  # bought here, so not the imported ones
    event_count: Mapped[int] = mapped_column(default=0)

    # Incremented by each round, so that a slower concurrent round detects that its plan is stale.
    lock_version: Mapped[int] = mapped_column("decisions", default=0)
    shortfall: Mapped[int] = mapped_column(default=0)  # pairs that a waiting worker found missing
    questions_exhausted: Mapped[bool] = mapped_column("dry", default=False)  # the last round added none

    @property
    def effective_max_votes(self) -> int:
        return self.max_votes or (10 if self.strategy == "auto" else 5)

    @property
    def remaining_cents(self) -> int | None:
        return None if self.budget is None else self.budget - self.spent - self.reserved

    @property
    def visible_columns(self) -> list[str]:
        return self.columns if self.shown_columns is None else self.shown_columns


class Job(Base):
    """When one step of one project is due. The broker only carries messages that announce these rows."""

    __tablename__ = "jobs"

    project_id: Mapped[ProjectKey]
    step: Mapped[Step] = mapped_column(primary_key=True)
    due_at: Mapped[Timestamp | None] = mapped_column(index=True)
    sent_at: Mapped[Timestamp | None]
    claim: Mapped[str | None]
    claimed_until: Mapped[Timestamp | None] = mapped_column(index=True)
    failures: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    progress: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # of the present run
    queue: Mapped[str | None]  # of the worker that is preferred for the next run


class ChunkBatch(Base):
    """The chunk tasks that a project's fit is waiting for. The row exists as long as any artifact may."""

    __tablename__ = "chunk_batches"

    project_id: Mapped[ProjectKey]
    key: Mapped[str]  # the artifact that holds their input
    chunk_count: Mapped[int]
    claimed_count: Mapped[int]  # chunks are claimed in order
