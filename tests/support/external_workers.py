"""People on a marketplace that the service knows only as an MTurk endpoint."""

import random
import threading
import time
from contextlib import contextmanager, suppress

import requests

from marketplace.config import Account
from marketplace.invitations import link
from perc_db import Database
from service.annotation.worker_client import WorkerClient
from service.context import Context
from service.settings import Settings
from service.steps.simulate import simulate_verdicts


def create_context(stack):
    """A way into the deployment's database, for looking up the truth and checking the books."""
    variables = stack.environment("web").items()
    settings = Settings(**{k[5:].lower(): v for k, v in variables if k.startswith("PERC_") and v})
    return Context(settings, Database(stack.addresses["PERC_DATABASE_URL"]), dispatch=lambda *_: None)


class ExternalWorkers:
    def __init__(self, stack):
        self.stack, self.context = stack, create_context(stack)
        keys = stack.variables["AWS_ACCESS_KEY_ID"], stack.variables["AWS_SECRET_ACCESS_KEY"]
        self.account = Account("sandbox", *keys, True, None)

    def answer_hit(self, worker_client, project, number):
        worker, persona = f"AOUTSIDER{number}", f"sim-{number % 40 + 1:02}"
        invitation = link(self.stack.marketplace_url, self.account, worker, persona)
        if not worker_client.accept_hit(invitation, project.crowd_state["hit_type"]):
            return False
        return worker_client.finish_task(
            simulate_verdicts(self.context, project, worker, persona, worker_client.open_task())
        )

    @contextmanager
    def work_in_background(self, project_id):
        stopped = threading.Event()

        def run_worker_loop():
            with WorkerClient(self.stack.url) as worker_client:
                while not stopped.is_set():
                    project, has_answered = self.context.get_project(project_id), False
                    with suppress(requests.RequestException):
                        has_answered = project.crowd_state and self.answer_hit(
                            worker_client, project, random.randrange(40)
                        )
                    time.sleep(0 if has_answered else 0.1)

        thread = threading.Thread(target=run_worker_loop)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()
