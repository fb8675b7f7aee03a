"""The audit's strata, its allowance for wrong answers, and forecasts."""

from itertools import combinations
from random import Random

import numpy as np
import pytest

from perc import InvalidInput, Resolver
from perc.audit import Audit, StratifiedEstimator, Stratum, build_strata, forecast
from perc.examples import generate
from perc.metrics import pairwise
from perc.simulation.oracles import SimulatedOracle


def test_the_strata_hold_every_pair_that_may_match_exactly_once():
    example = generate(45, seed=4)
    records = [record | {"list": "abc"[n % 3]} for n, record in enumerate(example.records)]
    resolver = Resolver(records, source="list", dedupe=["a"])
    strata, labels = build_strata(resolver, answers=2000, seed=0), resolver.labels()
    possible = [(a, b) for a, b in combinations(range(45), 2) if a % 3 != b % 3 or a % 3 == 0]
    assert sorted(pair for stratum in strata for pair in stratum.sample) == possible
    for stratum in strata:
        assert stratum.size == len(stratum.sample)
        assert {labels[a] == labels[b] for a, b in stratum.sample} == {stratum.kind == "together"}


def test_a_crowd_that_misses_many_matches_is_seen_through():
    """Its raw share of yes on these pairs, 90% of which match, is about 0.68."""
    rng, pairs = Random(0), [(0, n) for n in range(1, 401)]
    answers = {p: [rng.random() < (0.75 if p[1] % 10 else 0.02) for _ in range(4)] for p in pairs}
    quality = StratifiedEstimator(
        [Stratum("together", 100_000, pairs)], [400], answers, seed=0
    ).estimate_quality()
    assert 0.82 < quality.precision.low < 0.9 < quality.precision.high < 0.97
    assert quality.miss_rate == pytest.approx(0.25, abs=0.05)


def run_audit(resolver, truth, seed):
    audit, crowd, asked = Audit(resolver, 300, seed), SimulatedOracle("team", truth, seed), 0
    while pairs := audit.ask(60):
        asked += len(pairs)
        for left, right in pairs:
            audit.tell(left, right, same=crowd.get_answer(left, right)[1])
    assert asked <= 300
    return audit.quality()


@pytest.mark.parametrize("blind", [False, True])
def test_it_finds_the_matches_that_the_engine_never_considered(blind):
    if blind:
        truth = {f"r{n}": n % 8 for n in range(80)}
        records = [{"id": id} for id in truth]
    else:
        records, truth = (example := generate(400, seed=5)).records, example.truth
    resolver = Resolver(records, strategy="transitive")
    for left, right in combinations(list(truth)[: len(truth) * 3 // 4], 2):
        if truth[left] == truth[right]:
            resolver.tell(left, right, worker="ann", same=True)
    true = pairwise(resolver.labels(), list(truth.values()))
    assert true.recall < 0.8
    found = [run_audit(resolver, truth, seed) for seed in range(3)]
    assert np.mean([quality.recall.estimate for quality in found]) == pytest.approx(true.recall, abs=0.12)
    assert min(quality.precision.low for quality in found) > 0.85


def test_only_awaited_answers_are_taken():
    audit = Audit(Resolver([{"id": id} for id in "abc"]))
    assert audit.quality() is None
    with pytest.raises(InvalidInput, match="awaits no answer"):
        audit.tell("a", "b", same=True)


def test_a_forecast_has_falling_returns_and_cannot_pass_a_perfect_score():
    gains = [
        forecast.estimate_gain(0.05, 500, 1000, extra_count=count, f1=0.9).maximum
        for count in (0, 1000, 2000, 10**9)
    ]
    assert gains[0] == 0
    assert gains[1] > gains[2] - gains[1] > 0
    assert gains[3] <= 0.1
    assert forecast.estimate_gain(0, 500, 1000, extra_count=1000, f1=1.0) == (0, 0)


@pytest.mark.parametrize("change", [0, 0.05, 0.5, 1])
def test_a_forecast_without_an_audit_is_bounded_by_the_latest_change(change):
    gain = forecast.estimate_gain(change, 500, 1000, extra_count=10**9, f1=None)
    assert 0 <= gain.expected <= gain.maximum <= min(change, 0.5)


def test_a_flawless_sample_does_not_rule_out_sparse_missed_matches():
    sizes = [("together", 200_000), *(("near", 4000 * 3**depth) for depth in range(5)), ("far", 2_000_000)]
    strata = [
        Stratum(kind, size, [(index, 100 + offset) for offset in range(40)])
        for index, (kind, size) in enumerate(sizes)
    ]
    answers = {pair: [stratum.kind == "together"] for stratum in strata for pair in stratum.sample}
    recall = StratifiedEstimator(strata, [40] * len(strata), answers, seed=0).estimate_quality().recall
    assert 0.97 < recall.low < 0.99
    assert recall.high == 1
