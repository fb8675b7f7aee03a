import random
from collections import Counter
from dataclasses import replace

import pytest

from marketplace.money import add_fee, to_cents
from tests.marketplace.clients import DAY_SECONDS, SANDBOX, TEAM, RequesterClient, raises_api_error


@pytest.mark.parametrize(
    ("reward", "assignments", "fee"),
    [(0, 1, 1), (1, 1, 1), (7, 1, 1), (8, 1, 2), (12, 1, 2), (13, 1, 3), (50, 9, 10), (50, 10, 20)],
)
def test_fees_are_those_of_mturk(reward, assignments, fee):
    assert add_fee(SANDBOX, reward, assignments) == reward + fee
    assert add_fee(TEAM, reward, assignments) == reward


def test_the_team_account_has_no_fees_and_needs_no_reward(team):
    team.create_hit(Reward="0")
    team.create_hit(Reward="1000000", MaxAssignments=10)
    assert team.get_balance()[1] == "10000000.00"


def test_work_is_paid_once(requester):
    assignment_id = requester.invite().complete(requester.create_hit())
    requester.api.approve_assignment(AssignmentId=assignment_id)
    with raises_api_error("InvalidAssignmentState", "can be called with a status of: Submitted"):
        requester.api.approve_assignment(AssignmentId=assignment_id, OverrideRejection=True)
    with raises_api_error("InvalidAssignmentState"):
        requester.api.reject_assignment(AssignmentId=assignment_id, RequesterFeedback="No")
    assert requester.get_balance() == ("99.40", "0.00")


def test_auto_approval_is_backdated_to_its_due_time(requester, clock):
    hit = requester.create_hit(AutoApprovalDelayInSeconds=100)
    assignment_id = requester.invite().complete(hit)
    clock.now += 99
    assert requester.get_balance() == ("99.40", "0.60")
    clock.now += 5000
    with raises_api_error("InvalidAssignmentState"):
        requester.api.reject_assignment(AssignmentId=assignment_id, RequesterFeedback="Too late")
    (assignment,) = requester.list_assignments(hit, AssignmentStatuses=["Approved"])
    assert (assignment["ApprovalTime"] - assignment["SubmitTime"]).total_seconds() == 100
    assert requester.get_balance() == ("99.40", "0.00")


def test_rejected_work_is_free_and_can_be_approved_for_thirty_days(requester, clock):
    hit = requester.create_hit(MaxAssignments=2)
    first, second = (requester.invite(worker_id).complete(hit) for worker_id in ("AANN", "ABOB"))
    for assignment_id in (first, second):
        requester.api.reject_assignment(AssignmentId=assignment_id, RequesterFeedback="Blank")
    assert (requester.get_status(hit), requester.get_balance()) == ("Reviewable", ("100.00", "0.00"))

    with raises_api_error("InvalidAssignmentState"):
        requester.api.approve_assignment(AssignmentId=first)
    requester.api.approve_assignment(AssignmentId=first, OverrideRejection=True)
    clock.now += 31 * DAY_SECONDS
    with raises_api_error("InvalidAssignmentState", "30 days"):
        requester.api.approve_assignment(AssignmentId=second, OverrideRejection=True)
    assert [
        row["AssignmentId"] for row in requester.list_assignments(hit, AssignmentStatuses=["Rejected"])
    ] == [second]
    assert requester.get_balance() == ("99.40", "0.00")


def test_a_bonus_is_charged_with_its_fee_once(requester):
    hit = requester.create_hit()
    ann = requester.invite("AANN")
    bonus = {
        "WorkerId": "AANN",
        "AssignmentId": ann.complete(hit),
        "BonusAmount": "1.25",
        "Reason": "Careful",
    }
    requester.api.send_bonus(**bonus, UniqueRequestToken="thanks")
    for code, change in [
        ("DuplicateRequest", {"UniqueRequestToken": "thanks"}),
        ("InvalidParameterValue", {"WorkerId": "ABOB"}),
        ("InvalidParameterValue", {"BonusAmount": "0"}),
        ("InsufficientFunds", {"BonusAmount": "90"}),
    ]:
        with raises_api_error(code):
            requester.api.send_bonus(**bonus | change)

    for key in ({"HITId": hit["HITId"]}, {"AssignmentId": bonus["AssignmentId"]}):
        (payment,) = requester.api.list_bonus_payments(**key)["BonusPayments"]
        assert payment.items() >= bonus.items()
    assert requester.get_balance() == ("97.90", "0.60")
    assert "$1.25" in ann.get("/tasks").text


def test_held_funds_stay_payable_after_the_balance_is_lowered(requester, start_server):
    assignment_id = requester.invite().complete(requester.create_hit())
    lowered_account = replace(SANDBOX, balance_cents=10)
    restarted = RequesterClient(start_server(lowered_account), lowered_account)
    restarted.api.approve_assignment(AssignmentId=assignment_id)
    assert restarted.get_balance() == ("0.00", "0.00")


def test_the_balance_always_matches_the_hits(requester, clock):
    def expire_hit(hit):
        requester.api.update_expiration_for_hit(HITId=hit["HITId"], ExpireAt=0)

    def review_assignment(hit):
        call = rng.choice([requester.api.approve_assignment, requester.api.reject_assignment])
        for assignment in requester.list_assignments(hit, AssignmentStatuses=["Submitted"])[:1]:
            call(AssignmentId=assignment["AssignmentId"], RequesterFeedback="Seen")

    def perform_worker_action(hit):
        worker = rng.choice(workers)
        if assignment_id := worker.accept(hit):
            rng.choice([worker.submit, worker.submit, worker.return_assignment, lambda _: None])(
                assignment_id
            )

    def create_hit(_=None):
        hits.append(requester.create_hit(MaxAssignments=3, AutoApprovalDelayInSeconds=1500))

    def assert_balance():
        statuses = Counter(row["AssignmentStatus"] for hit in hits for row in requester.list_assignments(hit))
        open_slots = sum(
            hit["NumberOfAssignmentsAvailable"] + hit["NumberOfAssignmentsPending"]
            for hit in requester.api.list_hits(MaxResults=100)["HITs"]
        )
        held = 60 * (open_slots + statuses["Submitted"])
        assert [*map(to_cents, requester.get_balance())] == [100_00 - 60 * statuses["Approved"] - held, held]
        return statuses

    rng, hits = random.Random(3), []
    workers = [requester.invite(f"AWORKER{number}") for number in range(4)]
    create_hit()
    for step in range(90):
        rng.choices([perform_worker_action, review_assignment, create_hit, expire_hit], [12, 6, 2, 1])[0](
            rng.choice(hits[-3:])
        )
        clock.now += rng.choice([0, 10, 250])
        if step % 10 == 0:
            assert_balance()
    clock.now += DAY_SECONDS
    assert assert_balance().keys() == {"Approved", "Rejected"}
    assert requester.get_balance()[1] == "0.00"
