"""Builds the parts of the product from settings. Each process imports only the parts that it runs."""

import gc
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from celery import Celery
from flask import Flask

from marketplace.config import Account, Config
from perc_cli import configuration
from perc_cli.logs import configure_logging
from perc_db import Database
from service.context import Context
from service.models import generate_id
from service.scheduling.broker import CROWD_QUEUE, ENGINE_QUEUE, TaskDispatcher, create_celery
from service.settings import MarketplaceSettings, Settings
from workers.engine_pool import EnginePool

SANDBOX_BALANCE_CENTS = 100_000_000


@contextmanager
def open_service(settings: Settings) -> Iterator[tuple[Context, Celery]]:
    """Connect to the database and the broker. On exit, end the engine processes."""
    celery = create_celery(settings.broker_url.get_secret_value())
    dispatcher, database = TaskDispatcher(celery), Database(settings.database_url.get_secret_value())
    with closing(EnginePool(settings, dispatcher, configure_logging)) as engine_pool:
        yield Context(settings, database, dispatcher, engine_pool=engine_pool), celery


@contextmanager
def start_process() -> Iterator[tuple[threading.Event, Context, Celery]]:
    """Set up one process of a scaled-out service. The event is set when it is told to stop."""
    configure_logging()
    stopped = install_stop_handler()
    with open_service(configuration.load_settings(Settings)) as (context, celery):
        tune_garbage_collector()
        yield stopped, context, celery


def build_marketplace_config(settings: MarketplaceSettings) -> Config:
    sandbox_keys = settings.marketplace_access_key, settings.marketplace_secret_key.get_secret_value()
    team_keys = settings.marketplace_team_access_key, settings.marketplace_team_secret_key.get_secret_value()
    return Config(
        (settings.marketplace_database_url or settings.database_url).get_secret_value(),
        (
            Account("sandbox", *sandbox_keys, charges_fees=True, balance_cents=SANDBOX_BALANCE_CENTS),
            Account("team", *team_keys, charges_fees=False, balance_cents=None),
        ),
    )


def create_marketplace_app(settings: MarketplaceSettings) -> Flask:
    from marketplace.app import create_app

    return create_app(build_marketplace_config(settings))


def run_migrations(settings: MarketplaceSettings) -> None:
    import migrations

    migrations.upgrade_schema(settings.database_url.get_secret_value(), "service")
    migrations.upgrade_schema(build_marketplace_config(settings).database_url, "marketplace")


@contextmanager
def run_celery_worker(
    context: Context, celery: Celery, stopped: threading.Event, threads: int = 6, only: str | None = None
) -> Iterator[None]:
    """Run a Celery worker in this process, with `threads` for engine steps and as many for the others."""
    from workers import tasks

    celery.set_default()  # the pool's threads look their tasks up there
    worker_queue = f"{ENGINE_QUEUE}.{generate_id()}"
    queues = [] if only == ENGINE_QUEUE else [CROWD_QUEUE]
    queues += [] if only == CROWD_QUEUE else [ENGINE_QUEUE, worker_queue]
    context = replace(context, worker_queue=worker_queue)
    with tasks.register_tasks(celery, context, threads), _run_worker_thread(celery, stopped, threads, queues):
        yield


@contextmanager
def _run_worker_thread(
    celery: Celery, stopped: threading.Event, threads: int, queues: list[str]
) -> Iterator[None]:
    from celery.worker import state as celery_state

    worker = celery.WorkController(pool_cls="threads", concurrency=threads, queues=queues)

    def run_worker() -> None:
        try:
            worker.start()
        finally:
            stopped.set()  # a process whose worker has died must not look alive

    thread = threading.Thread(target=run_worker, daemon=True)
    thread.start()
    try:
        yield
        if not thread.is_alive():
            raise SystemExit("The Celery worker ended; the log above says why.")
    finally:
        celery_state.should_stop = 0  # the exit code; steps under way are finished first
        thread.join(timeout=30)


def tune_garbage_collector() -> None:
    """Exclude the loaded libraries from collection, and collect less often than once a request."""
    gc.freeze()
    gc.set_threshold(20_000)


def install_stop_handler() -> threading.Event:
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    return stopped
