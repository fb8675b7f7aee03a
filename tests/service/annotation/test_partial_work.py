"""A team member's saved answers count and are paid, however their HIT ends."""

import requests

from tests.service.annotation.test_answering import start_team_project
from tests.support.parametrize import parametrize_across_databases

OPTIONS = {"pairs_per_hit": 10, "reward": "0.50", "budget": "1.50"}


def save_drafts(harness, worker_client, count):
    drafts = {pair["field"]: {"answer": "same", "seconds": 2} for pair in worker_client.task["pairs"][:count]}
    return requests.post(harness.url + worker_client.task["drafts_url"], json={"drafts": drafts})


def leave_task(harness, worker, worker_client):
    with requests.Session() as browser:
        browser.get(worker["link"])
        assignment_id = worker_client.task["submit_fields"]["assignmentId"]
        browser.post(f"{harness.url}/marketplace/assignments/{assignment_id}/return").raise_for_status()


@parametrize_across_databases("ending", ["timeout", "leave", "hand_in", "revocation"])
def test_a_partly_answered_hit_counts_and_is_paid_pro_rata(harness, ending):
    project, ann = start_team_project(harness, **OPTIONS)
    worker_client = harness.accept_hit(project, ann)
    save_drafts(harness, worker_client, 7).raise_for_status()
    if ending == "timeout":
        harness.advance_clock(3600)
    elif ending == "leave":
        leave_task(harness, ann, worker_client)
    elif ending == "hand_in":
        worker_client.finish_task({pair["field"]: "same" for pair in worker_client.task["pairs"][:7]})
    else:
        project.patch(f"/workers/{ann['id']}", status="revoked")
    harness.advance_and_run()
    harness.advance_and_run()
    assert "has ended" in save_drafts(harness, worker_client, 8).json()["error"]
    project.post("stop")
    status = harness.run_until_state(project)
    assert (status["answers"], status["budget"]["spent"]) == (7, "0.35")
    assert project.get("/payments") == {"currency": "USD", "total": "0.35", "paid_by": "owner"}
    expected = {"worker": ann["id"], "name": "Ann", "answers": "7", "tasks": "1", "earned": "0.35"}
    assert project.download_csv("payments") == [expected | {"currency": "USD"}]
    harness.assert_settled()


def test_a_hit_that_is_left_unanswered_costs_nothing_and_blocks_nobody(harness):
    project, ann = start_team_project(harness, **OPTIONS)
    for _ in range(4):
        leave_task(harness, ann, harness.accept_hit(project, ann))
        harness.advance_and_run()
    (worker,) = project.list_items("workers")
    assert (worker["status"], worker["tasks"], project.get()["budget"]["spent"]) == ("active", 0, "0.00")
    project.post("stop")
    harness.run_until_state(project)
    harness.assert_settled()


@parametrize_across_databases("change", [{"status": "blocked"}, {"excluded": True}])
def test_an_ineligible_worker_finishes_the_hit_in_progress_and_gets_no_other(harness, change):
    project, ann = start_team_project(harness, **OPTIONS)
    worker_client = harness.accept_hit(project, ann)
    assert project.patch(f"/workers/{ann['id']}", **change)["link"] is None
    harness.advance_and_run()
    save_drafts(harness, worker_client, 3).raise_for_status()
    worker_client.finish_task(dict.fromkeys(worker_client.open_task(), "same"))
    harness.advance_and_run()
    assert (project.get()["answers"], project.get()["budget"]["spent"]) == (10, "0.50")
    assert harness.accept_hit(project, ann) is None
    assert "no more tasks" in requests.get(ann["link"]).text
    project.patch(f"/workers/{ann['id']}", status="active", excluded=False)
    harness.advance_and_run()
    assert harness.accept_hit(project, ann).task["pairs"]
