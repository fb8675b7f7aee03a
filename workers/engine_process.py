"""A child process that runs engine work, so that running out of memory ends only that work."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from perc_db import Database
from service.context import Context, Dispatch
from service.errors import EngineMemoryError, EngineProcessError
from service.settings import MEGABYTE, Settings

# An idle process gives its database connection back after this time, since Postgres allows few.
CONNECTION_IDLE_SECONDS = 1
NICENESS = 5  # requests and payments go first
# PyArrow imports pandas on first use, if it is installed. The fork server skips a missing module.
_PRELOADED_MODULES = ["service.steps", "perc.auto.strategy", "pyarrow.compute", "pandas", __name__]

# Children are forked from a server that has loaded the libraries. Forking this threaded process is unsafe.
if sys.platform == "win32":
    _multiprocessing = multiprocessing.get_context("spawn")
else:
    _multiprocessing = multiprocessing.get_context("forkserver")
    _multiprocessing.set_forkserver_preload(_PRELOADED_MODULES)


class EngineProcess:
    """The parent's handle on one child. Only one thread may be in `call` at a time."""

    def __init__(self, settings: Settings, configure_logging: Callable[[], None]) -> None:
        os.environ["PYTHONSAFEPATH"] = "1"  # or the fork server imports from the working directory
        self._connection, child_connection = _multiprocessing.Pipe()
        arguments = child_connection, settings, configure_logging
        self._process = _multiprocessing.Process(target=_serve_calls, args=arguments, daemon=True)
        with child_connection:
            self._process.start()
        self._kill_error: EngineProcessError | None = None
        self.private_bytes = 0  # as of the end of the last call; excludes pages shared with the fork server

    def is_alive(self) -> bool:
        return self._kill_error is None and self._process.is_alive()

    def measure_resident_bytes(self) -> int:
        try:
            return int(psutil.Process(self._process.pid).memory_info().rss)
        except psutil.NoSuchProcess:
            return 0

    def call(self, dispatch: Dispatch, function: Callable[..., Any], *args: Any) -> Any:
        """Return `function(context, *args)` from the child, passing the steps it schedules to `dispatch`."""
        try:
            self._connection.send((function, args))
            while (message := self._connection.recv())[0] == "dispatch":
                dispatch(*message[1:])
        except (EOFError, OSError):
            self._process.join()
            raise self._kill_error or EngineProcessError(
                f"The engine's process ended unexpectedly (exit code {self._process.exitcode})."
            ) from None
        kind, value, self.private_bytes = message
        if kind == "error":
            raise value
        return value

    def kill(self, error: EngineProcessError) -> None:
        """End the child. A call in progress raises `error`."""
        self._kill_error = error
        if self._process.is_alive():
            self._process.kill()


def _serve_calls(connection: Connection, settings: Settings, configure_logging: Callable[[], None]) -> None:
    """The child's main loop."""
    configure_logging()
    _lower_priority()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.freeze()
    gc.set_threshold(20_000)
    database = Database(settings.database_url.get_secret_value())
    context = Context(settings, database, lambda *message: connection.send(("dispatch", *message)))
    process, measured = psutil.Process(), None
    with suppress(EOFError):
        while True:
            if not connection.poll(CONNECTION_IDLE_SECONDS):
                database.close()
            function, args = connection.recv()
            reply = _run_function(context, function, args)
            # Measuring private memory walks the page tables, which takes longer than a lookup.
            if measured is None or abs(process.memory_info().rss - measured.rss) > MEGABYTE:
                measured = process.memory_full_info()
            connection.send((*reply, measured.uss))


def _run_function(context: Context, function: Callable[..., Any], args: tuple[Any, ...]) -> tuple[str, Any]:
    try:
        return "result", function(context, *args)
    except MemoryError:
        return "error", EngineMemoryError("The engine asked for more memory than the machine has.")
    except Exception as error:
        error.add_note(traceback.format_exc())  # pickling drops the traceback
        return "error", error


def _lower_priority() -> None:
    if sys.platform != "win32":
        os.nice(NICENESS)
    # If the machine runs out of memory all the same, Linux kills this process and not the server.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
