"""Schemas of the views in `service.web.api.downloads`."""

from pydantic import Field, Json

from service.web.schemas.common import Count, RequestSchema, Text


class RoundQuery(RequestSchema):
    round: Count | None = Field(None, description="By default, the latest.")


class ConfidenceQuery(RequestSchema):
    min_confidence: float | None = Field(
        None,
        ge=0,
        le=1,
        description="Keep records together only through matches of at least this probability.",
    )


class ClustersQuery(RoundQuery, ConfidenceQuery):
    confidence: bool = Field(
        False, description="Add a last column: how probably the record's entity is right."
    )


class MergedQuery(ConfidenceQuery):
    rules: Json[dict[Text, Text]] | None = Field(
        None,
        description="A JSON object that gives a column, or * for all others, one of common (the default), "
        'longest, newest:COLUMN and table:NAME: {"phone": "newest:updated"}.',
    )
