import gc
import os
import shutil

import pytest
from flask import Flask
from hypothesis import settings
from jinja2 import FileSystemBytecodeCache
from playwright.sync_api import sync_playwright

import perc_db
from tests.support.databases import create_caching_engine, create_postgres_template
from tests.support.images import requires_images_extra
from tests.support.servers import Postgres, Redis, find_program

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tests must never pick up a real deployment or account, nor let boto3 go looking for one.
for name in [name for name in os.environ if name.startswith(("PERC_", "AWS_"))]:
    del os.environ[name]
os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull)
os.environ.update(PERC_IMAGE_MODEL="none")  # the tests that need the model name it
os.environ.update(AWS_SHARED_CREDENTIALS_FILE=os.devnull)
# Test processes already use every core, and idle BLAS and OpenMP threads spin.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

perc_db.create_engine = create_caching_engine
Flask.jinja_options = {"bytecode_cache": FileSystemBytecodeCache()}  # each test builds new applications
gc.set_threshold(20_000)  # as the `perc` command does


def pytest_xdist_auto_num_workers():
    return (os.cpu_count() or 1) + 1  # some tests mostly wait for other processes


def pytest_collection_modifyitems(items):
    """Make the tests that import PyTorch adjacent, so that one worker is likely to run them all."""
    items.sort(key=lambda item: requires_images_extra.mark not in item.iter_markers())


def pytest_collection_finish():
    gc.freeze()  # full collections need not scan the imported libraries


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_template(postgres):
    with create_postgres_template(postgres) as name:
        yield name


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """A SQLite file that does not exist yet, then a Postgres database with PERC's tables and no rows."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/test.db"
    else:
        template = request.getfixturevalue("postgres_template")
        with request.getfixturevalue("postgres").database(template) as url:
            yield url


@pytest.fixture(scope="session")
def browser():
    # The full browser builds its toolbar and omnibox for each context, which costs more than most tests.
    executable = shutil.which("chromium-headless-shell") or find_program(
        "chromium", "chromium-headless-shell"
    )
    arguments = [
        "--disable-gpu",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=arguments)
