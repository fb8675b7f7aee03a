"""What an update or a deletion of records does to the events about them."""

from collections.abc import Collection, Mapping, Sequence

from perc.model.cells import fold_text, is_media, is_placeholder
from perc.model.disjoint_sets import ConstrainedSets
from perc.model.event_log import Event

_DECISION_KINDS = ("bind", "unbind")


def has_identity_changed(
    old: Mapping[str, str], new: Mapping[str, str], column_types: Mapping[str, str]
) -> bool:
    """Return whether answers about a record stop counting when its cells change from `old` to `new`.

    They do if a value is replaced or cleared. Filling a blank cell, changing letter case or spacing, and
    changing a column of type "ignore" keep them. People do see media, so a replaced file always counts.
    """
    return any(
        not is_placeholder(cell)
        and fold_text(cell) != fold_text(new.get(column, cell))
        and (column_types.get(column) != "ignore" or is_media(cell))
        for column, cell in old.items()
    )


def drop_answers(events: Sequence[Event], ids: Collection[str]) -> list[Event]:
    """Return `events` without the questions and answers about the records in `ids`. Decisions remain."""
    return [event for event in events if event.kind in _DECISION_KINDS or not _names_any(event, ids)]


def drop_records(
    events: Sequence[Event], ids: Collection[str], bindings: Sequence[tuple[str, str, bool]]
) -> list[Event]:
    """Return `events` without the records in `ids`. `bindings` are the constraints in force.

    What the constraints imply for the remaining records is kept: after a=x and x=b, deleting x leaves a=b.
    """
    events = drop_answers(events, ids)
    if not any(_names_any(event, ids) for event in events):
        return events
    sets = ConstrainedSets[str]()
    for left, right, same in bindings:
        if same:
            sets.join(left, right)
    substitutes: dict[str, str | None] = {
        deleted: next((member for member in sets.find(deleted).members if member not in ids), None)
        for deleted in ids
    }
    rebound = [
        (substitutes.get(left, left), substitutes.get(right, right), same) for left, right, same in bindings
    ]
    return [
        *(Event("bind", a, b, same=same) for a, b, same in rebound if a != b and None not in (a, b)),
        *(event for event in events if event.kind not in _DECISION_KINDS),
    ]


def _names_any(event: Event, ids: Collection[str]) -> bool:
    return event.left in ids or event.right in ids
