"""A project's rows, a page at a time."""

from typing import Any

from apiflask import APIBlueprint

from service.datasets import records
from service.queries import exports, lists, status
from service.web import current
from service.web.schemas.common import Page, Paging, paginate_query
from service.web.schemas.language_model import ModelCallOut
from service.web.schemas.lists import (
    AnswerOut,
    EdgeOut,
    LedgerPage,
    QuestionOut,
    RecordOut,
    UnpaidOut,
)
from service.web.schemas.projects import RoundOut

blueprint = APIBlueprint("lists", __name__)
paging_input = blueprint.input(Paging, "query", arg_name="paging")


@blueprint.get("/projects/<id:project_id>/records")
@paging_input
@blueprint.output(Page[RecordOut])
def list_records(project_id: str, paging: Paging) -> dict[str, Any]:
    """List records in the order of upload."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        return paginate_query(
            session,
            lists.select_records(project),
            paging,
            lambda record: {"id": record.id, "fields": records.build_fields(project, record.cells)},
        )


@blueprint.get("/projects/<id:project_id>/questions")
@paging_input
@blueprint.output(Page[QuestionOut])
def list_questions(project_id: str, paging: Paging) -> dict[str, Any]:
    """List the answers that are wanted next, and who holds each."""
    return _read_page(lists.select_questions(current.get_project(project_id).id), paging)


@blueprint.get("/projects/<id:project_id>/answers")
@paging_input
@blueprint.output(Page[AnswerOut])
def list_answers(project_id: str, paging: Paging) -> dict[str, Any]:
    """List answers, oldest first."""
    return _read_page(exports.select_answer_rows(current.get_project(project_id)), paging)


@blueprint.get("/projects/<id:project_id>/edges")
@paging_input
@blueprint.output(Page[EdgeOut])
def list_edges(project_id: str, paging: Paging) -> dict[str, Any]:
    """List the uncertain graph: each answered pair with its votes."""
    return _read_page(lists.select_edges(current.get_project(project_id).id), paging)


@blueprint.get("/projects/<id:project_id>/rounds")
@paging_input
@blueprint.output(Page[RoundOut])
def list_rounds(project_id: str, paging: Paging) -> dict[str, Any]:
    """List the result after each batch of answers."""
    return _read_page(lists.select_rounds(current.get_project(project_id).id), paging)


@blueprint.get("/projects/<id:project_id>/ledger")
@paging_input
@blueprint.output(LedgerPage)
def list_ledger(project_id: str, paging: Paging) -> dict[str, Any]:
    """List every movement of money. A deleted project keeps its ledger."""
    context = current.get_context()
    project = context.get_project(project_id)
    with context.read() as session:
        page = paginate_query(session, lists.select_ledger(project_id), paging)
        return page | {"totals": lists.get_ledger_totals(session, project)}


@blueprint.get("/projects/<id:project_id>/model-calls")
@paging_input
@blueprint.output(Page[ModelCallOut])
def list_model_calls(project_id: str, paging: Paging) -> dict[str, Any]:
    """List the calls to the language model, each with its exact cost. A deleted project keeps them."""
    return _read_page(lists.select_model_calls(current.get_context().get_project(project_id).id), paging)


@blueprint.get("/projects/<id:project_id>/unpaid")
@paging_input
@blueprint.output(Page[UnpaidOut])
def list_unpaid(project_id: str, paging: Paging) -> dict[str, Any]:
    """List work that was finished but that the provider did not pay, such as a session that timed out."""
    return _read_page(status.select_unpaid_slots(current.get_project(project_id)), paging)


def _read_page(query: Any, paging: Paging) -> dict[str, Any]:
    with current.get_context().read() as session:
        return paginate_query(session, query, paging)
