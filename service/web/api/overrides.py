"""The owner's own decisions."""

from typing import Any

from apiflask import APIBlueprint
from sqlalchemy.orm import Session

from service.models.quality import Override
from service.projects import lifecycle
from service.queries import lists
from service.resolution import overrides, rounds
from service.web import current
from service.web.schemas.common import (
    Page,
    Paging,
    paginate_query,
)
from service.web.schemas.overrides import NewOverride, OverrideOut, Progress, ProgressQuery

blueprint = APIBlueprint("overrides", __name__)


@blueprint.errorhandler(overrides.ContradictionError)
def handle_contradiction(error: overrides.ContradictionError) -> tuple[dict[str, Any], int]:
    chain = [ruling._asdict() for ruling in error.chain]
    return {"error": str(error), "fields": {error.field: str(error)}, "chain": chain}, error.status


@blueprint.post("/projects/<id:project_id>/overrides")
@blueprint.input(NewOverride, arg_name="decision")
@blueprint.output(OverrideOut, 201)
def create_override(project_id: str, decision: NewOverride) -> dict[str, Any]:
    """Overrule the engine and the crowd, in any state of the project.

    One that contradicts earlier overrides gets a 409 whose `chain` lists them, each step with `left`,
    `right`, `same` and the id of its `override`.
    """
    context, project = current.get_context(), current.get_project(project_id)
    override = overrides.create_override(context, project.id, decision.kind, decision.records, decision.note)
    with context.read() as session:
        return _serialize_override(session, override)


@blueprint.get("/projects/<id:project_id>/overrides")
@blueprint.input(Paging, "query", arg_name="paging")
@blueprint.output(Page[OverrideOut])
def list_overrides(project_id: str, paging: Paging) -> dict[str, Any]:
    """List overrides, the undone ones too, most recently changed first."""
    query = lists.select_overrides(current.get_project(project_id).id)
    with current.get_context().read() as session:
        return paginate_query(session, query, paging, lambda override: _serialize_override(session, override))


@blueprint.get("/projects/<id:project_id>/overrides/<id:override_id>")
@blueprint.output(OverrideOut)
def get_override(project_id: str, override_id: str) -> dict[str, Any]:
    """Show an override, and whether the result reflects it yet."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        return _serialize_override(session, overrides.get_override(session, project.id, override_id))


@blueprint.delete("/projects/<id:project_id>/overrides/<id:override_id>")
@blueprint.output(OverrideOut)
def undo_override(project_id: str, override_id: str) -> dict[str, Any]:
    """Undo an override. It stays on the list."""
    context = current.get_context()
    override = overrides.undo_override(context, current.get_project(project_id).id, override_id)
    with context.read() as session:
        return _serialize_override(session, override)


@blueprint.get("/projects/<id:project_id>/progress")
@blueprint.input(ProgressQuery, "query", arg_name="query")
@blueprint.output(Progress)
def get_progress(project_id: str, query: ProgressQuery) -> dict[str, Any]:
    """Say whether the result shows an override, import or append yet. Poll with the reply's `event`."""
    project = current.get_project(project_id)
    event = project.event_count if query.event is None else query.event
    with current.get_context().read() as session:
        last = rounds.get_latest_round(session, project_id)
        applied = rounds.is_event_applied(session, project_id, last, event)
        return {"event": event, "applied": applied, "round": last and last.number}


@blueprint.post("/projects/<id:project_id>/recluster")
@blueprint.output(Progress, 202)
def request_recluster(project_id: str) -> dict[str, Any]:
    """Recompute the result with the installed engine. It buys no answers.

    Poll `progress` with the reply's `event`. `entity-changes` after the reply's `round` lists what changed.
    """
    context, project = current.get_context(), current.get_project(project_id)
    event, last_round = lifecycle.request_recluster(context, project.id)
    return {"event": event, "applied": False, "round": last_round}


def _serialize_override(session: Session, override: Override) -> dict[str, Any]:
    last = rounds.get_latest_round(session, override.project_id)
    applied = rounds.is_event_applied(session, override.project_id, last, override.event)
    return {"undone_at": None, **vars(override), "applied": applied}
