"""What `Resolver.save` of ce6af69 wrote restores whole."""

import pytest

from perc import Resolver
from perc.metrics import pairwise
from tests.upgrade.release import FIXTURE_DIRECTORY, RECORDS, TRUTH, read_json

STORED = read_json("resolvers.json")


def restore_resolver(strategy):
    return Resolver.restore((FIXTURE_DIRECTORY / f"resolver_{strategy}.zip").read_bytes())


@pytest.mark.parametrize("save_again", [False, True])
@pytest.mark.parametrize("strategy", STORED)
def test_records_answers_and_constraints_are_restored(strategy, save_again):
    resolver = restore_resolver(strategy)
    if save_again:
        resolver = Resolver.restore(resolver.save())
    assert list(resolver.ids) == [record["id"] for record in RECORDS]
    for left, right, worker, same in STORED[strategy]["answers"]:
        assert (worker, same, worker != "spammer") in resolver.explain(left, right).direct.answers
    clusters = resolver.clusters()
    for left, right, same in STORED[strategy]["constraints"]:
        assert resolver.explain(left, right).direct.binding is same
        assert (clusters[left] == clusters[right]) is same


def test_a_strategy_of_the_paper_gives_the_same_clusters_and_keeps_its_pending_questions():
    resolver, pending = restore_resolver("perc"), {tuple(pair) for pair in STORED["perc"]["pending"]}
    assert resolver.clusters() == STORED["perc"]["clusters"]
    fully_pending = {pair for pair in pending if STORED["perc"]["pending"].count(list(pair)) == 3}
    assert fully_pending
    assert not fully_pending & set(resolver.ask(300))


def test_a_restored_resolver_runs_to_its_end():
    resolver = restore_resolver("auto")
    questions, answer_count = STORED["auto"]["pending"], 0
    while questions:
        for left, right in questions:
            answer_count += 1
            resolver.tell(left, right, worker=f"w{answer_count % 7}", same=TRUTH[left] == TRUTH[right])
        questions = resolver.ask(20)
    clusters = resolver.clusters()
    assert pairwise([clusters[id] for id in TRUTH], list(TRUTH.values())).f1 > 0.9
