"""Request bodies of the sandboxed answering pages."""

from typing import Annotated

from pydantic import BaseModel, Field

from service.annotation.leases import Verdict


class Draft(BaseModel):
    answer: Verdict
    seconds: Annotated[float, Field(ge=0, le=86_400)] | None = None


class Drafts(BaseModel):
    drafts: Annotated[dict[str, Draft], Field(max_length=1000)]
    unanswered_only: bool = False  # in the response, which would otherwise grow throughout a long session


class Revision(BaseModel):
    field: Annotated[int, Field(ge=1, lt=2**31)]  # an event number
    answer: Verdict
