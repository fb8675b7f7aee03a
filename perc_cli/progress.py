from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from perc.model import executor


@contextmanager
def show_progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a callback for (completed_count, total_count) that draws a bar, if stderr is a terminal."""
    with _create_display() as progress:
        task = progress.add_task(escape(description), total=None)
        yield lambda completed_count, total_count: progress.update(
            task, completed=completed_count, total=total_count
        )


class FitProgressBar:
    """A `ProgressCallback` that draws a bar with the time left, if stderr is a terminal."""

    def __init__(self) -> None:
        self._display: Progress | None = None

    def __call__(self, progress: executor.Progress) -> None:
        if self._display is None:
            self._display = _create_display()
            self._display.add_task("", total=1)
            self._display.start()
        self._display.update(
            self._display.task_ids[0], description=progress.stage, completed=progress.fraction
        )
        if progress.fraction >= 1:
            self.close()

    def close(self) -> None:
        if self._display:
            self._display.stop()
        self._display = None


def _create_display() -> Progress:
    console = Console(stderr=True)
    # A fit's stages report at different rates, so the estimate uses all of them.
    return Progress(
        console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=3600
    )
