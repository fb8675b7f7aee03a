"""Sources of answers for a comparison: a simulated crowd, or recorded answers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from random import Random
from typing import Protocol

from perc.errors import InvalidInput
from perc.simulation.workers import SimulatedCrowd

RecordedAnswer = tuple[str, str, str, bool | None]  # left, right, worker, same
Reply = tuple[str, bool | None]


class Oracle(Protocol):
    max_votes: int
    pairs: Collection[tuple[str, str]] | None  # the only ones that can be answered, if there is a limit

    def get_answer(self, left: str, right: str) -> Reply | None:
        """Return one more worker's answer, or None if no worker is left. Every strategy gets the same."""


class SimulatedOracle(Oracle):
    def __init__(self, profile_name: str, truth: Mapping[str, str], seed: int) -> None:
        self._crowd, self._truth = SimulatedCrowd(profile_name, seed), truth
        self._remaining_workers: dict[tuple[str, str], list[str]] = {}
        self.max_votes, self.pairs = len(self._crowd.workers), None

    def get_answer(self, left: str, right: str) -> Reply | None:
        if (left, right) not in self._remaining_workers:
            rng = Random(repr((self._crowd.seed, left, right)))
            self._remaining_workers[left, right] = rng.sample(self._crowd.workers, self.max_votes)
        if not self._remaining_workers[left, right]:
            return None
        worker = self._remaining_workers[left, right].pop()
        return worker, self._crowd.answer(worker, left, right, self._truth[left] == self._truth[right])


class RecordedOracle(Oracle):
    def __init__(self, answers: Iterable[RecordedAnswer], seed: int) -> None:
        self._replies: defaultdict[tuple[str, str], list[Reply]] = defaultdict(list)
        for left, right, worker, same in answers:
            self._replies[min(left, right), max(left, right)].append((worker, same))
        if not self._replies:
            raise InvalidInput("there are no recorded answers to replay")
        rng = Random(seed)
        for replies in self._replies.values():
            rng.shuffle(replies)
        self.max_votes, self.pairs = max(map(len, self._replies.values())), list(self._replies)

    def get_answer(self, left: str, right: str) -> Reply | None:
        replies = self._replies[min(left, right), max(left, right)]
        return replies.pop() if replies else None
