"""Schemas of the views in `service.web.api.workers`."""

from typing import Literal

from pydantic import Field, StrictBool

from service.models import WorkerStatus
from service.web.schemas.common import (
    Amount,
    Name,
    RequestSchema,
    ResponseSchema,
)


class Invitation(RequestSchema):
    name: Name


class WorkerChange(RequestSchema):
    name: Name | None = None
    status: WorkerStatus | None = Field(None, description="Only an active worker is offered pairs.")
    excluded: StrictBool | None = Field(
        None, description="Recompute without this worker's answers, and offer them no more."
    )


class WorkerOut(ResponseSchema):
    id: str
    name: str
    status: WorkerStatus
    is_model: bool
    excluded: bool
    link: str | None = Field(description="An invited worker's personal sign-in link.")
    answers: int
    tasks: int
    open_pairs: int | None = Field(description="Waiting pairs that an invited worker can answer.")
    miss_rate: float | None
    false_yes_rate: float | None
    seconds_per_answer: float | None
    earned: Amount
    pay_per_hour: Amount | None


class AwaitedWorker(ResponseSchema):
    id: str
    name: str
    open_pairs: int


class AwaitedWorkers(ResponseSchema):
    items: list[AwaitedWorker]


class Payments(ResponseSchema):
    currency: str
    total: Amount = Field(description="What the workers have earned, without fees.")
    paid_by: Literal["owner", "provider", "nobody"]


class AnsweringSession(ResponseSchema):
    url: str = Field(
        description="The path of the owner's answering page. It needs no token, and lasts 8 hours."
    )
