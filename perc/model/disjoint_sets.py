"""Union-find that rejects a union which would violate a cannot-link constraint or a rule."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from perc.model.inputs import NO_VALUE

Key = TypeVar("Key", bound=Hashable)


@dataclass(eq=False)
class Component(Generic[Key]):
    members: list[Key]
    values: tuple[int, ...]  # one code per `cannot_differ` column
    separated: set["Component[Key]"] = field(default_factory=set)


class ConstrainedSets(Generic[Key]):
    """Every key starts as a singleton. `get_values` returns a key's `cannot_differ` codes."""

    def __init__(self, get_values: Callable[[Key], Sequence[int]] = lambda _: ()) -> None:
        self._get_values = get_values
        self._components: dict[Key, Component[Key]] = {}

    def find(self, key: Key) -> Component[Key]:
        if key not in self._components:
            self._components[key] = Component([key], tuple(self._get_values(key)))
        return self._components[key]

    def add_constraint(self, left: Key, right: Key, same: bool) -> bool:
        """Join or separate two keys. Return False, and change nothing, if that is ruled out."""
        return self.join(left, right) if same else self.separate(left, right)

    def join(self, left: Key, right: Key) -> bool:
        small, large = self.find(left), self.find(right)
        if small is large:
            return True
        value_pairs = list(zip(small.values, large.values, strict=True))
        if large in small.separated or any(NO_VALUE != a != b != NO_VALUE for a, b in value_pairs):
            return False
        if len(small.members) + len(small.separated) > len(large.members) + len(large.separated):
            small, large = large, small
        large.members += small.members
        large.values = tuple(map(max, value_pairs))
        large.separated |= small.separated
        for other in small.separated:
            other.separated.remove(small)
            other.separated.add(large)
        self._components.update(dict.fromkeys(small.members, large))
        return True

    def separate(self, left: Key, right: Key) -> bool:
        left_component, right_component = self.find(left), self.find(right)
        if left_component is right_component:
            return False
        left_component.separated.add(right_component)
        right_component.separated.add(left_component)
        return True
