"""The auto strategy with a crowd."""

import random

import numpy as np
import pytest

from perc import Resolver
from perc.examples import generate
from perc.metrics import pairwise
from perc.simulation.workers import SimulatedCrowd


class Run:
    def __init__(self, records, truth, crowd="noisy", seed=0, **options):
        self.resolver = Resolver(records, seed=seed, **options)
        self.truth, self.crowd, self.rng = truth, SimulatedCrowd(crowd, seed), random.Random(seed)
        self.answered = set()

    def answer_up_to(self, answers):
        while len(self.answered) < answers and (pairs := self.resolver.ask(25)):
            for left, right in pairs:
                worker = self.rng.choice(
                    [w for w in self.crowd.workers if (left, right, w) not in self.answered]
                )
                same = self.crowd.answer(worker, left, right, self.truth[left] == self.truth[right])
                self.resolver.tell(left, right, worker=worker, same=same)
                self.answered.add((left, right, worker))
        entities = np.unique([self.truth[id] for id in self.resolver.ids], return_inverse=True)[1]
        return pairwise(self.resolver.labels(), entities).f1


def generate_directory(size, **options):
    example = generate(size, seed=21)
    return Run(example.records, example.truth, **options)


@pytest.mark.parametrize("seed", range(3))
def test_noisy_answers_improve_on_the_text(seed):
    run = generate_directory(500, seed=seed)
    initial_f1, early_f1, late_f1 = run.answer_up_to(0), run.answer_up_to(200), run.answer_up_to(1000)
    assert 0.75 < initial_f1 < early_f1 < late_f1
    assert late_f1 > 0.94


def test_selection_stops_once_no_pair_is_uncertain():
    run = generate_directory(200, crowd="perfect")
    assert run.answer_up_to(2000) > 0.97
    assert len(run.answered) < 1000


def test_spammers_are_found_out():
    run = generate_directory(1000)
    run.answer_up_to(1500)
    error = {worker: sum(rates) for worker, rates in run.resolver.worker_rates().items()}
    worst = sorted(error, key=error.get)[-len(run.crowd.spammers) :]
    assert len(run.crowd.spammers.intersection(worst)) >= len(worst) - 2


def test_textless_records_are_clustered_without_asking_every_pair():
    truth = {str(number): str(number % 8) for number in range(96)}
    run = Run([{"id": id} for id in truth], truth, crowd="good")
    assert run.answer_up_to(1400) > 0.9


def test_a_restored_resolver_asks_what_the_original_would():
    run = generate_directory(300)
    run.answer_up_to(100)
    run.resolver.ask(7)
    assert Resolver.restore(run.resolver.save()).ask(20) == run.resolver.ask(20)


def test_a_table_declared_free_of_duplicates_has_one_row_in_an_entity():
    example = generate(600, seed=21)
    records = [record | {"list": "ab"[number % 2]} for number, record in enumerate(example.records)]
    run = Run(records, example.truth, crowd="perfect", source="list", dedupe=["a"])
    run.answer_up_to(300)
    clusters = run.resolver.clusters()
    left_clusters, right_clusters = (
        [clusters[record["id"]] for record in records[start::2]] for start in (0, 1)
    )
    assert len(set(right_clusters)) == len(right_clusters)
    assert len(set(left_clusters)) < len(left_clusters)
    assert len(set(left_clusters) & set(right_clusters)) > 40
