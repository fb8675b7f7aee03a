from dataclasses import replace

import pytest

from perc import Resolver
from perc.auto.encoding.hashing import hash_strings
from perc.auto.encoding.normalisers import get_normaliser
from perc.auto.encoding.roles import Role
from perc.auto.parameters import PARAMETERS
from perc.auto.scoring import incremental, matcher
from perc.model.columns import build_text_array
from tests.perc.auto.tables import build_resolver, build_rows, create_person

ROWS = build_rows(create_person, 210)


@pytest.fixture
def resolver(monkeypatch):
    """Records 200 to 219 are near copies of the first 20, and 220 is an exact copy of 30."""
    monkeypatch.setattr(incremental, "PARAMETERS", replace(PARAMETERS, min_updated_record_count=100))
    resolver = build_resolver([*ROWS[:200], *(row | {"phone": ""} for row in ROWS[:20]), ROWS[30]])
    resolver.clusters()
    return resolver


@pytest.fixture
def fit_counts(resolver, monkeypatch):
    counts, fit_matcher = [], matcher.fit_matcher
    monkeypatch.setattr(matcher, "fit_matcher", lambda inputs: counts.append(1) or fit_matcher(inputs))
    return counts


def test_small_changes_give_the_result_of_a_fresh_fit(resolver, fit_counts):
    records = {record_id: ROWS[int(record_id)] for record_id in resolver.ids[:200]}
    records |= {str(200 + index): ROWS[index] | {"phone": ""} for index in range(20)} | {"220": ROWS[30]}
    steps = [
        ({"a": ROWS[40] | {"city": ""}, "b": ROWS[205], "201": ROWS[206]}, ["0", "30"]),
        ({"c": ROWS[205] | {"city": ""}, "d": ROWS[30] | {"city": ""}, "e": ROWS[0]}, ["50"]),
    ]
    for upserted, deleted in steps:
        resolver.upsert_records([{"id": key, **row} for key, row in upserted.items()])
        resolver.delete_records(deleted)
        records = {key: row for key, row in (records | upserted).items() if key not in deleted}
        clusters = resolver.clusters()
    assert Resolver.restore(resolver.save()).clusters() == clusters
    assert not fit_counts
    assert [clusters[key] for key in ("a", "c", "d", "e", "201")] == ["40", "b", "220", "200", "201"]
    assert clusters == Resolver([{"id": key, **row} for key, row in records.items()]).clusters()


def test_a_large_change_is_fitted_again(resolver, fit_counts):
    resolver.delete_records(resolver.ids[100:150])
    resolver.clusters()
    assert len(fit_counts) == 1


def test_the_index_keeps_no_term_of_an_erased_record(resolver):
    def list_terms():
        return set(resolver._solver.get_result_strategy()._matcher._fit.model.index.terms.tolist())

    # Record 0 is the only one of its seed cluster with a phone number.
    term = int(hash_strings(build_text_array([get_normaliser(Role.PHONE)(ROWS[0]["phone"])]))[0]) % 2**32
    assert term in list_terms()
    resolver.delete_records(["0"])
    assert term not in list_terms()
    assert resolver.match_record(ROWS[0])[0].entity == resolver.clusters()["200"]
