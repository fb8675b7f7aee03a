"""Schemas of the views in `service.web.api.overrides`."""

from pydantic import Field

from service.models.quality import OverrideKind
from service.web.schemas.common import (
    Count,
    RequestSchema,
    ResponseSchema,
    Text,
    Timestamp,
)


class NewOverride(RequestSchema):
    kind: OverrideKind = Field(
        description="merge: the records, and so their entities, are one. never_merge: no two of them are. "
        "split: they leave their entity together. remove: the one record leaves its entity. "
        "confirm: the entity of each is right, with no record too many or too few."
    )
    records: list[Text] = Field(min_length=1, max_length=500, description="Their ids.")
    note: Text = ""


class OverrideOut(ResponseSchema):
    id: str
    kind: OverrideKind
    records: list[str]
    note: str
    created_at: Timestamp
    undone_at: Timestamp | None
    event: int
    applied: bool = Field(description="The result shows it, or shows its undoing. Poll until this is true.")


class ProgressQuery(RequestSchema):
    event: Count | None = Field(None, description="By default, the latest.")


class Progress(ResponseSchema):
    event: int
    applied: bool = Field(description="The result shows every change up to this event.")
    round: int | None
