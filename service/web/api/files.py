"""Uploads of answers and ground truth."""

from typing import Any

from apiflask import APIBlueprint
from flask import request

from perc.tables import limits, read_answers, read_truth
from service.annotation import imports
from service.datasets import truth
from service.web import current
from service.web.api.projects import build_project_response
from service.web.schemas.files import (
    FileUpload,
    ImportOut,
    TruthUpload,
)
from service.web.schemas.projects import ProjectOut

blueprint = APIBlueprint("files", __name__)


@blueprint.before_request
def allow_large_bodies() -> None:
    is_table = not request.is_json and not str(request.blueprint).endswith("media")
    request.max_content_length = (limits.MAX_BYTES if is_table else limits.MAX_DOCUMENT_BYTES) + 100_000


@blueprint.post("/projects/<id:project_id>/answers")
@blueprint.input(FileUpload, "files", arg_name="upload")
@blueprint.output(ImportOut)
def import_answers(project_id: str, upload: FileUpload) -> dict[str, int]:
    """Import answers, all or none: `left,right,worker,answer`, or an MTurk batch-results file."""
    project = current.get_project(project_id)
    answers = upload.read_with(read_answers)
    return imports.import_answers(current.get_context(), project.id, answers)._asdict()


@blueprint.post("/projects/<id:project_id>/truth")
@blueprint.input(TruthUpload, "files", arg_name="upload")
@blueprint.output(ProjectOut)
def add_truth(project_id: str, upload: TruthUpload) -> dict[str, Any]:
    """Add to the ground truth (`id,entity`), which is used for scores and simulated workers."""
    project = current.get_project(project_id)
    truth.add_truth(current.get_context(), project.id, upload.read_with(read_truth), upload.replace)
    return build_project_response(project_id)
