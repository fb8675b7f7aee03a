"""Send simulated workers to the open HITs."""

import random
import time
from collections.abc import Collection

import requests
from sqlalchemy import select

from perc.simulation.workers import SimulatedCrowd
from service import providers
from service.annotation.worker_client import WorkerClient
from service.billing import slots
from service.context import Context
from service.models import Lease, Project, TruthLabel, Worker
from service.providers import OwnMarketplaceProvider, PermanentProviderError, ProviderError
from service.scheduling import jobs

RETRY_SECONDS, IDLE_SECONDS = 0.1, 2.0


def simulate_workers(context: Context, project_id: str) -> float | None:
    project = context.get_project(project_id)
    provider = providers.create_provider(context, project)
    if (
        not isinstance(provider, OwnMarketplaceProvider)
        or not provider.simulated
        or project.state != "running"
    ):
        return None
    with context.read() as session:
        on_offer = slots.count_slots(session, project_id, "open")
        ready = select(Worker).filter_by(project_id=project_id, status="active", excluded=False, synced=True)
        workers = list(session.scalars(ready.order_by(Worker.name)))
    random.Random(f"{project.seed} {project.event_count}").shuffle(workers)
    settings, done, again_in = context.settings, 0, IDLE_SECONDS
    try:
        with WorkerClient(settings.internal_url or settings.public_url) as worker_client:
            for worker in workers if on_offer else ():
                invitation = provider.build_invitation_link(worker, settings.marketplace_url)
                if not worker_client.accept_hit(invitation, project.crowd_state["hit_type"]):
                    break
                fields = worker_client.open_task()
                if worker_client.task["more"]:
                    # A person would be topped up while they worked; this one is too quick, so it comes back.
                    worker_client.finish_task({})
                    again_in = RETRY_SECONDS
                    break
                time.sleep(settings.rehearsal_pause)
                done += worker_client.finish_task(
                    simulate_verdicts(context, project, worker.id, worker.name, fields)
                )
                if done == on_offer:
                    break
    except requests.RequestException as error:
        # The error's own text would quote a signed address.
        raise ProviderError(f"Simulated workers could not use the site ({type(error).__name__}).") from None
    if done:
        with context.write() as session:
            jobs.schedule_steps(session, project_id, "collect")
    return again_in


def simulate_verdicts(
    context: Context, project: Project, worker_id: str, persona: str, fields: Collection[str]
) -> dict[str, str]:
    """What a simulated worker says. A person would look at the page; this one looks up the truth."""
    with context.read() as session:
        held = (
            select(Lease.pairs).filter_by(project_id=project.id, worker=worker_id).where(Lease.expires_at > 0)
        )
        pairs = {
            field: pair for lease in session.scalars(held) for field, pair in lease.items() if field in fields
        }
        shown = TruthLabel.record.in_({record for pair in pairs.values() for record in pair})
        truth = dict(
            session.execute(
                select(TruthLabel.record, TruthLabel.entity).filter_by(project_id=project.id).where(shown)
            ).all()
        )
    crowd = SimulatedCrowd(project.simulated_crowd, project.seed)
    said = {}
    for field, (left, right) in pairs.items():
        if left not in truth or right not in truth:
            raise PermanentProviderError(
                "Simulated workers met records that the truth file lacks. Upload it again, whole."
            )
        same = crowd.answer(persona, str(left), str(right), truth[left] == truth[right])
        said[field] = "same" if same else "different"
    return said
