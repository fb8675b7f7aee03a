"""The loop's steps, and what happens when one fails.

A step takes a project's id, is safe to run twice, and returns the seconds until it is next due,
or None to wait until it is scheduled.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import structlog
from sqlalchemy.exc import OperationalError

from service.context import Context
from service.errors import EngineMemoryError, EnginePreemptedError, EngineProcessError
from service.models import Step
from service.projects import lifecycle, upload_queue
from service.providers import PermanentProviderError, ProviderError
from service.quality import comparisons
from service.scheduling import jobs
from service.scheduling.broker import ENGINE_STEPS
from service.sharding import executor
from service.steps.ask_model import ask_model
from service.steps.collect import collect_results
from service.steps.compare import run_comparison
from service.steps.embed import embed_images
from service.steps.erase import erase_project
from service.steps.import_records import import_records
from service.steps.index_records import index_records
from service.steps.pay import pay_slots
from service.steps.publish import publish_slots
from service.steps.round import run_round
from service.steps.simulate import simulate_workers

STEPS: dict[Step, Callable[[Context, str], float | None]] = {
    "decide": run_round,
    "publish": publish_slots,
    "collect": collect_results,
    "pay": pay_slots,
    "rehearse": simulate_workers,
    "compare": run_comparison,
    "erase": erase_project,
    "ask_model": ask_model,
    "embed": embed_images,
    "import": import_records,
    "index": index_records,
}
MAX_CONSECUTIVE_FAILURES = 10  # about five minutes of back-off
MAX_ENGINE_FAILURES = 3  # each may take minutes and most of the machine's memory
MAX_BACKOFF_SECONDS = 60
PREEMPTED_DELAY_SECONDS = 10

log = structlog.get_logger()


def run_step(context: Context, step: Step, project_id: str) -> None:
    """Run `step` if it is due and no other worker holds it, and record how it ended."""
    lock = jobs.JobLock(context, step, project_id)
    if not lock.acquire():
        return
    if step in ENGINE_STEPS and lock.was_killed and lock.failure_count >= MAX_ENGINE_FAILURES:
        _delete_artifacts(context, step, project_id)
        _abandon_engine_step(lock, jobs.KILLED_MESSAGE)
        return
    try:
        with _keep_lock_alive(lock):
            if step in ENGINE_STEPS:
                delay = _run_engine_step(context, step, project_id)
            else:
                delay = STEPS[step](context, project_id)
    except EnginePreemptedError:
        lock.release(PREEMPTED_DELAY_SECONDS)
    except Exception as error:
        _record_failure(lock, error)
    else:
        lock.release(delay)


def run_chunk_task(context: Context, project_id: str, process_number: int) -> None:
    """Help a round with its chunks. After a failure here, the round runs that chunk itself."""
    try:
        if executor.has_unclaimed_chunks(context, project_id):
            key = f"chunk{process_number}:{project_id}"
            run_count = context.run_isolated(key, executor.run_chunks, project_id)
            log.info("chunks run", project=project_id, count=run_count)
    except Exception as error:
        log.warning("chunk failed", project=project_id, error=type(error).__name__)


def _run_engine_step(context: Context, step: Step, project_id: str) -> float | None:
    try:
        delay = context.run_isolated(f"{step}:{project_id}", STEPS[step], project_id)
    except EnginePreemptedError:
        raise  # it is run again, and reuses the chunks that were finished
    except Exception:
        _delete_artifacts(context, step, project_id)
        raise
    _delete_artifacts(context, step, project_id)
    return delay


def _delete_artifacts(context: Context, step: Step, project_id: str) -> None:
    if step == "decide":
        executor.delete_artifacts(context, project_id)


def _record_failure(lock: jobs.JobLock, error: Exception) -> None:
    """Back off and retry. If the failure is permanent or keeps recurring, pause the project."""
    step, failure_count = lock.step, lock.failure_count + 1
    is_expected = isinstance(error, ProviderError | EngineProcessError)
    message = (
        str(error)
        if is_expected
        else f"The {step} step failed ({type(error).__name__}); see the worker's log."
    )
    log.warning("step failed", step=step, project=lock.project_id, error=message, exc_info=not is_expected)
    is_engine_fault = step in ENGINE_STEPS and not isinstance(error, OperationalError)
    if is_engine_fault and (isinstance(error, EngineMemoryError) or failure_count >= MAX_ENGINE_FAILURES):
        _abandon_engine_step(lock, message)
        return
    is_permanent = isinstance(error, PermanentProviderError) or failure_count >= MAX_CONSECUTIVE_FAILURES
    if is_permanent and step in lifecycle.LOOP_STEPS:
        with lock.context.lock_project(lock.project_id) as (session, project):
            lifecycle.pause_project(session, project, "failure", message)
    lock.release(min(2**lock.failure_count, MAX_BACKOFF_SECONDS), message)


def _abandon_engine_step(lock: jobs.JobLock, message: str) -> None:
    """Stop retrying work that the engine cannot do, until the owner asks for it again."""
    delay: float | None = 0
    with lock.context.lock_project(lock.project_id) as (session, project):
        if lock.step == "compare":
            comparisons.fail_running_strategy(session, project, message)
        elif lock.step == "import":
            if upload := upload_queue.get_next_upload(session, project.id):
                upload_queue.fail_upload(session, project, upload, EngineProcessError(message))
        else:
            # Only the round step has work left to do: without the engine, it can still end the project.
            delay = None if lock.step != "decide" else MAX_BACKOFF_SECONDS if project.engine_error else 0
            project.engine_error = message
            lifecycle.pause_project(session, project, "failure", message)
    lock.release(delay)


@contextmanager
def _keep_lock_alive(lock: jobs.JobLock) -> Iterator[None]:
    finished = threading.Event()

    def run_renewal_loop() -> None:
        while not finished.wait(jobs.LOCK_TTL_SECONDS / 4):
            with suppress(OperationalError):
                lock.renew()

    threading.Thread(target=run_renewal_loop, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
