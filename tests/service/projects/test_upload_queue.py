"""A file that a worker imports has the same outcome as one that its request does."""

import pytest

from perc.model.executor import Progress
from service import steps
from service.errors import EngineMemoryError
from service.scheduling import jobs
from service.scheduling.progress import ProgressReporter
from service.web import large_uploads
from tests.support.storage import assert_not_stored

VALID, REPEATED_ID = b"id,name\n1,Ann\n2,Bob\n", b"id,name\n3,Quarrenden\n3,Cy\n"


def post_file(project, data, **form):
    files = {"file": ("people.csv", data)}
    return project.client.request("POST", f"{project.path}/records", files=files, data=form)


def test_queued_files_are_imported_in_order_and_once(harness, monkeypatch):
    monkeypatch.setattr("perc_db.bulk.PART_BYTES", 8)
    project = harness.api.create_project()
    reply = post_file(project, VALID, wait=False)
    assert (reply.status_code, reply.json()["upload"]["state"]) == (202, "pending")
    post_file(project, b"id,name\n2,Bobby\n", wait=False, on_conflict="update")
    assert harness.api.request("POST", f"{project.path}/start").status_code == 409
    harness.run_due_steps()
    steps.STEPS["import"](harness.context, project.id)
    status = project.get()
    assert (status["records"], status["progress"], status["upload"]["state"]) == (2, None, "done")
    assert status["upload"]["changes"] == {"new": 0, "changed": 1, "unchanged": 0, "removed": 0}

    post_file(project, REPEATED_ID, wait=False)
    harness.run_due_steps()
    assert "duplicate id '3'" in project.get()["upload"]["error"]
    assert_not_stored(harness, "Quarrenden")


def test_a_large_file_gets_the_reply_of_a_small_one_even_without_a_worker(sqlite_harness, monkeypatch):
    def list_replies():
        project = sqlite_harness.api.create_project()
        replies = [post_file(project, data) for data in (VALID, VALID, REPEATED_ID, b"a," * 2000)]
        project.post("start")
        return [(reply.status_code, reply.json().get("changes") or reply.json()) for reply in replies]

    expected = list_replies()
    assert [status for status, _ in expected] == [200, 422, 422, 413]
    for name in ("MAX_INLINE_BYTES", "WORKER_TIMEOUT_SECONDS", "POLL_SECONDS"):
        monkeypatch.setattr(large_uploads, name, 0)
    assert list_replies() == expected


def test_an_import_past_the_memory_limit_fails_alone(sqlite_harness, monkeypatch):
    def exhaust_memory(*_, **__):
        raise EngineMemoryError("Too little memory.")

    project = sqlite_harness.api.create_project()
    post_file(project, VALID, wait=False)
    with monkeypatch.context() as patch:
        patch.setattr("service.datasets.upload_files.read_records", exhaust_memory)
        sqlite_harness.run_due_steps()
    status = project.get()
    assert (status["upload"]["error"], status["engine_suspended"]) == ("Too little memory.", False)


def test_the_status_shows_the_progress_of_a_running_step(sqlite_harness):
    project, context = sqlite_harness.api.create_project(), sqlite_harness.context
    post_file(project, VALID, wait=False)
    lock, reporter = (
        jobs.JobLock(context, "import", project.id),
        ProgressReporter(context, project.id, "import"),
    )
    assert lock.acquire()
    reporter(Progress("Reading", 0))
    assert project.get()["progress"] is None
    sqlite_harness.advance_clock(1000)
    reporter(Progress("Storing", 0.25))
    expected = {"stage": "Storing", "fraction": 0.25, "seconds_left": pytest.approx(3000, rel=0.1)}
    assert project.get()["progress"] == expected
    lock.release(None)
    assert project.get()["progress"] is None
