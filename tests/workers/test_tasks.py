"""Clustering never takes the threads that publish, collect and pay."""

import threading
from dataclasses import replace

from celery.worker import state as celery_state

from perc_cli import configuration, wiring
from service import steps
from service.scheduling import jobs
from service.scheduling.broker import TaskDispatcher, create_celery
from tests.support.servers import wait_until

THREAD_COUNT = 2


def test_a_project_is_paid_and_paused_while_every_engine_thread_is_busy(harness, example, monkeypatch):
    options = {"crowd": "team", "strategy": "random", "reward": "0.50"}
    project = harness.api.create_project(example.records, **options)
    ann = project.post("workers", name="Ann")
    project.post("start")
    harness.run_due_steps()

    clustering, release = [], threading.Event()

    def run_slow_round(_context, project_id):
        clustering.append(project_id)
        release.wait()

    monkeypatch.setitem(steps.STEPS, "decide", run_slow_round)
    monkeypatch.setattr(celery_state, "should_stop", None)  # a global, which stopping the worker sets
    harness.uses_wall_clock = True  # for the sweep's intervals
    celery = create_celery(configuration.MEMORY_BROKER)
    context = replace(harness.context, dispatch=TaskDispatcher(celery))

    def sweep_until(condition):
        wait_until(lambda: jobs.dispatch_due_jobs(context) or condition())

    with wiring.run_celery_worker(context, celery, threading.Event(), THREAD_COUNT):
        try:
            for _ in range(THREAD_COUNT + 1):
                harness.api.create_project(example.records, **options).post("start")
            sweep_until(lambda: len(clustering) >= THREAD_COUNT)
            assert harness.answer_hit(project, ann, example.truth)
            project.post("pause")
            harness.advance_clock(11)
            settled = {"total": None, "spent": "0.50", "reserved": "0.00", "remaining": None}
            sweep_until(lambda: project.get()["budget"] == settled)
            assert len(clustering) == THREAD_COUNT
        finally:
            release.set()
