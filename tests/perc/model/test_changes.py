from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest

from perc import InvalidInput, Resolver
from perc.examples import generate
from tests.perc.helpers import add_votes, get_entities, make_resolver

PEOPLE = [
    {"id": "a", "name": "Ada Lovelace", "city": "", "note": "new", "photo": "1.jpg"},
    {"id": "b", "name": "A. King", "city": "London", "note": "old", "photo": "2.jpg"},
    {"id": "c", "name": "Alan Turing", "city": "Wilmslow", "note": "old", "photo": "3.jpg"},
]


@pytest.mark.parametrize(
    ("update", "answer_count"),
    [
        ({"name": "Grace Hopper"}, 0),
        ({"name": None}, 0),
        ({"photo": "9.jpg"}, 0),
        ({"name": "ADA  LOVELACE"}, 3),
        ({"city": "London", "email": "ada@example.org"}, 3),
        ({"note": "called twice"}, 3),
    ],
)
def test_answers_are_dropped_only_if_an_identifying_value_changes(update, answer_count):
    resolver = Resolver(PEOPLE, strategy="perc", columns={"note": "ignore"})
    add_votes(resolver, "a", "b", yes=3)
    add_votes(resolver, "b", "c", yes=0, no=2)
    resolver.upsert_records([{"id": "a", **update}, {"id": "d", "name": "Edsger Dijkstra"}])
    for current in (resolver, Resolver.restore(resolver.save())):
        assert current.ids == list("abcd")
        assert len(current.explain("a", "b").direct.answers) == answer_count
        assert len(current.explain("b", "c").direct.answers) == 2


def test_an_update_keeps_omitted_columns_and_an_unchanged_row_costs_nothing():
    resolver = Resolver(PEOPLE)
    inputs = resolver.inputs
    resolver.upsert_records(PEOPLE)
    assert resolver.inputs is inputs
    resolver.upsert_records([{"id": "b", "city": "Paris"}])
    assert [resolver.inputs.fields[column][1] for column in ("name", "city")] == ["A. King", "Paris"]


def test_an_update_changes_the_entities():
    records = generate(120, seed=1).records
    resolver = Resolver(records)
    first, second = [entity[0] for entity in get_entities(resolver) if len(entity) == 1][:2]
    resolver.upsert_records([next(record for record in records if record["id"] == first) | {"id": second}])
    assert [first, second] in get_entities(resolver)


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_a_deleted_record_leaves_no_text_in_the_saved_resolver(is_rebuilt):
    records = generate(60, seed=2).records
    resolver = Resolver([{"id": "zq-id", "name": "Zyxqwv Zyxqwvson"}, *records])
    add_votes(resolver, "zq-id", records[0]["id"], yes=1)
    resolver.bind("zq-id", records[1]["id"], same=False)
    resolver.ask(5)
    resolver.delete_records(["zq-id"])
    if is_rebuilt:
        resolver.clusters()
    with ZipFile(BytesIO(resolver.save())) as archive:
        content = b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"").lower()
    assert records[0]["name"].split()[0].lower().encode() in content
    assert b"zyxqwv" not in content
    assert b"zq-id" not in content


def test_deleting_keeps_other_answers_and_what_decisions_implied():
    resolver = make_resolver("xabcde", {"de": (3, 0), "bc": (3, 0)}, pairs=[("x", "a"), ("a", "d")])
    resolver.bind_all([("x", "a", True), ("x", "b", True), ("x", "c", False)])
    with pytest.raises(InvalidInput, match="no record has the id 'q'"):
        resolver.delete_records(["a", "q"])
    resolver.delete_records(["x"])
    assert get_entities(resolver) == [["a", "b"], ["c"], ["d", "e"]]
    assert set(resolver.ask(20)) == {("a", "d")}


def test_every_record_can_be_deleted_and_replaced():
    records = [person | {"table": "crm"} for person in PEOPLE]
    resolver = Resolver(records, source="table", dedupe=["crm"], must_match=["city"])
    expected = resolver.clusters()
    resolver.delete_records(resolver.ids)
    resolver = Resolver.restore(resolver.save())
    assert (resolver.clusters(), resolver.get_confidences(), resolver.doubts()) == ({}, {}, {})
    resolver.upsert_records(records)
    assert resolver.clusters() == expected


def test_embeddings_follow_their_records():
    resolver = Resolver(PEOPLE, strategy="perc", embeddings={"photo": [[1, 1], [2, 2], [3, 3]]})
    resolver.upsert_records([{"id": "d"}, {"id": "c"}], embeddings={"photo": [[4, 4], [5, 5]]})
    resolver.upsert_records([{"id": "b", "photo": "other.jpg"}, {"id": "c", "city": "Leeds"}])
    resolver.append([{"id": "e"}], embeddings={"photo": [[np.nan, 1]]})
    with pytest.raises(InvalidInput, match="have 2 dimensions, not 3"):
        resolver.append([{"id": "f"}], embeddings={"photo": [[1, 2, 3]]})
    resolver.delete_records(["a"])
    assert Resolver.restore(resolver.save()).inputs.embeddings["photo"].tolist() == [
        [0, 0],
        [5, 5],
        [4, 4],
        [0, 0],
    ]
