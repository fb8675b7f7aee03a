"""The answering page of a slot, its drafts and its media."""

from typing import Any

from flask import Response, request, url_for
from werkzeug.datastructures import ContentRange
from werkzeug.exceptions import RequestedRangeNotSatisfiable

from service import providers
from service.annotation import leases, task_view
from service.datasets import media
from service.models import Project
from service.web import current, sandbox
from service.web.schemas.answering import Drafts

blueprint = sandbox.create_blueprint("answering")

# A player asks for all the rest of a file and then stops reading, which would tie up a thread.
MAX_OPEN_RANGE_BYTES = 4 * 1024**2


@blueprint.get("/answer/<token>")
def show_task(token: str) -> Response:
    context = current.get_context()
    project_id, slot_id = sandbox.verify_token("slot", token)
    project = current.get_project(project_id)
    provider = providers.create_provider(context, project)
    worker_session = provider.admit_worker(slot_id, request.args)
    if worker_session is None:
        note = "These pairs are made up. Take the task to see real ones."
        return _render_preview(project, task_view.build_placeholder_task(), note)
    lease = leases.open_lease(context, provider, worker_session)
    viewer = task_view.get_viewer(context, project, worker_session.worker)
    lease_token = lease and context.get_signer("lease").dumps([project_id, lease.id, viewer.link_version])
    task = task_view.build_lease_task(context, provider.project, lease, viewer) | {
        "preview": False,
        "submit_url": worker_session.submit_url,
        "submit_fields": worker_session.submit_fields,
        "drafts_url": lease_token and url_for(".save_drafts", token=lease_token),
        "seconds_allowed": provider.seconds_allowed,
        "pays_partial_work": provider.pays_partial_work,
        "notice": viewer.notice,
    }
    return sandbox.render_page(
        "answer.html", task, project=project, worker_name=viewer.name, is_new=viewer.is_new
    )


@blueprint.get("/answer/example/<token>")
def show_example(token: str) -> Response:
    project_id, expires_at = sandbox.verify_token("example", token)
    sandbox.get_remaining_seconds(expires_at)
    project = current.get_project(project_id)
    task = task_view.build_sample_task(current.get_context(), project)
    return _render_preview(project, task, "This is what workers will see. Nothing here is saved.")


@blueprint.post("/answer/drafts/<token>")
def save_drafts(token: str) -> dict[str, Any]:
    context = current.get_context()
    project_id, lease_id, *link_version = sandbox.verify_token("lease", token)
    body = sandbox.parse_body(Drafts, "drafts")
    provider = providers.create_provider(context, current.get_project(project_id))
    lease = leases.save_drafts(context, provider, lease_id, body.model_dump()["drafts"], *link_version)
    viewer = task_view.get_viewer(context, provider.project, lease.worker)
    return task_view.build_lease_task(context, provider.project, lease, viewer, body.unanswered_only)


@blueprint.get("/answer/media/<token>")
def get_media_file(token: str) -> Response:
    context = current.get_context()
    project_id, file_id, expires_at, *viewer = sandbox.verify_token("media", token)
    caching = f"private, max-age={sandbox.get_remaining_seconds(expires_at)}, immutable"
    project = current.get_project(project_id)
    if viewer:
        task_view.require_viewer(context, project, *viewer)
    file = media.get_media_file(context, project.id, file_id)
    span = _parse_byte_range(file.size)
    start, stop = span or (0, file.size)
    headers = {"Cache-Control": caching, "Accept-Ranges": "bytes", "Content-Length": str(stop - start)}
    if span:
        headers["Content-Range"] = ContentRange("bytes", start, stop, file.size).to_header()
    body = media.read_byte_range(context, file, start, stop)
    return Response(body, 206 if span else 200, headers, media.get_content_type(file.path))


def _render_preview(project: Project, task: dict[str, Any], note: str) -> Response:
    task = task | dict.fromkeys(("submit_url", "submit_fields", "drafts_url"))
    provider_class = providers.get_provider_class(project)
    # Without real money, no work is lost by leaving early.
    task |= {
        "preview": True,
        "pays_partial_work": provider_class.pays_partial_work or not provider_class.real_money,
    }
    return sandbox.render_page("answer.html", task, project=project, is_new=True, note=note)


def _parse_byte_range(size: int) -> tuple[int, int] | None:
    if request.range is None or len(request.range.ranges) != 1:
        return None
    start, stop = request.range.ranges[0]
    if start >= size:
        raise RequestedRangeNotSatisfiable(size)
    if start < 0:
        return max(size + start, 0), size
    return start, min(stop or start + MAX_OPEN_RANGE_BYTES, size)
