"""Parametrisation that keeps the suite's run time down."""

from itertools import cycle

import pytest


def parametrize_across_databases(names, cases):
    """Like `pytest.mark.parametrize`, but run each case once, on SQLite and Postgres in turn."""
    rows = [case if isinstance(case, tuple) else (case,) for case in cases]
    values = [(database, *row) for database, row in zip(cycle(["sqlite", "postgres"]), rows)]
    return pytest.mark.parametrize(f"database_url,{names}", values, indirect=["database_url"])


# For a long scenario whose statements other tests already run on both databases.
run_on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
run_on_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
