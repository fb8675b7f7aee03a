"""Record lookup, and the export and import of matchers."""

from typing import Any

from apiflask import APIBlueprint, FileSchema
from flask import Response

from service.queries import entities
from service.resolution import matching
from service.web import current
from service.web.api.projects import build_project_response
from service.web.schemas.matching import MAX_MATCH_RECORDS, MatcherUpload, MatchList, MatchRequest
from service.web.schemas.projects import ProjectOut

blueprint = APIBlueprint("matching", __name__)


@blueprint.post("/projects/<id:project_id>/match")
@blueprint.input(MatchRequest, arg_name="body")
@blueprint.output(MatchList)
def match_record(project_id: str, body: MatchRequest) -> dict[str, Any]:
    """Find the entities that a record may belong to. Nothing is stored."""
    context, project = current.get_context(), current.get_project(project_id)
    matches = matching.match_record(context, project, body.record, body.limit)
    with context.read() as session:
        return {"items": entities.describe_matches(session, project, matches, MAX_MATCH_RECORDS)}


@blueprint.get("/projects/<id:project_id>/matcher")
@blueprint.output(FileSchema(), content_type="application/octet-stream")
def export_matcher(project_id: str) -> Response:
    """Download what the project has learned. The file holds no record text."""
    data = matching.export_matcher(current.get_context(), current.get_project(project_id))
    headers = {"Content-Disposition": "attachment; filename=matcher.perc"}
    return Response(data, mimetype="application/octet-stream", headers=headers)


@blueprint.post("/projects/<id:project_id>/matcher")
@blueprint.input(MatcherUpload, "files", arg_name="upload")
@blueprint.output(ProjectOut)
def import_matcher(project_id: str, upload: MatcherUpload) -> dict[str, Any]:
    """Start from what another project has learned. It replaces any earlier matcher."""
    matching.set_matcher(current.get_context(), project_id, upload.file.read())
    return build_project_response(project_id)


@blueprint.delete("/projects/<id:project_id>/matcher")
@blueprint.output(ProjectOut)
def delete_matcher(project_id: str) -> dict[str, Any]:
    """Stop using the imported matcher."""
    matching.set_matcher(current.get_context(), project_id, None)
    return build_project_response(project_id)
