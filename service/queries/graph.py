"""The subgraph that the dashboard draws: all of a small project, or a few entities of a large one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.datasets import labels, records, search
from service.datasets.search import SearchResult
from service.models import Membership, Project, Record, RoundDiagnostics, TruthLabel
from service.queries import confidence, entities
from service.queries.timeline import RoundSnapshot

MAX_RECORDS = 800
MAX_RECORDS_PER_ENTITY = 60
MAX_ANCHORS = 30
MAX_LISTED_RECORDS = 5  # of an entity in a list
MAX_QUESTION_PAIRS = 12
_ENTITY_ID = re.compile(r"(?:entity *)?#?([0-9]{1,9})", re.IGNORECASE)


class RecordSummary(NamedTuple):
    number: int
    id: str
    label: str
    truth: int | None


class EntityNode(NamedTuple):
    entity: int
    size: int
    records: list[RecordSummary]


@dataclass(frozen=True)
class Graph:
    whole: bool
    anchors: list[int]
    entities: list[EntityNode]
    edges: list[Any]
    questions: list[Any]


def search_snapshot(session: Session, snapshot: RoundSnapshot, text: str) -> SearchResult:
    """Search the records. If `text` is an entity's id, that entity's first record leads the result."""
    numbers, terms = search.search_records(session, session.get_one(Project, snapshot.project_id), text)
    if entity_id := _ENTITY_ID.fullmatch(text.strip()):
        for members in entities.get_members(
            session, snapshot.membership_filter, [int(entity_id[1])], 1
        ).values():
            numbers = list(dict.fromkeys(members.numbers + numbers))
    return SearchResult(numbers, terms)


def build_graph(
    session: Session,
    project: Project,
    snapshot: RoundSnapshot,
    found: list[int] | None,
    anchors: list[int] | None,
) -> Graph:
    """Draw the entities of the search results `found`; else all, if they fit; else those of `anchors`.

    A caller passes one graph's anchors to the next, to follow the same records through the rounds.
    """
    questions = session.execute(snapshot.select_questions(found)).all()
    whole = found is None and project.record_count <= MAX_RECORDS
    if whole:
        anchors, numbers = [], records.sample_numbers(session, project, MAX_RECORDS + 1)
    else:
        anchors = found if found is not None else anchors or _select_default_anchors(session, snapshot)
        numbers = anchors + [
            number for pair in questions[:MAX_QUESTION_PAIRS] for number in (pair.left, pair.right)
        ]
    members, sizes = _expand_to_entities(session, snapshot, numbers)
    drawn = {number for numbers in members.values() for number in numbers}
    summaries = get_record_summaries(session, project, drawn)
    return Graph(
        whole,
        anchors,
        [
            EntityNode(entity, sizes[entity], [summaries[number] for number in sorted(entity_records)])
            for entity, entity_records in members.items()
        ],
        snapshot.list_edges(session, drawn),
        [pair for pair in questions if {pair.left, pair.right} <= drawn],
    )


def summarize_entities(
    session: Session, project: Project, snapshot: RoundSnapshot, rows: Sequence[Any], found: Sequence[int]
) -> list[dict[str, Any]]:
    """Add to each row of `select_entities` its first records, confidence and best record in `found`."""
    members = entities.get_members(
        session, snapshot.membership_filter, [row.entity for row in rows], MAX_LISTED_RECORDS
    )
    entity_by_record = entities.get_entities_by_record(session, snapshot.membership_filter, found)
    matches = {entity_by_record[number]: number for number in reversed(found) if number in entity_by_record}
    listed = [number for entity_members in members.values() for number in entity_members.numbers]
    summaries = get_record_summaries(session, project, [*listed, *matches.values()])
    first_numbers = [row.first for row in rows if row.size > 1 and snapshot.is_latest]
    confidences = confidence.get_entity_confidences(session, project, first_numbers)
    return [
        {
            "entity": row.entity,
            "size": row.size,
            "first": summaries[row.first],
            "records": [summaries[number] for number in members[row.entity].numbers],
            "match": summaries[matches[row.entity]] if row.entity in matches else None,
            "confidence": confidences.get(row.entity),
        }
        for row in rows
    ]


def get_record_summaries(
    session: Session, project: Project, numbers: Iterable[int]
) -> dict[int, RecordSummary]:
    """Return the id, label and true entity of each of the records `numbers` that exists."""
    rows = session.execute(
        select(Record.number, Record.id, Record.cells, TruthLabel.entity)
        .outerjoin(TruthLabel, (TruthLabel.project_id == project.id) & (TruthLabel.record == Record.number))
        .where(Record.project_id == project.id, Record.number.in_(set(numbers)))
    )
    return {
        number: RecordSummary(number, id, labels.build_label(project, id, cells), truth)
        for number, id, cells, truth in rows
    }


def _select_default_anchors(session: Session, snapshot: RoundSnapshot) -> list[int]:
    """Return a record of each of the most uncertain entities, or of the largest if none is uncertain."""
    ranking = session.scalar(select(RoundDiagnostics.doubts).filter_by(project_id=snapshot.project_id)) or []
    uncertain = [entity for entity, _ in ranking[:MAX_ANCHORS]]
    rows = session.execute(snapshot.select_entities().where(Membership.entity.in_(uncertain))).all()
    return [row.first for row in rows or session.execute(snapshot.select_entities().limit(MAX_ANCHORS))]


def _expand_to_entities(
    session: Session, snapshot: RoundSnapshot, numbers: Sequence[int]
) -> tuple[dict[int, set[int]], dict[int, int]]:
    """Group the records `numbers` by entity and add other members while they fit. Also return the sizes."""
    members = defaultdict(set)
    for record, entity in entities.get_entities_by_record(
        session, snapshot.membership_filter, numbers
    ).items():
        members[entity].add(record)
    all_members = entities.get_members(session, snapshot.membership_filter, members, MAX_RECORDS_PER_ENTITY)
    ranked = sorted(
        (rank, entity, number)
        for entity, entity_members in all_members.items()
        for rank, number in enumerate(entity_members.numbers)
        if number not in members[entity]
    )
    for _, entity, number in ranked[: max(0, MAX_RECORDS - sum(map(len, members.values())))]:
        members[entity].add(number)
    return members, {entity: entity_members.size for entity, entity_members in all_members.items()}
