"""Transactions that behave alike on SQLite and Postgres, for the service and the marketplace."""

import selectors
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, create_engine, event, make_url, text
from sqlalchemy.exc import DisconnectionError, OperationalError
from sqlalchemy.orm import InstrumentedAttribute, Session

NAMING_CONVENTION = {
    "pk": "pk_%(table_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "ck": "ck_%(table_name)s_%(constraint_name)s",
}


CHECKPOINT_TIMEOUT_MILLISECONDS = 500
# Until autovacuum notices such an insert, Postgres would plan queries on those rows as if they were few.
MIN_ANALYZED_ROW_COUNT = 20_000


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        if self.is_sqlite:
            if address.database and address.database != ":memory:":
                _restrict_permissions(Path(address.database))
            self.engine = create_engine(
                address, hide_parameters=True, connect_args={"timeout": 120}, pool_size=16, max_overflow=-1
            )
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite_transaction)
        else:
            address = address.set(drivername="postgresql+psycopg")
            self.engine = create_engine(address, hide_parameters=True, pool_size=8, max_overflow=8)
            event.listen(self.engine, "checkout", _discard_closed_connection)
        # Postgres gives each statement its own snapshot anyway, so a read needs no BEGIN and COMMIT.
        self._reader = (
            self.engine if self.is_sqlite else self.engine.execution_options(isolation_level="AUTOCOMMIT")
        )
        self.writer = self.engine.execution_options(sync="FULL")
        self._non_durable_writer = self.engine.execution_options(sync="NORMAL")
        # SQLite makes a second writer sleep and retry; queueing this process's threads is quicker.
        self._write_lock = threading.Lock() if self.is_sqlite else nullcontext()

    @contextmanager
    def read(self, streaming: bool = False) -> Iterator[Session]:
        """Say `streaming` to fetch a result in parts, which takes a transaction."""
        # Ending in a commit, not a rollback, lets psycopg keep its prepared statements.
        with (
            Session(self.engine if streaming else self._reader, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    @contextmanager
    def write(self, durable: bool = True) -> Iterator[Session]:
        """Commit on success. On SQLite this holds the one write lock, so it must not be nested.

        A write that is not durable does not wait for the disk, and a power cut may undo it.
        """
        writer = self.writer if durable else self._non_durable_writer
        with self._write_lock, Session(writer, expire_on_commit=False) as session, session.begin():
            if not durable and not self.is_sqlite:
                session.execute(text("SET LOCAL synchronous_commit = off"))
            yield session

    def purge_deleted_data(self, rebuild: bool = True) -> bool:
        """Remove deleted rows from SQLite's files. Return False if a reader blocked the purge.

        `secure_delete` zeroes deleted rows, but copies remain in the WAL until it is truncated, and in the
        unused space of rebalanced pages until a VACUUM. `rebuild` runs the VACUUM, which blocks writers.
        """
        if not self.is_sqlite:
            return True
        with self._write_lock, closing(self.engine.raw_connection()) as connection:
            connection.detach()  # its short busy timeout must not return to the pool
            cursor = connection.cursor()
            if rebuild:
                cursor.execute("VACUUM")
            cursor.execute(f"PRAGMA busy_timeout={CHECKPOINT_TIMEOUT_MILLISECONDS}")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            [(is_blocked, _, _)] = cursor.fetchall()
        return not is_blocked

    def close(self) -> None:
        self.engine.dispose()


def insert_many(
    session: Session, columns: Sequence[InstrumentedAttribute[Any]], rows: Iterable[Sequence[object]]
) -> None:
    """Stream plain values, with JSON as text, into one table by the driver's quickest way."""
    connection = session.connection()
    names = ", ".join(f'"{column.name}"' for column in columns)
    target = f'"{columns[0].table.name}" ({names})'
    try:
        with closing(connection.connection.cursor()) as cursor:
            if connection.dialect.name == "sqlite":
                cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})", rows)  # type: ignore[arg-type]
            else:
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
                if cursor.rowcount >= MIN_ANALYZED_ROW_COUNT:
                    cursor.execute(f'ANALYZE (SKIP_LOCKED) "{columns[0].table.name}"')
    except connection.dialect.loaded_dbapi.OperationalError as outage:
        connection.invalidate(outage)
        raise OperationalError(None, None, outage) from outage


def _discard_closed_connection(connection: Any, *_: object) -> None:
    """An idle connection is readable only once the server has ended it. A ping would cost a round trip."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if selector.select(0):
            raise DisconnectionError


def _restrict_permissions(path: Path) -> None:
    """Create the database file for its owner alone, or remove other users' access to an existing one."""
    # An existing file is never opened here: closing it would drop this process's SQLite locks on it.
    with suppress(FileExistsError, FileNotFoundError):
        path.touch(mode=0o600, exist_ok=False)
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError, PermissionError):
            path.with_name(path.name + suffix).chmod(0o600)


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver would begin transactions too late
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite_transaction(connection: Connection) -> None:
    sync = connection.get_execution_options().get("sync")
    if sync:
        connection.exec_driver_sql(f"PRAGMA synchronous={sync}")
    # A read that later turns into a write can fail at once, so writers take the lock first.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if sync else "BEGIN")
