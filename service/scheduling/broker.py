"""The Celery application, as far as the service needs it: a way to send tasks by name."""

import threading
from queue import SimpleQueue

import structlog
from celery import Celery

from service.models import Step, Task

# Engine steps run in memory-limited child processes. Their own queue lets them have their own machines.
ENGINE_QUEUE, CROWD_QUEUE = "engine", "crowd"
ENGINE_STEPS: tuple[Step, ...] = ("decide", "compare", "embed", "import")
ENGINE_TASKS: tuple[Task, ...] = (*ENGINE_STEPS, "chunk")

log = structlog.get_logger()


def get_task_name(step: Task) -> str:
    return f"perc.{step}"


def create_celery(broker_url: str) -> Celery:
    app = Celery("perc", broker=broker_url, set_as_current=False)
    app.conf.update(
        task_default_queue=CROWD_QUEUE,
        task_routes={get_task_name(step): {"queue": ENGINE_QUEUE} for step in ENGINE_TASKS},
        task_ignore_result=True,
        task_publish_retry=False,  # the sweep sends again whatever is lost
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"max_retries": 0, "socket_connect_timeout": 2},
        worker_prefetch_multiplier=0,  # with a limit, a thread pool stalls for seconds between batches
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    if broker_url.startswith("memory:"):
        app.conf.broker_transport_options["polling_interval"] = 0.01
    return app


class TaskDispatcher:
    """Sends from a thread of its own, so that a slow or absent broker never holds up a request."""

    def __init__(self, celery: Celery) -> None:
        self._celery = celery
        self._pending: SimpleQueue[tuple[Task, str, str | None]] = SimpleQueue()
        threading.Thread(target=self._run_send_loop, daemon=True).start()

    def __call__(self, step: Task, project_id: str, queue: str | None) -> None:
        self._pending.put((step, project_id, queue))

    def _run_send_loop(self) -> None:
        while True:
            step, project_id, queue = self._pending.get()
            try:
                self._celery.send_task(get_task_name(step), (project_id,), queue=queue)
            except Exception as error:
                log.warning("task message lost", step=step, project=project_id, error=type(error).__name__)
