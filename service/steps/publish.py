"""Keep the required number of slots on offer: reserve their money, then publish them; or withdraw them."""

from sqlalchemy import select, update

from service import providers
from service.annotation import listings
from service.billing import ledger, slots
from service.context import Context
from service.models import UNFILLED_STATES, Project, ReasonCode, Slot, Worker
from service.projects import lifecycle
from service.providers import CrowdProvider, PermanentProviderError
from service.questions import queue
from service.scheduling import jobs

IN_FLIGHT_SECONDS = 45  # longer than any call to a provider may take
CHECK_SECONDS, UNCONFIRMED_RETRY_SECONDS = 60, 10


def publish_slots(context: Context, project_id: str) -> float | None:
    project = context.get_project(project_id)
    if not project.crowd_state:
        if project.state != "running":
            return None
        project = _prepare_provider(context, project)
    provider = providers.create_provider(context, project)
    if code := provider.sync_state():
        provider.project = project = _apply_provider_change(context, project_id, code)
    if project.state == "running":
        listings.sync_listing(context, provider)  # first, since it voids replaced links
    _sync_workers(context, provider)
    provider.project, unfilled = _reserve_required_slots(
        context, project_id, provider.get_min_slot_count() if project.state == "running" else 0
    )
    running = provider.project.state == "running"
    unpublished = [slot for slot in unfilled if slot.state == "reserved"]
    if running:
        _publish_reserved(context, provider, unpublished)
    elif unpublished:
        _resolve_unconfirmed(context, provider, unpublished)
    offered = [slot for slot in unfilled if slot.state == "open" and not slot.withdrawn]
    stale = [
        slot for slot in offered if slot.lease_limit_reached or slot.public_url != context.settings.public_url
    ]
    _withdraw_slots(context, provider, stale if running else offered)
    if running:
        return CHECK_SECONDS
    listings.sync_listing(context, provider)  # last, so that its failure cannot leave HITs on offer
    return UNCONFIRMED_RETRY_SECONDS if unpublished else None


def _prepare_provider(context: Context, project: Project) -> Project:
    state = providers.create_provider(context, project).prepare_project()
    with context.lock_project(project.id) as (session, project):
        project.currency = state.pop("currency", project.currency)
        project.crowd_state = project.crowd_state or state
        jobs.schedule_steps(session, project.id, "collect")
        return project


def _apply_provider_change(context: Context, project_id: str, code: ReasonCode) -> Project:
    with context.lock_project(project_id) as (session, project):
        transition = lifecycle.pause_project if code == "provider_paused" else lifecycle.begin_stop
        transition(session, project, code)
        return project


def _sync_workers(context: Context, provider: CrowdProvider) -> None:
    with context.read() as session:
        unsynced = session.scalars(
            select(Worker).filter_by(project_id=provider.project.id, synced=False)
        ).all()
    for worker in unsynced:
        provider.sync_worker(worker)
        with context.write() as session:
            synced_values: dict[str, object] = {
                "project_id": worker.project_id,
                "id": worker.id,
                "status": worker.status,
            }
            synced_values |= {"excluded": worker.excluded}
            session.execute(update(Worker).filter_by(**synced_values).values(synced=True))


def _reserve_required_slots(context: Context, project_id: str, min_count: int) -> tuple[Project, list[Slot]]:
    """Reserve slots, at least `min_count`, before any call is made. Return the project and its unfilled
    slots.
    """
    with context.lock_project(project_id) as (session, project):
        unfilled = slots.list_slots(session, project_id, *UNFILLED_STATES)
        if project.state == "running":
            required_count = max(
                min_count, queue.count_required_slots(project, queue.get_backlog(session, project))
            )
            missing_count = required_count - sum(not slot.withdrawn for slot in unfilled)
            unfilled += ledger.reserve_slots(session, project, missing_count, context.settings.public_url)
            if missing_count > 0 and not unfilled:
                lifecycle.begin_stop(session, project, "budget_spent")
            for slot in unfilled:
                if slot.state == "reserved":
                    slot.attempts, slot.attempted_at = slot.attempts + 1, context.now()
        return project, unfilled


def _publish_reserved(context: Context, provider: CrowdProvider, unpublished: list[Slot]) -> None:
    published: dict[str, str] = {}
    rejected: list[Slot] = []
    try:
        for slot_id, external_id in provider.publish_slots(unpublished):
            published[slot_id] = external_id
    except PermanentProviderError:
        rejected = [slot for slot in unpublished if slot.id not in published and slot.attempts == 1]
        raise
    finally:
        _record_publications(context, provider, published, absent=rejected)


def _resolve_unconfirmed(context: Context, provider: CrowdProvider, unpublished: list[Slot]) -> None:
    """Ask the provider about slots whose publication failed, and release those that it does not have."""
    cutoff = context.now() - IN_FLIGHT_SECONDS
    external_ids = provider.find_published_slots(unpublished)
    absent = [
        slot for slot in unpublished if slot.id not in external_ids and (slot.attempted_at or 0) < cutoff
    ]
    _record_publications(context, provider, external_ids, absent)


def _record_publications(
    context: Context, provider: CrowdProvider, published: dict[str, str], absent: list[Slot]
) -> None:
    if not published and not absent:
        return
    with context.lock_project(provider.project.id) as (session, project):
        current = slots.get_slots_by_id(session, project.id, [*published, *(slot.id for slot in absent)])
        for slot_id, external_id in published.items():
            slot = current[slot_id]
            slot.external_id = external_id
            if slot.state == "reserved":
                slot.state = "open"
        for attempted in absent:
            slot = current[attempted.id]
            if slot.state == "reserved" and slot.attempts == attempted.attempts:
                ledger.settle_slot(session, project, slot, paid=None)
        if project.state != "running":
            jobs.schedule_steps(session, project.id, "publish", "decide")
        elif provider.simulated:
            jobs.schedule_steps(session, project.id, "rehearse")


def _withdraw_slots(context: Context, provider: CrowdProvider, offered: list[Slot]) -> None:
    if not offered:
        return
    for slot_id in provider.withdraw_slots(offered):
        with context.lock_project(provider.project.id) as (session, project):
            session.get_one(Slot, slot_id).withdrawn = True
            jobs.schedule_steps(session, project.id, "collect", "publish")
