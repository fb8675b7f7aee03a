"""The sweep resends every due step, which makes up for lost messages and killed workers."""

import threading

import structlog
from sqlalchemy.exc import DBAPIError

from perc_db.disk import is_disk_full_error
from service.context import Context
from service.scheduling import jobs

INTERVAL_SECONDS = 0.5

log = structlog.get_logger()


def run_sweep_loop(stopped: threading.Event, context: Context) -> None:
    while not stopped.wait(INTERVAL_SECONDS):
        try:
            jobs.dispatch_due_jobs(context)
        except DBAPIError as error:
            log.warning(
                "sweep failed", error="disk full" if is_disk_full_error(error) else type(error).__name__
            )
