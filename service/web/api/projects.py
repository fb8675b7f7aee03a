from typing import Any

from apiflask import APIBlueprint

from service.datasets import column_types
from service.projects import lifecycle, quotes
from service.projects import options as project_options
from service.queries import lists
from service.web import current
from service.web.schemas.common import Page, Paging, paginate_query
from service.web.schemas.projects import (
    NewProject,
    ProjectChange,
    ProjectOut,
    Quote,
    StartQuery,
    serialize_project,
)

blueprint = APIBlueprint("projects", __name__)


@blueprint.errorhandler(project_options.StaleWriteError)
def handle_stale_write(error: project_options.StaleWriteError) -> tuple[dict[str, Any], int]:
    options = ["columns" if option == "column_overrides" else option for option in error.options]
    return {
        "error": str(error),
        "fields": dict.fromkeys(options, "This was changed elsewhere. Check it, and save again."),
    }, error.status


@blueprint.post("/projects")
@blueprint.input(NewProject, arg_name="options")
@blueprint.output(ProjectOut, 201)
def create_project(options: NewProject) -> dict[str, Any]:
    """Create a project, as a draft."""
    return build_project_response(
        project_options.create_project(current.get_context(), options.get_options(NewProject.model_fields)).id
    )


@blueprint.get("/projects")
@blueprint.input(Paging, "query", arg_name="paging")
@blueprint.output(Page[ProjectOut])
def list_projects(paging: Paging) -> dict[str, Any]:
    """List projects, newest first."""
    context = current.get_context()
    with context.read() as session:
        return paginate_query(
            session,
            lists.select_projects(),
            paging,
            lambda project: serialize_project(context, session, project),
        )


@blueprint.get("/projects/<id:project_id>")
@blueprint.output(ProjectOut)
def get_project(project_id: str) -> dict[str, Any]:
    """Show a project's state, money and latest result."""
    return build_project_response(project_id)


@blueprint.patch("/projects/<id:project_id>")
@blueprint.input(ProjectChange, arg_name="options")
@blueprint.output(ProjectOut)
def update_project(project_id: str, options: ProjectChange) -> dict[str, Any]:
    """Change options.

    After the start: only name, budget, max_answers, target_f1, max_open_hits, question, instructions,
    shown_columns, columns, must_match and cannot_differ. Giving a crowd to a project that has none makes it
    a draft again.
    """
    expected = options.expected.get_sent_options() if options.expected else {}
    project_options.update_project(current.get_context(), project_id, options.get_sent_options(), expected)
    return build_project_response(project_id)


@blueprint.delete("/projects/<id:project_id>")
@blueprint.output({}, 204)
def delete_project(project_id: str) -> str:
    """Stop a project, pay what it owes, then erase its records, answers and media."""
    lifecycle.delete_project(current.get_context(), current.get_project(project_id).id)
    return ""


@blueprint.get("/projects/<id:project_id>/quote")
@blueprint.output(Quote)
def get_quote(project_id: str) -> Any:
    """Show the cost, and which columns workers will see."""
    return quotes.compute_quote(current.get_context(), current.get_project(project_id))


@blueprint.post("/projects/<id:project_id>/start")
@blueprint.input(StartQuery, "query", arg_name="consent")
@blueprint.output(ProjectOut)
def start_project(project_id: str, consent: StartQuery) -> dict[str, Any]:
    """Start asking, and spending."""
    lifecycle.start_project(current.get_context(), current.get_project(project_id).id, consent.confirm)
    return build_project_response(project_id)


@blueprint.post("/projects/<id:project_id>/pause")
@blueprint.output(ProjectOut)
def pause_project(project_id: str) -> dict[str, Any]:
    """Withdraw the open HITs. Work in hand is still collected and paid."""
    lifecycle.request_pause(current.get_context(), current.get_project(project_id).id)
    return build_project_response(project_id)


@blueprint.post("/projects/<id:project_id>/resume")
@blueprint.output(ProjectOut)
def resume_project(project_id: str) -> dict[str, Any]:
    """Carry on with a paused or finished project."""
    lifecycle.resume_project(current.get_context(), current.get_project(project_id).id)
    return build_project_response(project_id)


@blueprint.post("/projects/<id:project_id>/stop")
@blueprint.output(ProjectOut)
def stop_project(project_id: str) -> dict[str, Any]:
    """End the project. It is `stopping` until work in hand is collected and paid."""
    lifecycle.stop_project(current.get_context(), current.get_project(project_id).id)
    return build_project_response(project_id)


def build_project_response(project_id: str) -> dict[str, Any]:
    context, project = current.get_context(), current.get_project(project_id)
    project = column_types.ensure_column_types(context, project)
    with context.read() as session:
        return serialize_project(context, session, project)
