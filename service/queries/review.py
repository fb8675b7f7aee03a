"""The review queue, and the answers that the result overrules."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.datasets import records
from service.models import Membership, Project, Record, RoundDiagnostics
from service.models.quality import Override
from service.queries import entities
from service.resolution import rounds
from service.resolution.review import ReviewItem


def list_open_items(session: Session, project_id: str) -> list[ReviewItem]:
    """Return the latest round's items, without those that a decision has handled since."""
    # Read first: should a round be stored meanwhile, too many items are hidden and never too few.
    decided = _get_recently_decided_entities(session, project_id)
    stored = session.scalar(select(RoundDiagnostics.review_items).filter_by(project_id=project_id)) or []
    items = (ReviewItem(*row) for row in stored)
    return [item for item in items if decided.isdisjoint((item.entity, item.suspect_entity))]


def describe_items(
    session: Session, project: Project, items: Sequence[ReviewItem], max_records: int
) -> list[dict[str, Any]]:
    """Return `items` with up to `max_records` records on each side, the suspect first on its own."""
    entity_ids = {entity for item in items for entity in (item.entity, item.suspect_entity) if entity}
    members = entities.get_members(
        session, rounds.build_membership_filter(project.id), entity_ids, max_records
    )
    numbers = [number for entity in members.values() for number in entity.numbers]
    numbers += [item.suspect_record for item in items if item.suspect_record is not None]
    found = records.get_records_by_number(session, project.id, numbers)

    def describe_records(numbers: list[int]) -> list[dict[str, Any]]:
        shown = [found[number] for number in dict.fromkeys(numbers) if number in found][:max_records]
        return [{"id": record.id, "fields": records.build_fields(project, record.cells)} for record in shown]

    def describe_suspect(item: ReviewItem) -> dict[str, Any] | None:
        if item.suspect_record not in found or item.suspect_entity not in members:
            return None
        is_member = item.suspect_entity == item.entity
        size, others = (1, []) if is_member else members[item.suspect_entity]
        return {
            "kind": "member" if is_member else "neighbour",
            "probability": item.probability,
            "entity": item.suspect_entity,
            "size": size,
            "records": describe_records([item.suspect_record, *others]),
        }

    return [
        {
            "entity": item.entity,
            "doubt": item.expected_errors,
            "size": members[item.entity].size,
            "records": describe_records(members[item.entity].numbers),
            "suspect": describe_suspect(item),
        }
        for item in items
        if item.entity in members
    ]


def list_overruled_pairs(session: Session, project_id: str) -> list[rounds.OverruledPair]:
    stored = session.scalar(select(RoundDiagnostics.overruled_answers).filter_by(project_id=project_id))
    return [rounds.OverruledPair(*row) for row in stored or []]


def describe_overruled_pairs(
    session: Session, project: Project, pairs: Sequence[rounds.OverruledPair]
) -> list[dict[str, Any]]:
    found = records.get_records_by_number(session, project.id, (n for pair in pairs for n in pair[:2]))
    return [
        {
            "left": found[left].id,
            "right": found[right].id,
            "yes": yes,
            "no": no,
            "together": no > yes,
            "records": [
                {"id": record.id, "fields": records.build_fields(project, record.cells)}
                for record in (found[left], found[right])
            ],
        }
        for left, right, yes, no in pairs
        if left in found and right in found
    ]


def _get_recently_decided_entities(session: Session, project_id: str) -> set[int]:
    """Return the entities named by the overrides that the latest round does not reflect."""
    last_round = rounds.get_latest_round(session, project_id)
    if last_round is None:
        return set()
    recent = (
        select(Override)
        .filter_by(project_id=project_id, undone_at=None)
        .where(Override.event >= last_round.seen_events)
    )
    ids = [
        record_id
        for override in session.scalars(recent)
        # One with nothing to bind logs no event, so no round follows it.
        if override.event > last_round.seen_events or not override.bindings
        for record_id in override.records
    ]
    numbers = select(Record.number).where(Record.project_id == project_id, Record.id.in_(ids))
    named = select(Membership.entity).where(
        rounds.build_membership_filter(project_id), Membership.record.in_(numbers)
    )
    return set(session.scalars(named)) if ids else set()
