"""Queries for a project's slots by state or id."""

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from service.models import Slot, SlotState

_IN_STATE = (Slot.project_id == bindparam("project")) & Slot.state.in_(bindparam("states"))
_LIST, _COUNT = select(Slot).where(_IN_STATE).order_by(Slot.created_at), select(func.count()).where(_IN_STATE)
_BY_ID = select(Slot).where(Slot.id.in_(bindparam("ids")))


def list_slots(session: Session, project_id: str, *states: SlotState) -> list[Slot]:
    return list(session.scalars(_LIST, {"project": project_id, "states": states}))


def count_slots(session: Session, project_id: str, *states: SlotState) -> int:
    return session.scalar(_COUNT, {"project": project_id, "states": states}) or 0


def get_slots_by_id(session: Session, project_id: str, ids: list[str]) -> dict[str, Slot]:
    return {slot.id: slot for slot in session.scalars(_BY_ID, {"ids": ids}) if slot.project_id == project_id}
