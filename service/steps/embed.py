"""Embed a project's uploaded images, a batch a transaction, then have the engine rebuilt with the vectors."""

import time
from collections.abc import Sequence

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from perc import images
from service.context import Context
from service.datasets import embeddings, media, records
from service.models import EmbeddingRun, FeatureCacheChunk, ImageEmbedding, MediaFile
from service.projects import lifecycle
from service.scheduling import jobs

MAX_RUN_SECONDS = 30  # after which other projects get the worker
NO_EXTRA_MESSAGE = (
    "Images are treated as blank because the images extra is not installed on the worker. It saves most of "
    "the answers: on 400 photos of faces, 1,000 answers gave F1 0.97 with it and under 0.1 without."
)


def embed_images(context: Context, project_id: str) -> float | None:
    if context.settings.image_model == "none":
        return _finish_run(
            context, project_id, "Images are treated as blank because PERC_IMAGE_MODEL is none."
        )
    if not images.is_extra_installed():
        return _finish_run(context, project_id, NO_EXTRA_MESSAGE)

    embedder, deadline = (
        images.ImageEmbedder(context.settings.image_model),
        time.monotonic() + MAX_RUN_SECONDS,
    )
    files = _begin_run(context, project_id, embedder.cache_key)
    try:
        for start in range(0, len(files), images.BATCH_SIZE):
            if time.monotonic() > deadline and start:
                return 0
            if not _embed_batch(context, project_id, embedder, files[start : start + images.BATCH_SIZE]):
                return None
    except images.ImageModelUnavailable as error:
        # The run stays pending: carrying on without vectors could cost a hundred times the answers.
        message = f"{str(error)[:300]}. Fix PERC_IMAGE_MODEL, or set it to none."
        with context.lock_project(project_id) as (session, project):
            session.execute(update(EmbeddingRun).filter_by(project_id=project_id).values(message=message))
            lifecycle.pause_project(session, project, "failure", message)
        return None
    return _finish_run(context, project_id, message=None)


def _begin_run(context: Context, project_id: str, model_key: str) -> Sequence[MediaFile]:
    with context.lock_project(project_id) as (session, project):
        if project.deleted:
            return []
        run = session.merge(EmbeddingRun(project_id=project_id, message=None))
        if run.model_key != model_key:  # vectors of two models cannot be compared
            session.execute(delete(ImageEmbedding).filter_by(project_id=project_id))
            run.model_key = model_key
        if files := embeddings.list_unembedded_files(session, project_id):
            run.is_pending = run.has_new_vectors = True
            _update_counts(session, run)
        return files


def _embed_batch(
    context: Context, project_id: str, embedder: images.ImageEmbedder, files: Sequence[MediaFile]
) -> bool:
    """Return False if the project was deleted."""
    content_hashes: dict[str, str] = {}
    vectors: dict[str, bytes | None] = {}
    decoded_images = {}
    for file in files:
        data = media.read_file(context, file)
        content_hashes[file.id] = content_hash = images.hash_content(data)
        with context.read() as session:
            if session.get(ImageEmbedding, (project_id, content_hash)):
                continue
        try:
            decoded_images[content_hash] = images.decode_image(data)
        except images.InvalidImage:
            vectors[content_hash] = None
    if decoded_images:
        computed = embedder.embed(list(decoded_images.values()))
        vectors |= {key: vector.tobytes() for key, vector in zip(decoded_images, computed, strict=True)}

    with context.lock_project(project_id) as (session, project):
        if project.deleted:
            return False
        run = session.get_one(EmbeddingRun, project_id)
        current_files = (
            select(MediaFile).filter_by(project_id=project_id).where(MediaFile.id.in_(content_hashes))
        )
        for file in session.scalars(current_files).all():  # omits any that were erased meanwhile
            file.content_hash = key = content_hashes[file.id]
            if key in vectors:
                session.merge(ImageEmbedding(project_id=project_id, content_hash=key, vector=vectors[key]))
            run.embedded_count += vectors.get(key, b"") is not None
    return True


def _finish_run(context: Context, project_id: str, message: str | None) -> float | None:
    with context.lock_project(project_id) as (session, project):
        if project.deleted:
            return None
        if message is None and embeddings.list_unembedded_files(session, project_id):
            return 0  # uploaded meanwhile
        embeddings.delete_unused_embeddings(session, project_id)
        run = session.merge(EmbeddingRun(project_id=project_id, is_pending=False, message=message))
        _update_counts(session, run)
        if run.has_new_vectors and run.embedded_count:
            session.execute(delete(FeatureCacheChunk).filter_by(project_id=project_id))
            records.log_revision(session, project)
        run.has_new_vectors = False
        jobs.schedule_steps(session, project_id, "decide")
    return None


def _update_counts(session: Session, run: EmbeddingRun) -> None:
    run.image_count, run.embedded_count, run.failed_count = embeddings.count_images(session, run.project_id)
