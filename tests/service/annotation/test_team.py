"""What a team's members are told, and how the owner manages their names and links."""

import requests

from tests.service.annotation.test_answering import RECORDS, start_team_project
from tests.service.datasets.test_media import build_zip
from tests.support.storage import assert_not_stored

TRUTH = {record["id"]: record["id"] for record in RECORDS}


def read_task_list(harness, worker):
    harness.advance_and_run()
    return requests.get(worker["link"]).text


def test_the_task_list_follows_the_project(harness):
    project, ann = start_team_project(
        harness, name="Suppliers", question="Same shop?", reward="0.25", currency="EUR"
    )
    bob = project.post("workers", name="Bob")
    project.patch(question="Same branch?")
    project.patch(f"/workers/{ann['id']}", name="Annabel")
    page = read_task_list(harness, ann)
    assert all(text in page for text in ("Suppliers", "Same branch?", "Annabel", "0.25 EUR", "Start"))

    project.patch(f"/workers/{bob['id']}", status="revoked")
    page = read_task_list(harness, bob)
    assert "no longer have access" in page
    assert "Same branch?" not in page
    project.post("pause")
    assert "is paused" in read_task_list(harness, ann)
    project.post("stop")
    assert "has finished" in read_task_list(harness, ann)
    harness.run_until_state(project)
    harness.api.call("DELETE", project.path)
    assert "has been deleted" in read_task_list(harness, ann)
    assert_not_stored(harness, "Suppliers", "Same shop?", "Same branch?", "Annabel")


def test_people_invited_to_a_deleted_draft_are_told(sqlite_harness):
    project = sqlite_harness.api.create_project(RECORDS, crowd="team")
    ann = project.post("workers", name="Ann")
    sqlite_harness.api.call("DELETE", project.path)
    assert "has been deleted" in read_task_list(sqlite_harness, ann)


def test_a_member_with_no_pairs_is_offered_no_task_and_the_owner_sees_who_is_awaited(harness):
    project, ann = start_team_project(harness, RECORDS[:3], max_votes=2)
    bob = project.post("workers", name="Bob")
    harness.run_due_steps()
    assert harness.answer_hit(project, ann, TRUTH) == 3
    page = read_task_list(harness, ann)
    assert "waiting for other people" in page
    assert "Start" not in page
    assert project.get("/waiting")["items"] == [{"id": bob["id"], "name": "Bob", "open_pairs": 3}]
    assert harness.answer_hit(project, bob, TRUTH) == 3


def test_names_are_neither_blank_nor_repeated(harness):
    project = harness.api.create_project(RECORDS, crowd="team")
    project.post("workers", name="Ann Lee")
    bob_path = f"/workers/{project.post('workers', name='Bob')['id']}"
    for name in (" ", "\u200b", " ann  LEE "):
        for method, path in [("POST", "/workers"), ("PATCH", bob_path)]:
            response = harness.api.request(method, project.path + path, json={"name": name})
            assert (response.status_code, list(response.json()["fields"])) == (422, ["name"])
    assert project.patch(bob_path, name="BOB")["name"] == "BOB"


def test_replacing_a_link_or_revoking_ends_sessions_pages_and_media_links(harness):
    project, ann = start_team_project(harness, [record | {"photo": "a.png"} for record in RECORDS])
    project.upload("media", build_zip({"a.png": b"pixels"}), "media.zip")

    def open_task(worker):
        """Return the URLs of a new task's page and of one of its images."""
        worker_client = harness.accept_hit(project, worker)
        urls = [worker_client.page_url, harness.url + worker_client.task["pairs"][0]["left"][-1]["url"]]
        assert [requests.get(url).status_code for url in urls] == [200, 200]
        return urls

    with requests.Session() as old_browser:
        tasks_url = old_browser.get(ann["link"]).url
        old_urls = [ann["link"], tasks_url, *open_task(ann)]
        replaced = project.post(f"workers/{ann['id']}/link")
        harness.run_due_steps()
        assert {old_browser.get(url).status_code for url in old_urls} == {403}

    _, media_url = open_task(replaced)
    project.patch(f"/workers/{ann['id']}", status="revoked")
    assert requests.get(media_url).status_code == 403
