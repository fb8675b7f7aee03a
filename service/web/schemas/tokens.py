"""Schemas of the views in `service.web.api.tokens`."""

from pydantic import Field, StrictBool

from service.web.schemas.common import (
    Name,
    RequestSchema,
    ResponseSchema,
    Timestamp,
)


class NewToken(RequestSchema):
    name: Name
    read_only: StrictBool = Field(False, description="It can read projects and look records up, and no more.")


class TokenOut(ResponseSchema):
    id: str
    name: str
    read_only: bool
    created_at: Timestamp


class CreatedToken(TokenOut):
    token: str = Field(description="Shown only this once.")
