"""Stored segments give the results of a scan, and follow every change to the records."""

from service.datasets import search, search_index
from tests.support.storage import assert_not_stored

NAMES = ["Ottoline Quarrenden", "Zoë Müller", "ann@example.org", "Bob", "Anne Miller"]


def test_the_index_follows_updates_renaming_and_erasure(harness, monkeypatch):
    monkeypatch.setattr(search_index, "RECORDS_PER_SEGMENT", 2)
    project = harness.api.create_project([{"id": f"r{n}", "name": name} for n, name in enumerate(NAMES)])

    def assert_found(expected):
        for _ in ("before the index step", "after it"):
            with harness.context.read() as session:
                stored = harness.context.get_project(project.id)
                assert {
                    text: search.search_records(session, stored, text).numbers for text in expected
                } == expected
                missing = search_index.list_missing_segments(session, stored)
            harness.advance_and_run()
        assert missing == []

    assert_found({"arrend": [0], "MÜLLER": [1], "muller": [1, 4], "n@ex": [2], "@": [2], "ann": [2, 4]})
    project.post("records", records=[{"id": "r3", "name": "Robert"}], on_conflict="update")
    assert_found({"bob": [], "robert": [3]})
    project.patch("/tables", table=None, name="crm")
    assert_found({"crm:r1": [1]})
    harness.api.call("DELETE", f"{project.path}/records/crm:r0")
    assert_found({"quarrenden": [], "zoe": [1]})
    assert_not_stored(harness, "Quarrenden")
