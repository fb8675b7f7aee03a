"""The service and the marketplace on real databases and sockets, with the test as scheduler and clock."""

import random
import time
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import replace
from itertools import count

from sqlalchemy import select
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from marketplace.app import create_app as create_marketplace
from perc_cli import configuration, wiring
from perc_db import Database
from service import providers, steps
from service.annotation.worker_client import WorkerClient
from service.context import Context
from service.models import Job, Lease, Project, Record
from service.projects import reconcile
from service.scheduling.jobs import build_runnable_filter
from service.settings import Settings
from service.web.app import bind_context, create_app
from tests.support.client import Client
from tests.support.databases import copy_sqlite_template
from tests.support.faults import FaultInjector
from tests.support.servers import find_free_port, serve_wsgi

TICK_SECONDS = 1e-5  # between two readings of the clock, so that events keep their order


class ServiceHarness:
    _app_prototype = None

    def __init__(self, settings, database):
        self.clock_offset, self.uses_wall_clock = 0.0, False
        self._ticks = count(time.time(), TICK_SECONDS)
        self.settings, self.url = settings, settings.internal_url
        self.context = Context(settings, database, dispatch=lambda *_: None, now=self.now)
        # Registering the routes takes longer than most tests, so the harnesses of a process share them.
        ServiceHarness._app_prototype = self._app_prototype or create_app(self.context)
        self.app = copy(self._app_prototype)
        bind_context(self.app, self.context)
        self.faults = FaultInjector(create_marketplace(wiring.build_marketplace_config(settings), self.now))
        self.api = Client(self.url, settings.api_token.get_secret_value())

    def now(self):
        """The time stands still but for `advance_clock`, so that a slow machine makes no step due early."""
        if self.uses_wall_clock or self.context.engine_pool:  # engine processes read the wall clock
            return time.time() + self.clock_offset
        return next(self._ticks) + self.clock_offset

    def advance_clock(self, seconds):
        self.clock_offset += seconds

    def restart_process(self):
        """Forget everything that a worker process keeps in memory."""
        self.context = replace(self.context)

    def list_due_steps(self, without=()):
        with self.context.read() as session:
            jobs = select(Job.step, Job.project_id).where(
                build_runnable_filter(self.now()), Job.step.not_in(without)
            )
            return session.execute(jobs.order_by(Job.due_at)).all()

    def run_due_steps(self, until=lambda: False, without=()):
        """Run the steps that are due, until none is."""
        for _ in range(5000):
            due = self.list_due_steps(without)
            if not due or until():
                return
            for step, project_id in due:
                steps.run_step(self.context, step, project_id)
        raise AssertionError("the steps never come to rest")

    def advance_and_run(self, seconds=11, without=()):
        self.advance_clock(seconds)
        self.run_due_steps(without=without)

    def run_until_state(self, project, state="finished"):
        for _ in range(60):
            self.run_due_steps()
            if (status := project.get())["state"] == state:
                return status
            self.advance_clock(11)
        raise AssertionError(f"never {state}: {status}")

    def get_provider(self, project):
        return providers.create_provider(self.context, self.context.get_project(project.id))

    def accept_hit(self, project, worker):
        """A worker takes a HIT and opens it. Gives None if there is none to take."""
        with WorkerClient(self.url) as worker_client:
            if not worker_client.accept_hit(
                worker["link"], self.get_provider(project).project.crowd_state["hit_type"]
            ):
                return None
            worker_client.open_task()
            return worker_client

    def get_true_verdicts(self, project, worker_client, truth):
        """The right verdict on each pair that the worker_client holds."""
        with self.context.read() as session:
            ids = dict(
                session.execute(select(Record.number, Record.id).filter_by(project_id=project.id)).all()
            )
            pairs = {k: v for held in session.scalars(select(Lease.pairs)) for k, v in held.items()}
        entities = {
            pair["field"]: {truth[ids[n]] for n in pairs[pair["field"]]}
            for pair in worker_client.task["pairs"]
        }
        return {field: "same" if len(found) == 1 else "different" for field, found in entities.items()}

    def answer_hit(self, project, worker, truth):
        """One HIT, answered rightly. Gives the number of answers."""
        worker_client = self.accept_hit(project, worker)
        verdicts = self.get_true_verdicts(project, worker_client, truth) if worker_client else {}
        if worker_client:
            worker_client.finish_task(verdicts)
        return len(verdicts)

    def answer_until_finished(self, project, workers, truth):
        for _ in range(300):
            self.advance_and_run(2)
            if (status := project.get())["state"] == "finished":
                return status
            for worker in random.Random(status["answers"]).sample(workers, len(workers)):
                self.answer_hit(project, worker, truth)
        raise AssertionError(f"never finished: {status}")

    def assert_settled(self):
        """Nothing is held, and each ledger matches its provider to the cent."""
        for line in reconcile.reconcile_projects(self.context):
            assert line.agrees, line
        with self.context.read() as session:
            assert not any(session.scalars(select(Project.reserved)))


@contextmanager
def start_harness(database_url, directory, **settings):
    port = find_free_port()
    fixed = {
        "database_url": database_url,
        "mturk_endpoint": f"http://127.0.0.1:{port}/marketplace/api",
        **settings,
    }
    if database_url.startswith("postgres"):
        fixed["marketplace_database_url"] = database_url
    loaded = configuration.load_settings(
        Settings, configuration.build_embedded_defaults(directory, port), fixed
    )
    copy_sqlite_template(database_url, "service")
    copy_sqlite_template(wiring.build_marketplace_config(loaded).database_url, "marketplace")
    wiring.run_migrations(loaded)
    with ExitStack() as stack:
        harness = ServiceHarness(loaded, stack.enter_context(closing(Database(database_url))))
        stack.callback(harness.faults.app.extensions["market"].database.close)
        stack.enter_context(
            serve_wsgi(DispatcherMiddleware(harness.app, {"/marketplace": harness.faults}), port)
        )
        yield harness
