"""Things that have gone wrong in other people's paid crowd jobs, one test each."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from sqlalchemy import update
from sqlalchemy.exc import IntegrityError

from service import steps
from service.models import Job, LedgerEntry, Project
from service.scheduling import jobs
from tests.support import faults
from tests.support.invariants import assert_final_invariants, assert_running_invariants, list_hits
from tests.support.parametrize import parametrize_across_databases, run_on_postgres, run_on_sqlite

DAY = 24 * 3600
CREATE, APPROVE = "CreateHITWithHITType", "ApproveAssignment"


class TeamRun:
    """A paid team project with two people."""

    def __init__(self, harness, example, **options):
        self.harness, self.truth = harness, example.truth
        options = {"strategy": "random", "max_votes": 2, "reward": "0.50", "budget": "10.00", **options}
        self.project = harness.api.create_project(example.records, crowd="team", **options)
        self.ann, self.bob = (self.project.post("workers", name=name) for name in ("Ann", "Bob"))
        self.project.post("start")

    def accept_hit(self, worker):
        return self.harness.accept_hit(self.project, worker)

    def submit_hit(self, worker_client):
        worker_client.finish_task(self.harness.get_true_verdicts(self.project, worker_client, self.truth))

    def list_hits(self):
        return list_hits(self.harness.get_provider(self.project))

    def stop_and_verify(self):
        self.project.post("stop")
        self.harness.run_until_state(self.project)
        return assert_final_invariants(self.harness.context, self.project.id)


@pytest.fixture
def run(harness, example):
    return TeamRun(harness, example)


@parametrize_across_databases(
    "operation",
    ["CreateQualificationType", CREATE, APPROVE, "UpdateHITReviewStatus", "UpdateExpirationForHIT"],
)
def test_a_lost_response_to_a_successful_call_duplicates_nothing(harness, run, operation):
    harness.faults.inject_fault(operation, faults.drop_response)
    harness.advance_and_run()
    harness.advance_and_run()
    assert len(run.list_hits()) == run.project.get()["open_hits"] == 3
    run.submit_hit(run.accept_hit(run.ann))
    assert run.stop_and_verify() == 10


@run_on_sqlite
def test_nothing_is_duplicated_when_an_outage_outlasts_the_request_token(harness, run):
    harness.faults.inject_fault(CREATE, faults.drop_response)
    harness.run_due_steps()
    harness.advance_and_run(DAY + 60)
    assert len(run.list_hits()) == 3
    assert_running_invariants(harness.context, run.project.id)


@run_on_sqlite
def test_stopping_half_way_through_publishing_finds_what_was_made(harness, run):
    harness.faults.inject_fault(CREATE, lambda call: call())
    harness.faults.inject_fault(CREATE, faults.drop_response)
    harness.run_due_steps()
    run.stop_and_verify()
    assert [hit["HITStatus"] for hit in run.list_hits()] == ["Reviewing"] * 2


@parametrize_across_databases("fault", [faults.return_throttling_error, faults.return_server_error])
def test_a_transient_fault_is_retried_with_back_off(harness, run, fault):
    harness.faults.inject_fault(CREATE, fault, times=3)
    for seconds, calls in ((0, 1), (10, 2), (10, 3)):
        harness.advance_and_run(seconds)
        assert harness.faults.calls[CREATE] == calls
    assert "tried again" in run.project.get()["problem"]
    with harness.context.read() as session:
        assert 2 < session.get(Job, (run.project.id, "publish")).due_at - harness.now() <= 4
    harness.advance_and_run()
    status = run.project.get()
    assert (status["state"], status["problem"], status["open_hits"]) == ("running", None, 3)


@parametrize_across_databases(
    "fault,times,cause",
    [
        (faults.return_insufficient_funds, 1, "insufficient funds"),
        (faults.return_credentials_error, 1, "token"),
        (faults.return_server_error, 10, "not answering"),
    ],
)
def test_a_permanent_fault_pauses_that_project_alone(harness, example, fault, times, cause):
    other = TeamRun(harness, example)
    harness.run_due_steps()
    harness.faults.inject_fault(CREATE, fault, times)
    run = TeamRun(harness, example)
    assert cause in harness.run_until_state(run.project, "paused")["reason"]
    harness.advance_and_run(60)
    assert (other.project.get()["state"], run.project.get()["budget"]["reserved"]) == ("running", "0.00")
    run.project.post("resume")
    harness.run_due_steps()
    run.submit_hit(run.accept_hit(run.ann))
    assert run.stop_and_verify() == 10


def test_a_payment_that_fails_is_owed_until_it_is_confirmed(harness, run):
    harness.run_due_steps()
    run.submit_hit(run.accept_hit(run.ann))
    run.submit_hit(run.accept_hit(run.bob))
    harness.faults.inject_fault(APPROVE, faults.return_insufficient_funds)
    harness.advance_and_run(0)
    status = run.project.get()
    assert (status["state"], status["unpaid_hits"], status["budget"]["spent"]) == ("paused", 1, "0.50")
    assert run.stop_and_verify() == 20


@run_on_postgres
def test_an_empty_page_is_not_the_end_of_a_list(harness, run):
    harness.run_due_steps()
    run.submit_hit(run.accept_hit(run.ann))
    bare_ids = [{"HITId": hit["HITId"]} for hit in run.list_hits() if hit["HITStatus"] == "Reviewable"]
    harness.faults.inject_fault(
        "ListReviewableHITs", faults.build_fixed_responder({"HITs": [], "NextToken": "more"})
    )
    harness.faults.inject_fault("ListReviewableHITs", faults.build_fixed_responder({"HITs": bare_ids}))
    steps.STEPS["collect"](harness.context, run.project.id)
    assert run.project.get()["answers"] == 10


def test_a_full_last_page_is_collected_and_polling_costs_only_what_changed(sqlite_harness, example):
    run = TeamRun(sqlite_harness, example, pairs_per_hit=1, max_open_hits=100, reward="0.01")
    sqlite_harness.run_due_steps()
    sqlite_harness.faults.calls.clear()
    steps.STEPS["collect"](sqlite_harness.context, run.project.id)
    assert sqlite_harness.faults.calls == {"ListReviewableHITs": 1}
    run.stop_and_verify()
    assert len(run.list_hits()) == 100


@run_on_sqlite
def test_a_hit_that_nobody_takes_is_replaced_at_no_cost(harness, run):
    harness.run_due_steps()
    harness.advance_and_run(4 * DAY)
    status = run.project.get()
    assert (len(run.list_hits()), status["open_hits"], status["budget"]["spent"]) == (6, 3, "0.00")
    assert "Nobody has answered lately" in status["problem"]


@run_on_sqlite
def test_work_that_was_auto_approved_during_an_outage_is_counted_once(harness, run):
    harness.run_due_steps()
    run.submit_hit(run.accept_hit(run.ann))
    harness.advance_clock(5 * DAY)
    assert run.stop_and_verify() == 10


def test_a_double_submit_counts_once(harness, run):
    harness.run_due_steps()
    worker_client = run.accept_hit(run.ann)
    verdicts = harness.get_true_verdicts(run.project, worker_client, run.truth)
    worker_client.finish_task(verdicts)
    worker_client.finish_task(verdicts)
    assert run.stop_and_verify() == 10


@run_on_postgres
def test_garbled_answers_fall_back_on_drafts_and_are_paid(harness, run):
    harness.run_due_steps()
    worker_client = run.accept_hit(run.ann)
    first, second = (pair["field"] for pair in worker_client.task["pairs"][:2])
    requests.post(
        harness.url + worker_client.task["drafts_url"], json={"drafts": {first: {"answer": "same"}}}
    )
    worker_client.finish_task({first: "\x01<&", second: "maybe", "pair_unknown": "same"})
    harness.advance_and_run()
    assert [row["answer"] for row in run.project.download_csv("answers")] == ["1"]
    assert run.project.get()["budget"]["spent"] == "0.05"


@run_on_sqlite
def test_someone_who_keeps_submitting_nothing_earns_nothing_and_is_blocked(harness, run):
    for _ in range(2):
        harness.advance_and_run()
        run.accept_hit(run.ann).finish_task({"nothing": "at all"})
    harness.advance_and_run()
    assert run.accept_hit(run.ann) is None
    assert run.project.get()["budget"]["spent"] == "0.00"


@run_on_sqlite
def test_a_forged_worker_id_neither_counts_nor_costs_the_real_worker_their_answers(harness, run):
    harness.run_due_steps()
    worker_client = run.accept_hit(run.ann)
    verdicts = harness.get_true_verdicts(run.project, worker_client, run.truth)
    as_json = {"Accept": "application/json"}
    uninvited_task = requests.get(
        worker_client.page_url.replace(run.ann["id"], "ANOBODY"), headers=as_json
    ).json()
    assert uninvited_task["pairs"] == []
    forged = requests.get(
        worker_client.page_url.replace(run.ann["id"], run.bob["id"]), headers=as_json
    ).json()
    drafts = {pair["field"]: {"answer": "same"} for pair in forged["pairs"]}
    requests.post(harness.url + forged["drafts_url"], json={"drafts": drafts})
    worker_client.finish_task(verdicts)
    assert run.stop_and_verify() == 10
    assert {row["worker"] for row in run.project.download_csv("answers")} == {run.ann["id"]}


@run_on_postgres
def test_an_abandoned_lease_goes_to_the_next_worker(harness, example):
    run = TeamRun(harness, example, max_votes=1, max_answers=10)
    harness.run_due_steps()
    abandoned = run.accept_hit(run.ann)
    harness.advance_and_run(3600)
    worker_client = run.accept_hit(run.bob)
    assert len(worker_client.task["pairs"]) == len(abandoned.task["pairs"]) == 10
    run.submit_hit(worker_client)
    assert harness.run_until_state(run.project)["budget"]["spent"] == "0.50"


@run_on_sqlite
def test_work_submitted_while_the_collector_was_down_outlives_its_lease(harness, run):
    harness.run_due_steps()
    run.submit_hit(run.accept_hit(run.ann))
    harness.faults.inject_fault("ListReviewableHITs", faults.return_server_error, times=2)
    harness.advance_and_run(3600)
    assert run.stop_and_verify() == 10


def test_two_people_cannot_both_take_the_last_slot(harness, example):
    run = TeamRun(harness, example, budget="0.50")
    harness.run_due_steps()
    with ThreadPoolExecutor() as pool:
        (winner,) = filter(None, pool.map(run.accept_hit, (run.ann, run.bob)))
    run.submit_hit(winner)
    assert run.stop_and_verify() == 10


def test_four_workers_running_every_step_at_once_keep_the_invariants(harness, example):
    run = TeamRun(harness, example, budget="3.00")
    with ThreadPoolExecutor(4) as pool:
        for _ in range(4):
            for step in ("decide", "publish", "collect", "pay"):
                # Past the claims, which would let only one through.
                list(pool.map(steps.STEPS[step], [harness.context] * 4, [run.project.id] * 4))
            for worker in (run.ann, run.bob):
                harness.answer_hit(run.project, worker, run.truth)
    assert run.stop_and_verify() > 40
    assert run.project.get()["budget"]["spent"] == "3.00"


def test_a_task_delivered_twice_runs_once_and_a_dead_workers_lock_expires(harness, run):
    claim = jobs.JobLock(harness.context, "decide", run.project.id)
    assert claim.acquire()
    steps.run_step(harness.context, "decide", run.project.id)
    assert run.project.get()["round"] is None
    harness.advance_and_run(jobs.LOCK_TTL_SECONDS + 1)
    assert run.project.get()["round"]["number"] == 0


def test_the_database_itself_refuses_an_overspend_and_a_second_payment(harness, run):
    harness.run_due_steps()
    run.submit_hit(run.accept_hit(run.ann))
    harness.advance_and_run()
    with pytest.raises(IntegrityError), harness.context.write() as session:
        session.execute(update(Project).values(reserved=Project.budget))
    (paid,) = (entry for entry in run.project.list_items("ledger") if entry["kind"] == "pay")
    again = LedgerEntry(
        project_id=run.project.id, slot_id=paid["slot_id"], at=0, kind="pay", closes=True, cents=50
    )
    with pytest.raises(IntegrityError), harness.context.write() as session:
        session.add(again)


def test_a_question_with_emoji_and_markup_is_published(sqlite_harness, example):
    run = TeamRun(sqlite_harness, example, question="Is this AT&T ]]> 🙂?")
    sqlite_harness.run_due_steps()
    assert {hit["Description"] for hit in run.list_hits()} == {"Is this AT&T ]]> 🙂?"}
