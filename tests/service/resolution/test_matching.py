"""Looking up a record, and moving a matcher between projects."""

from itertools import combinations

import pytest

from perc import Resolver
from tests.service.queries.test_exports import run_without_crowd


def test_a_lookup_finds_the_entity_despite_typos_and_changes_nothing(harness, example):
    project = run_without_crowd(harness, example.records)
    status, clusters = project.get(), project.get_clusters()
    record = max(example.records, key=lambda record: sum(map(len, record.values())))
    query = {column.upper(): value for column, value in record.items() if column != "id"}
    query["NAME"] = query["NAME"][:3] + query["NAME"][4:]

    best = project.post("match", record=query)["items"][0]
    assert (str(best["entity"]), best["probability"] > 0.5) == (clusters[record["id"]], True)
    assert record["id"] in [member["id"] for member in best["records"]]
    absent_record = {"name": "Zygmunt Xylophones", "phone": "999 111 2222"}
    assert all(item["probability"] < 0.5 for item in project.post("match", record=absent_record)["items"])
    response = harness.api.request("POST", f"{project.path}/match", json={"record": {"colour": "red"}})
    assert (response.status_code, "colour" in response.json()["error"]) == (422, True)
    assert project.get() == status

    project.post("records", records=[absent_record | {"id": "new"}])
    assert project.post("match", record=absent_record)["items"][0]["records"][0]["id"] == "new"
    harness.api.call("DELETE", f"{project.path}/records/new")
    assert "Zygmunt" not in str(project.post("match", record=absent_record))


def test_a_matcher_moves_to_another_project_without_record_text(harness, example):
    project = harness.api.create_project(example.records)
    votes = [
        {
            "left": left,
            "right": right,
            "worker": "Ann",
            "answer": int(example.truth[left] == example.truth[right]),
        }
        for left, right in combinations(list(example.truth)[:15], 2)
    ]
    project.upload("answers", votes)
    harness.run_due_steps()
    matcher = harness.api.request("GET", f"{project.path}/matcher").content
    assert not any(record["name"].encode() in matcher for record in example.records if record["name"])

    other = run_without_crowd(harness, example.records)
    baseline = other.download_csv("clusters", confidence="true")
    response = harness.api.request("POST", f"{other.path}/matcher", files={"file": ("m", b"not a matcher")})
    assert (response.status_code, other.get()["has_matcher"]) == (422, False)
    assert other.upload("matcher", matcher)["has_matcher"]
    harness.run_due_steps()
    expected = Resolver(example.records, matcher=matcher).get_confidences()
    rows = other.download_csv("clusters", confidence="true")
    assert {row["id"]: float(row["confidence"]) for row in rows} == pytest.approx(expected, abs=1e-3)
    assert rows != baseline
    assert not harness.api.call("DELETE", f"{other.path}/matcher")["has_matcher"]
