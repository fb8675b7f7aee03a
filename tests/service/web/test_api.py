"""Bad requests get a 4xx that names the cause, and store nothing."""

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.core.control import SkipTest

from perc.tables import limits
from tests.support.harness import start_harness
from tests.support.pages import create_browser_context


def test_an_invalid_option_is_reported_with_its_field(sqlite_harness):
    for body, field, cause in [
        ({"crowd": "amazon"}, "crowd", "must be one of simulated, team"),
        ({"crowd": "mturk"}, "budget", "needs a budget"),
        ({"budget": 10.5}, "budget", "decimal string"),
        ({"budget": "1.005"}, "budget", "two places"),
        ({"reward": "-1"}, "reward", "decimal string"),
        ({"pairs_per_hit": 21}, "pairs_per_hit", "at most 20"),
        ({"max_answers": 10**30}, "max_answers", "less than"),
        ({"strategy": "best"}, "strategy", "must be one of auto"),
        ({"budgett": "5"}, "budgett", "not permitted"),
        ({"name": "a\x00"}, "name", "pattern"),
        ({"name": "\ud800"}, "name", "unicode"),
    ]:
        response = sqlite_harness.api.request(
            "POST", "/projects", json={"name": "x", "crowd": "team", **body}
        )
        assert response.status_code == 422, body
        assert cause in response.json()["fields"][field]
    for data in (b"{", b"[]", b"\xff", b"[" * 100_000):
        response = sqlite_harness.api.request("POST", "/projects", data=data)
        assert 400 <= response.status_code < 500
        assert response.json()["error"]
    assert sqlite_harness.api.call("GET", "/projects")["items"] == []


def test_a_bad_file_stores_nothing(harness):
    project = harness.api.create_project([{"id": "a", "name": "Ann"}], crowd="team")
    for kind, data, cause in [
        ("records", b"id,name\nb,Bob\nb,Cai\n", "line 3: duplicate id 'b'"),
        ("records", b"id,name\nb,Bob\na,Cai\n", "already has records with these ids: 'a'"),
        ("records", b"id,name\nb,Jos\xe9\n", "UTF-8"),
        ("records", b"id,name\nb,x\x00y\n", "NUL"),
        ("records", b"", "empty"),
        ("truth", b"id,entity\nz,1\n", "no record has: 'z'"),
    ]:
        response = harness.api.request("POST", f"{project.path}/{kind}", files={"file": ("f.csv", data)})
        assert response.status_code == 422
        assert cause.lower() in response.json()["fields"]["file"].lower()
    assert "file" in harness.api.request("POST", f"{project.path}/records").json()["fields"]
    assert project.list_items("records") == [{"id": "a", "fields": {"name": "Ann"}}]


def test_input_past_a_limit_is_refused(sqlite_harness):
    project = sqlite_harness.api.create_project(crowd="team")
    long_cell = b"id,name\n1," + b"x" * (limits.MAX_CELL_LENGTH + 1)
    response = sqlite_harness.api.request(
        "POST", f"{project.path}/records", files={"file": ("f.csv", long_cell)}
    )
    assert (response.status_code, "100,000" in response.json()["error"]) == (413, True)
    assert sqlite_harness.api.request("POST", "/projects", json={"name": "x" * 2_000_000}).status_code == 413


def test_a_refused_start_or_change_names_its_field(sqlite_harness, example):
    def get_conflict_field(method, path, **body):
        response = sqlite_harness.api.request(method, project.path + path, json=body)
        assert response.status_code == 409
        return next(iter(response.json()["fields"]))

    project = sqlite_harness.api.create_project(
        crowd="simulated", strategy="random", budget="0.59", reward="0.50"
    )
    assert get_conflict_field("POST", "/pause") == "state"
    assert get_conflict_field("POST", "/start") == "records"
    project.upload("records", example.records)
    assert get_conflict_field("POST", "/start") == "truth"
    project.upload("truth", [{"id": id, "entity": entity} for id, entity in example.truth.items()])
    assert get_conflict_field("POST", "/start") == "budget"
    project.patch(budget="0.60")
    project.post("start")
    sqlite_harness.run_due_steps(without=["rehearse"])
    assert get_conflict_field("PATCH", "", reward="0.10") == "reward"
    assert get_conflict_field("PATCH", "", budget="0.10") == "budget"


def test_lists_are_paginated(sqlite_harness, example):
    project = sqlite_harness.api.create_project(example.records, crowd="team")
    first, last = project.get("/records", limit=20), project.get("/records", limit=20, offset=20)
    assert (first["next_offset"], last["next_offset"]) == (20, None)
    assert [row["id"] for row in first["items"] + last["items"]] == [row["id"] for row in example.records]


def test_metrics_count_projects_by_state(harness):
    harness.api.create_project(crowd="team")
    response = requests.get(
        f"{harness.url}/metrics", headers={"Authorization": f"Bearer {harness.api.token}"}
    )
    assert 'perc_projects{state="draft"} 1.0' in response.text


def test_the_api_page_renders_the_openapi_document(sqlite_harness, browser):
    with create_browser_context(browser) as context:
        page = context.new_page()
        page.goto(f"{sqlite_harness.url}/api/docs")
        page.get_by_text("Start asking, and spending").wait_for()


@pytest.mark.filterwarnings("ignore")
def test_generated_requests_find_no_server_error(
    sqlite_harness, postgres, postgres_template, tmp_path_factory, example
):
    """Generating a request costs more than serving it, so each one goes to both databases."""
    with (
        postgres.database(postgres_template) as url,
        start_harness(url, tmp_path_factory.mktemp("postgres")) as postgres_harness,
    ):
        targets = {
            harness: create_answered_project(harness, example)
            for harness in (sqlite_harness, postgres_harness)
        }
        schema = schemathesis.openapi.from_url(f"{sqlite_harness.url}/api/v1/openapi.json")
        operations = sorted(
            (result.ok() for result in schema.get_all_operations()), key=lambda op: op.method == "delete"
        )
        assert len(operations) > 25
        for operation in operations:
            for mode in schemathesis.GenerationMode:
                send_generated_requests(operation, mode, targets)


def create_answered_project(harness, example):
    """Return the path parameters that name the project and its worker."""
    project = harness.api.create_project(example.records, example.truth, crowd="team", strategy="random")
    worker = project.post("workers", name="Ann")
    project.post("start")
    harness.run_due_steps()
    harness.answer_hit(project, worker, example.truth)
    harness.advance_and_run()
    return {"project_id": project.id, "worker_id": worker["id"]}


def send_generated_requests(operation, mode, targets):
    """`targets` maps each harness to the path parameters that replace generated ones."""

    @settings(max_examples=4, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(generation_mode=mode))
    def send_request(case):
        for harness, path_parameters in targets.items():
            case.path_parameters = {
                name: path_parameters.get(name, value) for name, value in (case.path_parameters or {}).items()
            }
            response = case.call(
                base_url=harness.url, headers={"Authorization": f"Bearer {harness.api.token}"}
            )
            assert response.status_code < 500, case.as_curl_command()

    try:
        send_request()
    except (Unsatisfiable, SkipTest):
        assert mode.is_negative  # the operation has no input that could be invalid


def test_every_operation_has_a_unique_id(sqlite_harness):
    paths = sqlite_harness.api.call("GET", "/openapi.json")["paths"]
    ids = [operation["operationId"] for path in paths.values() for operation in path.values()]
    assert len(ids) == len(set(ids))
    assert paths["/api/v1/projects"]["post"]["operationId"] == "create_project"
