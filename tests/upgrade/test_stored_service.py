"""A SQLite data directory and a Postgres dump of ce6af69 open whole, and their projects carry on."""

import time
import zipfile

import pytest
import requests

from tests.support.client import Client, RemoteProject
from tests.support.harness import start_harness
from tests.support.invariants import assert_final_invariants
from tests.upgrade.release import FIXTURE_DIRECTORY, PUBLIC_URL, TRUTH, read_json, restore_database

# These depend on the time of the request.
VOLATILE_STATUS_FIELDS = ("answers_per_hour", "seconds_left")


class UpgradedService:
    def __init__(self, harness, stored):
        self.harness, self.stored = harness, stored
        # The stored API token is the one that the tests use.
        self.api = Client(harness.url, stored["token"])

    def get_project(self, name):
        return RemoteProject(self.api, self.stored["projects"][name]["status"]["id"])

    def get_invited_workers(self, project_name):
        """Return each worker with the invitation link that ce6af69 gave out."""
        paths = self.stored["projects"][project_name]["invitation_paths"]
        return {name: {"link": self.harness.url + path} for name, path in paths.items()}


@pytest.fixture(params=["sqlite", "postgres"])
def service(request, tmp_path):
    """The upgraded service, with its clock at the time when ce6af69 stopped."""
    stored = read_json(f"{request.param}.json")
    with (
        restore_database(request, tmp_path) as url,
        start_harness(url, tmp_path, public_url=PUBLIC_URL) as harness,
    ):
        harness.advance_clock(stored["saved_at"] - time.time())
        yield UpgradedService(harness, stored)


def drop_new_fields(actual, expected):
    """Return `actual` without the keys that `expected` lacks, at any depth: an API may add fields."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: drop_new_fields(actual[key], expected[key]) for key in expected if key in actual}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return [drop_new_fields(*items) for items in zip(actual, expected, strict=True)]
    return actual


def assert_unchanged(project, stored):
    expected = {key: value for key, value in stored["status"].items() if key not in VOLATILE_STATUS_FIELDS}
    assert drop_new_fields(project.get(), expected) == expected
    for name, expected in stored["lists"].items():
        assert drop_new_fields(project.list_items(name), expected) == expected, name
    for name, expected in stored["exports"].items():
        assert drop_new_fields(project.download_csv(name), expected) == expected, name
    assert project.get_clusters(round=0) == stored["first_round_clusters"]


def test_every_project_opens_whole_and_only_new_events_change_a_finished_one(service):
    for name, stored in service.stored["projects"].items():
        assert_unchanged(service.get_project(name), stored)
    assert {
        project["name"]: project["reason_code"] for project in service.api.call("GET", "/projects")["items"]
    } == {
        "finished": "nothing_to_ask",
        "text_only": "answer_limit",
        "paused": "owner_paused",
        "running": None,
    }

    for name in ("finished", "text_only"):
        service.get_project(name).patch(name=name)  # schedules a round
    service.harness.advance_and_run()
    for name in ("finished", "text_only"):
        assert_unchanged(service.get_project(name), service.stored["projects"][name])
    finished = service.get_project("finished")
    assert finished.get("/forecast", answers=100)["gain"] == 0
    assert finished.get(f"/entities/{finished.get_clusters()['r1']}")["records"]

    overrides = [override for override in finished.list_items("overrides") if not override["undone_at"]]
    finished.upload("records", [{"id": "new", "name": "Zyx Quarry"}])
    service.harness.run_due_steps()
    clusters = finished.get_clusters()
    assert finished.get()["up_to_date"]
    entity_counts = {item["kind"]: len({clusters[id] for id in item["records"]}) for item in overrides}
    assert entity_counts == {"merge": 1, "never_merge": 2, "remove": 1}


def test_a_finished_result_changes_by_decisions_or_on_request_and_lists_the_changes(service):
    harness, project = service.harness, service.get_project("text_only")
    stored = project.get_clusters()
    assert project.get()["engine_outdated"]
    assert project.get("/review")["items"]

    first, second = ({entity: id for id, entity in stored.items()}[entity] for entity in ("1", "2"))
    project.post("overrides", kind="merge", records=[first, second])
    harness.run_due_steps()
    merged = project.get_clusters()
    assert merged == {id: merged[first] if entity in ("1", "2") else entity for id, entity in stored.items()}
    assert project.get()["engine_outdated"]

    last_round = project.post("recluster")["round"]
    harness.run_due_steps()
    status, reclustered = project.get(), project.get_clusters()
    assert (status["engine_outdated"], status["round"]["number"]) == (False, last_round + 1)
    changes = project.get("/entity-changes", after_round=last_round)["items"]
    listed = {str(entity) for change in changes for entity in change["before"]}
    assert {merged[id] for id in merged if merged[id] != reclustered[id]} <= listed
    assert project.get_clusters(round=0) == stored


def test_the_running_project_keeps_its_open_hit_and_runs_to_its_end(service):
    harness, project = service.harness, service.get_project("running")
    workers, open_hit = service.get_invited_workers("running"), service.stored["open_hit"]
    harness.run_due_steps()
    client = harness.accept_hit(project, workers["Ben"])
    assert [pair["field"] for pair in client.task["pairs"]] == open_hit["fields"]
    assert drop_new_fields(client.task["drafts"], open_hit["drafts"]) == open_hit["drafts"]
    assert client.finish_task(harness.get_true_verdicts(project, client, TRUTH))

    harness.answer_until_finished(project, list(workers.values()), TRUTH)
    stored_answers = service.stored["projects"]["running"]["lists"]["answers"]
    assert assert_final_invariants(harness.context, project.id) >= len(stored_answers) + len(
        open_hit["fields"]
    )
    assert project.compute_f1(TRUTH) > 0.9
    harness.assert_settled()


def test_the_paused_project_resumes_and_shows_its_media(service):
    harness, project = service.harness, service.get_project("paused")
    project.post("resume")
    harness.run_due_steps()
    client = harness.accept_hit(project, service.get_invited_workers("paused")["Ann"])
    photo = client.task["pairs"][0]["left"][client.task["columns"].index("photo")]
    with zipfile.ZipFile(FIXTURE_DIRECTORY / "photos.zip") as archive:
        uploaded = [archive.read(name) for name in archive.namelist()]
    assert requests.get(harness.url + photo["url"], timeout=30).content in uploaded
