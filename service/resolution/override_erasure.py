"""Removing erased records from the owner's overrides."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from perc.model.disjoint_sets import ConstrainedSets
from perc.model.inputs import sort_pair
from service.datasets import records
from service.models import Project
from service.models.quality import Override
from service.questions.events import EventData
from service.resolution import active_constraints


def remove_records(session: Session, project: Project, erased_ids: Mapping[int, str]) -> None:
    """Remove the records in `erased_ids`, which maps their numbers to their ids, from every override.

    What the overrides imply for the remaining records is kept: after a=x and x=b, erasing x leaves a=b.
    An override that involved an erased record loses its note, which may describe that record.
    """
    overrides = session.scalars(
        select(Override).filter_by(project_id=project.id).order_by(Override.event)
    ).all()
    sets = ConstrainedSets[int]()
    for override in overrides:
        for left, right, same in override.bindings:
            if same and override.undone_at is None:
                sets.join(left, right)

    def find_substitute(number: int) -> int | None:
        return next(
            (other for other in (number, *sets.find(number).members) if other not in erased_ids), None
        )

    ids, changes = set(erased_ids.values()), []
    for override in overrides:
        is_bound = any(left in erased_ids or right in erased_ids for left, right, _ in override.bindings)
        if not is_bound and ids.isdisjoint(override.records):
            continue
        substituted = [
            (find_substitute(left), find_substitute(right), same) for left, right, same in override.bindings
        ]
        constraints = {
            sort_pair(left, right): same
            for left, right, same in substituted
            if left is not None and right is not None and left != right
        }
        override.bindings = [[*pair, same] for pair, same in constraints.items()]
        override.records, override.note = [id for id in override.records if id not in ids], ""
        active_constraints.index_override(session, override)
        if override.undone_at is None:
            changes += [
                EventData("bind", *pair, same=same, reason=override.id) for pair, same in constraints.items()
            ]
        if not constraints and not (override.kind == "confirm" and override.records):
            session.delete(override)
    if changes:
        # A cached resolver would choose substitutes of its own, so it is rebuilt.
        records.log_changes(session, project, [*changes, EventData("revise")])
