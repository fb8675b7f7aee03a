"""Entity history and explanations."""

from collections.abc import Iterable
from typing import Any

from apiflask import APIBlueprint

from perc.llm import MODEL_WORKER
from perc.results.explanation import PairEvidence
from service.queries import confidence, explanations, lists
from service.queries.explanations import ExplanationScope
from service.web import current
from service.web.schemas.common import (
    Page,
    paginate_query,
)
from service.web.schemas.downloads import ConfidenceQuery
from service.web.schemas.entities import (
    MAX_EXPLANATION_ITEMS,
    ChangeOut,
    ChangesQuery,
    EntityOut,
    PairExplanationOut,
    PairQuery,
)

blueprint = APIBlueprint("entities", __name__)


@blueprint.get("/projects/<id:project_id>/entity-changes")
@blueprint.input(ChangesQuery, "query", arg_name="query")
@blueprint.output(Page[ChangeOut])
def list_entity_changes(project_id: str, query: ChangesQuery) -> dict[str, Any]:
    """List merges and splits of entities, oldest first. An id follows most of its records."""
    changes = lists.select_entity_changes(current.get_project(project_id).id, query.after_round or 0)
    with current.get_context().read() as session:
        return paginate_query(session, changes, query)


@blueprint.get("/projects/<id:project_id>/entities/<int(max=2000000000):entity>")
@blueprint.input(ConfidenceQuery, "query", arg_name="query")
@blueprint.output(EntityOut)
def explain_entity(project_id: str, entity: int, query: ConfidenceQuery) -> dict[str, Any]:
    """Show why an entity's records are together: the fields that agree, the answers, the weakest link."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        scope, explanation = explanations.explain_entity(session, project, entity)
        members = confidence.describe_members(session, project, entity, query.min_confidence)
    links = explanation.links[::-1]
    ids = [*(id for link in links for id in link[:2]), *explanation.records]
    serialized = _serialize_explanation(scope, ids, explanation.weakest)
    confidences = [member["confidence"] for member in members.values() if member["confidence"] is not None]
    return {
        **serialized,
        "records": [record | members.get(record["id"], {}) for record in serialized["records"]],
        "confidence": min(confidences, default=None),
        "entity": entity,
        "size": len(explanation.records),
        "links": _serialize_links(scope, links),
        "others": _serialize_links(scope, explanation.others),
    }


@blueprint.get("/projects/<id:project_id>/explanation")
@blueprint.input(PairQuery, "query", arg_name="query")
@blueprint.output(PairExplanationOut)
def explain_pair(project_id: str, query: PairQuery) -> dict[str, Any]:
    """Show why two records are together, or apart."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        scope, explanation = explanations.explain_pair(session, project, query.left, query.right)
    ids = [id for link in (explanation.direct, *explanation.chain, *explanation.between) for id in link[:2]]
    return {
        **_serialize_explanation(scope, ids, explanation.weakest),
        "together": explanation.together,
        "direct": _serialize_link(scope, explanation.direct),
        "chain": _serialize_links(scope, explanation.chain),
        "between": _serialize_links(scope, explanation.between),
    }


def _serialize_explanation(
    scope: ExplanationScope, ids: Iterable[str], weakest: PairEvidence | None
) -> dict[str, Any]:
    index_of = {id: index for index, id in enumerate(scope.explainer.ids)}
    indexes = {id: index_of[id] for id in list(dict.fromkeys(ids))[:MAX_EXPLANATION_ITEMS]}
    columns = scope.explainer.fields.items()
    members = [
        {"id": id, "entity": scope.entities[index], "fields": {name: cells[index] for name, cells in columns}}
        for id, index in indexes.items()
    ]
    return {"records": members, "weakest": weakest and _serialize_link(scope, weakest), "round": scope.round}


def _serialize_links(scope: ExplanationScope, links: list[PairEvidence]) -> list[dict[str, Any]]:
    return [_serialize_link(scope, link) for link in links[:MAX_EXPLANATION_ITEMS]]


def _serialize_link(scope: ExplanationScope, link: PairEvidence) -> dict[str, Any]:
    model_reason = scope.model_reasons.get(frozenset((link.left, link.right)))
    answers = [
        {
            **answer._asdict(),
            "name": scope.names[answer.worker],
            "is_model": answer.worker == MODEL_WORKER,
            "reason": model_reason if answer.worker == MODEL_WORKER else None,
        }
        for answer in link.answers
    ]
    return link._asdict() | {"answers": answers}
