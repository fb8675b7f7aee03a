from contextlib import suppress
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perc import InvalidInput, Resolver, RuleConflict
from perc.model.rules import normalize_rule_value
from perc.options import STRATEGIES
from tests.perc.helpers import PROPERTY_SETTINGS, add_votes, draw_graphs, get_entities

RULES = {"must_match": ["tax_id"], "cannot_differ": ["born"]}


def make_records(*rows):
    return [dict(zip(("id", "name", "tax_id", "born"), row, strict=True)) for row in rows]


PEOPLE = make_records(
    ("a", "Ada Lovelace", "123-45-6789", "1815"),
    ("b", "Countess King", "123 45 6789", ""),
    ("c", "Ada Lovelace", "n/a", "1990"),
    ("d", "Alan Turing", "N/A", "1912"),
)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_rules_override_text_and_answers_and_survive_a_restore(strategy):
    resolver = Resolver(PEOPLE, strategy=strategy, **RULES)
    add_votes(resolver, "a", "b", yes=0, no=9)
    add_votes(resolver, "a", "c", yes=9)
    assert (
        get_entities(resolver)
        == get_entities(Resolver.restore(resolver.save()))
        == [["a", "b"], ["c"], ["d"]]
    )
    assert [resolver.explain("a", other).direct.probability for other in "bc"] == [1, 0]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_pairs_that_a_rule_settles_are_not_asked(strategy):
    asked = Resolver(PEOPLE, strategy=strategy, **RULES).ask(100)
    assert set(asked) <= {("b", "c"), ("b", "d")}


@pytest.mark.parametrize(
    ("left", "right", "is_equal"),
    [
        (" Ann@Example.org", "ann@example.org", True),
        ("(617) 555-0101", "617 555 0101", True),
        ("DE 123 456 789", "de123456789", True),
        ("2001-1-12", "2001-11-2", False),
        ("192.168.1.111", "192.168.11.11", False),
        ("-250", "250", False),
        ("-1234567890", "1234567890", False),
        ("C++", "C#", False),
        ("000-00-0000", "", True),
        ("0", "", False),
    ],
)
def test_rule_values_ignore_only_formatting(left, right, is_equal):
    assert (normalize_rule_value(left) == normalize_rule_value(right)) == is_equal


def test_a_conflict_through_two_columns_names_every_record_concerned():
    records = make_records(
        ("a", "x", "1", "1950"), ("b", "y", "1", ""), ("c", "y", "", "1960"), ("d", "", "", "")
    )
    with pytest.raises(RuleConflict, match="'a' and 'c', whose 'born' is '1950' and '1960'") as raised:
        Resolver(records, must_match=["tax_id", "name"], cannot_differ="born")
    assert raised.value.records == ["a", "b", "c"]


def test_a_decision_or_an_update_that_contradicts_a_rule_changes_nothing():
    resolver = Resolver(PEOPLE, strategy="perc", **RULES)
    resolver.append(make_records(("e", "Alan", "", "")))
    resolver.bind("d", "e", same=True)
    saved = resolver.save()
    with pytest.raises(RuleConflict, match="must-match"):
        resolver.bind("a", "b", same=False)
    with pytest.raises(RuleConflict, match="cannot-differ rule on 'born'"):
        resolver.bind("b", "e", same=True)
    with pytest.raises(RuleConflict, match="'a' and 'b'"):
        resolver.upsert_records([{"id": "b", "born": "1900"}])
    with pytest.raises(RuleConflict, match="d is e"):
        resolver.upsert_records([{"id": "e", "born": "1900"}])
    assert resolver.save() == saved


def test_a_large_cluster_is_split_by_value():
    records = [{"id": index, "group": index % 1000} for index in range(2000)]
    resolver = Resolver(records, strategy="transitive", cannot_differ=["group"])
    for index in range(1, 2000):
        resolver.tell(index - 1, index, worker="ann", same=True)
    assert resolver.labels().tolist() == [index % 1000 for index in range(2000)]


cells = st.lists(st.sampled_from(["", "", "", "1", "2", "3"]), min_size=8, max_size=8)


@PROPERTY_SETTINGS
@given(
    cells, cells, draw_graphs(size=8, max_edges=20), draw_graphs(size=8, max_edges=4, values=(True, False))
)
def test_rules_and_accepted_decisions_hold_together(keys, birth_years, graph, decisions):
    records = make_records(*zip(range(8), [""] * 8, keys, birth_years, strict=True))
    joined = [(a, b) for a, b in combinations(range(8), 2) if "" != keys[a] == keys[b]]
    separated = [(a, b) for a, b in combinations(range(8), 2) if "" != birth_years[a] != birth_years[b] != ""]
    if set(joined) & set(separated):
        with pytest.raises(RuleConflict):
            Resolver(records, **RULES)
        return
    resolver, accepted = Resolver(records, strategy="perc", **RULES), {}
    for pair, probability in graph.items():
        add_votes(resolver, *pair, yes=round(probability * 5), no=5 - round(probability * 5))
    for pair, same in decisions.items():
        with suppress(InvalidInput):
            resolver.bind(*pair, same=same)
            accepted[pair] = same
    expected = [*((pair, True) for pair in joined), *((pair, False) for pair in separated), *accepted.items()]
    for labels in (resolver.labels(), resolver.labels(min_confidence=1)):
        assert all((labels[a] == labels[b]) == same for (a, b), same in expected)
