"""Decides which files a worker imports, and lets their requests wait for it."""

import os
import time
from typing import IO, Any

from perc.tables import limits
from perc.tables.reading import is_compressed
from service import steps
from service.context import Context
from service.errors import ConflictError
from service.models import QueuedUpload
from service.projects import upload_queue

MAX_INLINE_BYTES = 16_000_000  # of text; reading a file takes about ten times its size in memory
COMPRESSION_RATIO = 8  # assumed
WORKER_TIMEOUT_SECONDS = 5
POLL_SECONDS = 0.2


def is_large(file: IO[bytes]) -> bool:
    """Raises TooLarge if the seekable `file` exceeds the size limit."""
    signature, size = file.read(4), file.seek(0, os.SEEK_END)
    file.seek(0)
    limits.check_limit(size, limits.MAX_BYTES, "bytes")
    return size * (COMPRESSION_RATIO if is_compressed(signature) else 1) > MAX_INLINE_BYTES


def wait_for_import(context: Context, project_id: str, upload_id: str) -> dict[str, Any]:
    """Return the upload's summary, or raise its error. If no worker takes the step, it is run here."""
    started_at = time.monotonic()
    while True:
        with context.read() as session:
            upload = session.get(QueuedUpload, upload_id)
        if upload is None:
            raise ConflictError("The project's records were erased meanwhile. Nothing was imported.", "file")
        upload_queue.raise_stored_error(upload)
        if upload.result:
            return upload.result
        if time.monotonic() - started_at >= WORKER_TIMEOUT_SECONDS:
            steps.run_step(context, "import", project_id)
        time.sleep(POLL_SECONDS)
