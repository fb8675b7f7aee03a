"""Schemas of the views in `service.web.api.matching`."""

from apiflask.fields import UploadFile
from pydantic import Field, StrictBool, StrictFloat, StrictInt

from service.web.schemas.common import RequestSchema, ResponseSchema, Text
from service.web.schemas.lists import RecordOut

MAX_MATCH_RECORDS = 10


class MatchRequest(RequestSchema):
    record: dict[Text, Text | StrictBool | StrictInt | StrictFloat | None] = Field(
        min_length=1, description="Values by column. Any column may be left out."
    )
    limit: StrictInt = Field(5, ge=1, le=100)


class MatchOut(ResponseSchema):
    entity: int | None = Field(description="Null for a record that no round has clustered yet.")
    probability: float
    size: int
    records: list[RecordOut] = Field(description=f"The entity's first {MAX_MATCH_RECORDS}.")


class MatchList(ResponseSchema):
    items: list[MatchOut] = Field(description="The most probable first.")


class MatcherUpload(RequestSchema):
    file: UploadFile = Field(description="From GET /matcher, or from `Resolver.export_matcher`.")
