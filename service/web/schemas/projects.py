"""Schemas of the views in `service.web.api.projects`."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field, StrictInt, field_validator
from sqlalchemy.orm import Session

from perc.options import CLUSTERERS, COLUMN_TYPES, STRATEGIES
from perc.simulation.workers import CROWDS
from service import providers
from service.context import Context
from service.models import ModelOptions, Project, ProjectState, ReasonCode
from service.queries import status
from service.resolution import rounds
from service.web.schemas.common import (
    Amount,
    AmountIn,
    Name,
    RequestSchema,
    ResponseSchema,
    Text,
    Timestamp,
    build_choice_validators,
)
from service.web.schemas.language_model import ModelQuoteOut, ModelStatusOut, PhotosOut

Crowd = Annotated[str, *build_choice_validators(providers.PROVIDER_CLASSES)]
Strategy = Annotated[str, *build_choice_validators(STRATEGIES)]
Clusterer = Annotated[str, *build_choice_validators(CLUSTERERS)]
SimulatedCrowd = Annotated[str, *build_choice_validators(CROWDS)]


ColumnType = Annotated[str, *build_choice_validators(COLUMN_TYPES)]


class NewProject(RequestSchema):
    name: Name
    crowd: Crowd = Field("none", description="Who answers. none asks no people, and can be replaced later.")
    budget: AmountIn | None = Field(None, description="The most to spend, fees included.")
    currency: str = Field(
        "USD", pattern="^[A-Z]{3}$", description="Labels the amounts. Prolific sets its own."
    )
    reward: AmountIn | None = Field(None, description="For one HIT. The default depends on the crowd.")
    max_answers: StrictInt | None = Field(None, ge=0, le=1_000_000_000)
    target_f1: float | None = Field(None, gt=0, lt=1, description="Stop once an audit shows this quality.")
    pairs_per_hit: StrictInt | None = Field(
        None, ge=1, le=500, description="By default 10, and at most 20; in a Prolific session, 25 and 500."
    )
    seconds_per_pair: StrictInt = Field(12, ge=2, le=600, description="Sets the time allowed, and fair pay.")
    max_open_hits: StrictInt | None = Field(None, ge=1, le=500, description="By default 3, growing to 50.")
    strategy: Strategy = "auto"
    clusterer: Clusterer | None = None
    max_votes: StrictInt | None = Field(None, ge=1, le=50, description="By default 10 for auto, else 5.")
    seed: StrictInt = Field(0, ge=0, lt=2**53)
    source_column: Name | None = Field(None, description="Match only records that differ in this column.")
    shown_columns: list[Name] | None = Field(None, description="What workers see. By default, every column.")
    columns: dict[Name, ColumnType] = Field({}, description="Overrides the inferred type of a column.")
    must_match: list[Name] = Field([], description="Equal values in one of these columns: always one entity.")
    cannot_differ: list[Name] = Field([], description="Unequal values in one of these: never one entity.")
    question: Name = "Are these two the same?"
    instructions: Text = ""
    model: ModelOptions | None = None
    simulated_crowd: SimulatedCrowd = Field("good", description="How error-prone simulated workers are.")

    @field_validator("shown_columns", "must_match", "cannot_differ")
    @classmethod
    def _deduplicate(cls, columns: list[str] | None) -> list[str] | None:
        return columns and list(dict.fromkeys(columns))

    def get_options(self, names: Iterable[str]) -> dict[str, Any]:
        """Return the options in `names`, keyed by the attributes of the `Project` model."""
        return {"column_overrides" if name == "columns" else name: getattr(self, name) for name in names}


class ProjectOptions(NewProject):
    """Any subset of a project's options."""

    name: Name = ""

    def get_sent_options(self) -> dict[str, Any]:
        return self.get_options(self.model_fields_set & NewProject.model_fields.keys())


class ProjectChange(ProjectOptions):
    """Only the options that are sent change."""

    expected: ProjectOptions | None = Field(
        None, description="Options as you last read them. If one has changed since, the reply is 409."
    )


class StartQuery(RequestSchema):
    confirm: bool = Field(False, description="The owner has seen the quote. Prolific and a model require it.")


class Quote(ResponseSchema):
    """What starting would commit the owner to."""

    reward: Amount
    price: Amount = Field(description="Of one HIT, fees included.")
    pairs_per_hit: int
    pay_per_hour: Amount = Field(description="At seconds_per_pair.")
    most_answers: int | None = Field(description="That the budget and the answer limit allow.")
    expected_cost: Amount | None = Field(description="Of that many answers, in full HITs.")
    shown_columns: list[str] = Field(description="What workers will see.")
    real_money: bool
    needs_confirmation: bool
    model: ModelQuoteOut | None


class Budget(ResponseSchema):
    total: Amount | None
    spent: Amount
    reserved: Amount
    remaining: Amount | None


class RoundOut(ResponseSchema):
    number: int
    at: Timestamp
    engine_version: int
    answers: int
    spent: Amount
    entities: int
    reliability: float = Field(description="The finite part, as log10.")
    unseparated: int = Field(description="Pairs of clusters with no answer between them.")
    likelihood: float
    precision: float | None
    recall: float | None
    f1: float | None = Field(description="Pairwise, if a truth file was uploaded.")


class ProgressOut(ResponseSchema):
    stage: str
    fraction: float = Field(description="Of the work's expected time, from 0 to 1.")
    seconds_left: float | None


class ChangeCounts(ResponseSchema):
    new: int
    changed: int
    unchanged: int = Field(description="Including those that on_conflict=skip left as they were.")
    removed: int


class QueuedUploadOut(ResponseSchema):
    name: str
    state: Literal["pending", "done", "failed"]
    error: str | None = None
    changes: ChangeCounts | None = None
    skipped_count: int | None = None


class ProjectOut(ResponseSchema):
    id: str
    name: str
    state: ProjectState
    reason: str | None = Field(description="Why it is paused or has ended.")
    reason_code: ReasonCode | None = Field(description="The same, for programs.")
    problem: str | None = Field(description="Why it is not moving, and what to do.")
    created_at: Timestamp
    records: int
    answers: int = Field(description="Bought here, can't-tell included.")
    total_answers: int = Field(description="With the owner's own, a model's and imported ones.")
    overruled_answers: int = Field(
        description="That the result goes against. `overruled-answers` lists them."
    )
    budget: Budget
    round: RoundOut | None = Field(description="The latest result.")
    up_to_date: bool = Field(description="That result shows every answer, override and upload so far.")
    engine_outdated: bool = Field(description="Another engine version made it. `recluster` renews it.")
    engine_suspended: bool = Field(description="The engine failed, and waits for `resume` or `recluster`.")
    progress: ProgressOut | None = Field(description="Of a long import or fit that is under way.")
    upload: QueuedUploadOut | None = Field(description="The latest file that a worker was to import.")
    open_hits: int
    unpaid_hits: int
    queued_questions: int
    answers_per_hour: float | None
    seconds_left: float | None = Field(description="Until the budget or answer limit, at this pace.")
    columns: list[str]
    column_types: dict[str, str] = Field(description="Each column's type, inferred or overridden.")
    column_overrides: dict[str, str] = Field(description="The value of the option `columns`.")
    must_match: list[str]
    cannot_differ: list[str]
    has_matcher: bool = Field(description="It uses an imported matcher.")
    tables: dict[str, bool] = Field(description="Each named table, and whether it is free of duplicates.")
    crowd: str
    currency: str
    reward: Amount | None
    price: Amount | None = Field(description="Of one HIT, fees included. Set at the start.")
    max_answers: int | None
    target_f1: float | None
    target_problem: str | None = Field(description="Why target_f1 will not be checked.")
    pairs_per_hit: int
    seconds_per_pair: int
    max_open_hits: int | None
    strategy: str
    clusterer: str | None
    max_votes: int
    seed: int
    source_column: str | None
    shown_columns: list[str] | None
    question: str
    instructions: str
    simulated_crowd: str
    model: ModelOptions | None
    model_status: ModelStatusOut | None = Field(description="Null until a project with a model has started.")
    photos: PhotosOut | None = Field(description="Null until images are uploaded.")


def serialize_project(context: Context, session: Session, project: Project) -> dict[str, Any]:
    project_status = status.get_status(context, session, project)
    money = {"total": project.budget, "spent": project.spent, "reserved": project.reserved}
    return {
        **vars(project),
        **vars(project_status),
        "up_to_date": rounds.is_event_applied(session, project.id, project_status.round, project.event_count),
        "engine_suspended": project.engine_error is not None,
        "engine_outdated": rounds.is_outdated(project_status.round),
        "records": project.record_count,
        "answers": project.answer_count,
        "budget": money | {"remaining": project.remaining_cents},
        "max_votes": project.effective_max_votes,
        "queued_questions": project_status.backlog.queued,
    }
