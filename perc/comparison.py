"""Runs strategies side by side against a known truth, and records their cost and quality."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median, median_low
from typing import NamedTuple

import numpy as np

from perc.errors import InvalidInput
from perc.graph.reliability import Reliability
from perc.metrics import Score, bcubed, pairwise
from perc.model.records import Record
from perc.options import STRATEGIES, check_choice
from perc.resolver import Resolver
from perc.simulation.oracles import Oracle, RecordedAnswer, RecordedOracle, SimulatedOracle

MIN_STEP_ANSWERS = 25  # answers between two measurements
STEP_DIVISOR = 40  # later, a step is the answer count divided by this


class Point(NamedTuple):
    answers: int
    pairs: int
    cents: int
    pairwise: Score
    bcubed: Score


class Run(NamedTuple):
    strategy: str
    seed: int
    points: list[Point]  # the first is before any answer
    likelihood: float  # of the final clustering
    reliability: Reliability

    def find_first_point(self, f1: float) -> Point | None:
        """Return the first point whose pairwise F1 is at least `f1`."""
        return next((point for point in self.points if point.pairwise.f1 >= f1), None)


@dataclass(frozen=True)
class Trial:
    """The configuration that every strategy runs with."""

    records: Sequence[Record]
    truth: Mapping[str, str]  # each record's entity; the crowd and the scores see it, the strategies never
    answers: int  # the limit for one run
    crowd: str | Sequence[RecordedAnswer] = "good"  # a simulated crowd's name, or answers to replay
    max_votes: int = 5
    cents_per_answer: float = 0.0
    clusterer: str | None = None
    source: str | None = None
    target: float | None = None  # a run ends on reaching this pairwise F1


def compare(
    trial: Trial,
    strategies: Iterable[str] = STRATEGIES,
    seeds: Iterable[int] = (0,),
    progress: Callable[[str, float], None] = lambda strategy, done: None,
) -> list[Run]:
    """Run each strategy with each seed. `progress` receives the strategy and the fraction completed."""
    plan = list(product(dict.fromkeys(strategies), seeds))
    for strategy, _ in plan:
        check_choice("strategy", strategy, STRATEGIES)
    runs: list[Run] = []

    def report_progress(strategy: str, answers: int) -> None:
        progress(strategy, (len(runs) + answers / max(1, trial.answers)) / len(plan))

    for strategy, seed in plan:
        runs.append(_run_strategy(trial, strategy, seed, report_progress))
        report_progress(strategy, 0)
    return runs


def get_median_cost(runs: Sequence[Run], f1: float) -> Point | None:
    """Return the point at which the median run reaches `f1`; None unless more than half of the runs do."""
    reached = sorted(filter(None, (run.find_first_point(f1) for run in runs)))
    return reached[len(runs) // 2] if len(reached) > len(runs) // 2 else None


def get_median_curve(runs: Sequence[Run]) -> list[Point]:
    """Return the median of each measure at each step. A finished run repeats its last point."""
    curve = []
    for step in range(max(len(run.points) for run in runs)):
        answers, pairs, cents, *scores = zip(
            *(run.points[min(step, len(run.points) - 1)] for run in runs), strict=True
        )
        pairwise_score, bcubed_score = (Score(*map(median, zip(*score, strict=True))) for score in scores)
        curve.append(
            Point(median_low(answers), median_low(pairs), median_low(cents), pairwise_score, bcubed_score)
        )
    return curve


def _run_strategy(trial: Trial, strategy: str, seed: int, report_progress: Callable[[str, int], None]) -> Run:
    oracle: Oracle = (
        SimulatedOracle(trial.crowd, trial.truth, seed)
        if isinstance(trial.crowd, str)
        else RecordedOracle(trial.crowd, seed)
    )
    resolver = Resolver(
        trial.records,
        strategy=strategy,
        clusterer=trial.clusterer,
        seed=seed,
        max_votes=min(trial.max_votes, oracle.max_votes),
        source=trial.source,
        pairs=oracle.pairs,
    )
    if missing := [record for record in resolver.ids if record not in trial.truth]:
        raise InvalidInput(f"the truth lacks {len(missing):,} of the records, such as {missing[0]!r}")
    truth = np.unique([trial.truth[record] for record in resolver.ids], return_inverse=True)[1]

    asked: set[tuple[str, str]] = set()
    points: list[Point] = []
    answer_count = 0
    while True:
        labels, cents = resolver.labels(), round(answer_count * trial.cents_per_answer)
        points.append(Point(answer_count, len(asked), cents, pairwise(labels, truth), bcubed(labels, truth)))
        report_progress(strategy, answer_count)
        if trial.target is not None and points[-1].pairwise.f1 >= trial.target:
            break
        step = min(max(MIN_STEP_ANSWERS, answer_count // STEP_DIVISOR), trial.answers - answer_count)
        if not (answered_pairs := list(_collect_answers(resolver, oracle, step))):
            break
        answer_count += len(answered_pairs)
        asked.update(answered_pairs)
    return Run(strategy, seed, points, resolver.likelihood(), resolver.reliability())


def _collect_answers(resolver: Resolver, oracle: Oracle, requested_count: int) -> Iterator[tuple[str, str]]:
    """Ask `oracle` until `requested_count` answers arrive or no question is left. Yield each pair."""
    while questions := resolver.ask(requested_count):
        for left, right in questions:
            if reply := oracle.get_answer(left, right):
                resolver.tell(left, right, worker=reply[0], same=reply[1])
                requested_count -= 1
                yield left, right
            else:
                resolver.retire(left, right)
