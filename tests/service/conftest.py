import pytest

from perc.examples import generate
from tests.support.harness import start_harness


@pytest.fixture
def harness(database_url, tmp_path):
    """On SQLite, and again on Postgres."""
    with start_harness(database_url, tmp_path) as harness:
        yield harness


@pytest.fixture
def sqlite_harness(tmp_path):
    """On SQLite alone, for what does not depend on the database."""
    with start_harness(f"sqlite:///{tmp_path}/perc.db", tmp_path) as harness:
        yield harness


@pytest.fixture(scope="session")
def example():
    return generate(40, seed=1)
