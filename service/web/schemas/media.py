"""Schemas of the views in `service.web.api.media`."""

from apiflask.fields import UploadFile
from pydantic import Field

from service.web.schemas.common import RequestSchema, ResponseSchema

MAX_LISTED_PATHS = 100
PREVIEW_TTL_SECONDS = 15 * 60


class MediaUpload(RequestSchema):
    file: UploadFile = Field(description="A zip of images, video and audio.")


class MediaReceipt(ResponseSchema):
    stored: int
    skipped: list[str] = Field(
        description=f"The first {MAX_LISTED_PATHS} entries that are empty or not media."
    )
    skipped_count: int
    missing: list[str] = Field(
        description=f"The first {MAX_LISTED_PATHS} cells that name a file not uploaded."
    )
    missing_count: int


class Preview(ResponseSchema):
    url: str = Field(description=f"Needs no token, and lasts {PREVIEW_TTL_SECONDS // 60} minutes.")
