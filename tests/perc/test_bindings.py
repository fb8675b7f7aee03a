from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perc import Contradiction, Resolver
from perc.bindings import Bindings
from perc.options import CLUSTERERS, STRATEGIES
from tests.perc.helpers import PROPERTY_SETTINGS, add_votes, draw_graphs, get_entities, make_resolver


def test_splitting_what_a_chain_joins_is_refused_with_that_chain():
    bindings = Bindings([("a", "b", True), ("c", "b", True), ("c", "x", True)])
    with pytest.raises(Contradiction, match="a is b; b is c") as refused:
        bindings.bind("a", "c", same=False)
    assert refused.value.chain == [("a", "b", True), ("b", "c", True)]


def test_joining_what_a_chain_separates_is_refused_until_it_is_undone():
    bindings = Bindings([("a", "b", True), ("b", "c", False), ("d", "c", True)])
    with pytest.raises(Contradiction) as refused:
        bindings.bind("a", "d", same=True)
    assert refused.value.chain == [("a", "b", True), ("b", "c", False), ("c", "d", True)]

    bindings.unbind("c", "b")
    bindings.bind("a", "d", same=True)
    assert len(bindings.find_match_chain("b", "c")) == 3


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_override_takes_precedence_over_both_the_crowd_and_the_text(strategy):
    names = {"a": "Ada Lovelace", "b": "Ada Lovelace", "c": "Alan Turing", "d": "Grace Hopper"}
    resolver = Resolver([{"id": key, "name": name} for key, name in names.items()], strategy=strategy)
    add_votes(resolver, "a", "b", yes=9)
    add_votes(resolver, "c", "d", yes=0, no=9)
    before = get_entities(resolver)

    resolver.bind("a", "b", same=False)
    resolver.bind("c", "d", same=True)
    with pytest.raises(Contradiction):
        resolver.bind("d", "c", same=False)
    assert get_entities(resolver) == [["a"], ["b"], ["c", "d"]]

    resolver.unbind("b", "a")
    resolver.unbind("c", "d")
    assert get_entities(resolver) == before == [["a", "b"], ["c"], ["d"]]


@pytest.mark.parametrize("clusterer", ["scc", "first"])
def test_a_split_cuts_the_weakest_link_and_nothing_else(clusterer):
    resolver = make_resolver("abcd", {"ab": (5, 0), "bc": (3, 2), "cd": (5, 0)}, clusterer=clusterer, seed=1)
    resolver.bind("a", "d", same=False)
    assert get_entities(resolver) == [["a", "b"], ["c", "d"]]


@PROPERTY_SETTINGS
@given(
    draw_graphs(size=8, max_edges=20), draw_graphs(size=8, values=(True, False)), st.sampled_from(CLUSTERERS)
)
def test_every_accepted_binding_holds(graph, wishes, clusterer):
    votes = {pair: (round(p * 5), 5 - round(p * 5)) for pair, p in graph.items()}
    resolver, accepted = make_resolver(range(8), votes, clusterer=clusterer), {}
    for pair, same in wishes.items():
        with suppress(Contradiction):
            resolver.bind(*pair, same=same)
            accepted[pair] = same

    entity = resolver.clusters()

    assert {(a, b): entity[a] == entity[b] for a, b in accepted} == accepted
    assert all(entity[label] == label <= record for record, label in entity.items())
    assert not accepted.keys() & set(resolver.ask(500))
    assert resolver.reliability().finite > float("-inf") < resolver.likelihood()
