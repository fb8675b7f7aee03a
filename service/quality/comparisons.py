"""Requests for a comparison of strategies. The `compare` step runs it."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from service.context import Context
from service.datasets import truth
from service.errors import ConflictError
from service.models import Project, generate_id
from service.models.comparisons import Comparison
from service.scheduling import jobs


def start_comparison(
    context: Context, project_id: str, strategies: list[str], crowd: str, answers: int, sample: int
) -> Comparison:
    """Replace the project's last comparison, finished or not, and schedule the new one."""
    with context.lock_project(project_id) as (session, project):
        labelled_count = truth.count_labelled_records(session, project)
        if labelled_count < 2:
            raise ConflictError("Strategies are scored against a ground truth. Upload one first.", "truth")
        session.execute(delete(Comparison).filter_by(project_id=project_id))
        distinct = list(dict.fromkeys(strategies))
        comparison = Comparison(
            project_id=project_id,
            id=generate_id(),
            strategies=distinct,
            crowd=crowd,
            answers=answers,
            sample=min(sample, labelled_count),
        )
        session.add(comparison)
        jobs.schedule_steps(session, project_id, "compare")
        return comparison


def get_comparison(session: Session, project_id: str) -> Comparison | None:
    return session.get(Comparison, project_id)


def delete_comparison(context: Context, project_id: str) -> None:
    with context.lock_project(project_id) as (session, _):
        session.execute(delete(Comparison).filter_by(project_id=project_id))


def fail_running_strategy(session: Session, project: Project, message: str) -> None:
    """Record `message` as the result of the running strategy, so that the next one gets its turn."""
    comparison = session.get(Comparison, project.id)
    if comparison and comparison.running:
        result = {"strategy": comparison.running, "points": [], "error": message}
        comparison.results = [*comparison.results, result]
        comparison.progress = len(comparison.results) / len(comparison.strategies)
