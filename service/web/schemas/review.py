"""Schemas of the views in `service.web.api.review`."""

from typing import Literal

from pydantic import Field

from service.web.schemas.common import Page, ResponseSchema
from service.web.schemas.lists import PairOut, RecordOut

MAX_REVIEW_RECORDS = 10  # of one entity


class Suspect(ResponseSchema):
    kind: Literal["neighbour", "member"] = Field(
        description="neighbour: another entity that may be the same. member: a record that may not belong."
    )
    probability: float = Field(description="That it belongs with the entity.")
    entity: int
    size: int
    records: list[RecordOut] = Field(description=f"Up to {MAX_REVIEW_RECORDS}, the one in doubt first.")


class ReviewItem(ResponseSchema):
    entity: int
    doubt: float = Field(description="How many pairs of records are expected to be wrong in or around it.")
    size: int
    records: list[RecordOut] = Field(description=f"The first {MAX_REVIEW_RECORDS}.")
    suspect: Suspect | None = Field(description="What is most in doubt. Null in a result stored by 0.1.0.")


class ReviewPage(Page[ReviewItem]):
    total: int


class OverruledPair(PairOut):
    yes: int
    no: int
    together: bool = Field(description="What the result says, against most of the answers.")
    records: list[RecordOut]


class OverruledPage(Page[OverruledPair]):
    total: int
