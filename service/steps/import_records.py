"""Import the oldest queued upload: all of it or none, and once only."""

import gc

from perc import InvalidInput
from perc.model.executor import Progress, TaskRunner
from service.context import Context
from service.datasets.upload_files import FileOptions, read_upload
from service.errors import EngineProcessError, RequestError
from service.models import QueuedUpload
from service.projects import upload_queue, uploads
from service.scheduling.progress import ProgressReporter

READING_SHARE = 0.3  # of an import's time


def import_records(context: Context, project_id: str) -> float | None:
    with context.read() as session:
        queued = upload_queue.get_next_upload(session, project_id)
    if queued is None:
        return None
    gc.disable()  # rows form no cycles, and each collection would traverse all of them
    try:
        _import_file(context, queued)
    except EngineProcessError:
        raise  # the step's own failure, not the file's
    except (RequestError, InvalidInput) as error:
        with context.lock_project(project_id) as (session, project):
            if (pending := session.get(QueuedUpload, queued.id)) and pending.finished_at is None:
                upload_queue.fail_upload(session, project, pending, error)
    finally:
        gc.enable()
    return 0


def _import_file(context: Context, queued: QueuedUpload) -> None:
    reporter = ProgressReporter(context, queued.project_id, "import")
    reporter(reading := Progress("Reading the file", 0))
    reporter.write(reading)
    with context.read() as session:
        data = upload_queue.load_file(session, queued)
    _, upload = read_upload(context.get_project(queued.project_id), data, FileOptions(*queued.options))
    del data
    storing = TaskRunner(report_progress=reporter).narrow(READING_SHARE, 1, "Storing records")
    storing.report(0)
    with context.lock_project(queued.project_id) as (session, project):
        pending = session.get(QueuedUpload, queued.id)
        if pending and pending.finished_at is None and not project.deleted:
            # SQLite has one writer, so no progress can be written during this transaction.
            report = None if context.database.is_sqlite else storing.report
            plan = uploads.store_upload(session, project, upload, context.settings.engine_memory_mb, report)
            upload_queue.finish_upload(session, pending, result=uploads.summarize_upload(upload, plan))
