from contextlib import suppress
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perc import Contradiction, Resolver
from perc.examples import generate
from perc.options import CLUSTERERS
from perc.paper.selector import Selector
from tests.perc.helpers import PROPERTY_SETTINGS, add_votes, draw_graphs, get_entities, make_resolver

TWO_CHAINS = {"ab": (5, 0), "bc": (3, 2), "xy": (5, 0), "yz": (3, 2), "cz": (1, 4)}


def get_other_entities(resolver, named_records):
    return [entity for entity in get_entities(resolver) if not set(entity) & set(named_records)]


def assert_local(resolver, left, right, same):
    """Decide a pair, and assert that it holds and that every other entity is unchanged."""
    before, others = get_entities(resolver), get_other_entities(resolver, (left, right))
    was_together = resolver.clusters()[left] == resolver.clusters()[right]
    resolver.bind(left, right, same=same)
    after = get_entities(resolver)
    assert (resolver.clusters()[left] == resolver.clusters()[right]) == same
    assert all(entity in after for entity in others)
    assert was_together != same or after == before


@PROPERTY_SETTINGS
@given(
    draw_graphs(size=9, max_edges=25), draw_graphs(size=9, values=(True, False)), st.sampled_from(CLUSTERERS)
)
def test_each_decision_is_local_and_undoing_all_restores_the_result(graph, decisions, clusterer):
    votes = {pair: (round(p * 5), 5 - round(p * 5)) for pair, p in graph.items()}
    resolver = make_resolver(range(9), votes, clusterer=clusterer)
    initial = resolver.clusters()
    for pair, same in decisions.items():
        with suppress(Contradiction):
            assert_local(resolver, *pair, same)
    assert Resolver.restore(resolver.save()).clusters() == resolver.clusters()
    for pair in decisions:
        resolver.unbind(*pair)
    assert resolver.clusters() == initial


@pytest.mark.parametrize("seed", range(2))
def test_decisions_are_local_under_auto_and_hold_after_later_answers(seed):
    example, rng = generate(150, seed=seed), Random(seed)
    resolver, decided = Resolver(example.records), {}
    for _ in range(3):
        for _ in range(8):
            entity = rng.choice([entity for entity in get_entities(resolver) if len(entity) > 1])
            pair, same = rng.sample(rng.choice([entity, resolver.ids]), 2), rng.random() < 0.5
            with suppress(Contradiction):
                assert_local(resolver, *pair, same)
                decided[tuple(sorted(pair))] = same
        clusters = resolver.clusters()
        questions = resolver.ask(10)
        assert resolver.clusters() == clusters == Resolver.restore(resolver.save()).clusters()
        assert not decided.keys() & {tuple(sorted(pair)) for pair in questions}
        for left, right in questions:
            resolver.tell(left, right, worker="ann", same=example.truth[left] == example.truth[right])
        clusters = resolver.clusters()
        assert {(a, b): clusters[a] == clusters[b] for a, b in decided} == decided

    pair = next(iter(decided))
    others = get_other_entities(resolver, pair)
    resolver.unbind(*pair)
    assert all(entity in get_entities(resolver) for entity in others)
    assert Resolver.restore(resolver.save()).clusters() == resolver.clusters()


def test_merged_entities_stay_whole_when_answers_disagree():
    resolver = make_resolver("abcxyz", TWO_CHAINS)
    bindings = resolver.merge_entities(["b", "y"])
    add_votes(resolver, "a", "z", yes=0, no=9)
    add_votes(resolver, "a", "c", yes=0, no=9)
    assert get_entities(resolver) == [list("abcxyz")]
    for left, right, _ in bindings:
        resolver.unbind(left, right)
    assert get_entities(resolver) == [["a", "b"], ["c"], ["x", "y", "z"]]


def test_removing_the_central_record_keeps_the_rest_together():
    resolver = make_resolver("abcd", {"ab": (5, 0), "ac": (5, 0), "ad": (5, 0)})
    resolver.bind_all(("a", other, False) for other in "bcd")
    assert get_entities(resolver) == [["a"], ["b", "c", "d"]]


def test_a_decision_with_one_contradiction_is_rejected_whole():
    resolver = make_resolver("abcd", {})
    resolver.bind("a", "c", same=False)
    with pytest.raises(Contradiction):
        resolver.bind_all([("a", "b", True), ("b", "c", True)])
    assert resolver.bind_all([("a", "c", False), ("a", "b", False)]) == [("a", "b", False)]
    assert len(get_entities(resolver)) == 4


def test_a_confirmed_entity_is_certain_and_resists_answers():
    resolver = make_resolver("abcxyz", TWO_CHAINS)
    assert resolver.doubts()["a"] > 0.5
    resolver.confirm_entity("b")
    assert resolver.doubts()["a"] == 0 < resolver.doubts()["x"]
    assert [resolver.get_confidences()[record] for record in "abc"] == [1, 1, 1]
    add_votes(resolver, "a", "z", yes=9)
    add_votes(resolver, "a", "c", yes=0, no=9)
    assert get_entities(resolver)[0] == list("abc")


def test_decisions_do_not_run_the_strategy_until_the_next_answer(monkeypatch):
    resolver, get_labels, calls = make_resolver("abcxyz", TWO_CHAINS), Selector.get_labels, []
    resolver.labels()
    monkeypatch.setattr(Selector, "get_labels", lambda self: calls.append(self) or get_labels(self))
    resolver.bind("a", "c", same=False)
    resolver.merge_entities(["c", "x"])
    assert (get_entities(resolver), calls) == ([["a", "b"], ["c", "x", "y", "z"]], [])
    add_votes(resolver, "a", "x", yes=0, no=1)
    resolver.labels()
    assert len(calls[0].evidence.constraints) == 4
