"""Adding, updating and replacing records over REST."""

import random
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import update

from service.models import TruthLabel

CUSTOMERS = [
    {"id": "1", "name": "Acme Tools Inc", "city": "Boston"},
    {"id": "2", "name": "Acme Tools", "city": "Boston"},
    {"id": "3", "name": "Bolt Bakery", "city": "Salem"},
]


def get_fields(project):
    return {record["id"]: record["fields"] for record in project.list_items("records")}


def post_file(project, path, data, **form):
    return project.client.request(
        "POST", f"{project.path}/{path}", files={"file": ("f.csv", data)}, data=form
    )


def test_known_ids_are_refused_skipped_updated_or_replaced(harness):
    project = harness.api.create_project(CUSTOMERS)
    data = b"id,Name\n1,Acme Tools Inc\n3,Bolt Bread\n4,Cog Cycles\n"
    expected = {"new": 1, "changed": 1, "unchanged": 1, "removed": 0}
    assert project.upload("records/sample", data)["changes"] == expected
    assert "on_conflict" in post_file(project, "records", data).json()["error"]
    assert len(get_fields(project)) == 3

    assert project.upload("records", data, on_conflict="skip")["changes"] == expected | {
        "changed": 0,
        "unchanged": 2,
    }
    assert get_fields(project)["3"]["name"] == "Bolt Bakery"
    project.upload("records", data, on_conflict="update")
    assert get_fields(project)["3"] == {"name": "Bolt Bread", "city": "Salem"}
    assert project.upload("records", data, replace="true")["changes"]["removed"] == 1
    assert list(get_fields(project)) == ["1", "3", "4"]
    assert "id_column" in post_file(project, "records", b"name\nx\n", on_conflict="update").json()["fields"]


def test_a_json_update_keeps_omitted_cells_and_clears_null_ones(sqlite_harness):
    project = sqlite_harness.api.create_project(CUSTOMERS)
    records = [{"id": 1, "name": "Acme"}, {"id": "2", "city": None}, {"id": "9", "name": 12.5}]
    assert project.post("records", records=records, on_conflict="update")["changes"]["changed"] == 2
    fields = get_fields(project)
    assert [fields[id] for id in "129"] == [
        {"name": "Acme", "city": "Boston"},
        {"name": "Acme Tools", "city": ""},
        {"name": "12.5", "city": ""},
    ]
    for body in ({"records": []}, {"records": [{"id": "1"}]}, {"records": [{"id": "7", "name": "x"}, {}]}):
        assert sqlite_harness.api.request("POST", f"{project.path}/records", json=body).status_code == 422


def test_an_update_voids_answers_only_if_identity_changes_and_keeps_entity_ids(harness):
    project = harness.api.create_project(CUSTOMERS, columns={"city": "ignore"})
    votes = [{"left": "1", "right": "2", "worker": name, "answer": 1} for name in ("Ann", "Bob", "Cai")]
    project.upload("answers", votes)
    project.post("start")
    harness.run_due_steps()
    clusters, round_number = project.get_clusters(), project.get()["round"]["number"]
    assert clusters["1"] == clusters["2"]

    assert project.upload("records", CUSTOMERS, on_conflict="update")["up_to_date"]
    project.post("records", records=[{"id": "2", "city": "Lowell"}], on_conflict="update")
    harness.run_due_steps()
    assert project.get()["round"]["number"] == round_number + 1
    assert (project.get_clusters(), len(project.list_items("answers"))) == (clusters, 3)

    project.post("records", records=[{"id": "2", "name": "Zephyr Dental"}], on_conflict="update")
    for _ in ("cached engine", "rebuilt engine"):
        harness.run_due_steps()
        updated = project.get_clusters()
        assert len(set(updated.values())) == 3
        assert updated["3"] == clusters["3"]
        harness.restart_process()
        project.post("recluster")
    assert project.list_items("answers") == []
    assert project.upload("answers", votes)["imported"] == 3


def test_a_table_remembers_its_id_column_encoding_and_mapping(harness):
    project = harness.api.create_project(CUSTOMERS)
    data = "Kundenliste\n\nNr;Firma;Ort\n7;Café Sol;Köln\n8;Dyno;Bonn\n".encode("cp1252")
    settings = {"id_column": "Nr", "encoding": "cp1252", "rename": '{"Firma": "name"}'}
    assert project.upload("records", data, table="shop", **settings)["skipped_count"] == 1
    sample = project.upload("records/sample", data, table="shop")
    assert (sample["changes"]["unchanged"], sample["header_row"], sample["rename"]) == (
        2,
        3,
        {"Firma": "name"},
    )
    assert sample["skipped_rows"] == [{"line": 1, "reason": "title", "text": "Kundenliste"}]
    assert post_file(project, "records", data, table="shop").status_code == 422
    as_utf8 = data.decode("cp1252").encode()
    assert (
        "encoding"
        in post_file(project, "records", as_utf8, table="shop", on_conflict="update").json()["fields"]
    )

    project.post("overrides", kind="merge", records=["1", "shop:7"])
    project.patch("/tables", table="shop", name="store", clean=True)
    assert project.patch("/tables", table=None, name="crm")["tables"] == {"store": True, "crm": False}
    assert project.list_items("overrides")[0]["records"] == ["crm:1", "store:7"]
    assert project.upload("records", data, table="store", on_conflict="update")["changes"]["unchanged"] == 2
    changes = project.post(
        "records", table="crm", on_conflict="update", records=[{"id": "crm:1", "city": "X"}]
    )
    assert changes["changes"]["changed"] == 1
    assert [
        (table["name"], table["records"], table["id_column"]) for table in project.get("/tables")["items"]
    ] == [
        ("store", 2, "Nr"),
        ("crm", 3, None),
    ]
    response = harness.api.request("PATCH", f"{project.path}/tables", json={"table": "crm", "name": "store"})
    assert response.status_code == 409


def test_parallel_uploads_without_ids_all_succeed(harness):
    project = harness.api.create_project([{"id": "3", "name": "Ann"}])
    with ThreadPoolExecutor(6) as pool:
        responses = pool.map(lambda _: post_file(project, "records", b"name\nBob\nCai\n"), range(6))
        assert [response.status_code for response in responses] == [200] * 6
    assert len(get_fields(project)) == 13


def test_an_id_that_no_index_can_hold_is_refused(harness):
    project = harness.api.create_project()
    incompressible = random.Random(0).randbytes(1500).hex()
    response = post_file(project, "records", f"id,name\n{incompressible},Ann".encode())
    assert (response.status_code, "1,800 bytes" in response.json()["error"]) == (422, True)
    assert post_file(project, "records", f"id,name\n{incompressible[:1800]},Ann".encode(), table="t" * 200).ok


def test_a_second_truth_file_adds_to_the_first(harness):
    project = harness.api.create_project(CUSTOMERS, {"1": "acme", "3": "bolt"})
    project.upload("truth", [{"id": "2", "entity": "acme"}])
    project.post("start")
    harness.run_due_steps()
    nodes = [record for entity in project.get("/graph")["entities"] for record in entity["records"]]
    truth = {record["id"]: record["truth"] for record in nodes}
    assert truth["1"] == truth["2"] != truth["3"] is not None

    with harness.context.write() as session:
        session.execute(update(TruthLabel).values(label=None))  # as schema 0001 stored it
    assert post_file(project, "truth", b"id,entity\n2,x\n").status_code == 409
    project.upload("truth", b"id,entity\n2,x\n", replace="true")
    assert project.get("/truth")["records"] == 1


def test_an_upload_that_cannot_fit_in_the_engine_is_refused(harness):
    harness.settings.engine_memory_mb = 1
    project = harness.api.create_project()
    data = b"name,city\n" + b"Ann,Leeds\n" * 1500
    assert post_file(project, "records", data).ok
    response = post_file(project, "records", data)
    assert (response.status_code, "PERC_ENGINE_MEMORY_MB" in response.json()["error"]) == (413, True)
    assert project.get()["records"] == 1500
