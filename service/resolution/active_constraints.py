"""The constraints of the overrides in force, read by record so that a decision never loads them all."""

from collections.abc import Iterable

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from perc.model.inputs import Pair
from perc_db import insert_many
from service.datasets import records
from service.models.quality import ActiveConstraint, Override

Constraints = dict[Pair, tuple[bool, str]]
"""For each constrained pair, whether it is a must-link and the id of an override that says so."""

_COLUMNS = ActiveConstraint.left, ActiveConstraint.right, ActiveConstraint.same, ActiveConstraint.override_id


def index_override(session: Session, override: Override) -> None:
    """Make the index match `override`. Call it whenever its `bindings` or `undone_at` are set."""
    session.connection().execute(delete(ActiveConstraint).filter_by(override_id=override.id))
    if override.undone_at is None:
        rows = ((override.project_id, *binding, override.id) for binding in override.bindings)
        insert_many(session, (ActiveConstraint.project_id, *_COLUMNS), rows)


def load_all(session: Session, project_id: str) -> Constraints:
    return _fetch_constraints(session, select(*_COLUMNS).filter_by(project_id=project_id))


def load_incident(session: Session, project_id: str, numbers: Iterable[int]) -> Constraints:
    """Return the constraints that have a record among `numbers`."""
    in_project = select(*_COLUMNS).filter_by(project_id=project_id)
    constraints: Constraints = {}
    for batch in records.iterate_batches(list(numbers)):
        for side in (ActiveConstraint.left, ActiveConstraint.right):
            constraints |= _fetch_constraints(session, in_project.where(side.in_(batch)))
    return constraints


def load_closure(session: Session, project_id: str, numbers: Iterable[int]) -> Constraints:
    """Like `load_incident`, for `numbers` and every record that must-links connect to one of them."""
    constraints: Constraints = {}
    visited, frontier = set[int](), set(numbers)
    while frontier:
        incident = load_incident(session, project_id, frontier)
        constraints |= incident
        visited |= frontier
        frontier = {number for pair, (same, _) in incident.items() if same for number in pair} - visited
    return constraints


def _fetch_constraints(session: Session, query: Select[int, int, bool, str]) -> Constraints:
    return {
        (left, right): (same, id) for left, right, same, id in sorted(session.connection().execute(query))
    }
