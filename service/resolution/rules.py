"""Checking `must_match` and `cannot_differ` before a change is committed, so that no round fails on them."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from perc import Resolver
from service.datasets import records
from service.models import Project


def filter_uploaded(project: Project, columns: Iterable[str]) -> list[str]:
    """Return those of `columns` that the project has. A draft's rule may precede the upload."""
    return [column for column in columns if column in project.columns]


def check_rules(session: Session, project: Project, constraints: Iterable[tuple[int, int, bool]]) -> None:
    """Raise RuleConflict if the rules contradict each other, or `constraints`: (number, number, same)."""
    must_match = filter_uploaded(project, project.must_match)
    cannot_differ = filter_uploaded(project, project.cannot_differ)
    constraints = list(constraints)
    if sum(map(bool, (must_match, cannot_differ, constraints))) < 2:
        return
    indexes = {column: project.columns.index(column) for column in (*must_match, *cannot_differ)}
    if must_match:
        rows = records.iterate_rows(session, project.id)
    else:
        numbers = (number for left, right, _ in constraints for number in (left, right))
        rows = records.iterate_rows_by_number(session, project.id, numbers)
    ids, mappings = {}, []
    for number, id, _, cells in rows:
        ids[number], padded = id, records.pad_cells(project, cells)
        mappings.append({column: padded[index] for column, index in indexes.items()} | {"id": id})
    if mappings:
        resolver = Resolver(mappings, must_match=must_match, cannot_differ=cannot_differ)
        resolver.bind_all((ids[left], ids[right], same) for left, right, same in constraints)
