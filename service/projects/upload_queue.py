"""Files of records that are stored in parts, and wait for a worker to import them."""

from typing import IO, Any

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from perc import RuleConflict
from perc.tables import TooLarge
from perc_db.bulk import load_parts, store_parts
from service.context import Context, get_transaction_time
from service.datasets.upload_files import FileOptions
from service.errors import MAX_CONFLICT_RECORDS, InvalidRequestError, NotFoundError, RequestError
from service.models import Project, QueuedUpload, UploadPart, generate_id
from service.scheduling import jobs

RETENTION_SECONDS = 3600  # of an outcome that a later upload has superseded; its request may still be waiting


def enqueue_upload(context: Context, project_id: str, file: IO[bytes], options: FileOptions) -> str:
    """Store `file`, one part in memory at a time, and return the upload's id."""
    with context.lock_project(project_id) as (session, project):
        if project.deleted:
            raise NotFoundError("There is no such project.")
        now, upload_id = get_transaction_time(session), generate_id()
        expired = delete(QueuedUpload).where(QueuedUpload.finished_at < now - RETENTION_SECONDS)
        session.execute(expired.filter_by(project_id=project_id))
        session.add(QueuedUpload(id=upload_id, project_id=project_id, created_at=now, options=list(options)))
        store_parts(session, UploadPart, file, project_id=project_id, upload_id=upload_id)
        jobs.schedule_steps(session, project_id, "import")
    return upload_id


def get_next_upload(session: Session, project_id: str) -> QueuedUpload | None:
    pending = _select_uploads(project_id).filter_by(finished_at=None)
    return session.scalar(pending.order_by(QueuedUpload.created_at))


def get_latest_upload(session: Session, project_id: str) -> QueuedUpload | None:
    return session.scalar(_select_uploads(project_id).order_by(QueuedUpload.created_at.desc()))


def load_file(session: Session, upload: QueuedUpload) -> bytes:
    parts = select(UploadPart.part, UploadPart.data)
    return load_parts(session, parts.filter_by(project_id=upload.project_id, upload_id=upload.id))


def finish_upload(session: Session, upload: QueuedUpload, **outcome: Any) -> None:
    """Record the `result` or the `error`, and delete the file."""
    session.execute(delete(UploadPart).filter_by(project_id=upload.project_id, upload_id=upload.id))
    upload.finished_at = get_transaction_time(session)
    upload.result, upload.error = outcome.get("result"), outcome.get("error")


def fail_upload(session: Session, project: Project, upload: QueuedUpload, error: Exception) -> None:
    """`error` is a RequestError or an InvalidInput. `raise_stored_error` raises its equivalent."""
    stored: dict[str, Any] = {"message": str(error), "status": InvalidRequestError.status, "field": "file"}
    if isinstance(error, RequestError):
        stored |= {"status": error.status, "field": error.field}
    elif isinstance(error, RuleConflict):
        stored["records"] = error.records[:MAX_CONFLICT_RECORDS]
    elif isinstance(error, TooLarge):
        stored["status"] = 413
    finish_upload(session, upload, error=stored)
    project.needs_purge = True  # of the refused file's text
    jobs.schedule_steps(session, project.id, "erase")


def raise_stored_error(upload: QueuedUpload) -> None:
    if stored := upload.error:
        if "records" in stored:
            raise RuleConflict(stored["message"], stored["records"])
        error = RequestError(stored["message"], stored["field"])
        error.status = stored["status"]
        raise error


def delete_failed_uploads(session: Session, project_id: str) -> None:
    """Their messages may quote a record."""
    session.execute(
        delete(QueuedUpload).filter_by(project_id=project_id).where(QueuedUpload.error.is_not(None))
    )


def _select_uploads(project_id: str) -> Select[QueuedUpload]:
    return select(QueuedUpload).filter_by(project_id=project_id).limit(1)
