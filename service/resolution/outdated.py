"""Applies the owner's decisions to a result of another engine version, leaving the rest of it unchanged."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from perc.model.arrays import IntArray, canonicalize_labels
from perc.model.evidence import Constraints
from perc.model.inputs import Labels
from perc.model.rules import build_rules
from perc.results.constraints import apply_constraints
from service.models import Event, Project, Round
from service.questions import events
from service.resolution.engine_cache import Engine

_QUEUE_KINDS = ("question", "release", "retire")
_DECISION_KINDS = ("bind", "unbind")


def apply_decisions(
    session: Session, project: Project, last_round: Round, engine: Engine, stored_entities: IntArray
) -> Labels | None:
    """Return `stored_entities` after the decisions since `last_round`, or None if other events followed it.

    The entities that an undone decision named are divided as `engine` divides their records.
    """
    new_events = events.list_events(session, project.id, last_round.seen_events, project.event_count)
    changes = [
        event for event in new_events if event.kind not in _QUEUE_KINDS and event.reason != events.AUDIT
    ]
    if any(event.kind not in _DECISION_KINDS for event in changes):
        return None
    resolver, indexes = (
        engine.resolver,
        {number: index for index, number in enumerate(engine.numbers.tolist())},
    )
    labels = canonicalize_labels(stored_entities[engine.numbers])
    freed = [
        indexes[record] for event in changes if event.kind == "unbind" for record in (event.left, event.right)
    ]
    is_freed = np.isin(labels, labels[np.array(freed, np.int64)])
    labels = canonicalize_labels(np.where(is_freed, resolver.labels() + len(labels), labels))
    constraints = {
        (indexes[left], indexes[right]): same
        for (left, right), same in _load_constraints(session, project).items()
        if left in indexes and right in indexes
    }
    return apply_constraints(
        labels, constraints, build_rules(resolver.inputs), resolver.get_match_probabilities_of
    )


def _load_constraints(session: Session, project: Project) -> Constraints:
    """Return the constraints in force at `project.event_count`. An unbind event has no `same`."""
    decisions = select(Event.left, Event.right, Event.same).where(
        Event.project_id == project.id, Event.number <= project.event_count, Event.kind.in_(_DECISION_KINDS)
    )
    latest = {(row.left, row.right): row.same for row in session.execute(decisions.order_by(Event.number))}
    return {pair: same for pair, same in latest.items() if same is not None}
