"""Uploaded images, video and audio."""

from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, ProjectKey, Timestamp


class MediaFile(Base):
    __tablename__ = "media_files"
    __table_args__ = (UniqueConstraint("project_id", "path"), Index(None, "project_id", "name"))

    project_id: Mapped[ProjectKey]
    id: Mapped[str] = mapped_column(primary_key=True)  # random, and new whenever the contents are
    path: Mapped[str]
    name: Mapped[str]  # the path's last part in lower case, to look it up by
    size: Mapped[int]
    content_hash: Mapped[str | None]  # set once an image is embedded
    uploaded_at: Mapped[Timestamp]


class MediaChunk(Base):
    """A file is kept in pieces, so that seeking in a video reads little. They are stored ahead of its row."""

    __tablename__ = "media_parts"

    project_id: Mapped[ProjectKey]
    file_id: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]
