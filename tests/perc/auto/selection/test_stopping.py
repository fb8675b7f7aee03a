"""When questions end, and why."""

import random

import numpy as np
import pytest

from tests.perc.auto.answering import (
    answer_questions,
    build_contact_resolver,
    build_contacts,
    build_directory,
    compute_f1,
    create_oracle,
)
from tests.perc.auto.tables import build_resolver


@pytest.fixture(scope="module")
def directory():
    return build_directory(400, seed=21)


def test_questions_end_once_the_answers_confirm_the_text():
    resolver, entities = build_contact_resolver(max_votes=1), build_contacts()[1]
    assert resolver.get_stop_reason() is None
    assert len(answer_questions(resolver, create_oracle(entities), 500)) < 150
    assert resolver.get_stop_reason() == "settled"
    assert compute_f1(resolver, entities) == 1


def test_an_uncertain_pair_that_cannot_be_asked_again_is_reported():
    resolver = build_resolver([{}, {}], max_votes=1)
    answer_questions(resolver, lambda *_: None, 10)
    assert resolver.get_stop_reason() == "exhausted"


def test_a_crowd_that_guesses_is_stopped_and_does_little_harm(directory):
    rows, entities, features = directory
    resolver, rng = build_resolver(rows, features=features), random.Random(0)
    text_f1 = compute_f1(resolver, entities)
    answer_questions(resolver, lambda *_: rng.random() < 0.5, 1500, worker_count=10)
    assert resolver.get_stop_reason() == "uninformative"
    assert compute_f1(resolver, entities) > text_f1 - 0.02


@pytest.mark.parametrize("answers", [[True], [False], [None], [True, True, True, False]])
def test_a_useless_model_is_stopped_and_does_no_harm(directory, answers):
    rows, entities, features = directory
    resolver, rng = build_resolver(rows, features=features, models=["tiny"]), random.Random(0)
    text_f1 = compute_f1(resolver, entities)
    assert len(answer_questions(resolver, lambda *_: rng.choice(answers), 1000, model="tiny")) <= 150
    assert resolver.get_stop_reason(model="tiny") == "uninformative"
    assert compute_f1(resolver, entities) > text_f1 - 0.01
    assert resolver.get_stop_reason() is None


def test_a_good_model_improves_the_text_and_people_then_check_its_errors(directory):
    rows, entities, features = directory
    resolver = build_resolver(rows, features=features, models=["large"])
    text_f1, oracle, wrong_pairs = compute_f1(resolver, entities), create_oracle(entities, 0.06), set()

    def get_verdict(left, right):
        if (same := oracle(left, right)) != (entities[left] == entities[right]):
            wrong_pairs.add((str(left), str(right)))
        return same

    asked = answer_questions(resolver, get_verdict, 400, model="large")
    assert len(set(asked)) == len(asked)
    assert compute_f1(resolver, entities) > text_f1 + 0.03
    rechecked = set(resolver.ask(50)) & set(asked)
    assert len(rechecked & wrong_pairs) / len(rechecked) > 2 * len(wrong_pairs) / len(asked)


def test_answers_join_groups_whose_vectors_are_far_apart():
    rng, groups = np.random.default_rng(0), np.arange(120) // 4
    vectors = rng.normal(size=(30, 48))[groups] + 0.3 * rng.normal(size=(120, 48))
    resolver, entities = build_resolver([{}] * 120, embeddings={"image": vectors}), groups // 2
    assert compute_f1(resolver, entities) < 0.7
    answer_questions(resolver, create_oracle(entities), 700, worker_count=10)
    assert compute_f1(resolver, entities) > 0.95
