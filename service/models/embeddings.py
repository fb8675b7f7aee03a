"""Vectors of uploaded images."""

from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, ProjectKey


class ImageEmbedding(Base):
    """Keyed by content, so that a renamed or re-uploaded file is not embedded again."""

    __tablename__ = "image_embeddings"

    project_id: Mapped[ProjectKey]
    content_hash: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes | None]  # float32; None if the file cannot be decoded


class EmbeddingRun(Base):
    """Progress of the embed step. The row exists once a project has images."""

    __tablename__ = "embedding_runs"

    project_id: Mapped[ProjectKey]
    model_key: Mapped[str | None]  # `ImageEmbedder.cache_key` of the stored vectors
    is_pending: Mapped[bool] = mapped_column(default=False)
    has_new_vectors: Mapped[bool] = mapped_column(default=False)  # that the engine was not rebuilt with
    image_count: Mapped[int] = mapped_column(default=0)
    embedded_count: Mapped[int] = mapped_column(default=0)
    failed_count: Mapped[int] = mapped_column(default=0)
    message: Mapped[str | None]  # why images are not being embedded
