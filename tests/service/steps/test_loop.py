"""Records in, HITs out, entities back, and each way that a project ends."""

from collections import Counter
from decimal import Decimal

from service import steps
from service.annotation import throttling
from service.models import Base
from tests.support.parametrize import run_on_postgres, run_on_sqlite


def generate_textless_records(count, entities):
    truth = {f"r{n}": f"e{n % entities}" for n in range(count)}
    return [{"id": id} for id in truth], truth


def test_a_simulated_run_ends_at_its_budget_with_nothing_reserved(harness):
    records, truth = generate_textless_records(30, 4)
    project = harness.api.create_project(
        records, truth, crowd="simulated", strategy="perc", budget="5.00", reward="0.50"
    )
    project.post("start")
    status = harness.run_until_state(project)
    assert status["budget"] == {"total": "5.00", "spent": "4.80", "reserved": "0.00", "remaining": "0.20"}
    assert (status["reason_code"], status["reason"]) == ("budget_spent", "It spent its budget.")
    assert status["answers"] == len(project.download_csv("answers")) > 70
    paid = [Decimal(entry["amount"]) for entry in project.list_items("ledger") if entry["kind"] == "pay"]
    assert paid == [Decimal("0.60")] * 8
    harness.assert_settled()


@run_on_sqlite
def test_it_ends_by_itself_with_the_right_entities(harness):
    records, truth = generate_textless_records(6, 3)
    project = harness.api.create_project(
        records, truth, crowd="simulated", strategy="perc", simulated_crowd="perfect"
    )
    project.post("start")
    status = harness.run_until_state(project)
    assert status["reason_code"] == "nothing_to_ask"
    assert project.compute_f1(truth) == status["round"]["f1"] == 1
    votes = Counter((row["left"], row["right"]) for row in project.download_csv("answers"))
    assert set(votes.values()) == {5}
    assert {edge["yes"] + edge["no"] for edge in project.list_items("edges")} == {5}
    harness.assert_settled()


@run_on_postgres
def test_the_answer_limit_is_exact_and_can_be_raised(harness, example):
    project = harness.api.create_project(
        example.records, example.truth, crowd="simulated", strategy="random", max_answers=23
    )
    project.post("start")
    assert harness.run_until_state(project)["answers"] == 23
    project.patch(max_answers=40)
    project.post("resume")
    assert harness.run_until_state(project)["answers"] == 40
    harness.assert_settled()


def test_no_answers_at_all_gives_the_clusters_that_the_text_suggests(sqlite_harness, example):
    project = sqlite_harness.api.create_project(example.records, crowd="team", max_answers=0)
    project.post("start")
    status = sqlite_harness.run_until_state(project)
    assert status["round"]["entities"] == len(set(project.get_clusters().values())) < len(example.records)
    assert project.list_items("ledger") == []


@run_on_sqlite
def test_stop_expires_open_hits_but_collects_and_pays_accepted_hits(harness, example):
    project = harness.api.create_project(example.records, crowd="team", strategy="random", reward="0.25")
    ann = project.post("workers", name="Ann")
    project.post("start")
    harness.run_due_steps()
    worker_client = harness.accept_hit(project, ann)
    project.post("stop")
    harness.advance_and_run()
    status = project.get()
    assert (status["state"], status["budget"]["reserved"]) == ("stopping", "0.25")
    worker_client.finish_task(harness.get_true_verdicts(project, worker_client, example.truth))
    status = harness.run_until_state(project)
    assert (status["answers"], status["budget"]["spent"]) == (10, "0.25")
    assert status["round"]["answers"] == 10
    harness.assert_settled()


@run_on_sqlite
def test_pause_withdraws_the_hits_and_resume_publishes_new_ones(harness, example):
    project = harness.api.create_project(example.records, crowd="team", strategy="random", reward="0.25")
    ann = project.post("workers", name="Ann")
    project.post("start")
    harness.run_due_steps()
    project.post("pause")
    harness.advance_and_run()
    assert harness.accept_hit(project, ann) is None
    harness.assert_settled()
    project.post("resume")
    harness.run_due_steps()
    assert harness.answer_hit(project, ann, example.truth) == 10


@run_on_postgres
def test_a_team_of_one_finishes_and_is_never_asked_a_pair_twice(harness):
    records, truth = generate_textless_records(8, 3)
    project = harness.api.create_project(records, crowd="team", strategy="perc")
    ann = project.post("workers", name="Ann")
    project.post("start")
    harness.answer_until_finished(project, [ann], truth)
    assert project.compute_f1(truth) == 1
    assert set(Counter((row["left"], row["right"]) for row in project.download_csv("answers")).values()) == {
        1
    }


def test_a_team_of_one_finishes_with_the_default_strategy(sqlite_harness, example):
    project = sqlite_harness.api.create_project(example.records, crowd="team")
    ann = project.post("workers", name="Ann")
    project.post("start")
    status = sqlite_harness.answer_until_finished(project, [ann], example.truth)
    assert status["budget"]["spent"] == "0.00"
    assert project.compute_f1(example.truth) > 0.9


def test_every_round_can_be_read_back_and_a_restart_changes_nothing(harness):
    records, truth = generate_textless_records(12, 3)
    project = harness.api.create_project(
        records, truth, crowd="simulated", strategy="perc", max_votes=2, max_answers=60
    )
    project.post("start")
    clusters_by_round = {}
    while project.get()["state"] != "finished":
        harness.restart_process()
        rounds_before = len(project.list_items("rounds"))
        harness.run_due_steps(until=lambda: len(project.list_items("rounds")) > rounds_before)  # noqa: B023
        clusters_by_round[project.get()["round"]["number"]] = project.get_clusters()
        harness.advance_clock(2)
    assert len({tuple(clusters.values()) for clusters in clusters_by_round.values()}) > 1
    for number, clusters in clusters_by_round.items():
        assert project.get_clusters(round=number) == clusters


def test_deleting_settles_then_erases_all_but_the_ledger(harness, example):
    project = harness.api.create_project(example.records, crowd="team", strategy="random", reward="0.25")
    ann = project.post("workers", name="Ann")
    project.post("start")
    harness.run_due_steps()
    harness.answer_hit(project, ann, example.truth)
    harness.api.call("DELETE", project.path)
    assert harness.api.request("GET", project.path).status_code == 404
    harness.advance_and_run()
    harness.advance_and_run()
    assert [entry["amount"] for entry in project.list_items("ledger") if entry["kind"] == "pay"] == ["0.25"]
    with harness.context.read() as session:
        non_empty_tables = {
            table.name for table in Base.metadata.sorted_tables if session.execute(table.select()).first()
        }
    assert non_empty_tables == {"projects", "jobs", "slots", "ledger"}
    assert harness.context.get_project(project.id).columns == []
    harness.assert_settled()


@run_on_sqlite
def test_a_large_project_shows_a_decision_first_and_then_selects_questions(harness, monkeypatch):
    monkeypatch.setattr(throttling, "MIN_POSTPONING_RECORD_COUNT", 0)
    project = harness.api.create_project(generate_textless_records(30, 4)[0], crowd="team", max_open_hits=1)
    project.post("start")
    harness.run_due_steps()
    project.post("overrides", kind="merge", records=["r0", "r4"])
    steps.run_step(harness.context, "decide", project.id)
    status = project.get()
    assert status["up_to_date"]
    assert status["queued_questions"] == 0
    assert ("decide", project.id) not in harness.list_due_steps()
    harness.advance_and_run(throttling.POSTPONING_SECONDS)
    assert project.get()["queued_questions"] > 0
