"""Each race is run across two servers that share only the database."""

from functools import partial

import pytest

from tests.marketplace.clients import SANDBOX, RequesterClient, run_concurrently


@pytest.fixture
def requesters(start_server):
    return [RequesterClient(start_server(), SANDBOX) for _ in range(2)] * 4


@pytest.fixture
def workers(requesters):
    return [requester.invite(f"AWORKER{number}") for number, requester in enumerate(requesters)]


@pytest.mark.parametrize(("hits", "slots"), [(1, 1), (1, 3), (8, 1)])
def test_every_slot_goes_to_exactly_one_worker(requesters, workers, hits, slots):
    published = [requesters[0].create_hit(MaxAssignments=slots) for _ in range(hits)]
    assignment_ids = run_concurrently(*(partial(worker.accept, published[0]) for worker in workers))
    assert len(set(assignment_ids) - {None}) == hits * slots
    assert {requesters[0].get_hit(hit)["NumberOfAssignmentsPending"] for hit in published} == {slots}


def test_concurrent_accepts_by_one_worker_create_one_assignment(requesters):
    hits = [requesters[0].create_hit() for _ in range(8)]
    assignment_ids = run_concurrently(
        *(partial(requester.invite("AANN").accept, hits[0]) for requester in requesters)
    )
    assert len(set(assignment_ids)) == 1
    assert [requesters[0].get_status(hit) for hit in hits].count("Unassignable") == 1


def test_concurrent_creates_cannot_overdraw(requesters):
    requesters[0].create_hit(Reward="82.83")
    assert requesters[0].get_balance() == ("0.60", "99.40")
    results = run_concurrently(*(requester.create_hit for requester in requesters))
    assert results.count("InsufficientFunds") == 7
    assert requesters[0].get_balance() == ("0.00", "100.00")


def test_concurrent_creates_with_one_token_create_one_hit(requesters):
    results = run_concurrently(
        *(partial(requester.create_hit, UniqueRequestToken="once") for requester in requesters)
    )
    assert results.count("HitAlreadyExists") == 7
    assert requesters[0].api.list_hits()["NumResults"] == 1


def test_an_assignment_is_submitted_once_and_paid_once(requesters, workers):
    hit = requesters[0].create_hit()
    assignment_id = workers[0].accept(hit)
    assert all(
        response.ok
        for response in run_concurrently(*(partial(worker.submit, assignment_id) for worker in workers))
    )
    approvals = (partial(one.api.approve_assignment, AssignmentId=assignment_id) for one in requesters)
    assert run_concurrently(*approvals).count("InvalidAssignmentState") == 7
    assert requesters[0].get_balance() == ("99.40", "0.00")


def test_a_submit_that_races_a_return_is_kept_or_refused(requesters, workers):
    hits = [requesters[0].create_hit() for _ in range(4)]
    held = [(worker, worker.accept(hits[0])) for worker in workers[:4]]
    responses = run_concurrently(
        *(partial(workers[-1].submit, assignment_id) for _, assignment_id in held),
        *(partial(worker.return_assignment, assignment_id) for worker, assignment_id in held),
    )
    assert {response.status_code for response in responses} <= {200, 410}
    assert [len(requesters[0].list_assignments(hit)) for hit in hits] == [
        response.ok for response in responses[:4]
    ]


def test_due_transitions_apply_once_under_concurrent_reads(requesters, workers, clock):
    hit = requesters[0].create_hit(MaxAssignments=9, AutoApprovalDelayInSeconds=60)
    workers[0].complete(hit)
    workers[1].accept(hit)
    clock.now += 3600
    assert set(run_concurrently(*(requester.get_balance for requester in requesters))) == {("99.40", "0.00")}
