"""A state machine that drives one project through faults, checking the promises after every step."""

from contextlib import suppress

import requests
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from sqlalchemy import event

from perc.examples import generate
from service import steps
from tests.support import faults
from tests.support.invariants import assert_final_invariants, assert_running_invariants

OPERATIONS = [
    "CreateHITWithHITType",
    "ListReviewableHITs",
    "ListAssignmentsForHIT",
    "ApproveAssignment",
    "ApproveAssignmentPartially",
    "RejectAssignment",
    "UpdateListing",
    "UpdateHITReviewStatus",
    "UpdateExpirationForHIT",
]
FAULTS = [
    faults.drop_response,
    faults.drop_response,
    faults.return_server_error,
    faults.return_throttling_error,
    faults.return_insufficient_funds,
]
EXAMPLE = generate(30, seed=2)


class SimulatedKill(BaseException):
    """Passes every handler, as SIGKILL would."""


class FaultInjectionMachine(RuleBasedStateMachine):
    def __init__(self, harness):
        super().__init__()
        self.harness, self.held, self.budget = harness, [], 4
        self.drafts = {}  # by assignment id: (saved answer count, pair count)
        self.project = harness.api.create_project(
            EXAMPLE.records,
            crowd="team",
            strategy="random",
            max_votes=2,
            pairs_per_hit=3,
            reward="0.70",
            budget="4",
        )
        self.workers = [self.project.post("workers", name=name) for name in ("Ann", "Bob", "Cai")]
        self.project.post("start")
        harness.run_due_steps()

    @rule(seconds=st.sampled_from([2, 2, 15, 70, 900, 25 * 3600, 4 * 24 * 3600]))
    def advance_clock_and_run(self, seconds):
        self.harness.advance_and_run(seconds)

    @rule(commits=st.integers(0, 12))
    def kill_worker_before_commit(self, commits):
        left = iter(range(commits))

        def raise_kill(_connection):
            if next(left, None) is None:
                raise SimulatedKill

        self.harness.advance_clock(15)
        event.listen(self.harness.context.database.engine, "commit", raise_kill)
        with suppress(SimulatedKill):
            self.harness.run_due_steps()
        event.remove(self.harness.context.database.engine, "commit", raise_kill)
        self.harness.restart_process()

    @rule(step=st.sampled_from(["decide", "publish", "collect", "pay"]))
    def redeliver_task(self, step):
        with suppress(steps.ProviderError):
            steps.STEPS[step](self.harness.context, self.project.id)

    @rule(operation=st.sampled_from(OPERATIONS), fault=st.sampled_from(FAULTS))
    def inject_marketplace_fault(self, operation, fault):
        self.harness.faults.inject_fault(operation, fault)

    @rule(worker_index=st.integers(0, 2), finishes_immediately=st.booleans())
    def accept_hit(self, worker_index, finishes_immediately):
        if worker_client := self.harness.accept_hit(self.project, self.workers[worker_index]):
            self.held.append(
                (worker_client, self.harness.get_true_verdicts(self.project, worker_client, EXAMPLE.truth))
            )
            if finishes_immediately:
                self.finish_hit(is_returned=False)

    @precondition(lambda self: self.held)
    @rule(is_returned=st.booleans())
    def finish_hit(self, is_returned):
        worker_client, verdicts = self.held.pop()
        with suppress(requests.HTTPError):  # too late
            worker_client.finish_task({} if is_returned else verdicts)

    @precondition(lambda self: self.held)
    @rule(seconds=st.sampled_from([0, 900]))
    def abandon_hit_after_one_answer(self, seconds):
        task = self.held.pop()[0].task
        drafts = {pair["field"]: {"answer": "same"} for pair in task["pairs"][:1]}
        if (
            drafts
            and (response := requests.post(self.harness.url + task["drafts_url"], json={"drafts": drafts})).ok
        ):
            saved = response.json()
            self.drafts[task["submit_fields"]["assignmentId"]] = len(saved["drafts"]), len(saved["pairs"])
        self.harness.advance_clock(seconds)

    @rule(action=st.sampled_from(["pause", "resume", "resume", "stop", "raise the budget"]))
    def perform_owner_action(self, action):
        if action == "raise the budget":
            self.budget += 1
            self.project.patch(budget=str(self.budget))
        else:
            assert self.harness.api.request("POST", f"{self.project.path}/{action}").status_code in (200, 409)

    @invariant()
    def assert_invariants(self):
        with self.harness.faults.suspend_faults():
            assert_running_invariants(self.harness.context, self.project.id)

    def teardown(self):
        self.harness.faults.clear()
        self.harness.advance_clock(900)
        self.project.post("stop")
        self.harness.run_until_state(self.project)
        assert_final_invariants(self.harness.context, self.project.id, self.drafts)
