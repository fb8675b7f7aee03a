"""Schemas of the views in `service.web.api.audits`."""

from typing import Literal

from pydantic import Field, StrictInt

from service.quality import audits
from service.web.schemas.common import (
    Amount,
    AmountIn,
    Count,
    RequestSchema,
    ResponseSchema,
    Timestamp,
)


class NewAudit(RequestSchema):
    answers: StrictInt = Field(
        audits.DEFAULT_ANSWER_COUNT, ge=20, le=3000, description="The most to buy for it."
    )
    budget: AmountIn | None = Field(
        None, description="A higher budget for the project, to pay for this audit."
    )
    max_answers: StrictInt | None = Field(None, ge=0, le=1_000_000_000, description="Likewise.")


class Interval(ResponseSchema):
    """An estimate with its 90% interval."""

    estimate: float
    low: float
    high: float


class Quality(ResponseSchema):
    precision: Interval
    recall: Interval
    f1: Interval
    pairs: int = Field(description="That somebody judged.")
    miss_rate: float = Field(description="How often the crowd says different to a true match.")
    false_yes_rate: float
    unseen_pairs: int = Field(description="Pairs that look unrelated, which a sample can hardly search.")
    unseen_share: float = Field(
        description="Of all true matches, the share that recall assumes is among those."
    )


class AuditOut(ResponseSchema):
    number: int
    state: Literal["waiting", "running", "finished"]
    created_at: Timestamp
    finished_at: Timestamp | None
    automatic: bool = Field(description="Begun by the project, to check target_f1.")
    round: int | None = Field(description="Whose clustering it measures.")
    wanted: int
    answers: int
    quality: Quality | None = Field(description="From the answers so far.")
    caveats: list[str] = Field(description="What it cannot see. Show these beside the figures.")


class ForecastQuery(RequestSchema):
    amount: AmountIn | None = None
    answers: Count | None = Field(
        None, description="Instead of an amount. By default, as many again as so far."
    )


class Forecast(ResponseSchema):
    answers: int
    cost: Amount
    f1: float | None = Field(description="By the latest audit.")
    gain: float | None = Field(description="The likely rise in F1. Null when there is nothing to go on.")
    most_gain: float | None
    basis: str = Field(description="What the forecast rests on. Show it beside the figures.")
