"""An erased record leaves storage, results and pending work, and the ledger still adds up."""

from urllib.parse import quote

import requests

from tests.service.datasets.test_media import build_zip
from tests.support.storage import assert_not_stored, read_stored_bytes

SECRET_ID = "people/xq 77?.png"
SECRET = {"id": SECRET_ID, "name": "Ottoline Quarrenden", "city": "Wexcombe", "photo": "xq.png"}


def erase_record(project, record_id):
    return project.client.request("DELETE", f"{project.path}/records/{quote(record_id, safe='')}")


def test_an_erased_record_leaves_every_file_result_and_export(harness, example):
    project = harness.api.create_project(example.records, example.truth, crowd="team", reward="0.10")
    project.upload("records", [SECRET, SECRET | {"id": "other", "name": "Ann", "city": "", "photo": "b.png"}])
    project.upload("truth", [{"id": SECRET_ID, "entity": "Quarrenden"}])
    project.upload("media", build_zip({"xq.png": b"secret-pixels", "b.png": b"kept-pixels"}), "media.zip")
    project.upload("answers", [{"left": SECRET_ID, "right": "r1", "worker": "Dee", "answer": 1}])
    for record_id in ("r2", "r3"):
        project.post("overrides", kind="merge", records=[SECRET_ID, record_id], note="Ottoline phoned")
    project.post("workers", name="Ann")
    project.post("start")
    harness.run_due_steps()
    clusters, ledger = project.get_clusters(), project.list_items("ledger")
    assert b"Quarrenden" in read_stored_bytes(harness)

    assert [erase_record(project, SECRET_ID).status_code for _ in range(2)] == [204, 404]
    assert SECRET_ID not in {*project.get_clusters(), *project.get_clusters(round=0)}
    for path in (
        "graph",
        "graph/answers",
        "graph/questions",
        "graph/entities",
        "review",
        "overrides",
        "edges",
    ):
        assert "xq" not in str(project.get(f"/{path}")), path
    harness.advance_and_run()
    assert_not_stored(harness, "Ottoline", "Quarrenden", "Wexcombe", "xq 77", "xq.png", "secret-pixels")
    stored = read_stored_bytes(harness)
    assert b"kept-pixels" in stored or b"kept-pixels".hex().encode() in stored
    assert project.list_items("ledger")[: len(ledger)] == ledger
    for _ in ("cached engine", "rebuilt engine"):
        status, remaining = project.get(), project.get_clusters()
        assert (status["records"], status["up_to_date"], status["problem"]) == (41, True, None)
        assert remaining["r2"] == remaining["r3"] == clusters["r2"]
        harness.restart_process()
        project.post("recluster")
        harness.run_due_steps()


def test_a_project_finishes_after_leased_records_are_erased(harness, example):
    options = {"crowd": "team", "strategy": "random", "max_votes": 1, "reward": "0.10", "max_answers": 40}
    project = harness.api.create_project(example.records, example.truth, **options)
    workers = [project.post("workers", name=name) for name in ("Ann", "Bob")]
    project.post("start")
    harness.run_due_steps()
    client = harness.accept_hit(project, workers[0])
    verdicts = harness.get_true_verdicts(project, client, example.truth)
    erased = {question["left"] for question in project.list_items("questions")[:3]}
    for record_id in erased:
        assert erase_record(project, record_id).ok
    assert requests.get(client.page_url).ok
    client.finish_task(verdicts)
    project.upload("records", [example.records[0] | {"id": "late"}])

    truth = {id: entity for id, entity in example.truth.items() if id not in erased}
    status = harness.answer_until_finished(project, workers, truth | {"late": example.truth["r1"]})
    assert status["answers"] == len(project.list_items("answers")) == 40
    assert set(project.get_clusters()) == {*truth, "late"}
    harness.assert_settled()

    project.patch(max_answers=None)
    project.post("workers", name="Cai")
    project.post("audits", answers=20)
    harness.run_due_steps()
    assert erase_record(project, project.list_items("questions")[0]["left"]).ok
    harness.answer_until_finished(
        project, project.list_items("workers"), truth | {"late": example.truth["r1"]}
    )
    assert project.get("/audits/1")["state"] == "finished"


def test_erasing_a_table_removes_its_records_and_its_columns(harness, example):
    project = harness.api.create_project(must_match=["salary"])
    project.upload("records", [{"id": "1", "salary": "Wexcombe", "name": "Quarrenden"}], table="payroll")
    project.upload("records", example.records, table="crm")
    project.post("start")
    harness.run_due_steps()

    status = harness.api.call("DELETE", f"{project.path}/tables?table=payroll")
    assert (status["tables"], status["must_match"], status["records"]) == ({"crm": False}, [], 40)
    assert project.list_items("records")[0]["fields"] | {"id": "r1"} == example.records[0]
    harness.advance_and_run()
    assert_not_stored(harness, "Wexcombe", "Quarrenden", "payroll", "salary")

    assert harness.api.call("DELETE", f"{project.path}/tables?table=crm")["columns"] == []
    harness.advance_and_run()
    assert project.get()["round"]["entities"] == 0
    project.upload("records", [{"title": "Dune"}])
    harness.run_due_steps()
    assert (project.get()["up_to_date"], len(project.get_clusters())) == (True, 1)


def test_a_project_pauses_when_every_shown_column_is_erased(sqlite_harness, example):
    project = sqlite_harness.api.create_project(example.records, crowd="team")
    project.post("start")
    status = project.upload("records", b"id,salary\nx,1\ny,2\n", replace="true")
    assert (status["columns"], status["shown_columns"]) == (["salary"], [])
    assert (status["state"], status["reason_code"]) == ("paused", "no_shown_column")
