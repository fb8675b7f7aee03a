"""The owner's decisions on which records belong together. Each holds exactly until it is undone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain, combinations
from typing import NamedTuple

from sqlalchemy.orm import Session

from perc.bindings import Bindings, Contradiction
from perc.model.inputs import Pair, sort_pair
from service.context import Context, get_transaction_time
from service.datasets import records
from service.errors import ConflictError, InvalidRequestError, NotFoundError
from service.models import Project, generate_id
from service.models.quality import Override, OverrideKind
from service.questions import queue
from service.questions.events import EventData
from service.resolution import active_constraints, match_probabilities, rounds, rules

MAX_NEVER_MERGE_RECORDS = 100  # since every two of them get a constraint


class OverrideConstraint(NamedTuple):
    left: str
    right: str
    same: bool
    override: str


class ContradictionError(ConflictError):
    def __init__(self, chain: list[OverrideConstraint]) -> None:
        steps = "; ".join(
            f"{left!r} {'is' if same else 'is not'} {right!r}" for left, right, same, _ in chain
        )
        super().__init__(f"This contradicts earlier decisions: {steps}. Undo one of them first.", "records")
        self.chain = chain


def create_override(
    context: Context, project_id: str, kind: OverrideKind, ids: Sequence[str], note: str
) -> Override:
    """Log the constraints that `kind` puts on the records `ids` and their entities, all or none."""
    ids = list(dict.fromkeys(ids))
    with context.lock_project(project_id) as (session, project):
        numbers = records.get_record_numbers(session, project_id, ids, "records")
        constraints = _build_constraints(session, project, kind, numbers)
        check_rules(session, project, constraints)
        override_id = generate_id()
        if constraints:
            # The engine takes consecutive events with one reason as one decision.
            binds = [
                EventData("bind", *pair, same=same, reason=override_id) for pair, same in constraints.items()
            ]
            queue.log_owner_changes(session, project, binds)
        override = Override(
            id=override_id,
            project_id=project_id,
            created_at=get_transaction_time(session),
            kind=kind,
            records=ids,
            bindings=[[*pair, same] for pair, same in constraints.items()],
            note=note,
            event=project.event_count,
        )
        session.add(override)
        active_constraints.index_override(session, override)
        return override


def undo_override(context: Context, project_id: str, override_id: str) -> Override:
    with context.lock_project(project_id) as (session, project):
        override = get_override(session, project_id, override_id)
        if override.undone_at is None:
            override.undone_at = get_transaction_time(session)
            active_constraints.index_override(session, override)
            remaining = active_constraints.load_incident(
                session, project_id, {left for left, _, _ in override.bindings}
            )
            removed = [
                (left, right) for left, right, _ in override.bindings if (left, right) not in remaining
            ]
            if removed:
                queue.log_owner_changes(session, project, [EventData("unbind", *pair) for pair in removed])
                override.event = project.event_count
        return override


def get_override(session: Session, project_id: str, override_id: str) -> Override:
    override = session.get(Override, override_id)
    if override is None or override.project_id != project_id:
        raise NotFoundError("This project has no such decision.")
    return override


def check_rules(session: Session, project: Project, new_constraints: Mapping[Pair, bool] = {}) -> None:
    """Raise RuleConflict if the project's rules contradict each other, an override or `new_constraints`."""
    if not project.must_match and not project.cannot_differ:
        return
    # Only must_match connects records that no constraint does.
    if new_constraints and not project.must_match:
        stored = active_constraints.load_closure(session, project.id, chain.from_iterable(new_constraints))
    else:
        stored = active_constraints.load_all(session, project.id)
    constraints = {pair: same for pair, (same, _) in stored.items()} | dict(new_constraints)
    rules.check_rules(session, project, [(*pair, same) for pair, same in constraints.items()])


class _Decision:
    """Collects the constraints of one override, checked against each other and the `earlier` ones."""

    def __init__(self, earlier: active_constraints.Constraints) -> None:
        self.constraints: dict[Pair, bool] = {}
        self._bindings = Bindings((left, right, same) for (left, right), (same, _) in earlier.items())

    def require(self, record: int, others: Sequence[int], same: bool) -> None:
        for other in others:
            self._bindings.bind(record, other, same=same)
            self.constraints[sort_pair(record, other)] = same

    def add_consistent(self, record: int, others: Sequence[int], same: bool) -> None:
        """Like `require`, but skip what a decision that no round reflects yet has ruled out."""
        for other in others:
            if other != record:
                with suppress(Contradiction):
                    self.require(record, [other], same)


def _build_constraints(
    session: Session, project: Project, kind: OverrideKind, named: list[int]
) -> dict[Pair, bool]:
    _check_record_count(kind, len(named))
    entities = _get_entities(session, project, named) if kind in ("merge", "confirm") else {}
    separated: dict[int, list[int]] = {}  # the records that each key is to be apart from
    if kind == "confirm":
        separated = _find_neighbours(session, project, named, entities)
    elif kind in ("split", "remove"):
        separated = {named[0]: _get_remaining_members(session, project, named)}
    involved = chain(named, *entities.values(), *separated.values())
    earlier = active_constraints.load_closure(session, project.id, involved)
    decision = _Decision(earlier)
    try:
        match kind:
            case "never_merge":
                for left, right in combinations(named, 2):
                    decision.require(left, [right], False)
            case "split" | "remove":
                decision.require(named[0], named[1:], True)
                decision.require(named[0], separated[named[0]], False)
            case "merge":
                for record, members in entities.items():
                    decision.add_consistent(record, members, True)
                decision.require(named[0], named[1:], True)
            case "confirm":
                for record, members in entities.items():
                    decision.add_consistent(record, members, True)
                    decision.add_consistent(record, separated[record], False)
    except Contradiction as error:
        links = [link for link in error.chain if sort_pair(link.left, link.right) in earlier]
        found = records.get_records_by_number(session, project.id, (n for link in links for n in link[:2]))
        raise ContradictionError(
            [
                OverrideConstraint(found[left].id, found[right].id, same, earlier[sort_pair(left, right)][1])
                for left, right, same in links
            ]
        ) from None
    return decision.constraints


def _check_record_count(kind: OverrideKind, count: int) -> None:
    if kind in ("merge", "never_merge") and count < 2:
        raise InvalidRequestError("This decision needs at least two different records.", "records")
    if kind == "remove" and count > 1:
        raise InvalidRequestError("Remove one record at a time, or split several off together.", "records")
    if kind == "never_merge" and count > MAX_NEVER_MERGE_RECORDS:
        raise InvalidRequestError(
            f"At most {MAX_NEVER_MERGE_RECORDS} records can be kept apart at once.", "records"
        )


def _get_entities(session: Session, project: Project, named: list[int]) -> dict[int, list[int]]:
    """Return the sorted members of each entity that holds a `named` record, keyed by one such record."""
    entity_of = rounds.get_entity_members(session, project.id, named)
    members = defaultdict(list)
    for record, entity in sorted(entity_of.items()):
        members[entity].append(record)
    representatives = {entity_of[record]: record for record in reversed(named) if record in entity_of}
    return {record: members[entity] for entity, record in representatives.items()}


def _find_neighbours(
    session: Session, project: Project, named: list[int], entities: dict[int, list[int]]
) -> dict[int, list[int]]:
    """Return, for each of `entities`, the outside records that may match one of its members."""
    if not set(named) <= {member for members in entities.values() for member in members}:
        raise ConflictError("No round has placed this record in an entity yet.", "records")
    return {
        record: match_probabilities.find_neighbours(session, project, members)
        for record, members in entities.items()
    }


def _get_remaining_members(session: Session, project: Project, leaving: list[int]) -> list[int]:
    members = set(rounds.get_entity_members(session, project.id, leaving[:1]))
    if not members:
        raise ConflictError(
            "No round has placed this record in an entity yet. Keep it apart from another record instead.",
            "records",
        )
    if not members.issuperset(leaving):
        raise ConflictError("These records are not all in one entity.", "records")
    if len(members) == len(leaving):
        raise ConflictError("Nothing else is in this entity, so there is nothing to part from.", "records")
    return sorted(members.difference(leaving))
