"""The Prolific crowd, against a fake of its API."""

from collections import Counter
from contextlib import contextmanager
from itertools import product

import pytest
import requests

from service.settings import Settings
from tests.support.harness import start_harness
from tests.support.parametrize import parametrize_across_databases
from tests.support.prolific import TOKEN, FakeProlific
from tests.support.servers import serve_wsgi

PUBLIC = "https://perc.example"


@contextmanager
def start_prolific_harness(database_url, directory, **settings):
    fake_prolific = FakeProlific()
    with serve_wsgi(fake_prolific.app) as url:
        settings = {"prolific_url": url, "prolific_token": TOKEN, "public_url": PUBLIC, **settings}
        with start_harness(database_url, directory, **settings) as harness:
            harness.prolific = fake_prolific
            yield harness


@pytest.fixture
def harness(database_url, tmp_path):
    with start_prolific_harness(database_url, tmp_path) as harness:
        yield harness


@pytest.fixture
def sqlite_harness(tmp_path):
    with start_prolific_harness(f"sqlite:///{tmp_path}/perc.db", tmp_path) as harness:
        yield harness


def create_draft(harness, example, **options):
    options = {"budget": "10.00", "strategy": "random", "max_votes": 2, "pairs_per_hit": 10, **options}
    return harness.api.create_project(example.records, crowd="prolific", **options)


def start_project(harness, example, **options):
    project = create_draft(harness, example, **options)
    project.post("start?confirm=true")
    harness.run_due_steps()
    return project


def open_session(harness, participant):
    session, url = harness.prolific.start_session(participant)
    return session, url.replace(PUBLIC, harness.url)


def fetch_task(url):
    return requests.get(url, headers={"Accept": "application/json"})


def answer_all_pairs(harness, url, seconds=5):
    task = fetch_task(url).json()
    drafts_url = harness.url + task["drafts_url"]
    while len(task["drafts"]) < len(task["pairs"]):
        assert len(task["pairs"]) - len(task["drafts"]) <= 5
        drafts = {pair["field"]: {"answer": "different", "seconds": seconds} for pair in task["pairs"]}
        task = requests.post(drafts_url, json={"drafts": drafts}).json()


def complete_session(harness, participant, seconds=5):
    session, url = open_session(harness, participant)
    answer_all_pairs(harness, url, seconds)
    harness.prolific.end_session(session)
    return session


def test_a_project_runs_to_its_budget_through_every_kind_of_fault(harness, example):
    prolific = harness.prolific
    project = create_draft(harness, example, budget="4.00")
    project.post("start?confirm=true")
    for view in ("create_study", "create_group", "update_study", "transition_study", "approve_submission"):
        prolific.inject_fault(view, 504, after_applying=True)
    prolific.inject_fault("update_study", 504, after_applying=True)  # the first one set the filters
    for view in ("approve_submission", "list_submissions", "get_study"):
        prolific.inject_fault(view, 429, times=2)
    for iteration in range(40):
        harness.advance_and_run()
        harness.restart_process()
        if project.get()["state"] == "finished":
            break
        if prolific.studies and prolific.study["status"] == "ACTIVE" and prolific.count_free_places():
            complete_session(harness, f"p{iteration % 3}")
    status = project.get()
    assert status["reason"] == "It spent its budget."
    assert (status["price"], status["budget"]["spent"], prolific.compute_charged_cents()) == (
        "0.58",
        "3.43",
        343,
    )
    assert (list(prolific.payments.values()), len(prolific.groups)) == ([1] * 6, 1)
    rows = project.download_csv("answers")
    assert len(rows) == len({(row["left"], row["right"], row["worker"]) for row in rows}) == 60
    harness.assert_settled()


def test_the_owner_must_see_the_cost_and_the_columns_first(sqlite_harness, example):
    column = list(example.records[0])[1]
    project = create_draft(sqlite_harness, example, shown_columns=[column])
    response = sqlite_harness.api.request("POST", f"{project.path}/start")
    assert response.status_code == 409
    assert all(part in response.json()["error"] for part in ("10.00", "0.58", column))
    assert project.get("/quote")["expected_cost"] == "9.86"
    sqlite_harness.run_due_steps()
    assert not sqlite_harness.prolific.studies


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ({"public_url": "http://127.0.0.1:1"}, {}, "HTTPS"),
        ({"prolific_token": None}, {}, "PERC_PROLIFIC_TOKEN"),
        ({"prolific_token": "wrong"}, {}, "invalid token"),
        ({}, {"reward": "0.26"}, "at least 0.27"),
    ],
)
def test_start_is_refused_with_invalid_settings(tmp_path, example, settings, options, cause):
    with start_prolific_harness(f"sqlite:///{tmp_path}/perc.db", tmp_path, **settings) as harness:
        project = create_draft(harness, example, **options)
        assert cause in harness.api.request("POST", f"{project.path}/start?confirm=true").json()["error"]
        assert project.get()["state"] == "draft"


def test_only_a_live_session_of_this_study_sees_records_and_a_reload_resumes_it(sqlite_harness, example):
    start_project(sqlite_harness, example)
    session, url = open_session(sqlite_harness, "ann")
    for forged in (url.replace("=ann", "=bob"), url.replace(session, "0" * 24), url.replace(session, "../x")):
        assert fetch_task(forged).status_code == 403
    assert fetch_task(url.partition("?")[0]).json()["preview"]
    assert fetch_task(url).json()["pairs"] == fetch_task(url).json()["pairs"] != []
    sqlite_harness.prolific.end_session(session, "RETURNED")
    assert fetch_task(url).status_code == 403


def test_a_session_that_times_out_is_released_and_finished_work_is_shown(harness, example):
    project = start_project(harness, example)
    (finished, url), (returned, other_url) = open_session(harness, "ann"), open_session(harness, "bob")
    answer_all_pairs(harness, url)
    fetch_task(other_url)
    harness.prolific.end_session(finished, "TIMED-OUT")
    harness.prolific.end_session(returned, "RETURNED")
    harness.advance_and_run()
    assert Counter(entry["kind"] for entry in project.list_items("ledger"))["release"] == 2
    assert project.list_items("unpaid") == [{"worker": "ann", "assignment_id": finished, "answers": 10}]
    assert "finished but not paid, by ann" in project.get()["problem"]
    assert project.get()["open_hits"] == harness.prolific.count_free_places()


@parametrize_across_databases("change", [{"status": "blocked"}, {"excluded": True}])
def test_an_ineligible_participant_finishes_their_session_and_can_take_no_other(harness, example, change):
    project, prolific = start_project(harness, example, pairs_per_hit=5), harness.prolific
    complete_session(harness, "ann")
    harness.advance_and_run()
    session, url = open_session(harness, "ann")
    fetch_task(url)
    project.patch("/workers/ann", **change)
    harness.advance_and_run()
    answer_all_pairs(harness, url)
    prolific.end_session(session)
    harness.advance_and_run()
    assert (project.get()["answers"], prolific.payments[session]) == (10, 1)
    assert (prolific.count_free_places() > 0, prolific.start_session("ann")) == (True, None)

    project.patch("/workers/ann", status="active", excluded=False)
    harness.advance_and_run()
    assert prolific.start_session("ann")


def test_a_payment_is_recorded_only_once_prolific_confirms_it(sqlite_harness, example):
    project = start_project(sqlite_harness, example)
    sqlite_harness.prolific.slow_approval = True
    complete_session(sqlite_harness, "ann")
    sqlite_harness.advance_and_run()
    sqlite_harness.advance_and_run()
    assert (project.get()["answers"], project.get()["budget"]["spent"]) == (10, "0.00")
    sqlite_harness.prolific.finish_approvals()
    sqlite_harness.advance_and_run()
    assert project.get()["budget"]["spent"] == "0.57"


@pytest.mark.parametrize("sessions", [20, 41])
def test_every_page_of_submissions_is_collected(sqlite_harness, example, sessions):
    project = start_project(sqlite_harness, example, budget="20.00", pairs_per_hit=1, max_open_hits=sessions)
    for number in range(sessions):
        complete_session(sqlite_harness, f"p{number}")
    project.post("stop")
    assert sqlite_harness.run_until_state(project)["answers"] == sessions
    sqlite_harness.assert_settled()


def test_pause_resume_and_stop_carry_over_to_the_study(harness, example):
    project, prolific = start_project(harness, example), harness.prolific
    for action, status in (("pause", "PAUSED"), ("resume", "ACTIVE")):
        project.post(action)
        harness.advance_and_run()
        assert prolific.study["status"] == status
    session, url = open_session(harness, "ann")
    answer_all_pairs(harness, url)
    project.post("stop")
    harness.advance_and_run()
    assert (prolific.study["status"], project.get()["state"]) == ("COMPLETED", "stopping")
    prolific.end_session(session)
    assert harness.run_until_state(project)["answers"] == 10
    harness.assert_settled()


def assert_live_places_are_funded(harness, project):
    prolific = harness.prolific
    assert [study for study in prolific.studies.values() if study["status"] == "ACTIVE"] in (
        [],
        [prolific.study],
    )
    if prolific.study["status"] == "ACTIVE":
        assert prolific.count_free_places() <= project.get()["open_hits"]


def test_a_resumed_project_whose_budget_cannot_cover_the_old_places_gets_a_new_study(sqlite_harness, example):
    project, prolific = start_project(sqlite_harness, example), sqlite_harness.prolific
    project.post("stop")
    sqlite_harness.run_until_state(project)
    project.patch(budget="0.60")
    project.post("resume")
    sqlite_harness.advance_and_run()
    assert [study["status"] for study in prolific.studies.values()] == ["COMPLETED", "ACTIVE"]
    assert project.get()["open_hits"] == prolific.count_free_places() == 1


@parametrize_across_databases(
    "stopped_status,can_reopen", product(["COMPLETED", "AWAITING REVIEW"], [True, False])
)
def test_a_stop_on_prolific_is_respected_and_the_project_can_resume(
    harness, example, stopped_status, can_reopen
):
    project, prolific = start_project(harness, example), harness.prolific
    prolific.stopped_status, prolific.can_reopen = stopped_status, can_reopen
    complete_session(harness, "ann")
    prolific.apply_transition("STOP")
    assert harness.run_until_state(project)["reason_code"] == "provider_stopped"
    assert prolific.study["status"] == stopped_status
    harness.assert_settled()

    project.post("resume")
    harness.advance_and_run()
    assert len(prolific.studies) == (1 if can_reopen else 2)
    assert_live_places_are_funded(harness, project)
    complete_session(harness, "bob")
    project.post("stop")
    assert harness.run_until_state(project)["answers"] == 20
    harness.assert_settled()


def test_a_pause_on_prolific_is_respected_until_the_owner_resumes(harness, example):
    project, prolific = start_project(harness, example), harness.prolific
    for _ in range(2):
        prolific.apply_transition("PAUSE")
        assert harness.run_until_state(project, "paused")["reason_code"] == "provider_paused"
        assert prolific.study["status"] == "PAUSED"
        project.post("resume")
        harness.advance_and_run()
        assert prolific.study["status"] == "ACTIVE"


@parametrize_across_databases("fault", ["processing", "refused_start", "refused_read"])
def test_raised_places_keep_their_reserve_and_stop_ends_the_study(harness, example, fault):
    project, prolific = start_project(harness, example), harness.prolific
    project.post("pause")
    harness.advance_and_run()
    project.patch(max_open_hits=6)
    if fault == "processing":
        prolific.processing_reads = 2
    elif fault == "refused_start":
        prolific.inject_fault("transition_study", 400)
    else:
        prolific.inject_fault("get_study", None, times=3, after_applying=True)
        prolific.inject_fault("get_study", 403)
    project.post("resume")
    for _ in range(5):
        harness.advance_and_run(5, without=["collect"])
        assert_live_places_are_funded(harness, project)
    assert project.get()["open_hits"] == prolific.count_free_places()
    project.post("stop")
    harness.run_until_state(project)
    assert prolific.study["status"] == "COMPLETED"
    harness.assert_settled()


def test_a_full_study_is_reopened_also_after_a_rejection(sqlite_harness, example):
    project, prolific = start_project(sqlite_harness, example), sqlite_harness.prolific
    sessions = [complete_session(sqlite_harness, f"p{n}") for n in range(prolific.count_free_places())]
    assert prolific.study["status"] == "AWAITING REVIEW"
    prolific.end_session(sessions[0], "REJECTED")
    sqlite_harness.advance_and_run()
    assert (project.get()["state"], prolific.study["status"]) == ("running", "ACTIVE")
    assert_live_places_are_funded(sqlite_harness, project)


def test_every_submission_status_is_settled_or_keeps_its_reserve(harness, example):
    harness.prolific.currency = "GBP"
    project, prolific = start_project(harness, example, max_open_hits=8), harness.prolific
    assert project.get("/payments") == {"currency": "GBP", "total": "0.00", "paid_by": "provider"}
    sessions = {}
    for status in ("RESERVED", "PROCESSING", "SCREENED OUT", "PARTIALLY APPROVED", "BRAND NEW"):
        sessions[status], url = prolific.start_session(status.replace(" ", ""), "RESERVED")
        answer_all_pairs(harness, url.replace(PUBLIC, harness.url))
        prolific.end_session(sessions[status], status)
    project.post("stop")
    harness.advance_and_run()
    harness.advance_and_run()
    status = project.get()
    assert (status["state"], status["open_hits"], status["budget"]["spent"]) == ("stopping", 3, "0.29")
    assert "BRAND NEW" in status["problem"]
    for name in ("RESERVED", "PROCESSING", "BRAND NEW"):
        prolific.end_session(sessions[name])
    assert harness.run_until_state(project)["answers"] == 40
    harness.assert_settled()


def test_a_submission_without_a_slot_is_paid_from_the_budget(harness, example):
    project, prolific = start_project(harness, example), harness.prolific
    prolific.study["total_available_places"] += 2  # raised on Prolific's site
    sessions = [prolific.start_session(f"p{n}")[0] for n in range(prolific.count_free_places())]
    for session in sessions:
        prolific.end_session(session)
    project.post("stop")
    harness.run_until_state(project)
    assert prolific.payments == dict.fromkeys(sessions, 1)
    harness.assert_settled()


def test_the_owner_is_warned_when_the_pace_puts_pay_below_the_minimum(sqlite_harness, example):
    project = start_project(sqlite_harness, example)
    for name in ("ann", "bob", "cai"):
        complete_session(sqlite_harness, name, seconds=30)
    sqlite_harness.advance_and_run()
    assert "earn 4.80 USD an hour, below Prolific's minimum of 8.00 USD" in project.get()["problem"]


def test_the_default_url_is_prolifics():
    assert Settings.model_fields["prolific_url"].default == "https://api.prolific.com"
