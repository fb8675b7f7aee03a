"""`perc resolve --model` against a local endpoint, and `--media`."""

import json
from pathlib import Path

import pytest

from perc.examples import generate
from tests.perc_cli.resolve_command import run_resolve, write_records
from tests.support.images import draw_scene, requires_images_extra
from tests.support.language_model import build_error, parse_records, serve_model


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("PERC_IMAGE_MODEL")


@pytest.fixture
def server(monkeypatch):
    with serve_model(is_match=lambda left, right: left["name"][:5] == right["name"][:5]) as server:
        monkeypatch.setenv("PERC_MODEL_URL", server.url)
        monkeypatch.setenv("PERC_MODEL_API_KEY", "secret")
        yield server


def write_shops(record_count):
    """Omit records with a blank name, since a blank cell is not sent."""
    write_records(
        "shops.csv", [record for record in generate(record_count).records if record["name"].strip()]
    )


def test_model_has_no_default_address():
    assert "needs PERC_MODEL_URL" in run_resolve("absent.csv --model small", exit_code=2).stderr


def test_nothing_is_sent_without_the_option(server):
    write_shops(60)
    run_resolve("shops.csv")
    assert not server.requests


def test_a_rerun_after_a_failure_repeats_no_model_call(server):
    write_shops(150)
    arguments = (
        "shops.csv --model small --model-answers 12 --column phone=ignore --model-question 'Same shop?'"
    )
    server.faults.extend(["throttle", *[None] * 5, *[build_error(401, "wrong key")] * 12])
    assert "HTTP 401: wrong key" in run_resolve(arguments, exit_code=2).stderr

    server.faults.clear()
    result = run_resolve(arguments)
    assert "12 model answers, 7 of them new: 1,050 input and 140 output tokens" in result.stderr
    assert run_resolve(arguments).stdout == result.stdout
    assert len({json.dumps(body) for body in server.billed_requests}) == len(server.billed_requests) == 12
    for headers, body in server.requests:
        assert (headers["Authorization"], "Same shop?" in body["messages"][0]["content"]) == (
            "Bearer secret",
            True,
        )
        assert not any({"id", "phone"} & record.keys() for record in parse_records(body))


def test_only_the_chosen_columns_are_sent_and_lost_replies_are_retried(server):
    write_shops(150)
    server.faults.append("drop")
    result = run_resolve("shops.csv --model small --model-answers 4 --model-column name")
    assert "Retrying: no reply arrived" in result.stderr
    assert "to small at 127.0.0.1: name." in result.stderr
    assert [list(record) for body in server.billed_requests for record in parse_records(body)] == [
        ["name"]
    ] * 10


@requires_images_extra
def test_media_embeds_only_images_inside_the_directory(server):
    Path("photos").mkdir()
    Path("outside.png").write_bytes(draw_scene(9))
    names = [f"{scene}-{view}.png" for scene in range(3) for view in range(2)]
    for name in names:
        Path("photos", name).write_bytes(draw_scene(int(name[0]), int(name[2])))
    write_records("photos.csv", [{"id": name, "photo": name} for name in [*names, "../outside.png"]])
    server.is_match = lambda *_: False

    result = run_resolve("photos.csv --media photos --model small --model-answers 5 --model-images")
    assert "1 cells name no image" in result.stderr
    assert {json.dumps(body).count("data:image/jpeg") for _, body in server.requests} == {2}
    assert "none of the images" in run_resolve("photos.csv --media cache", exit_code=2).stderr
