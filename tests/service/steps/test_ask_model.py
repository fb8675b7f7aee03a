"""Projects with a language model, against a local endpoint."""

import json
import math
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import pytest
from sqlalchemy import event

from perc.examples import generate
from perc.llm import MODEL_WORKER
from service import steps
from tests.support.chaos import SimulatedKill
from tests.support.harness import start_harness
from tests.support.images import draw_scene
from tests.support.language_model import (
    COMPLETION_TOKENS,
    PROMPT_TOKENS,
    build_completion,
    build_error,
    parse_records,
    serve_model,
)
from tests.support.servers import wait_until
from tests.support.storage import assert_not_stored, read_stored_bytes
from tests.tables.file_builders import build_zip

EXAMPLE = generate(150, seed=3)
RECORDS = [
    record | {"key": f"k{index}", "notes": "confidential"} for index, record in enumerate(EXAMPLE.records)
]
SHOWN_COLUMNS = ["name", "key"]
MODEL = {"name": "small", "input_price": "2.50", "output_price": "10", "max_output_tokens": 100}
CALL_COST = (PROMPT_TOKENS * Decimal("2.50") + COMPLETION_TOKENS * 10) / 1_000_000


def is_match(left, right):
    return len({EXAMPLE.truth[RECORDS[int(record["key"][1:])]["id"]] for record in (left, right)}) == 1


@pytest.fixture
def server():
    with serve_model(is_match=is_match) as server:
        yield server


@pytest.fixture
def harness(server, tmp_path):
    settings = {"model_url": server.url, "image_model": "none"}
    with start_harness(f"sqlite:///{tmp_path}/perc.db", tmp_path, **settings) as harness:
        yield harness


def create_project(harness, crowd="none", budget="5", **model_options):
    return harness.api.create_project(
        RECORDS,
        crowd=crowd,
        budget=budget,
        shown_columns=SHOWN_COLUMNS,
        columns={"key": "ignore"},
        question="Same business?",
        model=MODEL | {"max_answers": 20} | model_options,
    )


def start_project(harness, **options):
    project = create_project(harness, **options)
    project.post("start?confirm=true")
    return project


def assert_money_adds_up(project):
    """The calls, the ledger and the project's totals agree, within the budget. Return the calls."""
    status, calls = project.get(), project.list_items("model-calls")
    budget = {name: Decimal(amount) for name, amount in status["budget"].items()}
    spent = sum(Decimal(call["cost"]) for call in calls)
    reserved = sum(Decimal(call["max_cost"]) for call in calls if call["state"] == "reserved")
    assert spent == Decimal(status["model_status"]["spent"])
    assert math.ceil(100 * (spent + reserved)) == 100 * (budget["spent"] + budget["reserved"])
    assert budget["spent"] == sum(Decimal(entry["amount"]) for entry in project.list_items("ledger"))
    assert budget["remaining"] >= 0
    return calls


def test_nothing_is_sent_before_the_owner_confirms_the_cost_and_the_columns(harness, server):
    project = create_project(harness)
    quote = project.get("/quote")
    assert (quote["needs_confirmation"], quote["shown_columns"]) == (True, SHOWN_COLUMNS)
    assert quote["model"] == {
        **{"name": "small", "host": "127.0.0.1", "images": False},
        **{"max_answers": 20, "expected_cost": "0.02", "max_cost": "5.00"},
    }
    response = harness.api.request("POST", f"{project.path}/start")
    assert response.status_code == 409
    assert "to small at 127.0.0.1: name, key" in response.text
    harness.advance_and_run()
    assert not server.requests


def test_a_model_requires_a_url_and_a_budget(sqlite_harness):
    api = sqlite_harness.api
    response = api.request("POST", "/projects", json={"name": "Test", "crowd": "none", "model": MODEL})
    assert (response.status_code, "requires a budget" in response.text) == (422, True)
    response = api.request("POST", f"{create_project(sqlite_harness).path}/start?confirm=true")
    assert (response.status_code, "PERC_MODEL_URL" in response.text) == (409, True)


def test_a_model_works_alone(harness, server):
    server.reason = "<b>Same</b> name."
    project = start_project(harness)
    status = harness.run_until_state(project)

    assert (status["answers"], status["model_status"]["answers"]) == (0, 20)
    assert Decimal(status["model_status"]["spent"]) == 20 * CALL_COST
    assert len(assert_money_adds_up(project)) == len(server.requests) == 20
    for _, body in server.requests:
        assert all(record.keys() <= set(SHOWN_COLUMNS) for record in parse_records(body))
        assert "Same business?" in body["messages"][0]["content"]
    answers = project.download_csv("answers")
    assert {(answer["worker"], answer["origin"]) for answer in answers} == {(MODEL_WORKER, "model")}
    explanation = project.get("/explanation", left=answers[0]["left"], right=answers[0]["right"])
    [vote] = explanation["direct"]["answers"]
    assert (vote["name"], vote["is_model"], vote["reason"]) == ("small", True, server.reason)

    harness.restart_process()
    project.patch(model=MODEL | {"max_answers": 25})
    project.post("start?confirm=true" if project.get()["state"] == "draft" else "resume")
    harness.run_until_state(project)
    assert len({json.dumps(body) for _, body in server.requests}) == len(server.requests) == 25

    harness.api.call("DELETE", project.path)
    harness.advance_and_run()
    assert len(project.list_items("model-calls")) == 25


def test_erasing_a_record_erases_the_reasons_that_may_quote_it(harness, server):
    server.reason = "Both are called Quarrenden."
    project = start_project(harness, max_answers=1)
    harness.run_until_state(project)
    assert b"Quarrenden" in read_stored_bytes(harness)

    [answer] = project.list_items("answers")
    harness.api.call("DELETE", f"{project.path}/records/{answer['left']}")
    harness.advance_and_run()
    assert_not_stored(harness, "Quarrenden")
    assert len(assert_money_adds_up(project)) == len(server.requests) == 1


def test_a_model_added_to_a_finished_project_needs_confirmation(harness, server):
    project = harness.api.create_project(RECORDS[:30], crowd="none")
    project.post("start")
    harness.run_until_state(project)

    assert project.patch(budget="1", model=MODEL)["state"] == "draft"
    harness.advance_and_run()
    for action in ("resume", "start"):
        assert harness.api.request("POST", f"{project.path}/{action}").status_code == 409
    assert not server.requests


def test_a_stop_waits_for_the_call_in_flight_and_keeps_its_answer(harness, server):
    project = start_project(harness, concurrency=1)
    harness.run_due_steps(without=["ask_model"])
    server.faults.append("hang")
    with ThreadPoolExecutor() as executor:
        executor.submit(steps.run_step, harness.context, "ask_model", project.id)
        try:
            wait_until(lambda: server.billed_requests)
            project.post("stop")
            harness.run_due_steps(without=["ask_model"])
            assert project.get()["state"] == "stopping"
            assert [call["state"] for call in assert_money_adds_up(project)] == ["reserved"]
        finally:
            server.release_event.set()
    assert harness.run_until_state(project)["model_status"]["answers"] == len(server.requests) == 1


def test_a_model_that_guesses_is_stopped(harness, server):
    rng = random.Random(0)
    server.is_match = lambda *_: rng.random() < 0.7
    project = start_project(harness, max_answers=1000, concurrency=1)
    assert "no better than chance" in harness.run_until_state(project)["model_status"]["stop_reason"]


def test_people_are_asked_after_the_model_and_audits_use_only_people(harness, server):
    project = create_project(harness, crowd="team")
    worker = project.post("workers", name="Ann")
    project.post("start?confirm=true")
    harness.run_due_steps(without=["ask_model"])
    assert (project.get()["open_hits"], project.list_items("questions")) == (0, [])

    harness.run_due_steps()
    assert harness.answer_hit(project, worker, EXAMPLE.truth) > 0
    project.post("audits", answers=30)
    for _ in range(3):
        harness.advance_and_run()
        harness.answer_hit(project, worker, EXAMPLE.truth)
    project.post("stop")
    harness.run_until_state(project)

    assert {
        answer["worker"] for answer in project.download_csv("answers") if answer["origin"] == "audit"
    } == {worker["id"]}
    assert len(server.requests) == 20
    harness.assert_settled()


def test_the_model_stops_before_the_worst_case_exceeds_the_budget(harness, server):
    project = start_project(harness, budget="0.01")
    status = harness.run_until_state(project)

    calls = assert_money_adds_up(project)
    assert "budget" in status["model_status"]["stop_reason"]
    assert 0 < len(calls) == len(server.requests) < 20
    assert len(calls) * CALL_COST + max(Decimal(call["max_cost"]) for call in calls) > Decimal("0.01")


def test_retry_after_is_honoured_across_a_restart_and_costs_nothing(harness, server):
    server.faults.append(build_error(429, "slow down", **{"Retry-After": "600"}))
    project = start_project(harness, concurrency=1)
    harness.run_due_steps()
    harness.restart_process()
    harness.advance_clock(300)
    steps.STEPS["ask_model"](harness.context, project.id)
    assert len(server.requests) == 1
    assert "slow down" in project.get()["model_status"]["error"]

    harness.advance_clock(300)
    assert Decimal(harness.run_until_state(project)["model_status"]["spent"]) == 20 * CALL_COST


def test_a_lost_reply_is_charged_at_its_worst_case(harness, server):
    server.faults.append("drop")
    project = start_project(harness)
    status = harness.run_until_state(project)

    [lost_call] = [call for call in assert_money_adds_up(project) if call["state"] == "lost"]
    assert Decimal(lost_call["cost"]) == Decimal(lost_call["max_cost"]) > CALL_COST
    assert (status["model_status"]["answers"], status["model_status"]["lost_calls"]) == (20, 1)


@pytest.mark.parametrize(
    ("fault", "expected_reason"),
    [
        (build_error(401, "wrong key"), "HTTP 401: wrong key"),
        (
            build_error(400, "unknown parameter"),
            "every request was rejected with HTTP 400: unknown parameter",
        ),
        (build_error(503, "overloaded"), "8 consecutive attempts failed: HTTP 503: overloaded"),
        (build_completion("", "length"), "exceeded max_output_tokens"),
        (build_completion("", usage=(150, 1000)), "more tokens than were reserved"),
    ],
)
def test_a_lasting_failure_pauses_with_the_reason(harness, server, fault, expected_reason):
    server.choose_fault = lambda: fault
    project = start_project(harness)
    assert expected_reason in harness.run_until_state(project, "paused")["reason"]

    server.choose_fault = lambda: None
    project.post("resume")
    assert harness.run_until_state(project)["model_status"]["answers"] == 20
    assert_money_adds_up(project)


def test_a_pair_that_is_always_rejected_becomes_cannot_tell(harness, server):
    def reject_first_pair():
        return build_error(400, "filtered") if server.requests[-1][1] == server.requests[0][1] else None

    server.choose_fault = reject_first_pair
    project = start_project(harness, concurrency=1)
    harness.run_until_state(project)
    assert [answer["same"] for answer in project.list_items("answers")].count(None) == 1


def test_uploaded_images_are_sent_only_if_the_option_is_set(harness, server):
    server.is_match = lambda *_: True
    for sends_images in (False, True):
        records = [record | {"photo": "0.png"} for record in EXAMPLE.records]
        model = MODEL | {"max_answers": 1, "images": sends_images}
        project = harness.api.create_project(records, crowd="none", budget="1", model=model)
        project.upload("media", build_zip({"0.png": draw_scene(0)}), "photos.zip")
        project.post("start?confirm=true")
        harness.run_until_state(project)
        body = json.dumps(server.requests.pop()[1])
        assert (body.count("data:image/jpeg"), "0.png" in body) == (2 * sends_images, False)


def test_the_budget_holds_under_faults_and_kills(server, database_url, tmp_path):
    rng = random.Random(0)
    server.choose_fault = lambda: rng.choice(["throttle", "drop", "malformed", *[None] * 9])
    with start_harness(database_url, tmp_path, model_url=server.url) as harness:
        project = start_project(harness, budget="0.06", max_answers=1000, concurrency=1)
        database_engine = harness.context.database.engine
        kill_count = 0
        while project.get()["state"] != "finished":
            commits = iter(range(rng.randint(5, 40) + kill_count))

            def kill_before_commit(_connection, commits=commits):
                if next(commits, None) is None:
                    raise SimulatedKill

            harness.advance_clock(200)
            event.listen(database_engine, "commit", kill_before_commit)
            with suppress(SimulatedKill):
                harness.run_due_steps()
            event.remove(database_engine, "commit", kill_before_commit)
            harness.restart_process()
            kill_count += 1
            assert kill_count < 100, project.get()
            calls = assert_money_adds_up(project)
            charged_count = sum(call["state"] != "released" for call in calls)
            assert len(server.billed_requests) <= charged_count

        status = project.get()["model_status"]
        assert status["lost_calls"] > 0 == Decimal(status["reserved"])
        assert charged_count <= status["answers"] + status["lost_calls"]
        assert len(server.billed_requests) * CALL_COST <= Decimal(status["spent"]) <= Decimal("0.06")
