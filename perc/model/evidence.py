"""The answers, pending questions and constraints that a strategy reads."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from perc.model.inputs import Pair

Key = TypeVar("Key")

Constraints = dict[Pair, bool]
"""The owner's decisions by pair: True is must-link, False is cannot-link."""


class Answer(NamedTuple):
    pair: Pair
    worker: str
    same: bool | None  # None is "can't tell"


@dataclass
class Evidence:
    """Written by the event log and read by a strategy.

    During the life of a strategy, `answers` and `changed_pairs` only grow and `constraints` is constant,
    so it can process them incrementally. After any other change, `Strategy.derive` replaces it.
    """

    answers: list[Answer] = field(default_factory=list)  # without those of excluded workers
    changed_pairs: list[Pair] = field(default_factory=list)  # one entry per question, answer or release
    pending_counts: Counter[Pair] = field(default_factory=Counter)  # answers awaited from people
    answer_counts: Counter[Pair] = field(default_factory=Counter)  # answers from people, excluded or not
    reasons: dict[Pair, str] = field(default_factory=dict)  # why each pair was first selected for people
    retired: set[Pair] = field(default_factory=set)  # no person is left who could answer these
    constraints: Constraints = field(default_factory=dict)
    opinions: dict[tuple[Pair, str], bool | None] = field(default_factory=dict)  # by (pair, any worker)
    model_pending: set[tuple[Pair, str]] = field(default_factory=set)  # (pair, model) awaiting an answer
    trusted_workers: set[str] = field(default_factory=set)

    def get_remaining_votes(self, pair: Pair, max_votes: int) -> int:
        """Return how many more answers may be requested from people on `pair`."""
        if pair in self.retired or pair in self.constraints:
            return 0
        return max(0, max_votes - self.answer_counts[pair] - self.pending_counts[pair])

    def is_open_for_model(self, pair: Pair, model: str) -> bool:
        """Return whether `pair` is undecided, and `model` has neither answered it nor been asked it."""
        key = pair, model
        return not (key in self.opinions or key in self.model_pending or pair in self.constraints)


def is_first_opinion(opinions: Mapping[Key, bool | None], key: Key, same: bool | None) -> bool:
    """Return whether the answer `same` counts, given the earlier `opinions` keyed by pair and worker.

    A worker's first yes or no on a pair is final. It replaces an earlier "can't tell", which is None.
    """
    return key not in opinions or (opinions[key] is None and same is not None)


class Tally(NamedTuple):
    yes: int
    no: int
    unsure: int


def count_answers(answers: Iterable[bool | None]) -> Tally:
    counts = Counter(answers)
    return Tally(counts[True], counts[False], counts[None])


def tally_by_pair(answers: Iterable[Answer]) -> dict[Pair, Tally]:
    by_pair = defaultdict(list)
    for pair, _, same in answers:
        by_pair[pair].append(same)
    return {pair: count_answers(values) for pair, values in by_pair.items()}
