from collections import Counter
from itertools import combinations, pairwise, permutations

import numpy as np
import pytest
from hypothesis import assume, given

from perc import Resolver, metrics
from perc.options import SELECTORS
from perc.paper.minmax import compute_consensus
from perc.simulation.workers import SimulatedCrowd
from tests.perc.helpers import (
    PROPERTY_SETTINGS,
    add_votes,
    draw_graphs,
    enumerate_reliability,
    get_entities,
    make_edges,
    make_ids,
    make_resolver,
    make_textless_records,
    run_crowd,
)

IDS = make_ids(4, 4)
TRUE_GROUPS = [sorted(IDS[family::4]) for family in range(4)]
each_selector = pytest.mark.parametrize("strategy", SELECTORS)


@PROPERTY_SETTINGS
@given(draw_graphs(size=6, min_edges=10, max_edges=11, values=(0.1, 0.3, 0.6, 0.7, 0.9)))
def test_perc_asks_the_pair_that_raises_reliability_most(graph):
    votes = {pair: (round(p * 10), 10 - round(p * 10)) for pair, p in graph.items()}
    resolver = make_resolver(range(6), votes)
    labels = resolver.labels().tolist()

    def score_after_agreeing_vote(pair):
        finite, unseparated = enumerate_reliability(
            labels, graph | {pair: labels[pair[0]] == labels[pair[1]]}
        )
        return -unseparated, round(finite, 9)

    outcomes = {
        pair: score_after_agreeing_vote(pair) for pair in combinations(range(6), 2) if pair not in graph
    }
    assume(len(set(outcomes.values())) > 1)
    [chosen] = resolver.ask(1)
    assert outcomes[chosen] == max(outcomes.values())


def test_a_batch_asks_across_each_weak_cut_once():
    strong = {pair: (10, 0) for trio in ("abc", "def") for pair in combinations(trio, 2)}
    other = dict.fromkeys(("uv", "wx"), (10, 0)) | {"vw": (7, 3), "au": (0, 10)}
    resolver = make_resolver("abcdefuvwx", strong | other | {"cd": (6, 4)}, max_votes=1)

    first, second = resolver.questions(2)

    assert (first.left in "abc", first.right in "def", first.reason) == (True, True, "connect")
    assert (second.left in "uv", second.right in "wx") == (True, True)


@each_selector
@pytest.mark.parametrize("seed", range(2))
def test_a_cached_queue_equals_one_rebuilt_from_the_log(strategy, seed):
    crowd = SimulatedCrowd("noisy", seed)
    kept = Resolver(make_textless_records(make_ids(3, 7)), strategy=strategy, seed=seed, max_votes=3)
    for _ in range(25):
        run_crowd(kept, crowd, rounds=1, batch=20)
        rebuilt = Resolver.restore(kept.save())
        assert rebuilt.clusters() == kept.clusters()
        assert rebuilt.reliability() == kept.reliability()
        questions = kept.ask(11)
        assert rebuilt.ask(11) == questions
        for pair in questions:
            kept.release(*pair)


@each_selector
def test_true_answers_lead_to_the_true_entities_with_all_votes_on_each_pair(strategy):
    resolver = Resolver(make_textless_records(IDS), strategy=strategy, max_votes=3)
    asked = run_crowd(resolver, SimulatedCrowd("perfect"), batch=10)
    assert get_entities(resolver) == TRUE_GROUPS
    assert set(Counter(asked).values()) == {3}


@pytest.mark.parametrize("strategy", ["perc", "minmax", "bdense"])
def test_wrong_answers_are_repaired_sooner_than_by_random_pairs(strategy):
    def f1_after_1500_answers(name, seed):
        ids = make_ids(6, 8)
        resolver = Resolver(make_textless_records(ids), strategy=name, seed=seed, max_votes=5)
        crowd, paid = SimulatedCrowd("good", seed), 0
        while paid < 1500 and (asked := run_crowd(resolver, crowd, rounds=1, batch=50)):
            paid += len(asked)
        return metrics.pairwise(resolver.labels(), [record[0] for record in ids]).f1

    chosen, random = (
        np.mean([f1_after_1500_answers(name, seed) for seed in range(3)]) for name in (strategy, "random")
    )
    assert chosen > max(0.93, random + 0.05)


def test_transitive_never_asks_what_is_implied():
    resolver = Resolver(make_textless_records(make_ids(4, 10)), strategy="transitive", max_votes=1)
    run_crowd(resolver, SimulatedCrowd("perfect"))
    assert resolver.reliability().unseparated == 0
    assert all(not resolver.explain_entity(record).others for record in ("a0", "b0", "c0", "d0"))


@each_selector
def test_one_person_reaches_a_result_whether_pairs_are_retired_or_not(strategy):
    for is_retired in (True, False):
        resolver = Resolver(make_textless_records(IDS), strategy=strategy, max_votes=5)
        while questions := resolver.ask(23):
            for left, right in questions:
                resolver.tell(left, right, worker="ann", same=left[0] == right[0])
                if is_retired:
                    resolver.retire(left, right)
        assert get_entities(resolver) == TRUE_GROUPS


@each_selector
def test_a_crowd_that_can_never_tell_does_not_hang_the_run(strategy):
    resolver = Resolver(make_textless_records("abcdef"), strategy=strategy, max_votes=2)
    paid = 0
    while questions := resolver.ask(7):
        for pair in questions:
            paid += 1
            resolver.tell(*pair, worker=f"w{paid}", same=None)
    assert (paid, len(get_entities(resolver))) == (30, 6)


@each_selector
def test_asking_again_while_questions_are_pending_never_exceeds_max_votes(strategy):
    resolver = Resolver(make_textless_records(IDS), strategy=strategy, max_votes=4)
    asked = Counter(pair for _ in range(12) for pair in resolver.ask(7))
    assert max(asked.values()) == 4


@each_selector
def test_only_the_given_pairs_are_asked(strategy):
    allowed = [(a, b) for a, b in combinations(IDS, 2) if a[0] == b[0] or a[1] == b[1]]
    resolver = Resolver(make_textless_records(IDS), strategy=strategy, pairs=allowed, max_votes=1)
    assert set(run_crowd(resolver, SimulatedCrowd("perfect"))) <= set(allowed)
    assert get_entities(resolver) == TRUE_GROUPS


@each_selector
def test_records_of_a_clean_source_are_never_paired(strategy):
    records = [{"id": record, "list": "clean" if record[1] == "0" else "messy"} for record in IDS]
    resolver = Resolver(records, strategy=strategy, source="list", dedupe=["messy"], max_votes=1)
    kinds = {
        (left[1] == "0") + (right[1] == "0") for left, right in run_crowd(resolver, SimulatedCrowd("perfect"))
    }
    assert kinds == {0, 1}
    assert get_entities(resolver) == TRUE_GROUPS


def test_random_asks_every_pair_across_sources_exactly_once():
    records = [{"id": record, "list": record[1]} for record in IDS]
    asked = Resolver(records, strategy="random", source="list", max_votes=1).ask(1000)
    assert sorted(asked) == sorted((a, b) for a, b in combinations(IDS, 2) if a[1] != b[1])


@each_selector
def test_fifty_thousand_records_need_no_table_of_pairs(strategy):
    resolver = Resolver(make_textless_records(range(50_000)), strategy=strategy, max_votes=1)
    for left, right in resolver.ask(100):
        add_votes(resolver, left, right, yes=left % 2, no=1 - left % 2)
    assert len(set(resolver.ask(100))) == 100


@PROPERTY_SETTINGS
@given(draw_graphs(size=5, values=(0.0, 1.0)))
def test_minmax_finds_the_paths_that_a_search_finds(graph):
    def has_path(start, target, negatives):
        others = set(range(5)) - {start, target}
        routes = (
            [start, *intermediates, target]
            for length in range(4)
            for intermediates in permutations(others, length)
        )
        steps = ([graph.get((min(step), max(step))) for step in pairwise(route)] for route in routes)
        return any(None not in shares and shares.count(0.0) == negatives for shares in steps)

    assume(not any(has_path(*pair, negatives=0) for pair, share in graph.items() if share == 0))
    pairs = list(combinations(range(5), 2))
    expected = [has_path(*pair, negatives=0) - has_path(*pair, negatives=1) for pair in pairs]
    assert compute_consensus(make_edges(graph), 5, *np.array(pairs).T).tolist() == expected


def test_bdense_asks_across_the_sparse_cut_between_two_dense_groups():
    unanimous_votes = {pair: (5, 0) for group in ("abcd", "wxyz") for pair in combinations(group, 2)}
    resolver = make_resolver("abcdwxyz", unanimous_votes | {"dw": (3, 2)}, strategy="bdense", max_votes=1)
    [(left, right)] = resolver.ask(10)
    assert (left in "abcd", right in "wxyz") == (True, True)
