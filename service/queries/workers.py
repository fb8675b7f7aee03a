"""Workers' names, estimated error rates and earnings."""

from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.models import Project, RoundDiagnostics, Slot, Worker


def get_worker_names(session: Session, project_id: str) -> dict[str, str]:
    return dict(session.execute(select(Worker.id, Worker.name).filter_by(project_id=project_id)).all())


def get_worker_rates(session: Session, project_id: str) -> dict[str, Any]:
    """Return [false negative rate, false positive rate] by worker id, as of the latest round."""
    return session.scalar(select(RoundDiagnostics.worker_rates).filter_by(project_id=project_id)) or {}


def sum_earnings(session: Session, project: Project) -> dict[str | None, int]:
    """Return the cents that each worker has earned, without fees. Work that awaits approval is included."""
    reward = func.coalesce(Slot.partial_reward, project.reward or 0)
    query = (
        select(Slot.worker, func.sum(reward))
        .where(Slot.project_id == project.id, Slot.state.in_(("submitted", "paid")))
        .group_by(Slot.worker)
    )
    return {worker_id: int(cents) for worker_id, cents in session.execute(query)}
