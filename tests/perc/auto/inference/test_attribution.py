"""Which part of a cluster an answer counts against."""

from itertools import combinations

import numpy as np
import pytest

from perc.auto.inference.dendrogram import NO_PARENT, Dendrogram, MergeRound
from tests.perc.auto.answering import build_contacts
from tests.perc.auto.tables import build_resolver

GROUP_SIZE = 8
FIRST, SECOND = range(GROUP_SIZE), range(GROUP_SIZE, 2 * GROUP_SIZE)


def build_two_groups():
    """Return a resolver whose text puts the rows of FIRST in one entity, and those of SECOND in another."""
    rows = build_contacts()[0]
    variants = [
        person | {"street": person["street"][:index] + "x" + person["street"][index + 1 :]}
        for person in rows[40:42]
        for index in range(5, 5 + GROUP_SIZE)
    ]
    resolver = build_resolver(variants + rows[:40] + rows[42:])
    assert resolver.labels()[: 2 * GROUP_SIZE].tolist() == [0] * GROUP_SIZE + [GROUP_SIZE] * GROUP_SIZE
    return resolver


def tell_across(resolver, records, others, same):
    for record in records:
        for other in others:
            resolver.tell(str(record), str(other), worker=f"w{(record + other) % 5}", same=same)


@pytest.mark.parametrize("record", [0, 3, 7])
def test_rejections_of_one_member_split_off_only_that_member(record):
    resolver, others = build_two_groups(), [other for other in FIRST if other != record]
    tell_across(resolver, SECOND[:4], SECOND[4:], same=True)
    tell_across(resolver, [record], others, same=False)
    labels = resolver.labels()
    assert set(labels[others]) == {others[0]}
    assert np.count_nonzero(labels == labels[record]) == 1


def test_members_that_match_another_cluster_move_there_although_their_own_does_not():
    resolver = build_two_groups()
    tell_across(resolver, FIRST[2:], SECOND[:4], same=False)
    tell_across(resolver, FIRST[2:5], FIRST[5:], same=True)
    tell_across(resolver, FIRST[:2], SECOND, same=True)
    assert resolver.labels()[: 2 * GROUP_SIZE].tolist() == [0] * 2 + [2] * 6 + [0] * GROUP_SIZE


@pytest.mark.parametrize("seed", range(5))
def test_a_path_has_the_nodes_that_hold_exactly_one_record_of_its_pair(seed):
    rng, roots, rounds = np.random.default_rng(seed), list(range(14)), []
    for parent in range(14, 20):
        children = rng.choice(roots, rng.integers(2, 4), replace=False)
        rounds.append(MergeRound(children, np.full(len(children), parent), np.zeros(len(children))))
        roots = [*(root for root in roots if root not in children), parent]
    tree = Dendrogram(rounds, np.ones(14, np.int64))
    records = [set(tree.get_records(node).tolist()) for node in range(20)]
    for children, parents, _ in rounds:
        assert records[parents[0]] == set().union(*(records[child] for child in children))

    values = rng.random(20)
    expected_sums = [
        sum(values[node] for node in range(20) if record in records[node]) for record in range(14)
    ]
    assert tree.sum_over_ancestors(values) == pytest.approx(expected_sums)

    pairs = np.array(list(combinations(range(14), 2)))
    paths = tree.find_paths(*pairs.T)
    for index, pair in enumerate(map(set, pairs.tolist())):
        nodes, is_top = paths.node[paths.pair_index == index], paths.is_top[paths.pair_index == index]
        assert sorted(nodes) == [node for node in range(20) if len(pair & records[node]) == 1]
        parents = tree.parents[nodes]
        assert is_top.tolist() == [parent == NO_PARENT or pair <= records[parent] for parent in parents]
