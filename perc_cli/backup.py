"""A copy of the embedded service's data directory, as it stood at one instant."""

import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

from perc.errors import InvalidInput
from perc_cli.configuration import MARKETPLACE_FILE, SECRETS_FILE, SERVICE_FILE

DATABASES = (SERVICE_FILE, MARKETPLACE_FILE)


def copy_data_directory(source: Path, destination: Path) -> None:
    if missing := [name for name in (*DATABASES, SECRETS_FILE) if not (source / name).is_file()]:
        raise InvalidInput(f"{source} has no {missing[0]}. For a service on Postgres, use pg_dump.")
    try:
        destination.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise InvalidInput(f"cannot create {destination}: {error.strerror}") from None
    with ExitStack() as open_files:
        # Writers wait only while both snapshots begin, so that the ledger and the marketplace agree.
        with ExitStack() as locks:
            for name in DATABASES:
                _open_database(locks, source / name).execute("BEGIN IMMEDIATE")
            readers = {name: _open_database(open_files, source / name) for name in DATABASES}
            for reader in readers.values():
                reader.execute("BEGIN").execute("SELECT count(*) FROM sqlite_master")
        for name, reader in readers.items():
            (destination / name).touch(mode=0o600)
            reader.backup(_open_database(open_files, destination / name))
    shutil.copy(source / SECRETS_FILE, destination)


def _open_database(stack: ExitStack, path: Path) -> sqlite3.Connection:
    return stack.enter_context(closing(sqlite3.connect(path, timeout=120, isolation_level=None)))
