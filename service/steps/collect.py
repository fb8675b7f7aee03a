"""Poll the provider, and turn finished slots into answers and money owed."""

from sqlalchemy import select

from service import providers
from service.annotation import leases, throttling
from service.billing import ledger, slots
from service.context import Context
from service.models import UNFILLED_STATES, Lease, Slot
from service.providers import SlotResult
from service.questions import queue
from service.scheduling import jobs

IDLE_SECONDS = 10


def collect_results(context: Context, project_id: str) -> float | None:
    project = context.get_project(project_id)
    if not project.crowd_state:
        return None
    started_at = context.now()
    provider = providers.create_provider(context, project)
    has_collected = False
    for results in filter(None, provider.poll_results()):
        _store_results(context, project_id, results)
        has_collected = True
    with context.read() as session:
        lease_count, first_deadline = leases.get_active_leases(session, project_id)
        unfilled_count = slots.count_slots(session, project_id, *UNFILLED_STATES)
    # Only a poll that began after a lease ended shows that it was not submitted.
    if first_deadline is not None and first_deadline < started_at:
        _requeue_expired_leases(context, project_id, started_at)
    if not unfilled_count and project.state != "running":
        return None
    if throttling.is_busy(project, lease_count):
        if not has_collected:  # more workers may have arrived
            with context.lock_project(project_id) as (session, project):
                throttling.schedule_next_round(session, project)
        return throttling.BUSY_POLL_SECONDS
    return provider.poll_seconds if first_deadline or project.state == "stopping" else IDLE_SECONDS


def _store_results(context: Context, project_id: str, results: list[SlotResult]) -> None:
    with context.lock_project(project_id) as (session, project):
        slots_by_id = slots.get_slots_by_id(session, project_id, [result.slot_id for result in results])
        ended: dict[Slot, SlotResult] = {}
        for result in results:
            if (slot := slots_by_id.get(result.slot_id)) and slot.state in UNFILLED_STATES:
                ended.setdefault(slot, result)
        leases.close_leases(session, project, ended)
        for slot, result in ended.items():
            if not result.submitted:
                ledger.settle_slot(session, project, slot, paid=None)
                if result.reopened:
                    for successor in ledger.reserve_slots(session, project, 1, slot.public_url):
                        successor.state = "open"
        jobs.schedule_steps(session, project_id, "pay")
        throttling.schedule_next_round(session, project)


def _requeue_expired_leases(context: Context, project_id: str, before: float) -> None:
    with context.lock_project(project_id) as (session, _):
        expired = select(Lease).where(Lease.project_id == project_id, Lease.expires_at < before)
        queue.requeue_leases(session, *session.scalars(expired))
        jobs.schedule_steps(session, project_id, "decide")
