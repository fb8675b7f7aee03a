"""PERC: ask the pair that would raise reliability most if the answer agreed with the clustering.

A gain of g here means that reliability would rise by log(1 + g).
"""

from collections.abc import Iterator
from heapq import merge

import numpy as np

from perc.graph.possible_worlds import PossibleWorlds
from perc.graph.reliability import compute_edge_survival
from perc.model.arrays import FloatArray, IntArray
from perc.model.inputs import Pair, sort_pair
from perc.model.strategy import SelectedPair
from perc.paper.batch import Batch
from perc.paper.selector import MIN_ERROR_ODDS, Selector

MAX_SCORED_RECORDS = 500  # in one cluster; bounds the table of its pairs

Queue = Iterator[tuple[float, SelectedPair | None]]
"""Questions by descending gain. An entry with no question is an upper bound on the later gains."""


class Perc(Selector):
    def propose(self, batch: Batch) -> Iterator[SelectedPair]:
        # Between clusters with no edge Discon is 0, so the gain is infinite.
        yield from (SelectedPair(pair, "unseparated") for pair in batch.iterate_unlinked_pairs())
        clusters = self.worlds(batch.edges, batch.labels).values()
        queues = [
            _rank_separating_questions(batch),
            *(_rank_connecting_questions(batch, worlds) for worlds in clusters),
        ]
        yield from (question for _, question in merge(*queues, key=lambda entry: -entry[0]) if question)


def _rank_separating_questions(batch: Batch) -> Queue:
    """Yield one pair per cluster pair. A certain "no" on any pair between them takes Discon to 1."""
    low, high, survival = compute_edge_survival(batch.edges, batch.labels)
    gains = survival / (1 - survival)
    order = batch.rng.permutation(np.flatnonzero(gains > MIN_ERROR_ODDS))
    for index in order[np.argsort(-gains[order], kind="stable")]:
        if pair := batch.sample_pair_between(int(low[index]), int(high[index])):
            yield float(gains[index]), SelectedPair(pair, "separate")


def _rank_connecting_questions(batch: Batch, worlds: PossibleWorlds) -> Queue:
    """Yield pairs inside a cluster. A certain "yes" connects each two-component world that it spans."""
    connectivity = worlds.connectivity
    yield _compute_gain(1 - connectivity, connectivity), None  # defers the work on well-connected clusters
    sides, world_probabilities = worlds.two_component_worlds
    position = {record: index for index, record in enumerate(worlds.records.tolist())}
    scored = _select_scored_records(sides @ world_probabilities, batch.rng)
    assumed_matches = [pair for pair in batch.pending_pairs if pair[0] in position and pair[1] in position]
    while True:
        for a, b in assumed_matches:
            is_reconnected = sides[position[a]] != sides[position[b]]
            connectivity += float(world_probabilities[is_reconnected].sum())
            sides, world_probabilities = sides[:, ~is_reconnected], world_probabilities[~is_reconnected]
        one_way = (sides[scored] * world_probabilities) @ ~sides[scored].T
        best = _find_best_unasked_pair(
            batch, worlds.records[scored], one_way + one_way.T, MIN_ERROR_ODDS * connectivity
        )
        if best is None:
            break
        yield _compute_gain(best[0], connectivity), SelectedPair(best[1], "connect")
        assumed_matches = [best[1]]
    if not connectivity and not assumed_matches:
        # No sampled world comes within one edge of connected, so the sample favours no pair.
        yield from (
            (np.inf, SelectedPair(pair, "connect")) for pair in _sample_disjoint_pairs(batch, worlds.records)
        )


def _sample_disjoint_pairs(batch: Batch, records: IntArray) -> Iterator[Pair]:
    """Yield random unasked pairs in which no record appears twice."""
    shuffled = batch.rng.permutation(records).tolist()
    return filter(batch.is_unasked, map(sort_pair, shuffled[::2], shuffled[1::2]))


def _compute_gain(added: float, connectivity: float) -> float:
    return added / connectivity if connectivity else np.inf


def _select_scored_records(cut_off_probability: FloatArray, rng: np.random.Generator) -> IntArray:
    """Return the records in random order; of a large cluster, those most and least often cut off."""
    order = np.argsort(cut_off_probability, kind="stable")
    half = MAX_SCORED_RECORDS // 2
    return rng.permutation(np.union1d(order[:half], order[-half:]))


def _find_best_unasked_pair(
    batch: Batch, records: IntArray, pair_scores: FloatArray, min_score: float
) -> tuple[float, Pair] | None:
    rows, columns = np.nonzero(np.triu(pair_scores > min_score))
    scores = pair_scores[rows, columns]
    for index in np.argsort(-scores, kind="stable"):
        if batch.is_unasked(pair := sort_pair(int(records[rows[index]]), int(records[columns[index]]))):
            return float(scores[index]), pair
    return None
