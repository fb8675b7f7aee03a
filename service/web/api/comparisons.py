from typing import Any

from apiflask import APIBlueprint

from service.quality import comparisons
from service.web import current
from service.web.schemas.comparisons import (
    LatestComparison,
    NewComparison,
)

blueprint = APIBlueprint("comparisons", __name__)


@blueprint.post("/projects/<id:project_id>/comparison")
@blueprint.input(NewComparison, arg_name="body")
@blueprint.output(LatestComparison, 202)
def start_comparison(project_id: str, body: NewComparison) -> dict[str, Any]:
    """Compare strategies on the project's records and ground truth, with a simulated crowd. It is free."""
    return {
        "comparison": comparisons.start_comparison(
            current.get_context(), current.get_project(project_id).id, **dict(body)
        )
    }


@blueprint.get("/projects/<id:project_id>/comparison")
@blueprint.output(LatestComparison)
def get_comparison(project_id: str) -> dict[str, Any]:
    """Show the latest comparison, as far as it has come."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        return {"comparison": comparisons.get_comparison(session, project.id)}


@blueprint.delete("/projects/<id:project_id>/comparison")
@blueprint.output({}, 204)
def delete_comparison(project_id: str) -> str:
    """Stop the comparison and forget its results."""
    comparisons.delete_comparison(current.get_context(), current.get_project(project_id).id)
    return ""
