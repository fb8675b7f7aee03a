"""One child process per key, which keeps its engine between calls, within one memory limit for all."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from service.context import Dispatch
from service.errors import EngineMemoryError, EnginePreemptedError, EngineProcessError
from service.settings import Settings
from workers.engine_process import EngineProcess

POLL_SECONDS = 0.05
IDLE_TIMEOUT_SECONDS = 600
MAX_IDLE_PROCESSES = 32


@dataclass
class _Entry:
    call_lock: threading.Lock = field(default_factory=threading.Lock)
    process: EngineProcess | None = None
    caller_count: int = 0
    changed_at: float = 0  # when it last became busy or idle


class EnginePool:
    def __init__(self, settings: Settings, dispatch: Dispatch, configure_logging: Callable[[], None]) -> None:
        self._settings, self._dispatch, self._configure_logging = settings, dispatch, configure_logging
        self._entries: dict[str, _Entry] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._run_monitor_loop, daemon=True).start()

    def __call__(self, key: str, function: Callable[..., Any], *args: Any) -> Any:
        """Return `function(context, *args)` from the process of `key`. Calls with one key take turns."""
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            entry.caller_count, entry.changed_at = entry.caller_count + 1, time.monotonic()
        try:
            with entry.call_lock:
                if self._closed.is_set():
                    raise EnginePreemptedError("The service is shutting down.")
                process = entry.process
                if process is None or not process.is_alive():
                    process = entry.process = EngineProcess(self._settings, self._configure_logging)
                return process.call(self._dispatch, function, *args)
        finally:
            with self._lock:
                entry.caller_count, entry.changed_at = entry.caller_count - 1, time.monotonic()

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            for key in list(self._entries):
                self._kill(key, EnginePreemptedError("The service is shutting down."))

    def _run_monitor_loop(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            with self._lock:
                self._enforce_limits()

    def _enforce_limits(self) -> None:
        """Kill a process that is over the limit alone, then idle ones, then those that started last."""
        limit = self._settings.engine_memory_bytes
        busy_bytes, idle_bytes = self._measure_processes()
        for key in [key for key, size in busy_bytes.items() if size > limit]:
            del busy_bytes[key]
            limit_text = f"{self._settings.engine_memory_mb:,} MB (PERC_ENGINE_MEMORY_MB)"
            self._kill(
                key, EngineMemoryError(f"The engine needed more memory than its limit of {limit_text}.")
            )
        total = sum(busy_bytes.values()) + sum(idle_bytes.values())
        for index, (key, size) in enumerate(idle_bytes.items()):
            is_expired = time.monotonic() - self._entries[key].changed_at > IDLE_TIMEOUT_SECONDS
            if is_expired or total > limit or len(idle_bytes) - index > MAX_IDLE_PROCESSES:
                self._kill(key, EngineProcessError("The idle process was evicted."))
                total -= size
        # The oldest call always goes on, so projects that fit only one at a time all finish.
        while total > limit:
            key, size = busy_bytes.popitem()
            self._kill(key, EnginePreemptedError("Other projects are using the engine's memory. Try again."))
            total -= size

    def _measure_processes(self) -> tuple[dict[str, int], dict[str, int]]:
        """Return the bytes of the busy processes and of the idle ones, by key, oldest first."""
        busy_bytes, idle_bytes = {}, {}
        for key, entry in sorted(self._entries.items(), key=lambda item: item[1].changed_at):
            if not entry.caller_count:
                idle_bytes[key] = entry.process.private_bytes if entry.process else 0
            elif entry.process:
                busy_bytes[key] = entry.process.measure_resident_bytes()
        return busy_bytes, idle_bytes

    def _kill(self, key: str, error: EngineProcessError) -> None:
        entry = self._entries[key]
        if entry.process:
            entry.process.kill(error)
            entry.process = None
        if not entry.caller_count:
            del self._entries[key]
