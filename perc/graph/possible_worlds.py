"""Computes Connect: the probability that a cluster is connected if each edge survives independently.

A set of possible worlds is a Python integer with one bit per world, so one `&` or `|` advances the
graph search in all of them.
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from operator import and_

import numpy as np
from numpy.typing import NDArray

from perc.graph.uncertain_graph import Edges
from perc.model.arrays import FloatArray

MAX_EXACT_EDGES = 12  # above this, SAMPLE_COUNT worlds are sampled instead of enumerated
SAMPLE_COUNT = 1024
EDGES_PER_DRAW = 1000  # bounds the memory for random numbers


class PossibleWorlds:
    """The possible worlds of one cluster. `records` are those that its edges touch."""

    def __init__(self, edges: Edges, seed: int) -> None:
        self.records, endpoints = np.unique([edges.left, edges.right], return_inverse=True)
        self._edges, self._endpoints, self._seed = edges, endpoints.reshape(2, -1).tolist(), seed

    @property
    def connectivity(self) -> float:
        """Connect: exact up to MAX_EXACT_EDGES edges, else sampled. It is 0 if no sample is connected."""
        return self._summary[0]

    @property
    def two_component_worlds(self) -> tuple[NDArray[np.bool_], FloatArray]:
        """The worlds with exactly two components, which one more edge could connect.

        Holds each record's component in each such world (records by worlds), and the worlds' probabilities.
        """
        _, sides, probabilities = self._summary
        return np.unpackbits(sides, axis=1, count=len(probabilities)).astype(bool), probabilities

    @cached_property
    def _summary(self) -> tuple[float, NDArray[np.uint8], FloatArray]:
        survivals, probabilities = self._generate_worlds()
        count, all_worlds = len(probabilities), (1 << len(probabilities)) - 1
        adjacency: list[list[tuple[int, int]]] = [[] for _ in self.records]
        for a, b, survival_set in zip(*self._endpoints, survivals, strict=True):
            adjacency[a].append((b, survival_set))
            adjacency[b].append((a, survival_set))

        first_component = _propagate_reachability(adjacency, [all_worlds] + [0] * (len(adjacency) - 1))
        connected = reduce(and_, first_component)
        # In each disconnected world, search again from the first record that was not reached.
        starts, unstarted = [], all_worlds ^ connected
        for reached in first_component:
            starts.append(unstarted & ~reached)
            unstarted &= reached
        second_component = _propagate_reachability(adjacency, starts)
        two_components = (
            reduce(and_, (a | b for a, b in zip(first_component, second_component, strict=True))) ^ connected
        )

        is_connected, has_two_components = _unpack_bitsets([connected, two_components], count)
        sides = np.packbits(_unpack_bitsets(second_component, count)[:, has_two_components], axis=1)
        return min(1.0, float(probabilities[is_connected].sum())), sides, probabilities[has_two_components]

    def _generate_worlds(self) -> tuple[list[int], FloatArray]:
        """Return the bitset of worlds in which each edge survives, and each world's probability."""
        probability = self._edges.probability[:, None]
        count = len(probability)
        if count <= MAX_EXACT_EDGES:
            survives = (np.arange(1 << count) >> np.arange(count)[:, None]) & 1 == 1
            return _pack_bitsets(survives), np.where(survives, probability, 1 - probability).prod(axis=0)
        # Seeded by the cluster alone, so a cached estimate equals a recomputed one.
        rng = np.random.default_rng([self._seed, int(self.records[0]), count])
        survivals = []
        for block in np.array_split(probability.astype(np.float32), count // EDGES_PER_DRAW + 1):
            survivals += _pack_bitsets(rng.random((len(block), SAMPLE_COUNT), dtype=np.float32) < block)
        return survivals, np.full(SAMPLE_COUNT, 1 / SAMPLE_COUNT)


def _propagate_reachability(adjacency: list[list[tuple[int, int]]], reached: list[int]) -> list[int]:
    """Extend `reached`, each record's bitset of worlds, along the surviving edges of `adjacency`."""
    frontier = {record for record, worlds in enumerate(reached) if worlds}
    while frontier:
        next_frontier = set()
        for record in frontier:
            next_frontier.discard(record)
            reached_worlds = reached[record]
            for other, survival_set in adjacency[record]:
                worlds = reached[other] | (reached_worlds & survival_set)
                if worlds != reached[other]:
                    reached[other] = worlds
                    next_frontier.add(other)
        frontier = next_frontier
    return reached


def _pack_bitsets(rows: NDArray[np.bool_]) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in np.packbits(rows, axis=1, bitorder="little")]


def _unpack_bitsets(bitsets: Sequence[int], count: int) -> NDArray[np.bool_]:
    data = b"".join(worlds.to_bytes((count + 7) // 8, "little") for worlds in bitsets)
    rows = np.frombuffer(data, dtype=np.uint8).reshape(len(bitsets), -1)
    return np.unpackbits(rows, axis=1, count=count, bitorder="little").astype(bool)
