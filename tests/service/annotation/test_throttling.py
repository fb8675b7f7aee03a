"""Many people on one project at once."""

from collections import Counter

from perc.examples import generate
from service.annotation import throttling
from tests.support.invariants import assert_final_invariants
from tests.support.parametrize import run_on_sqlite


def start_busy_project(harness, example, **options):
    project = harness.api.create_project(
        example.records, crowd="team", reward="0.10", budget="50.00", **options
    )
    team = [project.post("workers", name=f"Worker {number}") for number in range(throttling.BUSY_LEASES + 2)]
    project.post("start")
    worker_clients = []
    for worker in team:
        harness.run_due_steps()
        worker_clients.append(harness.accept_hit(project, worker))
    harness.advance_and_run()
    return project, team, worker_clients


@run_on_sqlite
def test_hits_are_paid_and_replaced_while_the_next_round_waits(harness):
    example = generate(400, seed=2)
    project, team, worker_clients = start_busy_project(harness, example, strategy="random", max_votes=1)

    def submit_next_hit():
        worker_clients[0].finish_task(harness.get_true_verdicts(project, worker_clients[0], example.truth))
        worker_clients[0] = harness.accept_hit(project, team[0])
        harness.advance_and_run(throttling.BUSY_POLL_SECONDS)
        return project.get()

    first, second = submit_next_hit(), submit_next_hit()
    assert (second["answers"], second["budget"]["spent"]) == (20, "0.20")
    assert second["round"]["number"] == first["round"]["number"]
    assert not second["up_to_date"]
    harness.advance_and_run(throttling.BUSY_ROUND_SECONDS)
    assert project.get()["round"]["answers"] == 20


@run_on_sqlite
def test_one_poll_collects_several_answers_on_the_same_pairs(harness, example):
    project, _, worker_clients = start_busy_project(harness, example, strategy="random", max_votes=3)
    answer_count = 0
    for worker_client in worker_clients:
        worker_client.finish_task(
            verdicts := harness.get_true_verdicts(project, worker_client, example.truth)
        )
        answer_count += len(verdicts)
    harness.advance_and_run()
    assert max(Counter((row["left"], row["right"]) for row in project.download_csv("answers")).values()) == 3
    assert sum(worker["answers"] for worker in project.list_items("workers")) == answer_count
    project.post("stop")
    harness.run_until_state(project)
    assert assert_final_invariants(harness.context, project.id) == answer_count
