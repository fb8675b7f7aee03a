"""Test databases, copied from templates so that each process runs the migrations once."""

import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import create_engine, make_url
from sqlalchemy.util import LRUCache

from migrations import upgrade_schema


@cache
def _build_sqlite_template(schema):
    directory = TemporaryDirectory(prefix="perc-template-")
    upgrade_schema(f"sqlite:///{directory.name}/template.db", schema)
    return directory


def copy_sqlite_template(database_url, schema):
    """Create `database_url` with the tables of `schema`, if it is a SQLite file that does not exist yet."""
    url = make_url(database_url)
    if url.get_backend_name() == "sqlite" and not Path(url.database).exists():
        shutil.copy(Path(_build_sqlite_template(schema).name, "template.db"), url.database)


@contextmanager
def create_postgres_template(postgres):
    """Yield the name of a database that has the tables of both schemas."""
    with postgres.database() as url:
        for schema in ("service", "marketplace"):
            upgrade_schema(url, schema)
        yield make_url(url).database


class SharedStatementCache(LRUCache):
    """A `compiled_cache` keyed by the dialect's name, where SQLAlchemy uses one engine's dialect object."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, value):
        super().__setitem__((key[0].name, *key[1:]), value)


_STATEMENT_CACHE = SharedStatementCache(5000)


def create_caching_engine(url, **options):
    """Like `create_engine`, but reuse the SQL that earlier tests' engines compiled."""
    return create_engine(url, execution_options={"compiled_cache": _STATEMENT_CACHE}, **options)
