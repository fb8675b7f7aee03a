import pytest

from tests.marketplace.clients import DAY_SECONDS


def update_listing(requester, hit, revision=1, **fields):
    assert (
        requester.call_extension("UpdateListing", HITTypeId=hit["HITTypeId"], Revision=revision, **fields)
        == {}
    )


def test_accepted_assignment_is_visible_only_to_its_account_while_in_progress(requester, team):
    hit, ann = requester.create_hit(RequesterAnnotation="slot"), requester.invite()
    key = {"AssignmentId": ann.accept(hit)}
    expected = {"WorkerId": "AANN", "HITId": hit["HITId"], "RequesterAnnotation": "slot"}
    assert requester.call_extension("GetAcceptedAssignment", **key) == expected
    assert team.call_extension("GetAcceptedAssignment", **key) == {}
    ann.submit(key["AssignmentId"])
    assert requester.call_extension("GetAcceptedAssignment", **key) == {}


@pytest.mark.parametrize("exit_kind", ["return", "timeout", "block"])
def test_submit_on_exit_keeps_the_assignment_for_a_partial_approval(requester, clock, exit_kind):
    hit, ann = requester.create_hit(), requester.invite()
    update_listing(requester, hit, SubmitOnExit=True)
    ann.return_assignment(ann.accept(hit), data={"discard": "1"})
    assert requester.get_status(hit) == "Assignable"

    assignment_id = ann.accept(hit)
    if exit_kind == "return":
        ann.return_assignment(assignment_id)
    elif exit_kind == "block":
        requester.api.create_worker_block(WorkerId="AANN", Reason="Test")
    else:
        clock.now += 600
    requester.get_balance()
    clock.now += 31 * DAY_SECONDS  # past the auto-approval delay
    assert [row["AssignmentStatus"] for row in requester.list_assignments(hit)] == ["Submitted"]
    assert ann.submit(assignment_id).status_code == 410

    def approve(reward):
        return requester.call_extension(
            "ApproveAssignmentPartially", AssignmentId=assignment_id, Reward=reward
        )

    assert "cannot exceed" in approve("0.51")["Message"]
    assert approve("0.35") == approve("0.10") == {"Charge": "0.42"}
    assert requester.get_balance() == ("99.58", "0.00")
    assert requester.call_extension("GetCharges", HITTypeId=hit["HITTypeId"]) == {
        "Spent": "0.42",
        "Held": "0.00",
    }
    assert "$0.35" in ann.get("/tasks").text


def test_listing_ignores_outdated_revisions_and_other_accounts(requester, team):
    hit = requester.create_hit()
    update_listing(requester, hit, 2, Title="Current", Currency="EUR")
    update_listing(requester, hit, 1, Title="Outdated")
    response = team.call_extension("UpdateListing", HITTypeId=hit["HITTypeId"], Revision=3, Title="Foreign")
    assert response["TurkErrorCode"].endswith("HITTypeDoesNotExist")
    assert requester.get_hit(hit)["Title"] == "Current"
    assert "0.50 EUR" in requester.invite().get("/tasks").text
