"""Sources, column rules, exact duplicates and row order in the clustering."""

import random

import pytest

from perc import Resolver
from perc.examples import generate
from tests.perc.auto.answering import answer_questions, build_contacts, is_together
from tests.perc.auto.tables import build_resolver


def test_more_than_64_duplicate_free_sources_each_keep_their_rows_apart():
    people = build_contacts()[0][:100]
    rows = [person | {"list": f"list{index}"} for index, person in enumerate(people) for _ in range(2)]
    assert len(set(build_resolver(rows, source="list").labels())) == 200


def test_a_blank_record_does_not_bridge_values_that_cannot_differ():
    rows = [row | {"code": ""} for row in build_contacts()[0]]
    rows += [rows[40] | {"code": code} for code in ("A", "B")]
    resolver = build_resolver(rows, cannot_differ=["code"], columns={"code": "ignore"})
    assert not is_together(resolver, 150, 151)
    assert is_together(resolver, 40, 150) or is_together(resolver, 40, 151)
    assert ("150", "151") not in answer_questions(resolver, lambda *_: True, 50)


def test_must_match_joins_unlike_records_with_their_duplicates_and_is_not_asked():
    rows = [row | {"code": "A" * (index < 2)} for index, row in enumerate(build_contacts()[0])]
    resolver = build_resolver(rows, must_match=["code"])
    assert is_together(resolver, 0, 1)
    assert is_together(resolver, 0, 120) or is_together(resolver, 1, 121)
    assert ("0", "1") not in answer_questions(resolver, lambda *_: False, 50)


@pytest.mark.parametrize("other", [40, 150])
def test_answers_separate_one_of_three_exact_duplicates(other):
    rows = build_contacts()[0]
    resolver = build_resolver([*rows, rows[40], rows[40]])
    assert is_together(resolver, other, 151)
    for worker in ("ann", "bob", "cy"):
        resolver.tell(str(other), "151", worker=worker, same=False)
    assert not is_together(resolver, other, 151)
    assert is_together(resolver, 40, 150) or is_together(resolver, 40, 151)


def test_row_order_does_not_change_the_clustering():
    records = generate(400, seed=3).records

    def find_entities(rows):
        clusters = Resolver(rows).clusters()
        return {
            frozenset(record for record in clusters if clusters[record] == label)
            for label in clusters.values()
        }

    assert find_entities(records) == find_entities(random.Random(0).sample(records, len(records)))
