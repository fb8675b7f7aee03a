import numpy as np
import pytest

from perc import Resolver
from perc.auto.scoring.lookup import compute_entity_probabilities
from tests.perc.auto.tables import build_resolver, build_rows, create_person

ROWS = build_rows(create_person, 150)


@pytest.fixture(scope="module")
def resolver():
    return build_resolver(ROWS[:120] + [row | {"phone": ""} for row in ROWS[:20]])


def test_a_mistyped_record_finds_its_entity(resolver):
    for index in (3, 60):
        row = ROWS[index]
        best, *others = resolver.match_record(row | {"last_name": row["last_name"] + "e", "city": ""})
        assert best.entity == str(index)
        assert best.probability > 0.9 > 0.1 > max((match.probability for match in others), default=0)


def test_an_absent_person_or_a_spouse_has_no_match(resolver):
    for row in [*ROWS[120:125], ROWS[5] | {"first_name": "Zebedee", "born": "1933-03-03"}]:
        assert all(match.probability < 0.5 for match in resolver.match_record(row))


@pytest.mark.parametrize("row", [{}, {"city": "?"}, {"city": "ψψψ"}])
def test_a_record_with_nothing_known_finds_nothing(resolver, row):
    assert all(match.probability < 0.01 for match in resolver.match_record(row))


def test_a_restored_resolver_gives_the_same_matches(resolver):
    assert Resolver.restore(resolver.save()).match_record(ROWS[3]) == resolver.match_record(ROWS[3])


def test_a_table_without_duplicates_still_recognises_a_sparse_record():
    resolver = build_resolver(ROWS)
    found = [resolver.match_record(row | {"phone": "", "born": ""})[0] for row in ROWS[:10]]
    assert [match.entity for match in found] == [str(index) for index in range(10)]
    assert min(match.probability for match in found) > 0.5


@pytest.mark.parametrize(("mutual_log_odds", "expected"), [(-30, 9 / 19), (0, 0.9)])
def test_entities_compete_unless_they_may_be_one(mutual_log_odds, expected):
    endpoints, log_odds = np.array([[0, 0, 1], [1, 2, 2]]), np.array([np.log(9), np.log(9), mutual_log_odds])
    probabilities = compute_entity_probabilities(np.array([5, 7]), endpoints, log_odds)
    assert probabilities == pytest.approx({5: expected, 7: expected})


def test_a_table_of_one_record_can_be_searched():
    [match] = build_resolver(ROWS[:1]).match_record(ROWS[0])
    assert match.probability > 0.5
