import pytest

from perc import Resolver
from perc.options import STRATEGIES
from tests.perc.helpers import add_votes, make_resolver

VOTES = {"ab": (5, 0), "bc": (3, 2), "cd": (4, 1), "ad": (2, 2), "ax": (0, 5), "dx": (1, 4)}


def get_endpoints(links):
    return [link.left + link.right for link in links]


def test_a_pair_is_explained_by_its_strongest_chain():
    explanation = make_resolver("abcdx", VOTES).explain("d", "a")
    assert (explanation.together, explanation.direct.probability) == (True, 0.5)
    assert get_endpoints(explanation.chain) == ["dc", "cb", "ba"]
    assert (get_endpoints([explanation.weakest]), explanation.weakest.probability) == (["cb"], 0.6)


def test_records_apart_are_explained_by_the_links_between_their_entities():
    explanation = make_resolver("abcdx", VOTES).explain("b", "x")
    assert (explanation.together, explanation.direct.probability, explanation.chain) == (False, None, [])
    assert get_endpoints(explanation.between) == ["dx", "ax"]


def test_an_entity_lists_what_holds_it_together_and_what_else_was_said():
    resolver = make_resolver("abcdx", VOTES)
    explanation = resolver.explain_entity("c")
    assert explanation.records == list("abcd")
    assert (
        get_endpoints(explanation.links),
        get_endpoints([explanation.weakest]),
        get_endpoints(explanation.others),
    ) == (["ab", "cd", "bc"], ["bc"], ["ad"])
    assert resolver.explain_entity("x") == (["x"], [], None, [])


def test_bindings_and_excluded_workers_are_shown_as_such():
    resolver = make_resolver("ab", {"ab": (1, 1)})
    resolver.exclude("w1")
    resolver.bind("a", "b", same=False)
    link = resolver.explain("a", "b").direct
    assert (link.binding, link.probability) == (False, 0)
    assert link.answers == [("w0", True, True), ("w1", False, False)]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_field_similarity_separates_agreement_from_conflict(strategy):
    rows = [
        ("a", "Ada Lovelace", "London", "1815", "N/A", "1.jpg"),
        ("b", "Ada Lovelace", "Paris", "", "N/A", "2.jpg"),
        ("c", "Alan Turing", "Wilmslow", "1912", "555", "3.jpg"),
    ]
    records = [dict(zip(("id", "name", "city", "born", "fax", "photo"), row, strict=True)) for row in rows]
    resolver = Resolver(records, strategy=strategy)
    add_votes(resolver, "a", "b", yes=5)

    [link] = resolver.explain_entity("a").links

    assert link.fields.keys() == {"name", "city"}
    assert link.fields["name"] > 0.9 > 0.5 > link.fields["city"]
    assert len(link.answers) == 5
