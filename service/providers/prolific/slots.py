"""Assignment of a project's slots to Prolific sessions. A slot is free until a session arrives."""

from sqlalchemy import select

from service.billing import ledger, slots
from service.context import Context
from service.models import UNFILLED_STATES, LedgerEntry, Slot, SlotState


class SessionSlots:
    def __init__(self, context: Context, project_id: str) -> None:
        self.context, self.project_id = context, project_id

    def count_slots(self, *states: SlotState) -> int:
        with self.context.read() as session:
            return slots.count_slots(session, self.project_id, *states)

    def list_unfilled(self) -> list[Slot]:
        with self.context.read() as session:
            return slots.list_slots(session, self.project_id, *UNFILLED_STATES)

    def list_free(self) -> list[Slot]:
        return [slot for slot in self.list_unfilled() if not slot.assignment_id]

    def get_collected_sessions(self) -> set[str | None]:
        query = select(Slot.assignment_id).where(
            Slot.project_id == self.project_id, Slot.state.in_(("submitted", "paid"))
        )
        with self.context.read() as session:
            return set(session.scalars(query))

    def list_charges(self) -> list[tuple[str, int]]:
        """Return (slot id, cents) for each payment, oldest first."""
        query = (
            select(Slot.id, LedgerEntry.cents)
            .join(LedgerEntry)
            .where(Slot.project_id == self.project_id, LedgerEntry.kind == "pay")
        )
        with self.context.read() as session:
            return [(slot_id, cents) for slot_id, cents in session.execute(query.order_by(LedgerEntry.id))]

    def assign_slot(self, session_id: str, *, is_owed: bool = False) -> str | None:
        """Return the id of the slot of `session_id`, assigning a free one if needed; None if there is none.

        With `is_owed`, a slot is reserved if none is free, and replaces one that was released too early.
        """
        with self.context.lock_project(self.project_id) as (session, project):
            slot = session.scalar(select(Slot).filter_by(project_id=project.id, assignment_id=session_id))
            if slot and not (is_owed and slot.state == "released"):
                return slot.id
            unfilled = slots.list_slots(session, project.id, *UNFILLED_STATES)
            free = [candidate for candidate in unfilled if not candidate.assignment_id]
            if is_owed and not free:
                free = ledger.reserve_slots(session, project, 1, self.context.settings.public_url)
            if not free:
                return None
            if slot:
                slot.assignment_id, slot.answers = None, 0
                session.flush()
            free[0].assignment_id, free[0].state = session_id, "open"
            return free[0].id
