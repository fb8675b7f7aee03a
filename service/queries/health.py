"""The readiness check."""

from sqlalchemy import select

from perc_db import disk
from service.context import Context
from service.errors import DISK_FULL_MESSAGE, UnavailableError
from service.models import Job


def check_database(context: Context) -> None:
    """Raise unless the database answers, has its tables and has disk space."""
    with context.read() as session:
        session.execute(select(Job).limit(1))
    if disk.is_disk_full(context.database):
        raise UnavailableError(DISK_FULL_MESSAGE)
