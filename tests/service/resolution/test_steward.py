"""Overrides, imported answers, stable entity ids and explanations."""

import json

import pytest

from service.resolution import match_probabilities
from tests.support.client import encode_csv
from tests.tables.file_builders import build_workbook, build_xlsx

ANSWERS = [
    ("a1", "a2", "Ann Lee", "yes"),
    ("a1", "a2", "bob", "yes"),
    ("a2", "a3", "Ann Lee", "yes"),
    ("a2", "a3", "bob", "yes"),
    ("a2", "a3", "cy", "no"),
    ("b1", "b2", "bob", "yes"),
    ("a1", "b1", "Ann Lee", "no"),
]
INITIAL_ENTITIES = [["a1", "a2", "a3"], ["b1", "b2"], ["c1"]]


def encode_answers(answers):
    return encode_csv([dict(zip(("left", "right", "worker", "answer"), row, strict=True)) for row in answers])


def create_answered_draft(harness, **options):
    """A draft whose clusters follow from imported answers alone."""
    names = {"a1": "Acme", "a2": "Acme", "a3": "Akme", "b1": "Bolt", "b2": "Bolt", "c1": "Cog"}
    records = [{"id": id, "name": name} for id, name in names.items()]
    project = harness.api.create_project(records, crowd="team", strategy="perc", **options)
    project.upload("answers", encode_answers(ANSWERS))
    harness.run_due_steps()
    return project


def list_entities(project):
    clusters = project.get_clusters()
    return sorted([id for id in clusters if clusters[id] == entity] for entity in set(clusters.values()))


def apply_override(harness, project, kind, *records):
    override = project.post("overrides", kind=kind, records=records)
    assert not override["applied"]
    harness.run_due_steps()
    assert project.get(f"/overrides/{override['id']}")["applied"]
    return override


def undo_override(harness, project, override):
    assert harness.api.call("DELETE", f"{project.path}/overrides/{override['id']}")["undone_at"]
    harness.run_due_steps()


def send_request(project, method, path, **options):
    reply = project.client.request(method, f"{project.path}/{path}", **options)
    return reply.status_code, reply.json()


@pytest.mark.parametrize("state", ["draft", "running", "paused", "finished"])
def test_each_kind_of_override_holds_and_can_be_undone(sqlite_harness, state):
    harness, project = sqlite_harness, create_answered_draft(sqlite_harness)
    for verb in {"running": ["start"], "paused": ["start", "pause"], "finished": ["start", "stop"]}.get(
        state, []
    ):
        project.post(verb)
    harness.run_until_state(project, state)
    for kind, records, expected in [
        ("merge", ["a1", "c1"], [["a1", "a2", "a3", "c1"], ["b1", "b2"]]),
        ("never_merge", ["b1", "b2"], [["a1", "a2", "a3"], ["b1"], ["b2"], ["c1"]]),
        ("remove", ["a1"], [["a1"], ["a2", "a3"], ["b1", "b2"], ["c1"]]),
        ("split", ["a1", "a3"], [["a1", "a3"], ["a2"], ["b1", "b2"], ["c1"]]),
    ]:
        override = apply_override(harness, project, kind, *records)
        assert list_entities(project) == expected
        undo_override(harness, project, override)
        assert list_entities(project) == INITIAL_ENTITIES
    assert [item["kind"] for item in project.list_items("overrides")] == [
        "split",
        "remove",
        "never_merge",
        "merge",
    ]
    assert project.get()["state"] == state


def test_a_contradiction_is_refused_with_its_chain(harness):
    project = create_answered_draft(harness)
    merge = apply_override(harness, project, "merge", "a1", "c1")
    separation = apply_override(harness, project, "never_merge", "c1", "b1")
    status, body = send_request(project, "POST", "overrides", json={"kind": "merge", "records": ["a1", "b1"]})
    assert status == 409
    assert "'a1' is 'c1'; 'c1' is not 'b1'" in body["error"]
    assert [step["override"] for step in body["chain"]] == [merge["id"], separation["id"]]
    assert len(project.list_items("overrides")) == 2
    undo_override(harness, project, separation)
    apply_override(harness, project, "merge", "a1", "b1")
    assert len(list_entities(project)) == 1


def test_undoing_one_of_two_equal_overrides_leaves_the_other_in_force(sqlite_harness):
    project = create_answered_draft(sqlite_harness)
    first, second = (apply_override(sqlite_harness, project, "merge", "b1", "c1") for _ in range(2))
    undo_override(sqlite_harness, project, second)
    assert ["b1", "b2", "c1"] in list_entities(project)
    undo_override(sqlite_harness, project, first)
    assert list_entities(project) == INITIAL_ENTITIES


def test_bad_requests_are_refused_by_name(harness):
    project = create_answered_draft(harness)
    for kind, records, status, cause in [
        ("merge", ["a1", "zz"], 422, "'zz'"),
        ("merge", ["a1", "a1"], 422, "two different"),
        ("merge", ["a1", "a\0"], 422, "records"),
        ("remove", ["c1"], 409, "Nothing else"),
        ("remove", ["a1", "a2"], 422, "one record"),
        ("split", ["a1", "b1"], 409, "not all in one"),
    ]:
        code, body = send_request(project, "POST", "overrides", json={"kind": kind, "records": records})
        assert (code, cause in body["error"]) == (status, True), body
    for path, status in [
        ("entities/99", 404),
        (f"entities/{10**30}", 404),
        (f"audits/{10**30}", 404),
        ("explanation?left=a1&right=a1", 422),
        ("explanation?left=a1&right=%00", 422),
        (f"progress?event={10**30}", 422),
        ("merged.csv?rules=nonsense", 422),
        ('merged.csv?rules={"name":"shortest"}', 422),
        ('merged.csv?rules={"\\ud800":"common"}', 422),
        ("forecast", 409),
    ]:
        assert send_request(project, "GET", path)[0] == status, path


def test_entity_ids_are_stable_and_their_changes_are_listed(harness):
    project = create_answered_draft(harness)
    before = project.get_clusters()
    a, b, c = (int(before[id]) for id in ("a1", "b1", "c1"))
    apply_override(harness, project, "remove", "a1")
    apply_override(harness, project, "merge", "b1", "c1")
    project.upload("records", [{"id": "d1", "Name": "Dyno"}])
    progress = project.get("/progress")
    assert not progress["applied"]
    harness.run_due_steps()
    assert project.get("/progress", event=progress["event"])["applied"]
    assert project.get_clusters() == before | {"a1": "4", "c1": str(b), "d1": "5"}
    assert project.list_items("entity-changes") == [
        {"round": 1, "kind": "split", "before": [a], "after": [a, 4]},
        {"round": 2, "kind": "merge", "before": [b, c], "after": [b]},
    ]
    assert [change["kind"] for change in project.get("/entity-changes", after_round=1)["items"]] == ["merge"]
    assert project.get()["columns"] == ["name"]


@pytest.mark.parametrize("state", ["draft", "running"])  # a draft's engine is rebuilt each round
def test_an_entity_that_leaves_again_gets_its_id_back(harness, state):
    project = create_answered_draft(harness)
    if state == "running":
        project.post("start")
    before = project.get_clusters()
    small, large = (
        apply_override(harness, project, "merge", "b1", "c1"),
        apply_override(harness, project, "merge", "a1", "b1"),
    )
    assert set(project.get_clusters().values()) == {before["a1"]}
    undo_override(harness, project, small)
    undo_override(harness, project, large)
    assert project.get_clusters() == before


def test_an_import_is_atomic_and_nobody_counts_twice(harness):
    project = create_answered_draft(harness)
    invalid_upload = encode_answers([("c1", "b1", "dee", "yes"), ("c1", "nobody", "dee", "yes")])
    status, body = send_request(project, "POST", "answers", files={"file": ("a.csv", invalid_upload)})
    assert (status, "'nobody'" in body["error"]) == (422, True)
    own_export = harness.api.request("GET", f"{project.path}/answers.csv").content
    for duplicate_upload in (own_export, encode_answers([("a2", "a1", "ANN LEE", "yes")])):
        assert project.upload("answers", duplicate_upload)["imported"] == 0
    workers = {worker["name"]: worker for worker in project.list_items("workers")}
    assert {name: worker["answers"] for name, worker in workers.items()} == {"Ann Lee": 3, "bob": 3, "cy": 1}
    assert project.get()["answers"] == 0
    assert {row["origin"] for row in project.download_csv("answers")} == {"imported"}

    project.patch(f"/workers/{workers['bob']['id']}", excluded=True)
    harness.run_due_steps()
    assert ["b1"] in list_entities(project)


def test_a_colleague_is_not_asked_what_they_answered_elsewhere(sqlite_harness):
    harness = sqlite_harness
    project = harness.api.create_project([{"id": id} for id in "xyz"], crowd="team", strategy="perc")
    ann = project.post("workers", name="Ann")
    batch = b"WorkerId,AssignmentStatus,Input.left,Input.right,Answer.same\n"
    batch += b"Ann,Approved,x,y,yes\nW2,Rejected,x,z,yes\n"
    assert project.upload("answers", batch)["imported"] == 1
    project.post("start")
    harness.answer_until_finished(project, [ann], {"x": 1, "y": 1, "z": 2})
    pairs = [(row["left"], row["right"]) for row in project.download_csv("answers")]
    assert len(pairs) == len(set(pairs)) > 1
    assert list_entities(project) == [["x", "y"], ["z"]]


def test_an_explanation_gives_the_fields_the_answers_and_the_weakest_link(harness, monkeypatch):
    monkeypatch.setattr(match_probabilities, "RECORDS_PER_CHUNK", 1)
    project = create_answered_draft(harness)
    entity = int(project.get_clusters()["a1"])
    explanation = project.get(f"/entities/{entity}")
    weakest = explanation["weakest"]
    assert (explanation["size"], weakest["left"], weakest["right"]) == (3, "a2", "a3")
    assert weakest["probability"] == pytest.approx(2 / 3)
    assert weakest["fields"]["name"] < explanation["links"][-1]["fields"]["name"] == 1
    opinions = [(opinion["name"], opinion["same"]) for opinion in weakest["answers"]]
    assert opinions == [("Ann Lee", True), ("bob", True), ("cy", False)]

    chain = project.get("/explanation", left="a1", right="a3")["chain"]
    assert [(link["left"], link["right"]) for link in chain] == [("a1", "a2"), ("a2", "a3")]
    apply_override(harness, project, "never_merge", "a3", "b2")
    separation = project.get("/explanation", left="a3", right="b2")
    assert (separation["together"], separation["direct"]["binding"]) == (False, False)
    assert {(link["left"], link["right"]) for link in separation["between"]} == {("a1", "b1"), ("a3", "b2")}

    first = project.list_items("review")[0]
    assert (first["entity"], [record["id"] for record in first["records"]]) == (entity, INITIAL_ENTITIES[0])


def test_two_tables_are_mapped_linked_and_merged(harness):
    project = harness.api.create_project(crowd="team", strategy="perc")
    crm = [{"id": "1", "name": "Acme", "phone": "111", "seen": "2024-01-31"}]
    shop = [{"id": "1", "Company": "ACME Ltd", "Phone": "222", "Seen": "2023-05-01"}]
    shop.append({"id": "2", "Company": "=Acme", "Phone": "333", "Seen": "last May"})
    project.upload("records", crm, table="crm")
    unmapped_upload = {"file": ("s.csv", encode_csv([{"id": "1", "Company": "Acme"}]))}
    status, body = send_request(project, "POST", "records", files=unmapped_upload, data={"table": "shop"})
    assert (status, list(body["fields"])) == (422, ["rename"])
    status = project.upload("records", shop, table="shop", clean="true", rename='{"Company": "name"}')
    assert status["columns"] == ["name", "phone", "seen"]
    project.upload(
        "answers", encode_answers([("crm:1", "shop:1", "ann", "1"), ("shop:1", "shop:2", "ann", "1")])
    )
    harness.run_due_steps()
    assert list_entities(project) == [["crm:1", "shop:1"], ["shop:2"]]
    rules = json.dumps({"name": "table:shop", "*": "newest:seen"})
    assert [list(row.values())[1:] for row in project.download_csv("merged", rules=rules)] == [
        ["crm:1 | shop:1", "ACME Ltd", "111", "2024-01-31"],
        ["shop:2", "'=Acme", "333", "last May"],
    ]

    assert project.patch("/tables", table="shop", clean=False)["tables"] == {"crm": False, "shop": False}
    harness.run_due_steps()
    assert len(list_entities(project)) == len(project.download_csv("merged")) == 1
    status, body = send_request(project, "GET", "merged.csv", params={"rules": rules})
    assert (status, "'last May'" in body["error"]) == (422, True)


def test_a_bad_date_far_down_is_refused_before_the_download_begins(sqlite_harness):
    records = [{"id": f"r{n}", "note": f"{n} " + "x" * 1000, "seen": "2024-01-31"} for n in range(200)]
    records[-1]["seen"] = "last May"
    project = sqlite_harness.api.create_project(records, crowd="team", strategy="perc")
    rules = {"rules": '{"note": "newest:seen"}'}
    assert project.download_csv("merged", **rules) == project.download_csv("merged")
    apply_override(sqlite_harness, project, "merge", "r198", "r199")
    status, body = send_request(project, "GET", "merged.csv", params=rules)
    assert (status, "'last May'" in body["error"]) == (422, True)


def test_one_workbook_gives_the_records_and_their_truth(sqlite_harness):
    project = sqlite_harness.api.create_project(crowd="team")
    workbook = build_xlsx(
        build_workbook(People=[["id", "name"], ["a", "Ann"]], Known=[["id", "entity"], ["a", "1"]])
    )
    status, body = send_request(project, "POST", "records", files={"file": ("book.xlsx", workbook)})
    assert (status, "'People', 'Known'" in body["error"]) == (422, True)
    assert project.upload("records", workbook, sheet="People")["columns"] == ["name"]
    project.upload("truth", workbook, sheet="Known")
    assert project.get("/truth")["records"] == 1
