"""A large table is estimated whole only on a schedule. Here a small one is treated as large."""

from dataclasses import replace

import numpy as np
import pytest

from perc import Resolver
from perc.auto import strategy
from perc.auto.inference.estimate import TableEstimator
from perc.auto.parameters import PARAMETERS
from perc.auto.scoring import incremental
from tests.perc.auto.answering import (
    answer_questions,
    build_directory,
    compute_f1,
    create_oracle,
    get_probability,
    is_together,
)
from tests.perc.auto.tables import build_resolver


@pytest.fixture(scope="module")
def table():
    return build_directory(1000, seed=5)


@pytest.fixture
def resolver(table, monkeypatch):
    parameters = replace(strategy.DEFAULT_PARAMETERS, min_regional_record_count=0, min_region_cut_count=30)
    monkeypatch.setattr(strategy, "DEFAULT_PARAMETERS", parameters)
    return build_resolver(table[0], features=table[2], models=["gpt"])


def test_answers_improve_the_result_and_a_restored_resolver_agrees(table, resolver):
    entities = table[1]
    text_error = 1 - compute_f1(resolver, entities)
    answer_questions(resolver, create_oracle(entities, 0.05), 30, model="gpt")
    answer_questions(resolver, create_oracle(entities, 0.02), 160, worker_count=7)
    assert 1 - compute_f1(resolver, entities) < 0.7 * text_error
    restored = Resolver.restore(resolver.save())
    assert restored.labels().tolist() == resolver.labels().tolist()
    assert restored.doubts() == resolver.doubts()
    assert restored.ask(20) == resolver.ask(20)


def test_between_refits_an_answer_changes_its_own_entities_only(resolver):
    before = resolver.labels()
    left, right = np.flatnonzero(np.bincount(before) == 1)[-2:]
    for worker in range(12):
        resolver.tell(str(left), str(right), worker=f"w{worker}", same=True)
    assert is_together(resolver, left, right)
    assert np.flatnonzero(resolver.labels() != before).tolist() == [right]
    beliefs = resolver.beliefs()
    assert len(np.unique([beliefs.left, beliefs.right], axis=1).T) == len(beliefs.left)
    assert beliefs.probability[(beliefs.left == left) & (beliefs.right == right)].item() > 0.5


def test_pending_questions_are_not_asked_again(resolver):
    batches = [set(resolver.ask(40)) for _ in range(3)]
    assert len(set().union(*batches)) > 100


@pytest.fixture
def estimated_sizes(monkeypatch):
    """Let a small table be updated, and list the size of each table or region that is estimated."""
    monkeypatch.setattr(incremental, "PARAMETERS", replace(PARAMETERS, min_updated_record_count=100))
    sizes, compute_estimate = [], TableEstimator.compute_estimate

    def compute_and_count(estimator, judgements):
        sizes.append(len(estimator.original.records))
        return compute_estimate(estimator, judgements)

    monkeypatch.setattr(TableEstimator, "compute_estimate", compute_and_count)
    return sizes


def append_copies(resolver, table, originals):
    """Append each of the `originals` without its postcode, and return the new indexes."""
    start = len(resolver.ids)
    resolver.append(table[0][row] | {"id": str(start + i), "postcode": ""} for i, row in enumerate(originals))
    return range(start, len(resolver.ids))


def test_a_small_append_is_estimated_as_a_region_and_a_restored_resolver_agrees(
    table, resolver, estimated_sizes
):
    originals = [index for index, row in enumerate(table[0]) if min(map(len, row.values())) > 4][:6]
    answer_questions(resolver, create_oracle(table[1]), 25, worker_count=3)
    resolver.labels()
    estimated_sizes.clear()
    for batch in (originals[:3], originals[3:]):
        for original, copy in zip(batch, append_copies(resolver, table, batch), strict=True):
            assert is_together(resolver, original, copy)
            assert get_probability(resolver, original, copy) > 0.5
    assert max(estimated_sizes) < 500
    answer_questions(resolver, create_oracle([*table[1], *table[1][originals]]), 10, worker_count=3)
    for worker in range(25):  # enough for a refit, which must leave out the answers on appended records
        resolver.tell(str(originals[0]), "1000", worker=f"w{worker}", same=False)
    assert not is_together(resolver, originals[0], 1000)
    assert 1000 in estimated_sizes
    restored = Resolver.restore(resolver.save())
    assert restored.labels().tolist() == resolver.labels().tolist()
    assert restored.doubts() == resolver.doubts()
    assert restored.ask(20) == resolver.ask(20)


@pytest.mark.parametrize(("appended_count", "erased", "expected_size"), [(20, [], 1020), (3, ["5"], 1002)])
def test_a_larger_append_or_an_erasure_estimates_the_whole(
    table, resolver, estimated_sizes, appended_count, erased, expected_size
):
    resolver.labels()
    append_copies(resolver, table, range(appended_count))
    resolver.labels()
    resolver.delete_records(erased)
    resolver.labels()
    assert estimated_sizes[-1] == expected_size
