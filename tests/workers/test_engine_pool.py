"""Engine work runs in child processes, whose memory is bounded and whose end affects one project."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

import psutil
import pytest

from perc_cli.logs import configure_logging
from service import steps
from service.errors import EngineMemoryError, EnginePreemptedError, NotFoundError
from service.scheduling import jobs
from service.settings import MEGABYTE
from service.steps.round import run_round
from tests.support.servers import wait_until
from workers import engine_pool

LIMIT_MB = 500
retained = []  # in a child process


@contextmanager
def open_pool(harness, dispatch=lambda *_: None, limit_mb=LIMIT_MB):
    settings = harness.settings.model_copy(update={"engine_memory_mb": limit_mb})
    with closing(engine_pool.EnginePool(settings, dispatch, configure_logging)) as pool:
        harness.context = replace(harness.context, engine_pool=pool)
        yield pool


def retain_memory(_context, megabytes):
    retained.append(b"x" * (megabytes * MEGABYTE))
    return os.getpid()


def measure_megabytes(_context):
    """Return the child's resident and private memory, which depend on the libraries installed."""
    memory = psutil.Process().memory_full_info()
    return memory.rss // MEGABYTE, memory.uss // MEGABYTE


def hold_memory_until(context, megabytes, started_file, release_file):
    retain_memory(context, megabytes)
    started_file.touch()
    return wait_until(release_file.exists)


def schedule_payment(context, project_id):
    with context.lock_project(project_id) as (session, project):
        jobs.schedule_steps(session, project_id, "pay")
        return project.name


def run_faulty_round(context, project_id):
    """Fail as the project's name says, wherever the real step would use the engine."""
    project = context.get_project(project_id)
    if project.name == "too large" and not project.engine_error:
        retain_memory(context, LIMIT_MB)
        threading.Event().wait()
    if project.name == "crashes" and not project.engine_error:
        os.kill(os.getpid(), signal.SIGKILL)
    return run_round(context, project_id)


def start_project(harness, example, name):
    project = harness.api.create_project(example.records, name=name, crowd="team", strategy="random")
    project.post("workers", name="Ann")
    project.post("start")
    return project


def test_a_project_over_the_memory_limit_is_paused_alone_and_can_be_stopped(harness, example, monkeypatch):
    monkeypatch.setitem(steps.STEPS, "decide", run_faulty_round)
    large, other = (start_project(harness, example, name) for name in ("too large", "other"))
    with open_pool(harness):
        harness.run_due_steps()
        status = large.get()
        assert (status["state"], status["reason_code"]) == ("paused", "failure")
        assert "limit of 500 MB" in status["reason"]
        assert "resume or recluster" in status["problem"]
        assert (other.get()["state"], other.get()["open_hits"] > 0) == ("running", True)

        large.post("stop")
        harness.run_due_steps()
        assert (large.get()["state"], large.get()["round"]) == ("finished", None)

        large.patch(name="fits now")
        large.post("recluster")
        harness.run_due_steps()
        assert (large.get()["up_to_date"], large.get()["problem"]) == (True, None)


def test_a_crashing_engine_is_retried_and_then_pauses_its_project(harness, example, monkeypatch):
    monkeypatch.setitem(steps.STEPS, "decide", run_faulty_round)
    project = start_project(harness, example, "crashes")
    with open_pool(harness):
        harness.run_due_steps(until=lambda: project.get()["problem"])
        assert "ended unexpectedly (exit code -9). It is being tried again." in project.get()["problem"]
        assert "ended unexpectedly" in harness.run_until_state(project, "paused")["reason"]


def test_a_step_that_keeps_killing_its_whole_worker_pauses_its_project(harness, example):
    project = start_project(harness, example, "kills the worker")
    for _ in range(steps.MAX_ENGINE_FAILURES):
        assert jobs.JobLock(harness.context, "decide", project.id).acquire()
        harness.advance_clock(jobs.LOCK_TTL_SECONDS + 1)
    harness.run_due_steps()
    assert (project.get()["state"], project.get()["reason"]) == ("paused", jobs.KILLED_MESSAGE)
    project.post("resume")
    harness.run_due_steps()
    assert (project.get()["up_to_date"], project.get()["problem"]) == (True, None)


def test_a_comparison_over_the_memory_limit_fails_without_pausing_its_project(
    sqlite_harness, example, monkeypatch
):
    def exceed_limit(*_):
        raise EngineMemoryError("Too large.")

    monkeypatch.setitem(steps.STEPS, "compare", exceed_limit)
    project = start_project(sqlite_harness, example, "compared")
    project.upload("truth", [{"id": id, "entity": entity} for id, entity in example.truth.items()])
    project.post("comparison", strategies=["perc", "random"])
    for _ in range(2):
        steps.run_step(sqlite_harness.context, "compare", project.id)
    results = project.get("/comparison")["comparison"]["results"]
    assert [result["error"] for result in results] == ["Too large."] * 2
    assert (project.get()["state"], project.get()["engine_suspended"]) == ("running", False)


def test_idle_engines_are_evicted_by_bytes_and_by_age(sqlite_harness, monkeypatch):
    with open_pool(sqlite_harness) as pool:
        resident_mb, private_mb = pool("baseline", measure_megabytes)
    # A busy child counts its resident memory, and an idle one its private memory. Two fit; three never do.
    size_mb = resident_mb + 100
    with open_pool(sqlite_harness, limit_mb=resident_mb + private_mb + 2 * size_mb + 80) as pool:
        first, second = pool("first", retain_memory, size_mb), pool("second", retain_memory, size_mb)
        assert pool("first", retain_memory, 0) == first
        third = pool("third", retain_memory, size_mb)
        wait_until(lambda: not psutil.pid_exists(second))  # the least recently used
        assert pool("third", retain_memory, 0) == third
        monkeypatch.setattr(engine_pool, "IDLE_TIMEOUT_SECONDS", 0)
        wait_until(lambda: not any(map(psutil.pid_exists, (first, third))))


def test_of_two_calls_that_fit_only_singly_the_later_gives_way(sqlite_harness, tmp_path):
    started, release = tmp_path / "started", tmp_path / "release"
    with ThreadPoolExecutor() as executor, open_pool(sqlite_harness) as pool:
        earlier = executor.submit(pool, "earlier", hold_memory_until, 200, started, release)
        wait_until(started.exists)
        with pytest.raises(EnginePreemptedError):
            pool("later", hold_memory_until, 200, started, release)
        release.touch()
        assert earlier.result()


def test_results_errors_and_scheduled_steps_reach_the_parent(sqlite_harness):
    project, dispatched = sqlite_harness.api.create_project(crowd="team", name="Customers"), []
    with open_pool(sqlite_harness, lambda *message: dispatched.append(message)) as pool:
        assert pool("key", schedule_payment, project.id) == "Customers"
        assert dispatched == [("pay", project.id, None)]
        with pytest.raises(NotFoundError, match="no such project"):
            pool("key", schedule_payment, "unknown")
