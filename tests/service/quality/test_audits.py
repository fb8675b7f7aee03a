"""Audits through the project's own crowd and budget, the target quality, and forecasts."""

from collections import Counter

from perc.examples import generate
from perc.metrics import pairwise
from tests.support.parametrize import run_on_sqlite

EXAMPLE = generate(150, seed=2)


def start_simulated_project(harness, **options):
    defaults = {"crowd": "simulated", "simulated_crowd": "team", "pairs_per_hit": 20, "reward": "0.50"}
    project = harness.api.create_project(EXAMPLE.records, EXAMPLE.truth, **defaults | options)
    project.post("start")
    return project


@run_on_sqlite
def test_a_finished_project_resumes_for_an_audit_and_ends_again_unchanged(harness):
    project = start_simulated_project(harness, max_answers=0, budget="20.00")
    harness.run_until_state(project)
    refused = harness.api.request("POST", f"{project.path}/audits", json={"answers": 100})
    assert (refused.status_code, list(refused.json()["fields"])) == (409, ["max_answers"])
    project.patch(max_answers=None)
    before, clusters = project.get(), project.get_clusters()

    assert project.post("audits", answers=100)["state"] == "waiting"
    assert harness.api.request("POST", f"{project.path}/audits", json={}).status_code == 409
    after, audit = harness.run_until_state(project), project.get("/audits/1")
    assert (audit["state"], audit["round"]) == ("finished", before["round"]["number"])
    assert 90 <= audit["answers"] == after["answers"] <= 100
    assert "An audit put F1 at" in after["reason"]
    assert after["budget"]["spent"] != "0.00"
    assert {row["origin"] for row in project.download_csv("answers")} == {"audit"}
    f1 = audit["quality"]["f1"]
    # A 90% interval misses for one sample in ten. Its whole width is about three standard errors.
    assert abs(f1["estimate"] - project.compute_f1(EXAMPLE.truth)) < f1["high"] - f1["low"] < 0.4
    harness.assert_settled()

    # Even an engine that is rebuilt from the events knows nothing of the audit's answers.
    project.upload("truth", [{"id": id, "entity": entity} for id, entity in EXAMPLE.truth.items()])
    harness.run_due_steps()
    rebuilt = project.get()["round"]
    assert rebuilt["number"] == before["round"]["number"] + 1
    assert (project.get_clusters(), rebuilt["likelihood"], project.list_items("edges")) == (clusters, 0, [])


def test_a_team_of_one_can_audit_and_is_told_what_it_could_not_check(sqlite_harness, example):
    harness, project = (
        sqlite_harness,
        sqlite_harness.api.create_project(
            example.records, crowd="team", strategy="random", max_answers=60, pairs_per_hit=20
        ),
    )
    ann = project.post("workers", name="Ann")
    project.post("start")
    harness.answer_until_finished(project, [ann], example.truth)
    project.patch(max_answers=None)
    project.post("audits", answers=80)
    harness.answer_until_finished(project, [ann], example.truth)
    audit, clusters = project.get("/audits/1"), project.get_clusters()
    assert set(Counter((row["left"], row["right"]) for row in project.download_csv("answers")).values()) == {
        1
    }
    assert any("whole team had seen" in caveat for caveat in audit["caveats"])
    recall = pairwise([clusters[id] for id in example.truth], list(example.truth.values())).recall
    assert abs(audit["quality"]["recall"]["estimate"] - recall) < 0.2


def test_stopping_an_audit_lets_the_project_continue(sqlite_harness, example):
    harness, project = (
        sqlite_harness,
        sqlite_harness.api.create_project(example.records, crowd="team", strategy="random"),
    )
    project.post("workers", name="Ann")
    project.post("start")
    harness.run_due_steps()
    project.post("audits", answers=50)
    harness.run_due_steps()
    assert {question["reason"] for question in project.list_items("questions")} == {"audit"}
    audit = project.post("audits/1/stop")
    assert (audit["state"], audit["quality"]) == ("finished", None)
    harness.run_due_steps()
    assert {question["reason"] for question in project.list_items("questions")} == {"random"}


def test_a_project_audits_itself_and_stops_at_its_target(sqlite_harness):
    truth = {f"r{n}": n % 4 for n in range(40)}
    defaults = {"simulated_crowd": "perfect", "strategy": "random", "max_votes": 1, "pairs_per_hit": 20}
    project = sqlite_harness.api.create_project(
        [{"id": id} for id in truth], truth, crowd="simulated", target_f1=0.7, max_open_hits=3, **defaults
    )
    project.post("start")
    status = sqlite_harness.run_until_state(project)
    [audit] = project.list_items("audits")
    assert "meets the target of 0.7" in status["reason"]
    assert audit["automatic"]
    assert min(audit["quality"]["f1"]["low"], project.compute_f1(truth)) >= 0.7

    forecast = project.get("/forecast", answers=200)
    assert forecast["f1"] == audit["quality"]["f1"]["estimate"]
    assert 0 <= forecast["gain"] <= forecast["most_gain"] <= 1 - forecast["f1"]
    sqlite_harness.assert_settled()
