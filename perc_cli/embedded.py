"""The whole product in one process."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from werkzeug.middleware.dispatcher import DispatcherMiddleware

from perc_cli import configuration, http_server, logs, wiring
from service.context import Context
from service.settings import Settings
from service.web import credentials
from service.web.app import create_app
from workers.sweep import run_sweep_loop


@contextmanager
def run_embedded_service(
    directory: Path, host: str, port: int, stopped: threading.Event, fixed: Mapping[str, Any] = {}
) -> Iterator[Context]:
    logs.configure_logging()
    listener = http_server.open_listener(host, port)
    defaults = configuration.build_embedded_defaults(directory, listener.getsockname()[1])
    settings = configuration.load_settings(Settings, defaults, fixed)
    wiring.run_migrations(settings)
    with ExitStack() as stack:
        context, celery = stack.enter_context(wiring.open_service(settings))
        app = DispatcherMiddleware(
            create_app(context), {"/marketplace": wiring.create_marketplace_app(settings)}
        )
        wiring.tune_garbage_collector()
        stack.enter_context(http_server.run_http_server(app, listener, settings.proxies))
        stack.enter_context(wiring.run_celery_worker(context, celery, stopped))
        threading.Thread(target=run_sweep_loop, args=(stopped, context), daemon=True).start()
        try:
            yield context
        finally:
            stopped.set()


def build_sign_in_link(context: Context, path: str = "") -> str:
    query = {"key": credentials.create_link_key(context)} | ({"next": path} if path else {})
    return f"{context.settings.public_url}/sign-in?{urlencode(query, safe='/')}"
