"""Schemas of a project's language model and image embeddings."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from perc.llm import STOP_MESSAGES
from service.money import format_nanos
from service.web.schemas.common import Amount, ResponseSchema, Timestamp

ExactAmount = Annotated[str, BeforeValidator(format_nanos)]


class ModelQuoteOut(ResponseSchema):
    name: str
    host: str | None = Field(description="Where the shown columns are sent. Null if PERC_MODEL_URL is unset.")
    images: bool
    max_answers: int = Field(description="That remain to be bought.")
    expected_cost: Amount = Field(description="Of that many answers, without reasoning tokens.")
    max_cost: Amount = Field(description="What is left of the budget.")


class ModelStatusOut(ResponseSchema):
    answers: int = Field(validation_alias="answer_count")
    lost_calls: int = Field(validation_alias="lost_call_count", description="Charged at their worst case.")
    spent: ExactAmount
    reserved: ExactAmount
    stop_reason: Annotated[str | None, BeforeValidator(lambda code: STOP_MESSAGES.get(code))] = Field(
        description="Null while the model is being asked."
    )
    error: str | None = Field(description="The failure that is being retried.")


class ModelCallOut(ResponseSchema):
    at: Timestamp
    state: Literal["reserved", "answered", "lost", "released"]
    max_cost: ExactAmount = Field(description="Reserved before the call.")
    cost: ExactAmount
    input_tokens: int | None
    output_tokens: int | None


class PhotosOut(ResponseSchema):
    total: int = Field(validation_alias="image_count")
    embedded: int = Field(validation_alias="embedded_count")
    failed: int = Field(validation_alias="failed_count", description="Corrupt, or over the pixel limit.")
    is_pending: bool = Field(description="No questions are selected until this is false.")
    message: str | None = Field(description="Why images are not being embedded.")
