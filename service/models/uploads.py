"""Files of records that a worker imports."""

from typing import Any, Literal

from sqlalchemy import JSON, Index
from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, ProjectId, ProjectKey, Timestamp


class QueuedUpload(Base):
    __tablename__ = "uploads"
    __table_args__ = (Index(None, "project_id", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId]
    created_at: Mapped[Timestamp]
    options: Mapped[list[Any]]  # a FileOptions
    finished_at: Mapped[Timestamp | None]
    result: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    error: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))

    @property
    def state(self) -> Literal["pending", "done", "failed"]:
        return "pending" if self.finished_at is None else "failed" if self.error else "done"


class UploadPart(Base):
    """Deleted when its upload finishes."""

    __tablename__ = "upload_parts"

    project_id: Mapped[ProjectKey]
    upload_id: Mapped[str] = mapped_column(primary_key=True)
    part: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]
