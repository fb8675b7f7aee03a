from statistics import mean

import pytest

from perc.simulation.workers import SimulatedCrowd


def measure_error_rates(crowd, truly_same, pairs=200):
    return [
        mean(crowd.answer(worker, f"a{n}", f"b{n}", truly_same) != truly_same for n in range(pairs))
        for worker in crowd.workers
    ]


@pytest.mark.parametrize(
    ("shape", "miss", "false_yes"), [("team", 0.04, 0.02), ("good", 0.13, 0.055), ("noisy", 0.26, 0.18)]
)
def test_errors_are_asymmetric_unequal_and_of_the_documented_size(shape, miss, false_yes):
    false_negative_rates, false_positive_rates = (
        measure_error_rates(SimulatedCrowd(shape), truth) for truth in (True, False)
    )
    assert (mean(false_negative_rates), mean(false_positive_rates)) == pytest.approx(
        (miss, false_yes), rel=0.4
    )
    assert mean(false_negative_rates) > mean(false_positive_rates)
    assert max(false_negative_rates) > 2 * min(false_negative_rates)


def test_the_perfect_crowd_is_never_wrong():
    crowd = SimulatedCrowd("perfect")
    assert not any(measure_error_rates(crowd, True) + measure_error_rates(crowd, False))


def test_an_answer_depends_on_the_seed_and_not_on_order():
    def collect_answers(seed, left, right):
        crowd = SimulatedCrowd("noisy", seed)
        return [crowd.answer(worker, left, right, True) for worker in crowd.workers]

    assert collect_answers(1, "a", "b") == collect_answers(1, "b", "a") != collect_answers(2, "a", "b")


def test_errors_are_correlated_on_hard_pairs():
    crowd = SimulatedCrowd("team")
    wrong = [sum(crowd.answer(worker, "a", str(n), False) for worker in crowd.workers) for n in range(1000)]
    assert 3 <= sum(count >= 4 for count in wrong) <= 25
