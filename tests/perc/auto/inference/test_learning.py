"""What answers change: the pairs that they are about, and the rest of the table."""

import json
import random

import pytest
from scipy.special import logit

from perc import InvalidInput
from tests.perc.auto.answering import (
    answer_questions,
    build_contact_resolver,
    build_contacts,
    build_households,
    compute_f1,
    create_oracle,
    get_probability,
    is_together,
)
from tests.perc.auto.tables import build_resolver

DUPLICATE_PAIRS = [(index, 120 + index) for index in range(30)]


def add_pair_answers(resolver, pairs, worker, same):
    for left, right in pairs:
        resolver.tell(str(left), str(right), worker=worker, same=same)


def count_merged(resolver, pairs):
    return sum(is_together(resolver, *pair) for pair in pairs)


def test_one_person_who_rejects_every_text_match_is_believed():
    resolver = build_contact_resolver()
    assert count_merged(resolver, DUPLICATE_PAIRS) == 30
    add_pair_answers(resolver, DUPLICATE_PAIRS[:20], "ann", same=False)
    assert count_merged(resolver, DUPLICATE_PAIRS) == 0
    assert resolver.worker_rates()["ann"].miss < 0.3


def test_more_workers_who_agree_never_restore_a_rejected_merge():
    resolver = build_contact_resolver()
    for worker in range(8):
        add_pair_answers(resolver, DUPLICATE_PAIRS[:20], f"w{worker}", same=False)
        assert count_merged(resolver, DUPLICATE_PAIRS[:20]) == 0


def test_a_crowd_that_rejects_a_third_of_the_text_matches_does_not_split_them():
    resolver, rng = build_contact_resolver(), random.Random(0)
    for pair in DUPLICATE_PAIRS:
        for worker in rng.sample(range(12), 2):
            add_pair_answers(resolver, [pair], f"w{worker}", same=rng.random() > 1 / 3)
    assert count_merged(resolver, DUPLICATE_PAIRS) == 30
    assert resolver.get_overruled_answers()


@pytest.mark.parametrize(("pair", "same"), [((0, 120), False), ((50, 51), True)])
def test_ten_unanimous_people_outweigh_the_text(pair, same):
    resolver = build_contact_resolver()
    add_pair_answers(resolver, DUPLICATE_PAIRS[1:9], "ann", same=True)
    expected_labels = resolver.labels()
    for worker in range(10):
        add_pair_answers(resolver, [pair], f"w{worker}", same)
    assert is_together(resolver, *pair) == same
    assert (resolver.labels() != expected_labels).sum() == 1


@pytest.mark.parametrize("seed", range(6))
def test_an_agreeing_answer_never_moves_its_pair_the_other_way(seed):
    resolver, rng = build_contact_resolver(seed=seed), random.Random(seed)
    oracle = create_oracle(build_contacts()[1], error_rate=rng.choice([0, 0.1, 0.25]))
    asked = answer_questions(resolver, oracle, rng.choice([5, 25, 50]), worker_count=10)
    for left, right in {rng.choice(asked), tuple(map(str, rng.choice(DUPLICATE_PAIRS)))}:
        same, sign = rng.choice([(True, 1), (False, -1)])
        resolver.tell(left, right, worker="first", same=same)
        for worker in range(6):
            before = get_probability(resolver, left, right)
            resolver.tell(left, right, worker=f"new{worker}", same=same)
            assert sign * (get_probability(resolver, left, right) - before) > -0.001


def test_a_trusted_worker_is_believed_sooner():
    resolver = build_contact_resolver()
    add_pair_answers(resolver, DUPLICATE_PAIRS[:1], "ann", same=False)
    if_untrusted = get_probability(resolver, *DUPLICATE_PAIRS[0])
    resolver.trust("ann")
    assert logit(get_probability(resolver, *DUPLICATE_PAIRS[0])) < logit(if_untrusted) - 1


def test_answers_teach_that_same_means_household_and_the_matcher_exports_it():
    rows, households = build_households()
    resolver = build_resolver(rows[:200], max_votes=1)
    assert compute_f1(resolver, households[:200]) < 0.2
    answer_questions(resolver, create_oracle(households), 50)
    assert compute_f1(resolver, households[:200]) > 0.95

    matcher = resolver.export_matcher()
    assert compute_f1(build_resolver(rows[200:], matcher=matcher), households[200:]) > 0.9
    stored = json.loads(matcher)
    assert stored["column_types"].keys() <= rows[0].keys()
    assert not any(row["last_name"] in matcher.decode() for row in rows)


@pytest.mark.parametrize(
    ("matcher", "message"),
    [
        (b"\xff", "not exported by PERC"),
        (b"[]", "not exported by PERC"),
        (b'{"version": 2}', "format version 2"),
        (b'{"version": 1, "column_types": {}, "weights": {"intercept": NaN}}', "invalid weight"),
    ],
)
def test_a_damaged_matcher_is_refused(matcher, message):
    with pytest.raises(InvalidInput, match=message):
        build_resolver([{"name": "a"}, {"name": "b"}], matcher=matcher)
