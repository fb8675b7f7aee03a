"""With the database's disk full, readiness fails, and requests and projects say why."""

from contextlib import contextmanager

import requests
from sqlalchemy import event, text

from perc_db import disk
from service.errors import DISK_FULL_MESSAGE

POSTGRES_TRIGGERS = """
CREATE FUNCTION refuse_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
CREATE FUNCTION refuse_table() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
CREATE TRIGGER full_disk BEFORE INSERT ON records EXECUTE FUNCTION refuse_row();
CREATE EVENT TRIGGER full_disk ON ddl_command_end WHEN TAG IN ('CREATE TABLE AS')
    EXECUTE FUNCTION refuse_table()
"""


@contextmanager
def simulate_full_disk(database, monkeypatch):
    """Make the database raise its own disk-full error when it stores records."""

    def limit_pages(connection, _record):
        connection.execute("PRAGMA max_page_count = 1")  # raised to the file's present size

    if database.is_sqlite:
        with monkeypatch.context() as patch:
            patch.setattr(disk, "MIN_FREE_BYTES", 1 << 62)
            database.close()
            event.listen(database.engine, "connect", limit_pages)
            yield
            event.remove(database.engine, "connect", limit_pages)
            database.close()
    else:
        with database.write() as session:
            session.execute(text(POSTGRES_TRIGGERS))
        yield
        with database.write() as session:
            session.execute(text("DROP FUNCTION refuse_row, refuse_table CASCADE"))


def test_a_full_disk_is_reported_until_space_is_freed(harness, example, monkeypatch):
    monkeypatch.setattr(disk, "PROBE_INTERVAL_SECONDS", 0)
    project = harness.api.create_project(example.records, crowd="team")
    project.post("start")
    harness.advance_clock(10)  # no step has been able to run
    upload = {"file": ("more.csv", "id,name\n" + "".join(f"n{n},{'x' * 500}\n" for n in range(500)))}

    def upload_records():
        return harness.api.request("POST", f"{project.path}/records", files=upload)

    with simulate_full_disk(harness.context.database, monkeypatch):
        for reply in (requests.get(f"{harness.url}/readyz"), upload_records()):
            assert (reply.status_code, reply.json()["error"]) == (503, DISK_FULL_MESSAGE)
        assert requests.get(f"{harness.url}/healthz").ok
        assert project.get()["problem"] == DISK_FULL_MESSAGE
    assert requests.get(f"{harness.url}/readyz").ok
    assert upload_records().ok
    assert project.get()["records"] == len(example.records) + 500
