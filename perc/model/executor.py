"""Runs long work as chunk tasks, on local cores or wherever an injected executor sends them."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

_Shared = TypeVar("_Shared")
_Chunk = TypeVar("_Chunk")
_Result = TypeVar("_Result")


class Executor(Protocol):
    def map(
        self, function: Callable[[_Shared, _Chunk], _Result], shared: _Shared, chunks: Sequence[_Chunk]
    ) -> Iterator[_Result]:
        """Yield `function(shared, chunk)` for each of `chunks`, in order.

        `function` is importable and deterministic, and modifies neither argument, so a chunk may run any
        number of times in any process. Arguments and results can be pickled. Their bulk is in NumPy and
        Arrow buffers, which may be memory-mapped read-only.
        """


class Progress(NamedTuple):
    stage: str  # for display, such as "Comparing records"
    fraction: float  # of the whole job's expected time, from 0 to 1; it never decreases


ProgressCallback = Callable[[Progress], None]


@dataclass(frozen=True)
class LocalExecutor:
    """Runs chunks in threads. NumPy, SciPy and Arrow release the GIL."""

    thread_count: int | None = None  # by default, one for each core

    def map(
        self, function: Callable[[_Shared, _Chunk], _Result], shared: _Shared, chunks: Sequence[_Chunk]
    ) -> Iterator[_Result]:
        thread_count = min(self.thread_count or os.cpu_count() or 1, len(chunks))
        if thread_count <= 1:
            yield from (function(shared, chunk) for chunk in chunks)
            return
        with ThreadPoolExecutor(thread_count) as pool:
            # A bounded queue limits the results held in memory, and the work wasted after an error.
            pending: deque[Future[_Result]] = deque()
            for chunk in chunks:
                pending.append(pool.submit(function, shared, chunk))
                if len(pending) > 2 * thread_count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


@dataclass(frozen=True)
class TaskRunner:
    """An executor, and the range of a job's progress that the tasks run through it account for."""

    executor: Executor = LocalExecutor()
    report_progress: ProgressCallback | None = None
    stage: str = ""
    start: float = 0.0
    end: float = 1.0

    def narrow(self, start: float, end: float, stage: str = "") -> "TaskRunner":
        """Return the runner of the work from fraction `start` to fraction `end` of this runner's range."""
        bounds = self._interpolate(start), self._interpolate(end)
        return TaskRunner(self.executor, self.report_progress, stage or self.stage, *bounds)

    def map(
        self, function: Callable[[_Shared, _Chunk], _Result], shared: _Shared, chunks: Sequence[_Chunk]
    ) -> Iterator[_Result]:
        """As `Executor.map`, with a progress report after each chunk. A single chunk runs in the caller."""
        executor = self.executor if len(chunks) > 1 else LocalExecutor()
        for index, result in enumerate(executor.map(function, shared, chunks), 1):
            self.report(index / len(chunks))
            yield result

    def report(self, fraction: float) -> None:
        """Report that this `fraction` of the runner's range is complete."""
        if self.report_progress:
            self.report_progress(Progress(self.stage, self._interpolate(fraction)))

    def _interpolate(self, fraction: float) -> float:
        return min(self.end, (1 - fraction) * self.start + fraction * self.end)


def split_range(length: int, max_chunk_length: int) -> list[slice]:
    """Return slices of about equal length that cover `range(length)`. There is always at least one."""
    chunk_count = max(1, -(-length // max_chunk_length))
    return [slice(length * i // chunk_count, length * (i + 1) // chunk_count) for i in range(chunk_count)]
