from importlib import import_module
from itertools import combinations
from math import prod

import numpy as np
import pytest
from hypothesis import given

from perc.clusterers import GraphClusterer
from perc.graph.reliability import compute_likelihood
from perc.model.arrays import canonicalize_labels
from perc.options import CLUSTERERS
from tests.perc.helpers import (
    PROPERTY_SETTINGS,
    draw_graphs,
    get_entities,
    make_edges,
    make_ids,
    make_resolver,
)


def run(name, size, weights):
    rows = [{} for _ in range(size)]
    for (a, b), weight in weights.items():
        rows[a][b] = rows[b][a] = weight
    return canonicalize_labels(import_module(f"perc.clusterers.{name}").cluster(rows)).tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("first", [0, 1, 1, 3, 3]),
        ("best", [0, 1, 0, 3, 3]),
        ("pivot", [0, 1, 0, 3, 3]),
    ],
)
def test_first_takes_the_latest_match_and_the_others_do_not(name, expected):
    assert run(name, 5, {(0, 2): 3, (1, 2): 1, (0, 1): -2, (3, 4): 1}) == expected


def test_pivot_takes_only_direct_matches_while_best_follows_chains():
    chain = {(0, 1): 1, (1, 2): 1}
    assert run("pivot", 3, chain) == [0, 0, 2]
    assert run("best", 3, chain) == [0, 0, 0]


def test_vote_weighs_a_whole_cluster_while_best_sees_one_record():
    weights = {(0, 1): 5, (0, 2): 2, (1, 2): -3}
    assert run("vote", 3, weights) == [0, 0, 2]
    assert run("best", 3, weights) == [0, 0, 0]


@PROPERTY_SETTINGS
@given(draw_graphs(size=8, max_edges=20))
def test_no_single_move_improves_what_vote_returns(graph):
    edges = make_edges(graph)
    labels = GraphClusterer("vote", 8, seed=0)(edges)
    for record in range(8):
        for target in [*set(labels), 8]:
            moved = np.where(np.arange(8) == record, target, labels)
            assert compute_likelihood(edges, moved) <= compute_likelihood(edges, labels) + 1e-6


@pytest.mark.parametrize("seed", range(20))
def test_scc_merges_as_the_papers_formula_does(seed):
    rng = np.random.default_rng(seed)
    graph = {pair: rng.uniform(0.05, 0.95) for pair in combinations(range(10), 2) if rng.random() < 0.4}

    def compute_link_probability(labels, a, b):
        shares = [p for pair, p in graph.items() if set(labels[list(pair)]) == {a, b}]
        return prod(shares) / (prod(shares) + prod(1 - p for p in shares))

    labels = np.arange(10)
    while len(set(labels)) > 1:
        a, b = max(
            combinations(sorted(set(labels)), 2), key=lambda pair: compute_link_probability(labels, *pair)
        )
        if compute_link_probability(labels, a, b) <= 0.5:
            break
        labels[labels == b] = a

    assert GraphClusterer("scc", 10, seed)(make_edges(graph)).tolist() == labels.tolist()


@pytest.mark.parametrize("clusterer", CLUSTERERS)
def test_each_clusterer_recovers_entities_from_complete_true_answers(clusterer):
    ids = make_ids(3, 3)
    votes = {(a, b): (4, 1) if a[0] == b[0] else (1, 4) for a, b in combinations(ids, 2)}
    found = get_entities(make_resolver(ids, votes, clusterer=clusterer))
    assert found == [["a0", "a1", "a2"], ["b0", "b1", "b2"], ["c0", "c1", "c2"]]


def test_the_chosen_clusterer_is_the_one_used():
    votes = {"ab": (4, 1), "bc": (4, 1), "cd": (4, 1)}
    assert len(get_entities(make_resolver("abcd", votes))) == 1
    assert len(get_entities(make_resolver("abcd", votes, clusterer="pivot"))) == 2
