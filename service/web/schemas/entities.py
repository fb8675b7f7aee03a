"""Schemas of the views in `service.web.api.entities`."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from service.web.schemas.common import (
    Count,
    Paging,
    RequestSchema,
    ResponseSchema,
    Text,
)
from service.web.schemas.lists import PairOut, RecordOut

MAX_EXPLANATION_ITEMS = 500  # records or links of one explanation
_RECORDS_DESCRIPTION = f"Up to {MAX_EXPLANATION_ITEMS}, those of the weakest links first."


class ChangesQuery(Paging):
    after_round: Count | None = Field(None, description="Only the changes of later rounds.")


class ChangeOut(ResponseSchema):
    round: int
    kind: Literal["merge", "split"]
    before: list[int]
    after: list[int]


class LinkAnswerOut(ResponseSchema):
    worker: str
    name: str
    same: bool | None
    is_model: bool
    reason: str | None = Field(description="A language model's own words. Untrusted text.")
    counted: bool = Field(description="False for a worker who is left out.")


class LinkOut(PairOut):
    probability: float | None = Field(description="Of a match. Null if the engine has no view of this pair.")
    binding: bool | None = Field(description="What an override says, if one does.")
    fields: dict[str, float] = Field(description="From 0 to 1, how alike each column is that both fill.")
    answers: list[LinkAnswerOut]


class MemberOut(RecordOut):
    entity: int | None


class EntityMemberOut(MemberOut):
    confidence: float | None = Field(
        None, description="That it is in the right entity. Null for a singleton."
    )
    part: str | None = Field(None, description="Its entity in a download with the same min_confidence.")


class Explanation(ResponseSchema):
    records: Sequence[MemberOut] = Field(description=_RECORDS_DESCRIPTION)
    weakest: LinkOut | None
    round: int | None = Field(description="That the probabilities are from; it may lag in a running project.")


class EntityOut(Explanation):
    records: Sequence[EntityMemberOut] = Field(description=_RECORDS_DESCRIPTION)
    confidence: float | None = Field(description="Its records' lowest. Null for a singleton.")
    entity: int
    size: int
    links: list[LinkOut] = Field(description="The strongest links that hold it together, weakest first.")
    others: list[LinkOut] = Field(description="The other pairs in it that somebody answered or bound.")


class PairQuery(RequestSchema):
    left: Text
    right: Text


class PairExplanationOut(Explanation):
    together: bool
    direct: LinkOut
    chain: list[LinkOut] = Field(description="If together, the strongest way from left to right.")
    between: list[LinkOut] = Field(description="If apart, the links between their entities, likeliest first.")
