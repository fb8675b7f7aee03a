"""The dashboard's graph and lists. Records are identified by number here: upload order, from 0."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from apiflask import APIBlueprint
from sqlalchemy.orm import Session

from service.datasets import labels, media, records, truth
from service.datasets.search import SearchResult
from service.models import Project
from service.queries import confidence, entities, graph, timeline, workers
from service.web import current
from service.web.schemas.common import Page, paginate_query
from service.web.schemas.graph import (
    EntityListQuery,
    EntityPage,
    GraphOut,
    GraphQuery,
    ListedAnswer,
    ListedQuestion,
    ListQuery,
    Outline,
    RecordDetails,
    RecordsQuery,
    SearchQuery,
    TruthCoverage,
)

blueprint = APIBlueprint("graph", __name__)

MAX_ENTITY_RECORDS = 200


@blueprint.get("/projects/<id:project_id>/graph")
@blueprint.input(GraphQuery, "query", arg_name="query")
@blueprint.output(GraphOut)
def get_graph(project_id: str, query: GraphQuery) -> dict[str, Any]:
    """Show up to 800 records at a round: all of them, those searched for, or the most uncertain."""
    with _open_snapshot(project_id, query) as (session, project, snapshot, found):
        subgraph = graph.build_graph(
            session, project, snapshot, found and found.numbers, _parse_numbers(query.anchors)
        )
    return {"round": snapshot.round, **vars(subgraph)}


@blueprint.get("/projects/<id:project_id>/graph/entities")
@blueprint.input(EntityListQuery, "query", arg_name="query")
@blueprint.output(EntityPage)
def list_graph_entities(project_id: str, query: EntityListQuery) -> dict[str, Any]:
    """List the entities at a round, largest first. The best match of a search leads."""
    with _open_snapshot(project_id, query) as (session, project, snapshot, found):
        page = paginate_query(
            session, snapshot.select_entities(found and found.numbers, query.min_size), query
        )
        items = graph.summarize_entities(
            session, project, snapshot, page["items"], found.numbers if found else []
        )
    return page | {"items": items, "terms": found.terms if found else []}


@blueprint.get("/projects/<id:project_id>/graph/answers")
@blueprint.input(ListQuery, "query", arg_name="query")
@blueprint.output(Page[ListedAnswer])
def list_graph_answers(project_id: str, query: ListQuery) -> dict[str, Any]:
    """List the answers up to a round, newest first."""
    with _open_snapshot(project_id, query) as (session, project, snapshot, found):
        page = _paginate_pairs(session, project, snapshot.select_answers(found and found.numbers), query)
        names = workers.get_worker_names(session, project_id)
    for answer in page["items"]:
        answer["worker"] = names.get(answer["worker"], answer["worker"])
    return page


@blueprint.get("/projects/<id:project_id>/graph/questions")
@blueprint.input(ListQuery, "query", arg_name="query")
@blueprint.output(Page[ListedQuestion])
def list_graph_questions(project_id: str, query: ListQuery) -> dict[str, Any]:
    """List the pairs that were selected after a round, or that are queued now."""
    with _open_snapshot(project_id, query) as (session, project, snapshot, found):
        return _paginate_pairs(session, project, snapshot.select_questions(found and found.numbers), query)


@blueprint.get("/projects/<id:project_id>/graph/records")
@blueprint.input(RecordsQuery, "query", arg_name="query")
@blueprint.output(RecordDetails)
def list_graph_records(project_id: str, query: RecordsQuery) -> dict[str, Any]:
    """Show records in full, with the URLs of their images, video and audio."""
    context, project = current.get_context(), current.get_project(project_id)
    with context.read() as session:
        snapshot = timeline.get_snapshot(session, project, query.round)
        numbers = [
            *_parse_numbers(query.numbers),
            *records.find_numbers(session, project_id, query.ids or []).values(),
        ]
        if query.entity is not None:
            by_entity = entities.get_members(
                session, snapshot.membership_filter, [query.entity], MAX_ENTITY_RECORDS
            )
            numbers += [number for members in by_entity.values() for number in members.numbers]
        rows = list(records.iterate_rows_by_number(session, project_id, numbers))
        confidences = (
            confidence.get_member_confidences(session, project, numbers) if snapshot.is_latest else {}
        )
    links = media.resolve_media_links(context, project_id, {cell for row in rows for cell in row.cells})
    items = [
        {
            "number": number,
            "id": id,
            "label": labels.build_label(project, id, cells),
            "confidence": confidences.get(number),
            "fields": list(records.build_fields(project, cells).items()),
            "media": {cell: links[cell] for cell in cells if cell in links},
        }
        for number, id, _, cells in rows
    ]
    return {"items": items}


@blueprint.get("/projects/<id:project_id>/outline")
@blueprint.output(Outline)
def get_outline(project_id: str) -> dict[str, Any]:
    """Show about 200 evenly spaced rounds, the first and the latest among them."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        return {"rounds": timeline.sample_rounds(session, project.id)}


@blueprint.get("/projects/<id:project_id>/truth")
@blueprint.output(TruthCoverage)
def get_truth_coverage(project_id: str) -> dict[str, Any]:
    """Show how much of the project the ground truth covers."""
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        return {"records": truth.count_labelled_records(session, project)}


@contextmanager
def _open_snapshot(
    project_id: str, query: SearchQuery
) -> Iterator[tuple[Session, Project, timeline.RoundSnapshot, SearchResult | None]]:
    project = current.get_project(project_id)
    with current.get_context().read() as session:
        snapshot = timeline.get_snapshot(session, project, query.round)
        yield (
            session,
            project,
            snapshot,
            graph.search_snapshot(session, snapshot, query.q) if query.q else None,
        )


def _paginate_pairs(session: Session, project: Project, statement: Any, query: ListQuery) -> dict[str, Any]:
    """Return a page with record summaries in `left` and `right`. Pairs with an erased record are omitted."""
    page = paginate_query(session, statement, query)
    summaries = graph.get_record_summaries(
        session, project, (number for row in page["items"] for number in (row.left, row.right))
    )
    items = [
        row._asdict() | {"left": summaries[row.left], "right": summaries[row.right]}
        for row in page["items"]
        if row.left in summaries and row.right in summaries
    ]
    return page | {"items": items}


def _parse_numbers(text: str | None) -> list[int]:
    return [int(number) for number in text.split(",")] if text else []
