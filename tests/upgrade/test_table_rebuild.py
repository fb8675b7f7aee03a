"""SQLite alters a table by rebuilding it. That must work on a populated database, and lose nothing."""

import sqlite3
from contextlib import closing, contextmanager

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import inspect

import migrations
from tests.upgrade.release import restore_database


@pytest.fixture(params=["sqlite"])
def database_url(request, tmp_path):
    with restore_database(request, tmp_path) as url:
        yield url


@contextmanager
def run_migration(database_url):
    with migrations.begin_migration(database_url) as connection:
        yield Operations(MigrationContext.configure(connection))


def dump_rows(database_url):
    with closing(sqlite3.connect(database_url.removeprefix("sqlite:///"))) as connection:
        return sorted(line for line in connection.iterdump() if line.startswith("INSERT"))


def test_every_table_can_be_rebuilt_with_its_rows_and_constraints(database_url):
    def describe_constraints(connection):
        inspector = inspect(connection)
        kinds = inspector.get_multi_check_constraints(), inspector.get_multi_foreign_keys()
        return {item["name"]: item for kind in kinds for items in kind.values() for item in items}

    rows = dump_rows(database_url)
    with run_migration(database_url) as operations:
        constraints = describe_constraints(operations.get_bind())
        for table in inspect(operations.get_bind()).get_table_names():
            with operations.batch_alter_table(table, recreate="always"):
                pass
        assert describe_constraints(operations.get_bind()) == constraints
    assert dump_rows(database_url) == rows


def test_a_migration_that_breaks_a_foreign_key_is_rolled_back(database_url):
    rows = dump_rows(database_url)
    with pytest.raises(RuntimeError, match="no row of projects"), run_migration(database_url) as operations:
        operations.execute("DELETE FROM projects")
    assert dump_rows(database_url) == rows
