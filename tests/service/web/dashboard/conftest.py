import pytest

from tests.service.queries.test_graph import run_simulated_project
from tests.service.web.dashboard.driver import open_dashboard, start_project
from tests.support.harness import start_harness


@pytest.fixture(scope="package")
def shared_harness(tmp_path_factory):
    """One service for all dashboard tests. Each test creates its own project."""
    directory = tmp_path_factory.mktemp("dashboard")
    with start_harness(f"sqlite:///{directory}/perc.db", directory) as harness:
        yield harness


@pytest.fixture
def dashboard(browser, shared_harness, request):
    """A signed-in driver. The `expected_statuses` marker lists the HTTP errors that the test provokes."""
    marker = request.node.get_closest_marker("expected_statuses")
    with open_dashboard(browser, shared_harness, refusals=marker.args if marker else ()) as driver:
        yield driver


@pytest.fixture
def page(dashboard):
    return dashboard.page


@pytest.fixture
def team_project(shared_harness, example):
    return start_project(shared_harness, example.records, budget="10.00", reward="0.20")


@pytest.fixture
def simulated_project(shared_harness, example):
    return run_simulated_project(shared_harness, example)


def pytest_configure(config):
    config.addinivalue_line("markers", "expected_statuses(*codes): HTTP errors that a browser test provokes")
