"""Detection of a full disk under either database."""

import errno
import shutil
import sqlite3
import time
from pathlib import Path
from weakref import WeakKeyDictionary

from sqlalchemy.exc import DBAPIError

from perc_db import Database

MIN_FREE_BYTES = 16 << 20  # for SQLite, whose write-ahead log grows by megabytes between checkpoints
PROBE_INTERVAL_SECONDS = 5
_POSTGRES_DISK_FULL = "53100"

_last_probes: WeakKeyDictionary[Database, tuple[float, bool]] = WeakKeyDictionary()


def is_disk_full_error(error: BaseException) -> bool:
    """Return whether `error`, from the database or the file system, says that no space is left."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    return (
        getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
        or getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    )


def is_disk_full(database: Database) -> bool:
    """Return whether the disk of `database` is full, as of at most `PROBE_INTERVAL_SECONDS` ago."""
    probe = _last_probes.get(database)
    if probe is None or time.monotonic() - probe[0] >= PROBE_INTERVAL_SECONDS:
        probe = _last_probes[database] = time.monotonic(), _probe_disk(database)
    return probe[1]


def _probe_disk(database: Database) -> bool:
    if database.is_sqlite:
        return shutil.disk_usage(Path(str(database.engine.url.database)).parent).free < MIN_FREE_BYTES
    # Postgres does not report its free space, so make it allocate some. Closing rolls that back.
    try:
        with database.engine.connect() as connection:
            connection.exec_driver_sql("CREATE TEMPORARY TABLE disk_probe AS SELECT generate_series(1, 5000)")
    except DBAPIError as error:
        return is_disk_full_error(error)
    return False
