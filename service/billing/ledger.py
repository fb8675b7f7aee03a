"""The only code that changes a project's money. Callers hold the project's lock."""

from typing import Literal

from sqlalchemy.orm import Session

from service.context import get_transaction_time
from service.models import UNSETTLED_STATES, LedgerEntry, Project, Slot


def reserve_slots(session: Session, project: Project, requested_count: int, public_url: str) -> list[Slot]:
    """Create up to `requested_count` slots, as many as the budget allows, and reserve their price."""
    assert project.price is not None
    if project.price and project.remaining_cents is not None:
        requested_count = min(requested_count, project.remaining_cents // project.price)
    slots = [
        Slot(
            project_id=project.id,
            created_at=get_transaction_time(session),
            price=project.price,
            public_url=public_url,
        )
        for _ in range(requested_count)
    ]
    session.add_all(slots)
    session.flush()
    for slot in slots:
        project.reserved += slot.price
        _add_entry(session, slot, "reserve", slot.price)
    return slots


def settle_slot(session: Session, project: Project, slot: Slot, paid: int | None) -> None:
    """Close `slot` with the confirmed charge `paid` in cents, or release it if `paid` is None."""
    if slot.state not in UNSETTLED_STATES:
        return
    project.reserved -= slot.price
    if paid is None:
        slot.state = "released"
        _add_entry(session, slot, "release", slot.price)
    else:
        slot.state = "paid"
        project.spent += paid
        _add_entry(session, slot, "pay", paid)


def _add_entry(session: Session, slot: Slot, kind: Literal["reserve", "pay", "release"], cents: int) -> None:
    session.add(
        LedgerEntry(
            project_id=slot.project_id,
            slot_id=slot.id,
            at=get_transaction_time(session),
            kind=kind,
            closes=kind != "reserve",
            cents=cents,
        )
    )
