"""Targets, the money for audits and forecasts, with a team as the crowd."""

import pytest

from perc import Resolver
from perc.model.strategy import StopReason
from tests.support.parametrize import run_on_postgres, run_on_sqlite

TRUTH = {f"r{index}": index // 3 for index in range(60)}


class TeamProject:
    """A running project. The `random` strategy asks on until a limit or the target stops it."""

    def __init__(self, harness, **options):
        self.harness = harness
        options = {"crowd": "team", "strategy": "random", "max_votes": 1, "pairs_per_hit": 20} | options
        self.project = project = harness.api.create_project([{"id": id} for id in TRUTH], **options)
        # Imported answers make the clustering correct from the start.
        matches = [(f"r{index}", f"r{index // 3 * 3}") for index in range(60) if index % 3]
        project.upload(
            "answers", [{"left": a, "right": b, "worker": "Dee", "answer": "1"} for a, b in matches]
        )
        self.workers = [project.post("workers", name=name) for name in ("Ann", "Ben", "Cy")]
        project.post("start")
        harness.run_due_steps()

    def answer_until(self, condition):
        for iteration in range(100):
            if condition():
                return
            self.harness.answer_hit(self.project, self.workers[iteration % 3], TRUTH)
            self.harness.advance_and_run(2)
        raise AssertionError(self.project.get())

    def answer_until_finished(self):
        self.answer_until(lambda: self.project.get()["state"] == "finished")
        return self.project.get()


@run_on_postgres
def test_a_target_that_an_earlier_audit_meets_stops_the_project_at_once(harness):
    team = TeamProject(harness)
    project = team.project
    project.post("audits", answers=40)
    team.answer_until(lambda: project.get("/audits/1")["state"] == "finished")
    answer_count = project.get()["answers"]
    project.patch(target_f1=0.5)
    status = harness.run_until_state(project)
    assert (status["reason_code"], status["answers"]) == ("target_met", answer_count)
    assert (status["round"]["answers"], status["round"]["spent"]) == (answer_count, status["budget"]["spent"])

    # The audit says nothing about records that arrive later.
    project.upload("records", [{"id": "new"}])
    project.post("resume")
    harness.run_due_steps()
    assert project.get()["state"] == "running"


def test_a_target_set_mid_run_is_checked_within_a_small_budget(sqlite_harness):
    team = TeamProject(sqlite_harness, reward="1.00", budget="9.00")
    team.answer_until(lambda: team.project.get()["answers"] >= 60)
    assert team.project.patch(target_f1=0.6)["target_problem"] is None
    status = team.answer_until_finished()
    assert status["reason_code"] == "target_met"
    assert float(status["budget"]["spent"]) < 9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target_f1": 0.98, "budget": "5.00"}, "at least 150 more answers, and the limits leave 50"),
        ({"target_f1": 0.9, "max_answers": 30}, "at least 60 more answers, and the limits leave 30"),
        ({"target_f1": 0.999}, "No audit can show"),
        ({"target_f1": 0.9, "crowd": "none"}, "takes people"),
    ],
)
def test_a_target_that_cannot_be_checked_says_why_before_the_start(sqlite_harness, options, cause):
    project = sqlite_harness.api.create_project(**{"crowd": "team", "reward": "1.00"} | options)
    assert cause in project.get()["target_problem"]


def test_a_project_without_a_crowd_refuses_an_audit(sqlite_harness):
    project = sqlite_harness.api.create_project(crowd="none")
    reply = sqlite_harness.api.request("POST", f"{project.path}/audits", json={})
    assert (reply.status_code, list(reply.json()["fields"])) == (409, ["crowd"])


def test_money_added_for_an_audit_goes_to_that_audit(sqlite_harness):
    harness = sqlite_harness
    team = TeamProject(harness, reward="1.00", budget="1.00")
    project = team.project
    refused = harness.api.request("POST", f"{project.path}/audits", json={"answers": 60, "budget": "2.00"})
    assert (refused.status_code, project.get()["budget"]["total"]) == (409, "1.00")
    project.post("audits", answers=60, budget="4.00")
    team.answer_until(lambda: project.get("/audits/1")["state"] == "finished")
    assert project.get("/audits/1")["answers"] == 60
    assert [row["origin"] for row in project.download_csv("answers")].count("asked") <= 20
    assert team.answer_until_finished()["reason_code"] == "budget_spent"


def test_a_forecast_survives_an_audit_and_never_exceeds_what_is_left(sqlite_harness):
    team = TeamProject(sqlite_harness)
    project = team.project
    team.answer_until(lambda: project.get()["answers"] >= 120)
    before = project.get("/forecast", answers=10**6)
    # An engine answer that arrives during the audit makes a round that counts only some of its answers.
    late = sqlite_harness.accept_hit(project, team.workers[0])
    team.workers[0] = team.workers[1]
    project.post("audits", answers=80)
    team.answer_until(lambda: project.get("/audits/1")["answers"])
    late.finish_task(sqlite_harness.get_true_verdicts(project, late, TRUTH))
    team.answer_until(lambda: project.get("/audits/1")["state"] == "finished")
    after = project.get("/forecast", answers=10**6)
    assert before["gain"] is not None
    assert "Audit 1" in after["basis"]
    assert 0 <= after["gain"] <= after["most_gain"] <= 1 - after["f1"]


@run_on_sqlite
def test_a_forecast_is_bounded_by_the_truth(harness):
    options = {"crowd": "simulated", "simulated_crowd": "perfect", "strategy": "random", "max_votes": 1}
    truth = {f"r{index}": index % 6 for index in range(50)}
    project = harness.api.create_project(
        [{"id": id} for id in truth], truth, max_answers=120, pairs_per_hit=20, **options
    )
    project.post("start")
    f1 = harness.run_until_state(project)["round"]["f1"]
    assert 0 < project.get("/forecast", answers=10**6)["most_gain"] <= 1 - f1


@pytest.mark.parametrize(
    ("stop_reason", "code"),
    [(StopReason.EXHAUSTED, "answers_exhausted"), (StopReason.UNINFORMATIVE, "answers_uninformative")],
)
def test_the_project_says_why_the_engine_stopped_asking(sqlite_harness, monkeypatch, stop_reason, code):
    monkeypatch.setattr(Resolver, "questions", lambda *_, **__: [])
    monkeypatch.setattr(Resolver, "get_stop_reason", lambda *_: stop_reason)
    project = TeamProject(sqlite_harness).project
    status, forecast = sqlite_harness.run_until_state(project), project.get("/forecast", answers=100)
    assert status["reason_code"] == code
    assert (forecast["gain"], forecast["basis"]) == (0, status["reason"])
