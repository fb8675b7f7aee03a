"""Correcting stored answers, and the owner's own answers."""

import html
import re

import requests

from tests.service.annotation.test_answering import AS_JSON, RECORDS, start_team_project
from tests.support.parametrize import parametrize_across_databases


def find_history_url(worker):
    return html.unescape(re.search(r'href="([^"]+)">Your answers', requests.get(worker["link"]).text)[1])


def test_a_worker_corrects_an_answer_unpaid_and_earlier_rounds_keep_the_old_one(harness):
    project, ann = start_team_project(harness, RECORDS[:2], reward="0.10")
    bob = project.post("workers", name="Bob")
    worker_client = harness.accept_hit(project, ann)
    worker_client.finish_task(dict.fromkeys(worker_client.open_task(), "same"))
    before = harness.run_until_state(project)
    assert before["round"]["entities"] == 1

    url = find_history_url(ann)
    ((field, answer),) = requests.get(url, headers=AS_JSON).json()["answers"].items()
    assert answer == "same"
    for answer in ("unsure", "different", "different"):
        requests.post(url, json={"field": field, "answer": answer}).raise_for_status()
    assert requests.post(url, json={"field": 1, "answer": "same"}).status_code == 404
    for _ in range(2):  # from the cached engine, and from a rebuilt one
        harness.advance_and_run()
        after = project.get()
        assert (after["round"]["entities"], after["budget"], after["answers"]) == (2, before["budget"], 1)
        harness.restart_process()
        project.post("recluster")
    (row,) = project.download_csv("answers")
    assert (row["worker_name"], row["answer"], row["origin"]) == ("Ann", "0", "revised")
    old_answers = project.get("/graph/answers", round=before["round"]["number"])["items"]
    assert [row["same"] for row in old_answers] == [True]

    assert "Your answers" not in requests.get(bob["link"]).text
    project.patch(f"/workers/{ann['id']}", status="revoked")
    assert requests.get(url).status_code == requests.post(url, json={}).status_code == 403


def test_an_imported_correction_replaces_the_stored_answer(harness):
    project = harness.api.create_project(RECORDS[:3], crowd="team", strategy="random")

    def import_answer(answer):
        row = {"left": "key-0", "right": "key-1", "worker": "ann", "answer": answer}
        result = project.upload("answers", [row])
        harness.advance_and_run()
        return result["imported"], result["revised"], result["repeated"], project.get()["round"]["entities"]

    assert import_answer("yes") == (1, 0, 0, 2)
    assert import_answer("no") == (0, 1, 0, 3)
    assert import_answer("no") == import_answer("unsure") == (0, 0, 1, 3)


def test_a_finished_project_stops_claiming_that_nothing_is_worth_asking_once_a_worker_is_excluded(harness):
    project, ann = start_team_project(harness, RECORDS[:2])
    harness.answer_until_finished(project, [ann], dict.fromkeys(["key-0", "key-1"], "one"))
    project.patch(f"/workers/{ann['id']}", excluded=True)
    harness.advance_and_run()
    assert project.get()["reason_code"] == "inputs_changed"


@parametrize_across_databases("state", ["draft", "running", "finished"])
def test_the_owner_answers_every_pair_in_any_state_without_cost(harness, state):
    project = harness.api.create_project(
        RECORDS[:5], crowd="team", strategy="random", max_votes=2, reward="0.10"
    )
    for action in {"draft": [], "running": ["start"], "finished": ["start", "stop"]}[state]:
        project.post(action)
        harness.advance_and_run()
    url = harness.url + project.post("answering-session")["url"]
    task = requests.get(url, headers=AS_JSON).json()
    for _ in range(30):
        harness.advance_and_run(4)
        drafts = {pair["field"]: {"answer": "same", "seconds": 1} for pair in task["pairs"]}
        task = requests.post(url, json={"drafts": drafts}).json()
        if not task["more"]:
            break
    assert not task["more"]
    assert task["progress"].items() >= {"answers": 10, "records": 5, "duplicates": 4}.items()
    assert (project.get()["state"], project.get()["budget"]["spent"]) == (state, "0.00")
    assert len(requests.get(f"{url}/history", headers=AS_JSON).json()["pairs"]) == 10

    assert requests.post(url, json={"drafts": {"pair_0_99": {"answer": "same"}}}).status_code == 422
    harness.advance_clock(9 * 3600)
    assert requests.get(url).status_code == 404
