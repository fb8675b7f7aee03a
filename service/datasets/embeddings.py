"""Stored vectors of a project's uploaded images, and the matrices that the engine takes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
from sqlalchemy import ColumnElement, and_, delete, exists, func, or_, select
from sqlalchemy.orm import Session

from perc.images import Vectors, stack_vectors
from perc.model.column_types import ColumnType
from perc.model.columns import TextColumn
from service.datasets import media
from service.models import EmbeddingRun, ImageEmbedding, MediaFile, Project
from service.scheduling import jobs

_IS_IMAGE = or_(*(MediaFile.name.endswith(f".{extension}") for extension in media.IMAGE_EXTENSIONS))
_EMBEDDING_OF_FILE = and_(
    ImageEmbedding.project_id == MediaFile.project_id, ImageEmbedding.content_hash == MediaFile.content_hash
)


def request_embedding(session: Session, project_id: str) -> None:
    """Rounds select no questions until the step has run, so that no answer is bought without the vectors."""
    if session.scalar(select(exists().where(_select_images(project_id)))):
        session.merge(EmbeddingRun(project_id=project_id, is_pending=True))
        jobs.schedule_steps(session, project_id, "embed")


def has_embeddings(session: Session, project_id: str) -> bool:
    return bool(session.scalar(select(EmbeddingRun.embedded_count).filter_by(project_id=project_id)))


def is_embedding_pending(session: Session, project_id: str) -> bool:
    return bool(session.scalar(select(EmbeddingRun.is_pending).filter_by(project_id=project_id)))


def list_unembedded_files(session: Session, project_id: str) -> Sequence[MediaFile]:
    query = select(MediaFile).outerjoin(ImageEmbedding, _EMBEDDING_OF_FILE)
    return session.scalars(query.where(_select_images(project_id), ImageEmbedding.project_id.is_(None))).all()


def count_images(session: Session, project_id: str) -> tuple[int, int, int]:
    """Return the counts of (all, embedded, undecodable) image files."""
    counts = select(func.count(), func.count(ImageEmbedding.vector), func.count(ImageEmbedding.project_id))
    query = counts.select_from(MediaFile).outerjoin(ImageEmbedding, _EMBEDDING_OF_FILE)
    total_count, embedded_count, processed_count = session.execute(
        query.where(_select_images(project_id))
    ).one()
    return total_count, embedded_count, processed_count - embedded_count


def delete_unused_embeddings(session: Session, project_id: str) -> None:
    """Delete the vectors of files that were replaced or erased."""
    used_hashes = select(MediaFile.content_hash).filter_by(project_id=project_id)
    stored_hashes = select(ImageEmbedding.content_hash).filter_by(project_id=project_id)
    unused = ImageEmbedding.content_hash.in_(stored_hashes.except_(used_hashes))
    session.execute(delete(ImageEmbedding).filter_by(project_id=project_id).where(unused))


def load_embeddings(
    session: Session, project: Project, cells_by_column: Mapping[str, pa.Array]
) -> dict[str, Vectors]:
    """Return a matrix for each column that names an embedded image. A row without one holds zeros."""
    stored = select(ImageEmbedding.content_hash, ImageEmbedding.vector).filter_by(project_id=project.id)
    vectors = {key: np.frombuffer(data, np.float32) for key, data in session.execute(stored) if data}
    if not vectors:
        return {}
    index = media.MediaIndex(session.scalars(select(MediaFile).filter_by(project_id=project.id)))

    def find_vector(cell: str) -> Vectors | None:
        file = (path := media.parse_media_path(cell)) and index.find_file(path)
        return vectors.get(file.content_hash) if file and file.content_hash else None

    columns = [name for name in project.columns if project.column_overrides.get(name) != ColumnType.IGNORE]
    matrices = {}
    for column in columns:
        cells, cell_index = TextColumn(cells_by_column[column]).factorize()
        found = [*map(find_vector, cells)]
        if any(vector is not None for vector in found):
            matrices[column] = stack_vectors(found)[cell_index]
    return matrices


def _select_images(project_id: str) -> ColumnElement[bool]:
    return and_(MediaFile.project_id == project_id, _IS_IMAGE)
