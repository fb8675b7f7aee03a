"""Uploading, updating and erasing records and tables."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from apiflask import APIBlueprint
from flask import make_response, request

from service.datasets import column_types, tables
from service.datasets.upload_files import preview_upload, read_upload
from service.datasets.upload_plan import Upload
from service.projects import erasure, upload_queue, uploads
from service.web import current, large_uploads
from service.web.api.files import allow_large_bodies
from service.web.api.projects import build_project_response
from service.web.schemas.projects import ProjectOut
from service.web.schemas.records import (
    FileSample,
    RecordsBody,
    RecordsFile,
    RecordsFileUpload,
    TableChange,
    TableList,
    TableQuery,
    UploadOut,
)

blueprint = APIBlueprint("records", __name__)
blueprint.before_request(allow_large_bodies)


@blueprint.input(RecordsBody, arg_name="body")
@blueprint.output(UploadOut)
def _add_json_records(project_id: str, body: RecordsBody) -> dict[str, Any]:
    return _apply_upload(project_id, body.read_upload(current.get_project(project_id)))


def _accept_json(file_view: Callable[..., Any]) -> Callable[..., Any]:
    """Send a JSON request to `_add_json_records`. APIFlask allows a view only one kind of body."""

    @wraps(file_view)
    def dispatch(project_id: str) -> Any:
        view: Callable[..., Any] = _add_json_records if request.is_json else file_view
        return view(project_id=project_id)

    return dispatch


@blueprint.post("/projects/<id:project_id>/records")
@_accept_json
@blueprint.input(RecordsFileUpload, "files", arg_name="form")
@blueprint.output(UploadOut)
@blueprint.doc(responses={202: "With wait=false: the project, whose `upload` is pending."})
def add_records(project_id: str, form: RecordsFileUpload) -> Any:
    """Add or update records from a file or from JSON, all or none, in any state of the project."""
    context, project = current.get_context(), current.get_project(project_id)
    if form.wait and not large_uploads.is_large(form.file.stream):
        _, upload = read_upload(project, form.file.read(), form.get_options())
        return _apply_upload(project_id, upload)
    column_types.ensure_column_types(context, project)
    upload_id = upload_queue.enqueue_upload(context, project_id, form.file.stream, form.get_options())
    if form.wait:
        summary = large_uploads.wait_for_import(context, project_id, upload_id)
        return build_project_response(project_id) | summary
    pending = ProjectOut.model_validate(build_project_response(project_id))
    return make_response(pending.model_dump(mode="json"), 202)


@blueprint.post("/projects/<id:project_id>/records/sample")
@blueprint.input(RecordsFile, "files", arg_name="form")
@blueprint.output(FileSample)
def preview_records(project_id: str, form: RecordsFile) -> dict[str, Any]:
    """Show how a file would be read, and how many of its rows are new or changed. Nothing is stored."""
    context, is_large = current.get_context(), large_uploads.is_large(form.file.stream)
    arguments = current.get_project(project_id), form.file.read(), form.get_options()
    if is_large:
        return context.run_isolated(f"preview:{project_id}", preview_upload, *arguments)
    return preview_upload(context, *arguments)


@blueprint.delete("/projects/<id:project_id>/records/<record_id:record_id>")
@blueprint.output({}, 204)
def erase_record(project_id: str, record_id: str) -> str:
    """Erase a record: its text, its media and its part in every result. The ledger is unchanged."""
    erasure.erase_record(current.get_context(), project_id, record_id)
    return ""


@blueprint.get("/projects/<id:project_id>/tables")
@blueprint.output(TableList)
def list_tables(project_id: str) -> dict[str, Any]:
    """List the tables, with the upload options that each remembers."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        return {"items": tables.list_tables(session, project)}


@blueprint.patch("/projects/<id:project_id>/tables")
@blueprint.input(TableChange, arg_name="change")
@blueprint.output(ProjectOut)
def update_table(project_id: str, change: TableChange) -> dict[str, Any]:
    """Rename a table, or set whether it is free of duplicates."""
    tables.update_table(
        current.get_context(), project_id, change.table or tables.UNNAMED, change.name, change.clean
    )
    return build_project_response(project_id)


@blueprint.delete("/projects/<id:project_id>/tables")
@blueprint.input(TableQuery, "query", arg_name="query")
@blueprint.output(ProjectOut)
def erase_table(project_id: str, query: TableQuery) -> dict[str, Any]:
    """Erase a table's records, and the columns that only it filled."""
    erasure.erase_table(current.get_context(), project_id, query.table)
    return build_project_response(project_id)


def _apply_upload(project_id: str, upload: Upload) -> dict[str, Any]:
    context = current.get_context()
    column_types.ensure_column_types(context, current.get_project(project_id))
    plan = uploads.apply_upload(context, project_id, upload)
    return build_project_response(project_id) | uploads.summarize_upload(upload, plan)
