from itertools import combinations
from math import log10

import numpy as np
import pytest
from hypothesis import assume, given

from perc.clusterers import GraphClusterer
from perc.graph.possible_worlds import MAX_EXACT_EDGES, PossibleWorlds
from perc.graph.reliability import ReliabilityMeter
from perc.graph.uncertain_graph import ClusterCache
from tests.perc.helpers import (
    PROPERTY_SETTINGS,
    draw_graphs,
    enumerate_connectivity,
    enumerate_reliability,
    make_edges,
    make_resolver,
)


def test_the_papers_worked_example():
    resolver = make_resolver("ABCD", {"AB": (9, 1), "BC": (8, 2), "AD": (2, 8), "CD": (6, 4)})

    assert resolver.clusters() == {"A": "A", "B": "A", "C": "A", "D": "D"}
    assert resolver.reliability() == (pytest.approx(log10(0.72 * 0.88)), 0)
    assert round(resolver.reliability().finite, 2) == -0.20
    assert resolver.likelihood() == pytest.approx(log10(0.9 * 0.8 * 0.8 * 0.4))


def test_clusters_with_no_edge_are_counted_and_not_scored():
    resolver = make_resolver([str(n) for n in range(50_000)], {("0", "1"): (0, 5)})
    assert resolver.reliability() == (pytest.approx(log10(0.99)), 50_000 * 49_999 // 2 - 1)


@PROPERTY_SETTINGS
@given(draw_graphs(size=6))
def test_connectivity_and_each_pair_gain_match_enumeration(graph):
    worlds = PossibleWorlds(make_edges(graph), seed=0)
    records = worlds.records.tolist()
    sides, probabilities = worlds.two_component_worlds

    assert worlds.connectivity == pytest.approx(enumerate_connectivity(records, graph))
    for a, b in list(combinations(range(len(records)), 2))[::4]:
        assumed = enumerate_connectivity(records, graph | {(records[a], records[b]): 1.0})
        assert worlds.connectivity + probabilities[sides[a] != sides[b]].sum() == pytest.approx(assumed)


@pytest.mark.parametrize("seed", range(3))
def test_sampled_connect_is_close_to_enumeration(seed):
    rng = np.random.default_rng(seed)
    graph = {pair: rng.uniform(0.1, 0.7) for pair in list(combinations(range(6), 2))[: MAX_EXACT_EDGES + 1]}
    assert PossibleWorlds(make_edges(graph), seed).connectivity == pytest.approx(
        enumerate_connectivity(range(6), graph), abs=0.05
    )


@PROPERTY_SETTINGS
@given(draw_graphs(size=7))
def test_reliability_matches_the_formula(graph):
    edges = make_edges(graph)
    labels = GraphClusterer("scc", 7, seed=0)(edges)
    assume(len(set(labels)) < 7)
    assert ReliabilityMeter(seed=0)(edges, labels) == pytest.approx(
        enumerate_reliability(labels.tolist(), graph)
    )


def test_a_long_chain_is_exact_although_no_sampled_world_would_hold():
    chain = make_edges({(n, n + 1): 0.6 for n in range(99)})
    assert ReliabilityMeter(seed=0)(chain, np.zeros(100, dtype=int)).finite == pytest.approx(99 * log10(0.6))


def test_only_the_cluster_that_changed_is_computed_again():
    computed = []
    by_cluster = ClusterCache(lambda edges: computed.append(edges.left.tolist()))
    labels = np.array([0, 0, 2, 2])

    by_cluster(make_edges({(0, 1): 0.8, (2, 3): 0.8}), labels)
    by_cluster(make_edges({(0, 1): 0.8, (2, 3): 0.9, (1, 2): 0.1}), labels)

    assert computed == [[0], [2], [2]]
