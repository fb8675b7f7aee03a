"""How good the result is, and whether more is worth buying."""

from typing import Any

from apiflask import APIBlueprint

from service.models.quality import Audit
from service.quality import audits, forecasts
from service.queries import lists
from service.web import current
from service.web.schemas.audits import AuditOut, Forecast, ForecastQuery, NewAudit
from service.web.schemas.common import (
    Page,
    Paging,
    paginate_query,
)

blueprint = APIBlueprint("audits", __name__)
AUDIT_PATH = "/projects/<id:project_id>/audits/<int(max=2000000000):number>"


@blueprint.post("/projects/<id:project_id>/audits")
@blueprint.input(NewAudit, arg_name="body")
@blueprint.output(AuditOut, 201)
def create_audit(project_id: str, body: NewAudit) -> dict[str, Any]:
    """Estimate precision and recall by putting a random sample of pairs to the project's crowd.

    The answers are paid from the budget. A finished project resumes for the audit and then ends again.
    """
    return _serialize_audit(
        audits.request_audit(
            current.get_context(),
            current.get_project(project_id).id,
            body.answers,
            body.budget,
            body.max_answers,
        )
    )


@blueprint.get("/projects/<id:project_id>/audits")
@blueprint.input(Paging, "query", arg_name="paging")
@blueprint.output(Page[AuditOut])
def list_audits(project_id: str, paging: Paging) -> dict[str, Any]:
    """List audits, newest first."""
    query = lists.select_audits(current.get_project(project_id).id)
    with current.get_context().read() as session:
        return paginate_query(session, query, paging, _serialize_audit)


@blueprint.get(AUDIT_PATH)
@blueprint.output(AuditOut)
def get_audit(project_id: str, number: int) -> dict[str, Any]:
    """Show an audit's progress and findings."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        return _serialize_audit(audits.get_audit(session, project.id, number))


@blueprint.post(f"{AUDIT_PATH}/stop")
@blueprint.output(AuditOut)
def stop_audit(project_id: str, number: int) -> dict[str, Any]:
    """End an audit with the answers that it has."""
    return _serialize_audit(
        audits.stop_audit(current.get_context(), current.get_project(project_id).id, number)
    )


@blueprint.get("/projects/<id:project_id>/forecast")
@blueprint.input(ForecastQuery, "query", arg_name="query")
@blueprint.output(Forecast)
def get_forecast(project_id: str, query: ForecastQuery) -> forecasts.Forecast:
    """Forecast what the next amount, or number of answers, would add to F1."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        return forecasts.compute_forecast(session, project, query.amount, query.answers)


def _serialize_audit(audit: Audit) -> dict[str, Any]:
    state = "finished" if audit.finished_at else "waiting" if audit.round is None else "running"
    return {
        "finished_at": None,
        "round": None,
        **vars(audit),
        "state": state,
        "quality": audit.quality or None,
        "caveats": _list_caveats(audit),
    }


def _list_caveats(audit: Audit) -> list[str]:
    caveats = ["A pair that every worker confidently gets wrong is counted as they judge it."]
    if audit.quality.get("unseen_pairs"):
        share = audit.quality["unseen_share"]
        assumed = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        caveats.append(
            f"{audit.quality['unseen_pairs']:,} pairs look unrelated, and a sample can hardly find matches "
            f"among them. Recall assumes that they hold {assumed} of all matches."
        )
    if audit.unanswerable:
        caveats.append(
            f"{audit.unanswerable:,} sampled pairs got no fresh answer, since the whole team had seen them. "
            "They are taken to be like the others. Invite somebody new for a firmer figure."
        )
    return caveats
