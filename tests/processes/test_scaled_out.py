"""The Compose file's commands, against real Postgres and Redis."""

import subprocess

import pytest

from tests.service.steps.test_loop import generate_textless_records
from tests.support.deployment import run_composed
from tests.support.external_workers import ExternalWorkers, create_context
from tests.support.invariants import assert_final_invariants
from tests.support.servers import Postgres, Redis, wait_until

OPTIONS = {"strategy": "perc", "reward": "0.50", "max_votes": 3}


@pytest.fixture(scope="module")
def servers():
    """Not the session's Postgres, since a test restarts it."""
    with Postgres() as postgres, Redis() as redis:
        yield postgres, redis


@pytest.fixture(scope="module")
def stack(servers, tmp_path_factory):
    """At the end, every process must exit cleanly on SIGTERM and have logged no secret."""
    postgres, redis = servers
    with postgres.database() as url, run_composed(url, redis.url, tmp_path_factory.mktemp("logs")) as stack:
        yield stack
        for process in stack.processes.values():
            process.process.terminate()
        assert [process.process.wait(60) for process in stack.processes.values()] == [0] * 5
        assert not any(
            secret in stack.read_logs() for name, secret in stack.variables.items() if "KEY" in name
        )


def test_the_mturk_crowd_runs_on_a_marketplace_known_only_by_its_endpoint(stack):
    records, truth = generate_textless_records(16, 3)
    project = stack.api.create_project(records, truth, crowd="mturk", budget="30.00", **OPTIONS)
    project.post("start")
    with ExternalWorkers(stack).work_in_background(project.id):
        assert project.wait_for_state("finished", 300)["answers"] > 100
    assert project.compute_f1(truth) > 0.8
    assert stack.run("reconcile").returncode == 0


def test_killing_every_part_in_turn_loses_no_money_and_no_answer(stack, servers, monkeypatch):
    (postgres, redis), (records, truth) = servers, generate_textless_records(40, 4)
    project = stack.api.create_project(records, truth, crowd="simulated", budget="1000.00", **OPTIONS)

    def wait_for_new_answers():
        answer_count = project.get()["answers"]
        wait_until(lambda: project.get()["answers"] > answer_count, 300, interval=0.25)

    project.post("start")
    for faults in (
        [stack.processes[name].kill_and_restart for name in ("worker0", "engine0", "web")],
        [redis.client.flushall, stack.processes["marketplace"].kill_and_restart],
        [redis.restart, postgres.restart],
    ):
        wait_for_new_answers()
        for inject_fault in faults:
            inject_fault()
        stack.wait_until_serving()
    wait_for_new_answers()
    project.post("stop")
    answer_count = project.wait_for_state("finished", 300)["answers"]
    assert assert_final_invariants(create_context(stack), project.id) == answer_count

    command = [postgres.programs / "pg_dump", "--format=custom", stack.addresses["PERC_DATABASE_URL"]]
    dump = subprocess.run(command, capture_output=True, check=True)
    with postgres.database() as copy:
        subprocess.run([postgres.programs / "pg_restore", "--dbname", copy], input=dump.stdout, check=True)
        monkeypatch.setitem(stack.addresses, "PERC_DATABASE_URL", copy)
        assert assert_final_invariants(create_context(stack), project.id) == answer_count
