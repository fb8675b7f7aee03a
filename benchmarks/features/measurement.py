"""Measures the time and peak memory of a call. Memory is read from /proc, so this needs Linux."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil

REPEAT_COUNT = 5


class Measurement(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        duration = f"{1000 * self.seconds:.0f} ms" if self.seconds < 1 else f"{self.seconds:.1f} s"
        return f"{duration}, {self.megabytes:,.0f} MB"


Measurements = dict[str, Measurement]


def read_peak_megabytes(pid: int) -> float:
    """Return the peak resident memory of process `pid` or its largest descendant, or 0 if it has exited."""
    peak = 0.0
    for directory in _list_process_directories(pid):
        with suppress(OSError):
            match = re.search(r"VmHWM:\s*(\d+)", (directory / "status").read_text())
            peak = max(peak, int(match[1]) / 1000 if match else 0)
    return peak


def _list_process_directories(pid: int) -> list[Path]:
    pids = [pid]
    with suppress(psutil.NoSuchProcess):
        pids += [child.pid for child in psutil.Process(pid).children(recursive=True)]
    return [Path(f"/proc/{pid}") for pid in pids]


class Meter:
    """Collects the time and peak memory of features in process `pid`, by default the current one."""

    def __init__(self, pid: int | None = None) -> None:
        self.pid = pid or os.getpid()
        self.measurements: Measurements = {}

    def measure_once(self, feature: str, function: Callable[[], Any]) -> Any:
        self._reset_peak_memory()
        start_time = time.perf_counter()
        result = function()
        self.record_measurement(feature, time.perf_counter() - start_time)
        return result

    def measure_median(
        self, feature: str, function: Callable[[], Any], repeat_count: int = REPEAT_COUNT
    ) -> None:
        """Record the median time of `repeat_count` calls of `function`."""
        self._reset_peak_memory()
        self.record_measurement(feature, median(time_call(function) for _ in range(repeat_count)))

    def record_measurement(self, feature: str, seconds: float) -> None:
        self.measurements[feature] = Measurement(seconds, read_peak_megabytes(self.pid))

    def _reset_peak_memory(self) -> None:
        for directory in _list_process_directories(self.pid):
            with suppress(OSError):
                (directory / "clear_refs").write_text("5")


def time_call(function: Callable[[], Any]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def print_table(title: str, columns: dict[str, Measurements]) -> None:
    print(f"| {' | '.join([title, *columns])} |\n{'|---' * (len(columns) + 1)}|")
    for feature in next(iter(columns.values())):
        print(f"| {' | '.join([feature, *(str(column[feature]) for column in columns.values())])} |")
    print(flush=True)
