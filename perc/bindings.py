"""Must-link and cannot-link constraints on pairs of records, kept free of contradictions."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

from perc.errors import InvalidInput
from perc.model.disjoint_sets import ConstrainedSets

Key = TypeVar("Key", bound=Hashable)


class Binding(NamedTuple, Generic[Key]):
    left: Key
    right: Key
    same: bool

    def __str__(self) -> str:
        return f"{self.left} {'is' if self.same else 'is not'} {self.right}"


class Contradiction(InvalidInput, Generic[Key]):
    """`chain` holds the earlier bindings that lead from one record of the rejected binding to the other."""

    def __init__(self, rejected: Binding[Key], chain: list[Binding[Key]]) -> None:
        super().__init__(f'"{rejected}" contradicts earlier decisions: {"; ".join(map(str, chain))}')
        self.chain = chain


class Bindings(Generic[Key]):
    """A constraint graph over any hashable record keys. `existing` is assumed to be consistent."""

    def __init__(self, existing: Iterable[tuple[Key, Key, bool]] = ()) -> None:
        self._edges: defaultdict[Key, dict[Key, bool]] = defaultdict(dict)
        self._sets: ConstrainedSets[Key] | None = None  # built on demand, as it does not support removal
        for left, right, same in existing:
            self._edges[left][right] = self._edges[right][left] = same

    def bind(self, left: Key, right: Key, *, same: bool) -> None:
        """Add a binding, or raise `Contradiction` and change nothing."""
        if left == right:
            raise InvalidInput(f"a pair needs two different records, but both are {left!r}")
        if not self._get_sets().add_constraint(left, right, same):
            chain = self._find_separating_chain(left, right) if same else self.find_match_chain(left, right)
            raise Contradiction(Binding(left, right, same), chain)
        self._edges[left][right] = self._edges[right][left] = same

    def unbind(self, left: Key, right: Key) -> None:
        self._edges[left].pop(right, None)
        self._edges[right].pop(left, None)
        self._sets = None

    def find_match_chain(self, left: Key, right: Key) -> list[Binding[Key]]:
        """Return the shortest path of must-link bindings from `left` to `right`, or [] if there is none."""
        parents = self._search_from(right)
        return _trace_path(parents, left) if left in parents else []

    def _get_sets(self) -> ConstrainedSets[Key]:
        if self._sets is None:
            self._sets = ConstrainedSets()
            for left, neighbours in self._edges.items():
                for right, same in neighbours.items():
                    self._sets.add_constraint(left, right, same)
        return self._sets

    def _find_separating_chain(self, left: Key, right: Key) -> list[Binding[Key]]:
        """Return a path from `left` to `right` with exactly one cannot-link binding."""
        left_parents, right_parents = self._search_from(left), self._search_from(right)
        for record in left_parents:
            for other, same in self._edges[record].items():
                if not same and other in right_parents:
                    prefix = [Binding(b, a, True) for a, b, _ in reversed(_trace_path(left_parents, record))]
                    return [*prefix, Binding(record, other, False), *_trace_path(right_parents, other)]
        return []

    def _search_from(self, root: Key) -> dict[Key, Key]:
        """Run a breadth-first search over must-link bindings. Return each reached record's parent."""
        parents, queue = {root: root}, [root]
        for record in queue:
            for other, same in self._edges[record].items():
                if same and other not in parents:
                    parents[other] = record
                    queue.append(other)
        return parents


def _trace_path(parents: dict[Key, Key], record: Key) -> list[Binding[Key]]:
    path = []
    while parents[record] != record:
        path.append(Binding(record, parents[record], True))
        record = parents[record]
    return path
