"""The pairs that wait for the language model. It is asked a batch a round, before any person."""

from collections.abc import Sequence, Set

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from perc.llm import MODEL_WORKER, compute_batch_size
from perc.model.inputs import Pair
from service.models import ModelQuestion, ModelRun, Project, Worker
from service.scheduling import jobs


def get_run(session: Session, project: Project) -> ModelRun | None:
    return session.get(ModelRun, project.id) if project.model else None


def is_model_active(session: Session, project: Project) -> bool:
    run = get_run(session, project)
    return run is not None and run.stop_reason is None


def plan_batch(session: Session, project: Project) -> int:
    """Return how many pairs this round should select. Stop the model if it may be asked no more."""
    run = get_run(session, project)
    if not project.model or not run or run.stop_reason or project.state != "running":
        return 0
    if session.get_one(Worker, (project.id, MODEL_WORKER)).excluded:
        stop_model(session, project, "excluded")
    elif not has_unanswered_questions(session, project.id):
        if (remaining_count := project.model.max_answers - run.answer_count) > 0:
            return min(remaining_count, compute_batch_size(run.answer_count))
        stop_model(session, project, "max_answers")
    return 0


def store_selection(
    session: Session, project: Project, pairs: Sequence[Pair], stop_reason: str | None
) -> None:
    """Queue the pairs that a round selected, or stop the model if the engine said to."""
    if stop_reason:
        stop_model(session, project, stop_reason)
    elif pairs:
        session.add_all(ModelQuestion(project_id=project.id, left=left, right=right) for left, right in pairs)
        jobs.schedule_steps(session, project.id, "ask_model")


def list_queued_pairs(session: Session, project_id: str, limit: int) -> list[Pair]:
    """Pairs that have failed come last, so that they cannot block the others."""
    query = (
        select(ModelQuestion.left, ModelQuestion.right)
        .filter_by(project_id=project_id, state="queued")
        .order_by(ModelQuestion.attempt_count, ModelQuestion.left, ModelQuestion.right)
    )
    return [(left, right) for left, right in session.execute(query.limit(limit))]


def has_unanswered_questions(session: Session, project_id: str) -> bool:
    unanswered = ModelQuestion.project_id == project_id, ModelQuestion.state.in_(("queued", "sent"))
    return bool(session.scalar(select(exists().where(*unanswered))))


def stop_model(session: Session, project: Project, stop_reason: str) -> None:
    """End the model's turn. The next round selects questions for people."""
    _reset_queue(session, project, stop_reason)
    jobs.schedule_steps(session, project.id, "decide")


def restart_model(session: Session, project: Project) -> None:
    """Have the next round select afresh, because the records, constraints or limits have changed."""
    if project.model and project.state in ("running", "paused"):
        _reset_queue(session, project, stop_reason=None)


def delete_pairs(session: Session, project: Project, numbers: Set[int]) -> None:
    """Delete the questions about these records, with the model's reasons, which may quote them."""
    pairs = select(ModelQuestion.left, ModelQuestion.right).filter_by(project_id=project.id)
    for left, right in session.execute(pairs).all():
        if left in numbers or right in numbers:
            session.execute(delete(ModelQuestion).filter_by(project_id=project.id, left=left, right=right))


def _reset_queue(session: Session, project: Project, stop_reason: str | None) -> None:
    session.execute(delete(ModelQuestion).filter_by(project_id=project.id, state="queued"))
    session.execute(
        update(ModelRun).filter_by(project_id=project.id).values(stop_reason=stop_reason, error=None)
    )
