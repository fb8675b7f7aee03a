"""What the marketplace shows a team: the project's card, and each member's name and status."""

import hashlib
import json
from contextlib import suppress
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.annotation import annotators, revisions
from service.context import Context
from service.models import Project, Worker
from service.providers import CrowdProvider, ProviderError
from service.providers.mturk import DELETED_NOTICE
from service.providers.own_marketplace import TeamProvider
from service.questions import queue

FINISHED_NOTICE = "This project has finished. Thank you for your help."
PAUSED_NOTICE = "This project is paused."
EXHAUSTED_NOTICE = (
    "You have answered every pair that needs you for now. The rest are waiting for other people."
)


def sync_listing(context: Context, provider: CrowdProvider) -> None:
    """Send a team project's listing to the marketplace if it has changed since it was last sent."""
    if not isinstance(provider, TeamProvider) or (
        provider.project.deleted and provider.project.state == "finished"
    ):
        return
    with context.read() as session:
        project = session.get_one(Project, provider.project.id)
        digest = _hash_listing(_build_listing(context, session, project))
    if digest == project.crowd_state.get("listing_digest"):
        return
    # The revision orders concurrent senders, so it is taken under the same lock as the listing.
    with context.lock_project(project.id) as (session, project):
        listing = _build_listing(context, session, project)
        revision = project.crowd_state.get("listing_revision", 0) + 1
        project.crowd_state = project.crowd_state | {"listing_revision": revision, "listing_digest": None}
    provider.api.call_extension("update_listing", Revision=revision, **listing)
    with context.lock_project(project.id) as (_, project):
        if project.crowd_state["listing_revision"] == revision:
            project.crowd_state = project.crowd_state | {"listing_digest": _hash_listing(listing)}


def announce_deleted_draft(context: Context, provider: CrowdProvider) -> None:
    """Tell the people invited to a project that never started that it is deleted. Best effort."""
    if not isinstance(provider, TeamProvider) or provider.project.crowd_state:
        return
    with context.read() as session:
        workers = [
            {"WorkerId": worker.id, "Name": "", "Status": "Closed", "Notice": DELETED_NOTICE}
            for worker in _list_invited(session, provider.project)
        ]
    if workers:
        with suppress(ProviderError):
            provider.api.call_extension("update_listing", Revision=0, Workers=workers)


def _build_listing(context: Context, session: Session, project: Project) -> dict[str, Any]:
    open_pairs = queue.count_open_pairs(session, project) if project.questions_exhausted else None
    workers = []
    for worker in _list_invited(session, project):
        status, notice = _get_status(project, worker, open_pairs is None or worker.id in open_pairs)
        entry = {"WorkerId": worker.id, "Name": worker.name, "LinkVersion": worker.link_version}
        entry |= {"Status": status, "Notice": notice}
        if worker.answers and worker.status != "revoked" and not project.deleted:
            entry["HistoryURL"] = context.settings.public_url + revisions.build_history_path(context, worker)
        workers.append(entry)
    return {
        "HITTypeId": project.crowd_state["hit_type"],
        "Title": project.name,
        "Description": project.question,
        "Currency": project.currency,
        "SubmitOnExit": True,
        "Workers": workers,
    }


def _get_status(project: Project, worker: Worker, has_pairs: bool) -> tuple[str, str]:
    """Return the marketplace status of `worker`, and the notice that explains it."""
    if project.deleted:
        return "Closed", DELETED_NOTICE
    if worker.status == "revoked":
        return "Closed", annotators.REVOKED_NOTICE
    if project.state in ("stopping", "finished"):
        return "Closed", FINISHED_NOTICE
    if not worker.is_eligible:
        return "Closed", annotators.INELIGIBLE_NOTICE
    if project.state == "paused":
        return "Waiting", PAUSED_NOTICE
    return ("Active", "") if has_pairs else ("Waiting", EXHAUSTED_NOTICE)


def _list_invited(session: Session, project: Project) -> list[Worker]:
    return list(
        session.scalars(select(Worker).filter_by(project_id=project.id, invited=True).order_by(Worker.id))
    )


def _hash_listing(listing: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
