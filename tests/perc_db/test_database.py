from contextlib import closing

import pytest
from sqlalchemy import func, select, text
from sqlalchemy.exc import OperationalError

from perc_db import Database, insert_many
from service.models import FailedSignIn


@pytest.fixture
def database(postgres, postgres_template):
    with postgres.database(postgres_template) as url, closing(Database(url)) as database:
        yield database


def terminate_backend(database, backend):
    with closing(Database(database.engine.url.render_as_string())) as other, other.read() as session:
        assert session.scalar(select(func.pg_terminate_backend(backend, 5000)))


def test_a_connection_that_the_server_ended_is_replaced_unnoticed(database):
    with database.read() as session:
        first = session.scalar(text("SELECT pg_backend_pid()"))
    terminate_backend(database, first)
    with database.read() as session:
        assert session.scalar(text("SELECT pg_backend_pid()")) != first


def test_an_outage_during_a_bulk_insert_is_reported_as_one(database):
    def insert_rows():
        with database.write() as session:
            terminate_backend(database, session.scalar(text("SELECT pg_backend_pid()")))
            insert_many(session, (FailedSignIn.address, FailedSignIn.at), [("here", 0.0)])

    with pytest.raises(OperationalError):
        insert_rows()


def test_a_write_after_a_read_on_the_same_connection_is_still_atomic(database):
    def fail_after_insert():
        with database.write() as session:
            insert_many(session, (FailedSignIn.address, FailedSignIn.at), [("here", 0.0)])
            raise KeyError

    with database.read() as session:
        assert session.scalar(select(func.count(FailedSignIn.at))) == 0
    with pytest.raises(KeyError):
        fail_after_insert()
    with database.read() as session:
        assert session.scalar(select(func.count(FailedSignIn.at))) == 0
