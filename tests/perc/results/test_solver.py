from contextlib import suppress
from random import Random

import pytest

from perc import Contradiction, Resolver, RuleConflict
from perc.examples import generate


def draw_call(rng, resolver, spare_records, bound_pairs):
    """Return a random method name and its arguments."""
    left, right = rng.sample(resolver.ids[:12], 2)
    worker, same = rng.choice(["ann", "bob", "cy"]), rng.random() < 0.6
    calls = [
        *[("tell", (left, right), {"worker": worker, "same": same})] * 4,
        *[("bind", (left, right), {"same": not same})] * 2,
        ("merge_entities", ([left, right],), {}),
        ("confirm_entity", (left,), {}),
        ("hand_out", (left, right, "random"), {}),
        (rng.choice(["exclude", "include", "trust"]), (worker,), {}),
        ("upsert_records", ([rng.choice(spare_records) | {"id": rng.choice([left, f"{left}+"])}],), {}),
        ("delete_records", ([left],), {}),
    ]
    if bound_pairs := [pair for pair in bound_pairs if set(pair) <= set(resolver.ids)]:
        calls += [("unbind", rng.choice(bound_pairs), {})] * 3
    return rng.choice(calls)


def get_results(resolver):
    return resolver.clusters(), resolver.get_confidences(), resolver.doubts(), resolver.reliability()


@pytest.mark.parametrize(("strategy", "seed"), [("perc", 0), ("perc", 1), ("perc", 2), ("auto", 3)])
def test_results_do_not_depend_on_when_they_were_requested(strategy, seed):
    rng, records = Random(seed), generate(40, seed).records
    options = {"strategy": strategy, "cannot_differ": ["postcode"] * (seed % 2)}
    eager, lazy = (Resolver(records[:30], **options) for _ in range(2))
    pairs = []
    for _ in range(30):
        name, arguments, keywords = draw_call(rng, eager, records[30:], pairs)
        pairs += [arguments] * (name == "bind")
        for resolver in (eager, lazy):
            with suppress(Contradiction, RuleConflict):
                getattr(resolver, name)(*arguments, **keywords)
        get_results(eager)
    restored = Resolver.restore(eager.save())
    assert get_results(eager) == get_results(lazy) == get_results(restored)
    assert eager.ask(5) == lazy.ask(5) == restored.ask(5)
