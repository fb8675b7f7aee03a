"""Entities with their member records."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from service.datasets import records
from service.models import Membership, Project
from service.resolution import rounds
from service.resolution.matching import RecordMatch


class EntityMembers(NamedTuple):
    size: int
    numbers: list[int]  # of its first records, ascending


def get_members(
    session: Session, membership_filter: ColumnElement[bool], entities: Collection[int], limit: int
) -> dict[int, EntityMembers]:
    """Return the size and the first `limit` records of each of `entities` that exists.

    `membership_filter` selects the project and the round.
    """
    rank = func.row_number().over(partition_by=Membership.entity, order_by=Membership.record).label("rank")
    size = func.count().over(partition_by=Membership.entity).label("size")
    ranked = (
        select(Membership.entity, Membership.record, rank, size)
        .where(membership_filter, Membership.entity.in_(entities))
        .subquery()
    )
    members: dict[int, EntityMembers] = {}
    for row in session.execute(select(ranked).where(ranked.c.rank <= limit).order_by(ranked.c.rank)):
        members.setdefault(row.entity, EntityMembers(row.size, [])).numbers.append(row.record)
    return members


def get_entities_by_record(
    session: Session, membership_filter: ColumnElement[bool], numbers: Collection[int]
) -> dict[int, int]:
    assigned = select(Membership.record, Membership.entity).where(membership_filter)
    return dict(session.execute(assigned.where(Membership.record.in_(numbers))).all())


def describe_matches(
    session: Session, project: Project, matches: Sequence[RecordMatch], limit: int
) -> list[dict[str, Any]]:
    """Return each match's stored entity with its first `limit` records. No entity is listed twice."""
    is_current = rounds.build_membership_filter(project.id)
    entity_by_record = get_entities_by_record(session, is_current, [match.number for match in matches])
    members = get_members(session, is_current, set(entity_by_record.values()), limit)
    numbers = [
        *(match.number for match in matches),
        *(number for entity in members.values() for number in entity.numbers),
    ]
    serialized = {
        row.number: {"id": row.id, "fields": records.build_fields(project, row.cells)}
        for row in records.iterate_rows_by_number(session, project.id, numbers)
    }
    items: dict[int, dict[str, Any]] = {}
    for number, probability in matches:
        entity = entity_by_record.get(number)
        size, member_numbers = EntityMembers(1, [number]) if entity is None else members[entity]
        if listed := [serialized[member] for member in member_numbers if member in serialized]:
            items.setdefault(
                member_numbers[0],
                {"entity": entity, "probability": probability, "size": size, "records": listed},
            )
    return list(items.values())
