"""Approve all submitted work. Nothing is rejected for its content."""

from service import providers
from service.billing import ledger, slots
from service.context import Context
from service.providers import PaymentPending, PermanentProviderError
from service.scheduling import jobs

PENDING_SECONDS = 5


def pay_slots(context: Context, project_id: str) -> float | None:
    provider = providers.create_provider(context, context.get_project(project_id))
    with context.read() as session:
        submitted = slots.list_slots(session, project_id, "submitted")
    charges: dict[str, int | None] = {}
    permanent_error = None
    try:
        for slot in submitted:
            try:
                charges[slot.id] = provider.pay_slot(slot)
            except PaymentPending:
                continue
            except PermanentProviderError as error:
                permanent_error = error  # one payment that cannot be made must not hold up the others
    finally:
        _record_payments(context, project_id, charges)
    if permanent_error:
        raise permanent_error
    return PENDING_SECONDS if len(charges) < len(submitted) else None


def _record_payments(context: Context, project_id: str, charges: dict[str, int | None]) -> None:
    if charges:
        with context.lock_project(project_id) as (session, project):
            for slot in slots.get_slots_by_id(session, project_id, list(charges)).values():
                ledger.settle_slot(session, project, slot, charges[slot.id])
            if project.state == "stopping" or None in charges.values():
                jobs.schedule_steps(session, project_id, "decide")
