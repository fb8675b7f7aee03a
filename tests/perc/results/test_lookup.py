import pytest

from perc import InvalidInput, Resolver
from perc.examples import generate

RECORDS = [
    record | {"tax_id": f"T{index}", "founded": "1950"}
    for index, record in enumerate(generate(40, seed=6).records)
]


@pytest.fixture(scope="module")
def resolver():
    columns = {"tax_id": "ignore", "founded": "ignore"}
    return Resolver(RECORDS, columns=columns, must_match=["tax_id"], cannot_differ=["founded"])


def test_rules_apply_to_a_lookup_which_changes_nothing(resolver):
    entity = resolver.clusters()[RECORDS[7]["id"]]
    saved, query = resolver.save(), RECORDS[7] | {"tax_id": None}
    assert resolver.match_record({"tax_id": " t7"}, limit=1) == [(entity, 1)]
    assert resolver.match_record(query)[0].entity == entity
    assert resolver.match_record(query | {"founded": 1951}) == []
    assert resolver.save() == saved


@pytest.mark.parametrize(
    ("record", "limit", "cause"),
    [({"nmae": "x"}, 5, "has 'nmae', but the columns are 'name'"), ("x", 5, "mapping"), ({}, 0, "limit")],
)
def test_an_invalid_lookup_is_rejected(resolver, record, limit, cause):
    with pytest.raises(InvalidInput, match=cause):
        resolver.match_record(record, limit)


def test_an_exported_matcher_carries_column_types_and_no_record_text(resolver):
    data = resolver.export_matcher()
    reused = Resolver.restore(Resolver(RECORDS[:10], matcher=data).save())
    assert reused.get_column_types()["tax_id"] == "ignore"
    assert not any(record["name"].encode() in data for record in RECORDS if record["name"])
    with pytest.raises(InvalidInput, match="damaged"):
        Resolver(RECORDS, matcher=data[:-5])


def test_a_strategy_that_ignores_the_fields_has_no_matcher():
    resolver = Resolver(RECORDS, strategy="perc")
    for call in (resolver.export_matcher, lambda: resolver.match_record(RECORDS[0])):
        with pytest.raises(InvalidInput, match="needs the strategy auto"):
            call()
