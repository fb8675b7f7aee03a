"""The owner's answering page, and the page where a person corrects their own answers."""

from typing import Any

from flask import Response, request, url_for

from service.annotation import owner_answers, revisions, task_view
from service.annotation.leases import VERDICTS
from service.models import Project
from service.models.annotation import OWNER_ID
from service.web import current, sandbox
from service.web.schemas.answering import Drafts, Revision

blueprint = sandbox.create_blueprint("own_answers")

_END_NOTICES = {
    "running": "No pair is waiting for you right now.",
    "stopping": "This project is stopping. You can go on once it has stopped.",
}


@blueprint.get("/answer/owner/<token>")
def show_owner_task(token: str) -> Response:
    project = _verify_owner_token(token)
    task: dict[str, Any] = _save_owner_answers(project, {}) | {
        "owner": True,
        "preview": False,
        "drafts_url": url_for(".save_owner_answers", token=token),
        "submit_url": f"/projects/{project.id}/duplicates",
        "submit_fields": None,
    }
    history_url = url_for(".handle_owner_history", token=token)
    is_new = not task["progress"]["answers"]
    return sandbox.render_page("answer.html", task, project=project, is_new=is_new, history_url=history_url)


@blueprint.post("/answer/owner/<token>")
def save_owner_answers(token: str) -> dict[str, Any]:
    project = _verify_owner_token(token)
    return _save_owner_answers(project, sandbox.parse_body(Drafts, "drafts").model_dump()["drafts"])


@blueprint.route("/answer/owner/<token>/history", methods=["GET", "POST"])
def handle_owner_history(token: str) -> Response | dict[str, Any]:
    return _handle_history(
        _verify_owner_token(token), OWNER_ID, None, url_for(".show_owner_task", token=token)
    )


@blueprint.route("/answer/history/<token>", methods=["GET", "POST"])
def handle_worker_history(token: str) -> Response | dict[str, Any]:
    context = current.get_context()
    project_id, worker_id, link_version = sandbox.verify_token("history", token)
    project = current.get_project(project_id)
    task_view.require_viewer(context, project, worker_id, link_version)
    site_url = context.settings.marketplace_public_url or context.settings.marketplace_url
    return _handle_history(project, worker_id, (worker_id, link_version), f"{site_url}/tasks")


def _verify_owner_token(token: str) -> Project:
    project_id, expires_at = sandbox.verify_token("owner", token)
    sandbox.get_remaining_seconds(expires_at)
    return current.get_project(project_id)


def _save_owner_answers(project: Project, drafts: dict[str, Any]) -> dict[str, Any]:
    context = current.get_context()
    task = owner_answers.save_answers(context, project.id, drafts)
    return {
        "columns": task.project.visible_columns,
        "pairs": task_view.serialize_pairs(context, task.project, task.pairs),
        "drafts": {},
        "more": task.more,
        "progress": task.progress._asdict(),
        "notice": _END_NOTICES.get(task.project.state),
    }


def _handle_history(
    project: Project, worker_id: str, viewer: tuple[str, int] | None, back_url: str
) -> Response | dict[str, Any]:
    """List the worker's recent answers on GET, and revise one on POST."""
    context = current.get_context()
    if request.method == "POST":
        body = sandbox.parse_body(Revision, "answer")
        revisions.revise_answer(context, project.id, worker_id, body.field, VERDICTS[body.answer])
        return {"answer": body.answer}
    task = task_view.build_history(context, project, worker_id, request.args.get("before", type=int), viewer)
    worker_name = task_view.get_viewer(context, project, worker_id).name if viewer else None
    return sandbox.render_page(
        "history.html", task, project=project, worker_name=worker_name, back_url=back_url
    )
