"""Schemas of the views in `service.web.api.comparisons`."""

from pydantic import Field, StrictInt

from perc.options import STRATEGIES
from service.web.schemas.common import Amount, RequestSchema, ResponseSchema
from service.web.schemas.projects import SimulatedCrowd, Strategy


class NewComparison(RequestSchema):
    strategies: list[Strategy] = Field(list(STRATEGIES), min_length=1)
    crowd: SimulatedCrowd = Field("good", description="How error-prone the simulated workers are.")
    answers: StrictInt = Field(5000, ge=1, le=20_000, description="The most that each strategy may buy.")
    sample: StrictInt = Field(
        50, ge=2, le=1000, description="Records to run on, drawn as whole true entities."
    )


class ComparedPoint(ResponseSchema):
    answers: int
    cost: Amount = Field(description="At the project's price, once it has started.")
    precision: float
    recall: float
    f1: float


class ComparedStrategy(ResponseSchema):
    strategy: str
    points: list[ComparedPoint]
    error: str | None


class ComparisonOut(ResponseSchema):
    strategies: list[str]
    crowd: str
    answers: int
    sample: int
    running: str | None = Field(description="The strategy now running; null when all are done.")
    progress: float
    results: list[ComparedStrategy]


class LatestComparison(ResponseSchema):
    comparison: ComparisonOut | None
