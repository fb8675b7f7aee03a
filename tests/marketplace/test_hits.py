from datetime import UTC, datetime

import pytest

from tests.marketplace.clients import DAY_SECONDS, HIT_TYPE, build_external_question, raises_api_error


def get_counters(hit):
    return [hit[f"NumberOfAssignments{name}"] for name in ("Available", "Pending", "Completed")]


def test_a_hit_goes_from_created_to_paid(requester):
    api = requester.api
    type_id = api.create_hit_type(**HIT_TYPE)["HITTypeId"]
    hit = api.create_hit_with_hit_type(
        HITTypeId=type_id,
        Question=build_external_question(),
        LifetimeInSeconds=3600,
        RequesterAnnotation="slot 7",
    )["HIT"]
    assert (hit["HITStatus"], get_counters(hit)) == ("Assignable", [1, 0, 0])
    assert requester.get_balance() == ("99.40", "0.60")

    ann = requester.invite("AANN")
    assignment_id = ann.accept(hit)
    assert (requester.get_status(hit), get_counters(requester.get_hit(hit))) == ("Unassignable", [0, 1, 0])
    assert requester.list_assignments(hit) == requester.list_reviewable_ids() == []
    with raises_api_error("AssignmentDoesNotExist"):
        api.approve_assignment(AssignmentId=assignment_id)

    assert ann.submit(assignment_id).ok
    (listed,) = api.list_reviewable_hits(HITTypeId=type_id)["HITs"]
    assert (listed["RequesterAnnotation"], get_counters(listed)) == ("slot 7", [0, 0, 0])
    (assignment,) = requester.list_assignments(hit)
    assert (assignment["WorkerId"], assignment["AssignmentStatus"]) == ("AANN", "Submitted")

    api.approve_assignment(AssignmentId=assignment_id, RequesterFeedback="Thanks")
    api.update_hit_review_status(HITId=hit["HITId"])
    response = api.get_assignment(AssignmentId=assignment_id)
    assert response["Assignment"]["AssignmentStatus"] == "Approved"
    assert response["Assignment"]["RequesterFeedback"] == "Thanks"
    assert (response["HIT"]["HITStatus"], get_counters(response["HIT"])) == ("Reviewing", [0, 0, 1])
    assert requester.list_reviewable_ids() == []
    assert requester.list_reviewable_ids(Status="Reviewing") == [hit["HITId"]]
    assert requester.get_balance() == ("99.40", "0.00")
    assert "$0.50" in ann.get("/tasks").text


def test_equal_hit_types_are_one_type(requester, team):
    def type_id(client, **overrides):
        return client.api.create_hit_type(**HIT_TYPE | overrides)["HITTypeId"]

    assert type_id(requester) == type_id(requester, Reward="0.5", AutoApprovalDelayInSeconds=30 * DAY_SECONDS)
    assert len({type_id(requester), type_id(requester, Reward="0.51"), type_id(team)}) == 3


def test_an_expired_hit_is_reviewable_and_its_hold_is_released(requester, clock):
    hit = requester.create_hit(MaxAssignments=3)
    clock.now += 3600
    assert requester.list_reviewable_ids() == [hit["HITId"]]
    assert requester.get_balance() == ("100.00", "0.00")
    assert requester.invite().accept(hit) is None


@pytest.mark.parametrize("ending", ["submitted", "returned", "overrun"])
def test_work_in_progress_outlives_expiry(requester, clock, ending):
    hit = requester.create_hit(MaxAssignments=2)
    ann = requester.invite()
    assignment_id = ann.accept(hit)
    requester.api.update_expiration_for_hit(HITId=hit["HITId"], ExpireAt=0)
    clock.now += 599
    assert (requester.get_status(hit), requester.list_reviewable_ids()) == ("Unassignable", [])
    assert requester.get_balance() == ("99.40", "0.60")

    if ending == "submitted":
        assert ann.submit(assignment_id).ok
    elif ending == "returned":
        ann.return_assignment(assignment_id)
    else:
        clock.now += 1
    assert requester.list_reviewable_ids() == [hit["HITId"]]
    assert requester.get_balance() == (("99.40", "0.60") if ending == "submitted" else ("100.00", "0.00"))


def test_extending_reopens_a_hit_and_holds_its_funds_again(requester, clock):
    hit = requester.create_hit()

    def expire_in(seconds):
        when = datetime.fromtimestamp(clock.now + seconds, UTC)
        requester.api.update_expiration_for_hit(HITId=hit["HITId"], ExpireAt=when)

    for seconds in (60, 400 * DAY_SECONDS):
        with raises_api_error("InvalidParameterValue", "ExpireAt"):
            expire_in(seconds)
    expire_in(-1)
    requester.api.update_hit_review_status(HITId=hit["HITId"])
    expire_in(60)
    assert (requester.get_status(hit), requester.get_balance()) == ("Assignable", ("99.40", "0.60"))


def test_additional_assignments_hold_funds_and_stay_under_ten(requester):
    hit = requester.create_hit()
    requester.invite().complete(hit)

    def add_assignments(count, **token):
        requester.api.create_additional_assignments_for_hit(
            HITId=hit["HITId"], NumberOfAdditionalAssignments=count, **token
        )

    add_assignments(2, UniqueRequestToken="more")
    with raises_api_error("DuplicateRequest", "already been processed"):
        add_assignments(2, UniqueRequestToken="more")
    with raises_api_error("InvalidMaximumAssignmentsIncrease"):
        add_assignments(7)
    assert (requester.get_status(hit), requester.get_balance()) == ("Assignable", ("98.20", "1.80"))


def test_review_status_moves_only_between_reviewable_and_reviewing(requester, clock):
    hit = requester.create_hit()
    with raises_api_error("InvalidHITState", "currently in the state 'Assignable'"):
        requester.api.update_hit_review_status(HITId=hit["HITId"])
    clock.now += 3600
    requester.api.update_hit_review_status(HITId=hit["HITId"])
    with raises_api_error("InvalidHITState", "'Reviewing'"):
        requester.api.update_hit_review_status(HITId=hit["HITId"])
    requester.api.update_hit_review_status(HITId=hit["HITId"], Revert=True)
    assert requester.get_status(hit) == "Reviewable"


def test_a_hit_is_deleted_only_when_all_its_work_is_decided(requester):
    hit = requester.create_hit()
    with raises_api_error("InvalidHITState", "'Assignable'"):
        requester.api.delete_hit(HITId=hit["HITId"])
    assignment_id = requester.invite().complete(hit)
    with raises_api_error("InvalidHITState", "Approve or reject"):
        requester.api.delete_hit(HITId=hit["HITId"])
    requester.api.approve_assignment(AssignmentId=assignment_id)
    requester.api.delete_hit(HITId=hit["HITId"])
    assert requester.api.list_hits()["HITs"] == []
    with raises_api_error("InvalidHITState", "'Disposed'"):
        requester.api.create_additional_assignments_for_hit(
            HITId=hit["HITId"], NumberOfAdditionalAssignments=1
        )


def test_request_token_is_idempotent_for_a_day(requester, team, clock):
    first = requester.create_hit(UniqueRequestToken="once")
    clock.now += DAY_SECONDS - 1
    with raises_api_error("HitAlreadyExists", f'The HIT with ID "{first["HITId"]}" already exists'):
        requester.create_hit(UniqueRequestToken="once")
    team.create_hit(UniqueRequestToken="once")
    clock.now += 1
    second = requester.create_hit(UniqueRequestToken="once")
    with raises_api_error("HitAlreadyExists", second["HITId"]):
        requester.create_hit(UniqueRequestToken="once")


def test_failed_call_does_not_consume_its_token(requester):
    with raises_api_error("InsufficientFunds", "insufficient funds"):
        requester.create_hit(Reward="100", UniqueRequestToken="once")
    assert requester.api.list_hits()["NumResults"] == 0
    requester.create_hit(UniqueRequestToken="once")


def test_pagination_is_stable_under_concurrent_removal(requester, clock):
    hits = [requester.create_hit() for _ in range(12)]
    other = requester.create_hit(Title="Another group")
    assert requester.api.list_hits()["NumResults"] == 10
    clock.now += 3600

    seen = []
    paginator = requester.api.get_paginator("list_reviewable_hits")
    for page in paginator.paginate(HITTypeId=hits[0]["HITTypeId"], MaxResults=4):
        assert page["NumResults"] == 4
        for hit in page["HITs"]:
            seen.append(hit["HITId"])
            requester.api.update_hit_review_status(HITId=hit["HITId"])
    assert seen == [hit["HITId"] for hit in hits]
    assert requester.list_reviewable_ids() == [other["HITId"]]
    all_hits = requester.api.get_paginator("list_hits").paginate().build_full_result()
    assert [hit["HITId"] for hit in all_hits["HITs"]] == [*seen, other["HITId"]]


def test_accounts_are_isolated(requester, team):
    hit = requester.create_hit()
    assignment_id = requester.invite().complete(hit)
    assert team.api.list_hits()["HITs"] == team.list_reviewable_ids() == []
    for call in (team.api.get_hit, team.api.list_assignments_for_hit, team.api.update_hit_review_status):
        with raises_api_error("HITDoesNotExist", "does not exist"):
            call(HITId=hit["HITId"])
    for call in (team.api.get_assignment, team.api.approve_assignment):
        with raises_api_error("AssignmentDoesNotExist"):
            call(AssignmentId=assignment_id)
    with raises_api_error("HITTypeDoesNotExist"):
        team.list_reviewable_ids(HITTypeId=hit["HITTypeId"])
