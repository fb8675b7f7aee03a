import time
from contextlib import ExitStack

import pytest
from werkzeug.exceptions import NotFound
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from marketplace.app import create_app
from marketplace.config import Config
from tests.marketplace.clients import SANDBOX, TEAM, Clock, RequesterClient
from tests.support.databases import copy_sqlite_template
from tests.support.servers import serve_wsgi


@pytest.fixture
def clock():
    return Clock(float(int(time.time())))


@pytest.fixture
def start_server(database_url, clock):
    """Return a function that starts another server on the same database and returns its URL."""
    copy_sqlite_template(database_url, "marketplace")
    with ExitStack() as stack:

        def start_server(*accounts, mount="/marketplace"):
            app = create_app(Config(database_url, accounts or (SANDBOX, TEAM)), clock)
            stack.callback(app.extensions["market"].database.close)
            return (
                stack.enter_context(
                    serve_wsgi(DispatcherMiddleware(NotFound(), {mount: app}) if mount else app)
                )
                + mount
            )

        yield start_server


@pytest.fixture
def site(start_server):
    return start_server()


@pytest.fixture
def requester(site):
    return RequesterClient(site, SANDBOX)


@pytest.fixture
def team(site):
    return RequesterClient(site, TEAM)
