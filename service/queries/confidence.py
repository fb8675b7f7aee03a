"""Record confidences, computed from the stored entities and match probabilities."""

from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from perc.model.arrays import canonicalize_labels
from perc.results.confidence import compute_confidences, split_uncertain
from service.datasets import records
from service.models import Membership, Project
from service.resolution import match_probabilities, rounds

DIGITS = 4


class Assignment(NamedTuple):
    entity: str
    confidence: float


def assign_records(
    session: Session, project: Project, min_confidence: float | None, only_entity: int | None = None
) -> dict[int, Assignment]:
    """Return the entity and confidence of each clustered record, or each in `only_entity`, by number.

    With `min_confidence`, an entity is split where its matches are less probable than that. Its largest part
    keeps the id, and the others are named `id-2`, `id-3` and so on.
    """
    members = select(Membership.record, Membership.entity).where(rounds.build_membership_filter(project.id))
    if only_entity is not None:
        members = members.where(Membership.entity == only_entity)
    entities = dict(session.connection().execute(members.order_by(Membership.record)).all())
    if not entities:
        return {}
    _, probabilities = match_probabilities.load_probabilities(session, project, list(entities))
    entity_ids = list(entities.values())
    labels = canonicalize_labels(entity_ids)
    if min_confidence is not None:
        labels = split_uncertain(labels, probabilities, min_confidence)
    names, part_counts = {}, Counter[int]()
    for label, _ in Counter(labels.tolist()).most_common():
        entity = entity_ids[label]
        part_counts[entity] += 1
        names[label] = str(entity) if part_counts[entity] == 1 else f"{entity}-{part_counts[entity]}"
    confidences = np.round(compute_confidences(labels, probabilities), DIGITS).tolist()
    return dict(
        zip(entities, map(Assignment, map(names.__getitem__, labels.tolist()), confidences), strict=True)
    )


def describe_members(
    session: Session, project: Project, entity: int, min_confidence: float | None
) -> dict[str, dict[str, Any]]:
    """Return, by record id, each member's `confidence` in `entity` and its `part` under `min_confidence`."""
    assignments = assign_records(session, project, None, entity)
    parts = (
        assignments if min_confidence is None else assign_records(session, project, min_confidence, entity)
    )
    return {
        row.id: {
            "confidence": assignments[row.number].confidence if len(assignments) > 1 else None,
            "part": parts[row.number].entity,
        }
        for row in records.iterate_rows_by_number(session, project.id, assignments.keys() & parts.keys())
    }


def get_member_confidences(session: Session, project: Project, numbers: Collection[int]) -> dict[int, float]:
    """Return, by number, the confidence of each member of the entities that hold the records `numbers`."""
    return {number: value for number, _, value in _compute_for_members(session, project, numbers)}


def get_entity_confidences(session: Session, project: Project, numbers: Collection[int]) -> dict[int, float]:
    """Return, by entity id, the lowest member confidence of the entities that hold the records `numbers`."""
    lowest: dict[int, float] = {}
    for _, entity, value in _compute_for_members(session, project, numbers):
        lowest[entity] = min(value, lowest.get(entity, 1.0))
    return lowest


def _compute_for_members(
    session: Session, project: Project, numbers: Collection[int]
) -> list[tuple[int, int, float]]:
    """Return (number, entity, confidence). Singletons are omitted, since theirs needs a scan of all pairs."""
    entities: dict[int, int] = {}
    for batch in records.iterate_batches(list(numbers)):
        entities |= rounds.get_entity_members(session, project.id, batch)
    sizes = Counter(entities.values())
    members = sorted(number for number, entity in entities.items() if sizes[entity] > 1)
    if not members:
        return []
    _, probabilities = match_probabilities.load_probabilities(session, project, members)
    entity_ids = [entities[number] for number in members]
    confidences = compute_confidences(np.array(entity_ids), probabilities)
    return list(zip(members, entity_ids, np.round(confidences, DIGITS).tolist(), strict=True))
