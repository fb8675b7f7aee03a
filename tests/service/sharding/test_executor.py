"""Chunks give the same results wherever they run, survive lost workers, and leave no artifact behind."""

import stat
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from celery.worker import state as celery_state
from pydantic import SecretStr

from perc.model.columns import TextColumn
from perc_cli import configuration, wiring
from service import steps
from service.scheduling.broker import TaskDispatcher, create_celery
from service.sharding import executor
from service.sharding.artifacts import Artifact, ArtifactStore
from service.sharding.executor import CeleryExecutor
from tests.support.storage import assert_not_stored, read_stored_bytes

SHARED = TextColumn(["Quarrenden", "b", "c", "d"]), np.arange(4) * 10
EXPECTED = [("Quarrenden", [0]), ("b", [10]), ("c", [20]), ("d", [30])]
calls = []
two_threads = threading.Barrier(2)


@pytest.fixture(autouse=True)
def clear_calls():
    calls.clear()


def read_row(shared, index):
    calls.append(index)
    return shared[0][index], shared[1][index : index + 1]


def read_row_with_peer(shared, index):
    two_threads.wait(60)
    return read_row(shared, index)


def start_map(context, project, function=read_row):
    results = CeleryExecutor(context, project.id).map(function, SHARED, range(4))
    return ((text, numbers.tolist()) for text, numbers in results)


def get_directory(harness, project):
    return Path(harness.settings.artifact_url.get_secret_value(), project.id)


def test_a_celery_worker_shares_the_chunks(harness, monkeypatch):
    project, celery = harness.api.create_project(), create_celery(configuration.MEMORY_BROKER)
    context = replace(harness.context, dispatch=TaskDispatcher(celery))
    monkeypatch.setattr(celery_state, "should_stop", None)  # a global, which stopping the worker sets
    monkeypatch.setattr(executor, "OVERDUE_SECONDS", 60)
    with wiring.run_celery_worker(context, celery, threading.Event(), threads=1):
        assert list(start_map(context, project, read_row_with_peer)) == EXPECTED
    assert sorted(calls) == [0, 1, 2, 3]


def test_the_chunk_of_a_killed_worker_is_run_by_the_round(sqlite_harness, monkeypatch):
    project, context = sqlite_harness.api.create_project(), sqlite_harness.context
    monkeypatch.setattr(executor, "OVERDUE_SECONDS", 0)
    results = start_map(context, project)
    first = next(results)
    assert executor._claim_chunk(context, project.id).number == 1
    assert executor.run_chunks(context, project.id) == 2
    assert [first, *results] == EXPECTED
    assert calls == [0, 2, 3, 1]


def test_a_killed_round_repeats_no_finished_chunk(sqlite_harness):
    project, context = sqlite_harness.api.create_project(), sqlite_harness.context
    killed = start_map(context, project)
    assert [next(killed), next(killed)] == EXPECTED[:2]
    assert list(start_map(context, project)) == EXPECTED
    assert calls == [0, 1, 2, 3]


def test_a_round_needs_no_usable_store(sqlite_harness, tmp_path):
    (tmp_path / "file").touch()
    settings = sqlite_harness.settings.model_copy(update={"artifact_url": SecretStr(f"{tmp_path}/file/a")})
    context, project = replace(sqlite_harness.context, settings=settings), sqlite_harness.api.create_project()
    assert list(start_map(context, project)) == EXPECTED
    executor.delete_artifacts(context, project.id)


@pytest.mark.parametrize("is_failing", [False, True])
def test_artifacts_are_private_and_end_with_the_round(sqlite_harness, example, monkeypatch, is_failing):
    project, modes = sqlite_harness.api.create_project(example.records), []
    directory = get_directory(sqlite_harness, project)

    def run_round(context, _project_id):
        next(start_map(context, project))
        modes.append(stat.S_IMODE(directory.stat().st_mode))
        assert not is_failing

    monkeypatch.setitem(steps.STEPS, "decide", run_round)
    project.post("start")
    steps.run_step(sqlite_harness.context, "decide", project.id)
    assert modes == [0o700]
    assert not directory.exists()


@pytest.mark.parametrize("path", ["", "/records/r1"])
def test_deletion_and_erasure_remove_the_artifacts_of_a_killed_round(sqlite_harness, example, path):
    project = sqlite_harness.api.create_project(example.records)
    next(start_map(sqlite_harness.context, project))
    assert b"Quarrenden" in read_stored_bytes(sqlite_harness)
    sqlite_harness.api.call("DELETE", project.path + path)
    sqlite_harness.advance_and_run(without=["decide"])
    assert_not_stored(sqlite_harness, "Quarrenden")


@pytest.mark.parametrize("scheme", ["file", "memory"])
def test_only_a_signed_artifact_is_loaded(sqlite_harness, tmp_path, scheme):
    settings = sqlite_harness.settings.model_copy(
        update={"artifact_url": SecretStr(f"{scheme}://{tmp_path}/a")}
    )
    store = ArtifactStore(settings, "project")
    store.create_directory()
    store.write("name", Artifact.serialize(SHARED))
    texts, numbers = store.read("name", mapped=True)
    assert (texts, numbers.tolist()) == (SHARED[0], [0, 10, 20, 30])
    with pytest.raises(FileNotFoundError, match="not signed"):
        ArtifactStore(settings.model_copy(update={"secret_key": SecretStr("other")}), "project").read("name")
    store.delete_directory()
    assert "name" not in store
