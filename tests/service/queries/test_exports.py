"""Downloads, confidences and search."""

import io

import pytest
from openpyxl import load_workbook

from perc import Resolver


def run_without_crowd(harness, records, **options):
    project = harness.api.create_project(records, **options)
    project.post("start")
    harness.run_due_steps()
    return project


def list_groups(entity_by_id):
    return {
        frozenset(id for id in entity_by_id if entity_by_id[id] == entity) for entity in entity_by_id.values()
    }


def test_confidences_and_min_confidence_agree_with_the_library(harness, example):
    project, resolver = run_without_crowd(harness, example.records), Resolver(example.records)
    expected = resolver.get_confidences()
    rows = project.download_csv("clusters", confidence="true")
    assert list(rows[0])[-1] == "confidence"
    assert {row["id"]: float(row["confidence"]) for row in rows} == pytest.approx(expected, abs=1e-3)

    entities = project.get("/graph/entities", min_size=2)["items"]
    assert min(entity["size"] for entity in entities) == 2
    weakest = min(entities, key=lambda entity: entity["confidence"])
    members = project.get("/graph/records", entity=weakest["entity"])["items"]
    assert weakest["confidence"] == min(member["confidence"] for member in members)
    assert weakest["confidence"] == pytest.approx(min(expected[member["id"]] for member in members), abs=1e-3)

    threshold = min(1, weakest["confidence"] + 1e-3)
    strict = project.get_clusters(min_confidence=threshold)
    assert list_groups(strict) == list_groups(resolver.clusters(min_confidence=threshold))
    assert set(strict.values()) > set(project.get_clusters().values())
    explained = project.get(f"/entities/{weakest['entity']}", min_confidence=threshold)
    assert explained["confidence"] == weakest["confidence"]
    assert {record["id"]: record["part"] for record in explained["records"]} == {
        member["id"]: strict[member["id"]] for member in members
    }
    merged = project.download_csv("merged", min_confidence=threshold)
    assert sorted(row["entity"] for row in merged) == sorted(set(strict.values()))


def test_a_workbook_keeps_cells_unchanged_and_names_its_round(sqlite_harness):
    records = [{"id": "007", "name": "=Müller", "zip": "02134"}, {"id": "8", "name": "Ann", "zip": "1e5"}]
    project = run_without_crowd(sqlite_harness, records)
    response = sqlite_harness.api.request("GET", f"{project.path}/clusters.xlsx")
    assert response.headers["Content-Disposition"] == "attachment; filename=clusters-round-0.xlsx"
    rows = list(load_workbook(io.BytesIO(response.content)).active.values)
    assert [row[:1] + row[2:] for row in rows[1:]] == [tuple(record.values()) for record in records]


def test_the_ledger_has_totals_and_a_download(harness, example):
    options = {"crowd": "team", "strategy": "random", "reward": "0.25", "max_open_hits": 3}
    project = harness.api.create_project(example.records, **options)
    worker = project.post("workers", name="Ann")
    project.post("start")
    harness.run_due_steps()
    harness.answer_hit(project, worker, example.truth)
    project.post("stop")
    harness.run_until_state(project)
    assert project.get("/ledger", limit=1)["totals"] == {
        "reserved": "0.00",
        "paid": "0.25",
        "released": "0.50",
    }
    assert [row["amount"] for row in project.download_csv("ledger") if row["kind"] == "pay"] == ["0.25"]


def test_search_tolerates_typos_and_finds_an_entity_by_id(harness):
    names = ["Harbour Bakery", "Harbour Bakery", "Café Müller", "Zenith Dental", "Oakwood Garage"]
    records = [
        {"id": f"r{'abcde'[index]}", "source": "export.csv", "status": "open", "company": name}
        for index, name in enumerate(names)
    ]
    project = run_without_crowd(harness, records, columns={"source": "ignore", "status": "category"})
    clusters = project.get_clusters()

    def search_records(text):
        page = project.get("/graph/entities", q=text)
        return [entity["match"]["id"] for entity in page["items"]], page["terms"]

    assert search_records("zenith") == (["rd"], ["zenith"])
    assert search_records("Zneith dentl") == (["rd"], ["Zenith", "Dental"])
    assert search_records("cafe muller") == (["rc"], ["Café", "Müller"])
    assert search_records("xylophone") == ([], [])
    assert search_records(f"#{clusters['re']}")[0] == ["re"]
    [record] = project.get("/graph/records", ids='["re"]')["items"]
    assert record["label"].startswith("Oakwood Garage")


def test_a_label_joins_the_name_and_the_next_most_identifying_column(sqlite_harness):
    people = [("Ann", "Lee"), ("Bob", "Lee"), ("Ann", "Khan"), ("Cai", "Diaz")]
    records = [
        {
            "file": "export.csv",
            "notes": "Renewal due",
            "last": last,
            "first": first,
            "email": f"p{index}@example.com",
        }
        for index, (first, last) in enumerate(people)
    ]
    columns = {"notes": "text", "last": "family_name", "first": "given_name"}
    project = sqlite_harness.api.create_project(records, columns=columns)
    assert project.get("/graph/records", numbers="1")["items"][0]["label"] == "Bob Lee · p1@example.com"
