"""A project's language model: its options, its questions and what each call cost."""

import math
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt
from sqlalchemy import JSON, BigInteger, CheckConstraint, Dialect, Index, TypeDecorator
from sqlalchemy.orm import Mapped, mapped_column

from perc.llm import DEFAULT_CONCURRENCY, DEFAULT_MAX_ANSWERS, DEFAULT_MAX_OUTPUT_TOKENS
from service.models.base import Base, ProjectId, ProjectKey, Serial, Timestamp

Nanos = Annotated[int, mapped_column(BigInteger)]  # billionths of the currency unit
Price = Annotated[str, Field(pattern=r"^[0-9]{1,4}(\.[0-9]{1,6})?$")]


class ModelOptions(BaseModel):
    """A language model that answers before any person. The server's settings give its address."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")
    input_price: Price = Field(description='For a million tokens. "0" for a local server.')
    output_price: Price = Field(description="For a million tokens.")
    max_answers: StrictInt = Field(DEFAULT_MAX_ANSWERS, ge=0, le=1_000_000_000)
    images: StrictBool = Field(False, description="Send the uploaded images that shown columns name.")
    max_output_tokens: StrictInt = Field(
        DEFAULT_MAX_OUTPUT_TOKENS, ge=16, le=100_000, description="For one reply, reasoning included."
    )
    concurrency: StrictInt = Field(DEFAULT_CONCURRENCY, ge=1, le=32)

    def compute_cost(self, input_tokens: int, output_tokens: int) -> int:
        """Return nanos, rounded up."""
        micros = input_tokens * Decimal(self.input_price) + output_tokens * Decimal(self.output_price)
        return math.ceil(micros * 1000)


class ModelOptionsJson(TypeDecorator[ModelOptions]):
    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: ModelOptions | None, dialect: Dialect) -> Any:
        return value and value.model_dump()

    def process_result_value(self, value: Any, dialect: Dialect) -> ModelOptions | None:
        return None if value is None else ModelOptions(**value)


class ModelRun(Base):
    """Running totals and retry state. The row exists once a project with a model has started."""

    __tablename__ = "model_runs"
    __table_args__ = (CheckConstraint("spent >= 0 AND reserved >= 0", name="no_negative_money"),)

    project_id: Mapped[ProjectKey]
    answer_count: Mapped[int] = mapped_column(default=0)
    lost_call_count: Mapped[int] = mapped_column(default=0)
    spent: Mapped[Nanos] = mapped_column(default=0)
    reserved: Mapped[Nanos] = mapped_column(default=0)
    stop_reason: Mapped[str | None]  # a key of `STOP_MESSAGES`; None while the model is being asked
    failed_batch_count: Mapped[int] = mapped_column(default=0)  # consecutive
    retry_at: Mapped[Timestamp] = mapped_column(default=0)
    error: Mapped[str | None]  # of the last batch, if it failed


class ModelQuestion(Base):
    """The primary key keeps an answered pair from being queued, and so bought, again."""

    __tablename__ = "model_questions"
    __table_args__ = (Index(None, "project_id", "state"),)

    project_id: Mapped[ProjectKey]
    left: Mapped[int] = mapped_column(primary_key=True)
    right: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[Literal["queued", "sent", "answered"]] = mapped_column(default="queued")
    call_id: Mapped[int | None] = mapped_column(BigInteger)  # the latest call for this pair
    attempt_count: Mapped[int] = mapped_column(default=0)  # rejected or lost calls
    reason: Mapped[str | None]  # the model's own text, which may quote the records


class ModelCall(Base):
    """The ledger at sub-cent precision. It holds no record text, so it outlives a deleted project."""

    __tablename__ = "model_calls"
    __table_args__ = (Index(None, "project_id", "state"),)

    id: Mapped[Serial]
    project_id: Mapped[ProjectId]
    at: Mapped[Timestamp]
    state: Mapped[Literal["reserved", "answered", "lost", "released"]] = mapped_column(default="reserved")
    max_cost: Mapped[Nanos]  # reserved before the call
    cost: Mapped[Nanos] = mapped_column(default=0)
    input_tokens: Mapped[int | None]  # as the endpoint reported them
    output_tokens: Mapped[int | None]
