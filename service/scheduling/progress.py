"""The progress of a long step, stored in its job row for the project's status."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import select, update

from perc.model.executor import Progress
from service.context import Context
from service.errors import EnginePreemptedError
from service.models import Job, Project, Step

INTERVAL_SECONDS = 1  # between two writes, and before the first, so that short work writes nothing
MIN_ESTIMATED_FRACTION = 0.02  # of the work; less gives no useful time estimate


class StepProgress(NamedTuple):
    stage: str
    fraction: float
    seconds_left: float | None

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], now: float) -> "StepProgress":
        # An estimate that has run out was wrong, and stays unknown until the next report.
        seconds_left = stored["ends_at"] - now if (stored["ends_at"] or now) > now else None
        return cls(stored["stage"], stored["fraction"], seconds_left)


class ProgressReporter:
    """A `ProgressCallback`. It raises EnginePreemptedError once the project is deleted, to end the work."""

    def __init__(self, context: Context, project_id: str, step: Step) -> None:
        self._context, self._project_id, self._step = context, project_id, step
        self._first = self._latest = Progress("", 1)
        self._started_at = self._written_at = 0.0

    def __call__(self, progress: Progress) -> None:
        now, previous, self._latest = self._context.now(), self._latest, progress
        if progress.fraction < previous.fraction:  # a cached engine has begun other work
            self._first, self._started_at = progress, now
        elapsed, completed = now - self._started_at, progress.fraction - self._first.fraction
        is_due = progress.stage != previous.stage or now - self._written_at >= INTERVAL_SECONDS
        if is_due and elapsed >= INTERVAL_SECONDS:
            has_estimate = completed >= MIN_ESTIMATED_FRACTION
            self.write(
                progress, now + elapsed / completed * (1 - progress.fraction) if has_estimate else None
            )

    def write(self, progress: Progress, ends_at: float | None = None) -> None:
        job = (
            update(Job).filter_by(project_id=self._project_id, step=self._step).where(Job.claim.is_not(None))
        )
        with self._context.write(durable=False) as session:
            session.connection().execute(job.values(progress=progress._asdict() | {"ends_at": ends_at}))
            is_deleted = session.scalar(select(Project.deleted).filter_by(id=self._project_id))
        self._written_at = self._context.now()
        if is_deleted:
            raise EnginePreemptedError("The project was deleted.")
