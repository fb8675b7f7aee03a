"""A round that does less work stores the same as one that does all of it."""

from dataclasses import replace

from perc.auto.scoring.matcher import TableMatcher
from service.projects import lifecycle
from service.resolution import engine_cache, match_probabilities, rounds
from service.scheduling import jobs


def start_project(harness, example):
    project = harness.api.create_project(example.records)
    project.post("start")
    harness.run_until_state(project)
    return project


def test_a_decision_patches_the_probabilities_until_the_next_refresh(harness, example, monkeypatch):
    for name, value in {
        "MIN_PATCHED_RECORD_COUNT": 0,
        "MAX_PATCHED_SHARE": 1,
        "RECORDS_PER_CHUNK": 4,
    }.items():
        monkeypatch.setattr(match_probabilities, name, value)
    monkeypatch.setattr(match_probabilities, "RECORDS_PER_DELAY_SECOND", 0.01)
    project = start_project(harness, example)

    def load_pairs():
        with harness.context.read() as session:
            stored = harness.context.get_project(project.id)
            round, pairs = match_probabilities.load_probabilities(session, stored, list(range(40)))
        return round, sorted(zip(*(column.tolist() for column in pairs), strict=True))

    first_round, initial_pairs = load_pairs()
    ids = [record["id"] for record in example.records]
    left, right, _ = max(initial_pairs, key=lambda pair: pair[2])
    project.post("overrides", kind="never_merge", records=[ids[left], ids[right]])
    harness.run_due_steps()
    round, patched_pairs = load_pairs()
    assert round == first_round
    assert (left, right, 0) in patched_pairs
    harness.advance_and_run(5000)
    assert load_pairs() == (first_round + 1, patched_pairs)


def test_a_round_that_an_erasure_overtakes_keeps_its_engine(sqlite_harness, example, monkeypatch):
    project, compute_result = start_project(sqlite_harness, example), rounds.compute_result
    erased_ids = ["r2"]

    def erase_and_compute(*arguments):
        while erased_ids:
            sqlite_harness.api.call("DELETE", f"{project.path}/records/{erased_ids.pop()}")
        return compute_result(*arguments)

    monkeypatch.setattr(rounds, "compute_result", erase_and_compute)
    monkeypatch.delattr(engine_cache, "_build_engine")
    sqlite_harness.api.call("DELETE", f"{project.path}/records/r1")
    sqlite_harness.run_due_steps()
    assert project.get()["up_to_date"]
    assert set(project.get_clusters()) == set(example.truth) - {"r1", "r2"}


def test_a_rebuilt_engine_appends_to_its_cached_fit(sqlite_harness, example, monkeypatch):
    project, load, loaded_counts = start_project(sqlite_harness, example), TableMatcher.load, []

    def load_and_count(inputs, cache):
        loaded_counts.append(inputs.record_count)
        return load(inputs, cache)

    monkeypatch.setattr(TableMatcher, "load", staticmethod(load_and_count))
    for record, expected_count in (
        (example.records[0] | {"id": "new"}, 40),
        (example.records[1] | {"id": "newer"}, 41),
    ):
        project.post("records", records=[record])
        sqlite_harness.restart_process()
        loaded_counts.clear()
        sqlite_harness.run_due_steps()
        assert loaded_counts[0] == expected_count
    clusters = project.get_clusters()
    assert (clusters["new"], clusters["newer"]) == (clusters["r1"], clusters["r2"])


def test_a_round_is_sent_to_the_worker_that_holds_the_engine_and_then_to_any(harness, example, monkeypatch):
    monkeypatch.setattr(jobs, "MIN_AFFINITY_RECORD_COUNT", 40)
    messages = []
    harness.context = replace(
        harness.context, worker_queue="own", dispatch=lambda *args: messages.append(args)
    )
    project = start_project(harness, example)
    messages.clear()
    lifecycle.request_recluster(harness.context, project.id)
    harness.advance_clock(jobs.RESEND_SECONDS)
    jobs.dispatch_due_jobs(harness.context)
    assert [queue for step, _, queue in messages if step == "decide"] == ["own", None]


def test_probabilities_are_stored_alike_in_one_batch_or_several(sqlite_harness, example, monkeypatch):
    def load_stored_pairs():
        project = sqlite_harness.context.get_project(start_project(sqlite_harness, example).id)
        with sqlite_harness.context.read() as session:
            _, pairs = match_probabilities.load_probabilities(session, project, list(range(40)))
            neighbours = [
                match_probabilities.find_neighbours(session, project, [number]) for number in range(40)
            ]
        return sorted(zip(*(column.tolist() for column in pairs), strict=True)), neighbours

    pairs, neighbours = load_stored_pairs()
    assert len(pairs) > 20
    monkeypatch.setattr(match_probabilities, "RECORDS_PER_BATCH", 7)
    assert load_stored_pairs() == (pairs, neighbours)
