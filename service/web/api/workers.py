"""Workers, what they have earned, and the owner's own answering session."""

from collections.abc import Callable
from typing import Any

from apiflask import APIBlueprint
from flask import url_for
from sqlalchemy.orm import Session

from perc.llm import MODEL_WORKER
from service import providers
from service.annotation import annotators, owner_answers
from service.models import Project, Worker
from service.providers import OwnMarketplaceProvider
from service.queries import lists, workers
from service.questions import queue
from service.web import current
from service.web.schemas.common import Page, Paging, paginate_query
from service.web.schemas.workers import (
    AnsweringSession,
    AwaitedWorkers,
    Invitation,
    Payments,
    WorkerChange,
    WorkerOut,
)

blueprint = APIBlueprint("workers", __name__)


@blueprint.get("/projects/<id:project_id>/workers")
@blueprint.input(Paging, "query", arg_name="paging")
@blueprint.output(Page[WorkerOut])
def list_workers(project_id: str, paging: Paging) -> dict[str, Any]:
    """List workers, busiest first."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        return paginate_query(
            session, lists.select_workers(project_id), paging, _create_serializer(session, project)
        )


@blueprint.post("/projects/<id:project_id>/workers")
@blueprint.input(Invitation, arg_name="invitation")
@blueprint.output(WorkerOut, 201)
def invite_worker(project_id: str, invitation: Invitation) -> dict[str, Any]:
    """Invite a colleague. Send them the `link` in the reply."""
    project = current.get_project(project_id)
    return _build_response(
        project, annotators.invite_worker(current.get_context(), project_id, invitation.name)
    )


@blueprint.patch("/projects/<id:project_id>/workers/<id:worker_id>")
@blueprint.input(WorkerChange, arg_name="body")
@blueprint.output(WorkerOut)
def update_worker(project_id: str, worker_id: str, body: WorkerChange) -> dict[str, Any]:
    """Rename, revoke, block or restore a worker, or leave their answers out."""
    context, project = current.get_context(), current.get_project(project_id)
    return _build_response(
        project, annotators.update_worker(context, project_id, worker_id, **body.model_dump())
    )


@blueprint.post("/projects/<id:project_id>/workers/<id:worker_id>/link")
@blueprint.output(WorkerOut)
def replace_link(project_id: str, worker_id: str) -> dict[str, Any]:
    """Give a worker a new link. The old one stops working, also in browsers that have used it."""
    project = current.get_project(project_id)
    return _build_response(project, annotators.replace_link(current.get_context(), project_id, worker_id))


@blueprint.get("/projects/<id:project_id>/waiting")
@blueprint.output(AwaitedWorkers)
def list_awaited_workers(project_id: str) -> dict[str, Any]:
    """List the invited people whose answers a running project is waiting for."""
    project = current.get_project(project_id)
    if project.state != "running" or project.crowd != "team":
        return {"items": []}
    with current.get_context().read() as session:
        counts, names = (
            queue.count_open_pairs(session, project),
            workers.get_worker_names(session, project_id),
        )
    items = [{"id": id, "name": names[id], "open_pairs": count} for id, count in counts.items()]
    return {"items": sorted(items, key=lambda item: str(item["name"]).casefold())}


@blueprint.get("/projects/<id:project_id>/payments")
@blueprint.output(Payments)
def get_payments(project_id: str) -> dict[str, Any]:
    """Get the total that workers have earned, and who pays it."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        total = sum(workers.sum_earnings(session, project).values())
    provider_class = providers.get_provider_class(project)
    paid_by = "provider" if provider_class.real_money else "owner" if project.crowd == "team" else "nobody"
    return {"currency": project.currency, "total": total, "paid_by": paid_by}


@blueprint.post("/projects/<id:project_id>/answering-session")
@blueprint.output(AnsweringSession)
def start_answering_session(project_id: str) -> dict[str, str]:
    """Get a page on which the owner answers questions, unpaid, whatever the project's crowd and state."""
    token = owner_answers.start_session(current.get_context(), current.get_project(project_id).id)
    return {"url": url_for("own_answers.show_owner_task", token=token)}


def _build_response(project: Project, worker: Worker) -> dict[str, Any]:
    with current.get_context().read() as session:
        return _create_serializer(session, project)(worker)


def _create_serializer(session: Session, project: Project) -> Callable[[Worker], dict[str, Any]]:
    provider = providers.create_provider(current.get_context(), project)
    rates, earnings = workers.get_worker_rates(session, project.id), workers.sum_earnings(session, project)
    open_pairs = queue.count_open_pairs(session, project)

    def serialize_worker(worker: Worker) -> dict[str, Any]:
        link = None
        if worker.invited and worker.is_eligible and isinstance(provider, OwnMarketplaceProvider):
            link = provider.build_invitation_link(worker)
        false_negative_rate, false_positive_rate = rates.get(worker.id, (None, None))
        earned = earnings.get(worker.id, 0)
        return {
            **vars(worker),
            "is_model": worker.id == MODEL_WORKER,
            "link": link,
            "tasks": worker.slots,
            "open_pairs": open_pairs.get(worker.id, 0) if worker.invited else None,
            "miss_rate": false_negative_rate,
            "false_yes_rate": false_positive_rate,
            "seconds_per_answer": worker.seconds / worker.answers if worker.seconds else None,
            "earned": earned,
            "pay_per_hour": round(earned * 3600 / worker.seconds) if worker.seconds >= 1 else None,
        }

    return serialize_worker
