"""Alembic histories for the two schemas, which may share a database or not."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, func, select

from perc_db import Database

Schema = Literal["service", "marketplace"]

_UPGRADE_LOCK = 0x50455243


def build_alembic_config(connection: Connection, schema: Schema) -> Config:
    here = Path(__file__).parent
    config = Config(attributes={"connection": connection, "schema": schema})
    config.set_main_option("path_separator", "newline")
    for option, path in (("script_location", here), ("version_locations", here / schema)):
        config.set_main_option(option, str(path).replace("%", "%%"))
    return config


@contextmanager
def begin_migration(database_url: str) -> Iterator[Connection]:
    """Open one exclusive transaction in which the schema may change. It commits only if it is consistent."""
    with closing(Database(database_url)) as database, database.writer.connect() as connection:
        if database.is_sqlite:
            # SQLite alters a table by dropping and rebuilding it, which foreign keys would refuse.
            # The pragma has no effect inside a transaction, so it bypasses SQLAlchemy's BEGIN.
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
        with connection.begin():
            if not database.is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_UPGRADE_LOCK)))
            change_counts = _count_sqlite_changes(connection)
            yield connection
            if _count_sqlite_changes(connection) != change_counts:
                _check_foreign_keys(connection)


def upgrade_schema(database_url: str, schema: Schema) -> None:
    """Apply every pending revision of `schema`, all or none."""
    with begin_migration(database_url) as connection:
        command.upgrade(build_alembic_config(connection, schema), "head")


def _count_sqlite_changes(connection: Connection) -> tuple[int, int] | None:
    """Return SQLite's counts of schema and row changes, or None where foreign keys stay enforced."""
    if connection.dialect.name != "sqlite":
        return None
    query = "SELECT schema_version, total_changes() FROM pragma_schema_version"
    schema_changes, row_changes = connection.exec_driver_sql(query).one()
    return schema_changes, row_changes


def _check_foreign_keys(connection: Connection) -> None:
    if violation := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise RuntimeError(
            f"The migration was rolled back: it left rows of {violation.table} "
            f"that refer to no row of {violation.parent}."
        )
