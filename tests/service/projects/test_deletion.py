"""A deleted project leaves no data behind."""

import stat
from contextlib import closing

import pytest

from perc_db import Database
from service.context import Context
from service.projects import lifecycle
from tests.service.datasets.test_media import build_zip
from tests.support.storage import assert_not_stored, read_stored_bytes

RECORDS = [{"id": f"key{n}", "name": f"Quillfeather {n}", "photo": "a.png"} for n in range(300)]


def test_deletion_removes_records_media_and_names_from_storage(harness):
    project = harness.api.create_project(RECORDS, crowd="team", name="Operation Marzipan")
    project.upload("media", build_zip({"a.png": b"pixel-content"}), "media.zip")
    project.post("workers", name="Zebulon")
    assert b"Quillfeather" in read_stored_bytes(harness)
    harness.api.call("DELETE", project.path)
    harness.run_due_steps()
    assert_not_stored(harness, "Quillfeather", "key299", "pixel-content", "Marzipan", "Zebulon")


def test_a_write_that_races_deletion_is_refused(harness, monkeypatch):
    get_project = Context.get_project

    def delete_after_reading(context, project_id):
        project = get_project(context, project_id)
        if not project.deleted:
            lifecycle.delete_project(harness.context, project_id)
            harness.run_due_steps()
        return project

    for method, path, body in [
        ("POST", "/records", {"files": {"file": ("f.csv", b"id,name\n9,Latecomer")}}),
        (
            "POST",
            "/answers",
            {"files": {"file": ("f.csv", b"left,right,worker,answer\nkey0,key1,Latecomer,1")}},
        ),
        ("POST", "/media", {"files": {"file": ("f.zip", build_zip({"a.png": b"Latecomer"}))}}),
        ("POST", "/workers", {"json": {"name": "Latecomer"}}),
    ]:
        project = harness.api.create_project(RECORDS[:2], crowd="team")
        with monkeypatch.context() as patch:
            patch.setattr(Context, "get_project", delete_after_reading)
            assert harness.api.request(method, project.path + path, **body).status_code == 404, path
    assert harness.api.request("PATCH", project.path, json={"name": "Latecomer"}).status_code == 404
    assert_not_stored(harness, "Latecomer")


def test_the_purge_is_retried_after_a_reader_ends(sqlite_harness):
    project = sqlite_harness.api.create_project(RECORDS, crowd="team")
    with sqlite_harness.context.read(streaming=True) as session:
        session.connection().exec_driver_sql("SELECT count(*) FROM records").all()
        sqlite_harness.api.call("DELETE", project.path)
        sqlite_harness.run_due_steps()
        assert b"Quillfeather" in read_stored_bytes(sqlite_harness)
    sqlite_harness.advance_and_run(60)
    assert_not_stored(sqlite_harness, "Quillfeather")


@pytest.mark.parametrize("exists", [False, True])
def test_only_the_owner_can_read_a_sqlite_database(tmp_path, exists):
    path = tmp_path / "perc.db"
    if exists:
        path.touch()
        path.chmod(0o644)
    with closing(Database(f"sqlite:///{path}")) as database, database.write() as session:
        session.connection().exec_driver_sql("CREATE TABLE example (id)")
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}
    assert modes == dict.fromkeys(["perc.db", "perc.db-wal", "perc.db-shm"], 0o600)
