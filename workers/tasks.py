"""One Celery task for each step. A task takes only a project's id: the database says what to do."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import structlog
from celery import Celery

from service import steps
from service.context import Context
from service.models import Task
from service.scheduling.broker import ENGINE_STEPS, get_task_name

log = structlog.get_logger()


class _EngineExecutor:
    """Runs engine steps on threads of its own, so that Celery's stay free to collect and pay."""

    def __init__(self, context: Context, thread_count: int) -> None:
        self._context = context
        self._executor = ThreadPoolExecutor(thread_count, "engine")
        self._waiting: set[tuple[Task, str]] = set()  # the sweep resends a step until it starts
        self._running: set[int] = set()  # a number for each task in progress, the lowest that was free
        self._lock = threading.Lock()

    def submit_step(self, step: Task, project_id: str) -> None:
        with self._lock:
            if (step, project_id) not in self._waiting:
                self._waiting.add((step, project_id))
                self._executor.submit(self._run_step, step, project_id)

    def cancel_waiting_steps(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    def _run_step(self, step: Task, project_id: str) -> None:
        with self._lock:
            self._waiting.remove((step, project_id))
            number = next(number for number in count() if number not in self._running)
            self._running.add(number)
        try:
            if step != "chunk":
                steps.run_step(self._context, step, project_id)
            elif number < (os.cpu_count() or 1):  # a further process would cost memory and gain no time
                steps.run_chunk_task(self._context, project_id, number)
        except Exception:
            log.exception("step could not be recorded", step=step, project=project_id)
        finally:
            with self._lock:
                self._running.remove(number)


@contextmanager
def register_tasks(celery: Celery, context: Context, engine_thread_count: int) -> Iterator[None]:
    engine_executor = _EngineExecutor(context, engine_thread_count)

    def register_task(step: Task) -> None:
        def run_task(project_id: str) -> None:
            if step == "chunk" or step in ENGINE_STEPS:
                engine_executor.submit_step(step, project_id)
            else:
                steps.run_step(context, step, project_id)

        celery.task(run_task, name=get_task_name(step), shared=False, lazy=False)

    for step in steps.STEPS:
        register_task(step)
    register_task("chunk")
    try:
        yield
    finally:
        engine_executor.cancel_waiting_steps()
