"""Lookups and record changes through `perc serve`: python -m benchmarks.service_changes SET.

SET is a directory with records.csv and truth.csv. 1,000 of its records are held out and looked up, and
so is one record each of about 200 entities that are left out whole.
"""

import random
import statistics
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.parse import quote

from benchmarks.datasets import load_dataset
from tests.support.client import Client, RemoteProject
from tests.support.deployment import run_embedded
from tests.support.servers import wait_until

HELD_OUT_COUNT, ABSENT_ENTITY_COUNT, CHANGE_COUNT = 1000, 200, 100
TIMEOUT_SECONDS = 900


def resolve_records(api: Client, records: list[dict[str, str]]) -> RemoteProject:
    project = api.create_project(records)
    project.post("start")
    project.wait_for_state("finished", TIMEOUT_SECONDS)
    return project


def measure_lookups(project: RemoteProject, queries: list[dict[str, str]], truth: dict[str, str]) -> None:
    """A result is right if most of its entity's records belong to the query's true entity."""
    members: dict[str, Counter[str]] = {}
    for id, entity in project.get_clusters().items():
        members.setdefault(entity, Counter())[truth[id]] += 1
    present = {true_entity for counts in members.values() for true_entity in counts}
    seconds, is_right, is_false_match = [], [], []
    for query in queries:
        started_at = perf_counter()
        items = project.post("match", record={key: query[key] for key in query if key != "id"})["items"]
        seconds.append(perf_counter() - started_at)
        if truth[query["id"]] in present:
            is_right.append(
                bool(items) and members[str(items[0]["entity"])].most_common(1)[0][0] == truth[query["id"]]
            )
        else:
            is_false_match.append(bool(items) and items[0]["probability"] > 0.5)
    percentiles = statistics.quantiles(seconds[1:], n=100)
    median_ms, p95_ms = 1000 * percentiles[49], 1000 * percentiles[94]
    print(f"First lookup {seconds[0]:.1f} s; then median {median_ms:.0f} ms, p95 {p95_ms:.0f} ms")
    print(f"First result right: {sum(is_right)} of {len(is_right)}")
    print(f"Absent entities matched above 0.5: {sum(is_false_match)} of {len(is_false_match)}")


def measure_change(project: RemoteProject, name: str, make_change: Callable[[], object]) -> None:
    started_at = perf_counter()
    make_change()
    stored_at = perf_counter()
    wait_until(lambda: project.get()["up_to_date"], TIMEOUT_SECONDS, interval=0.02)
    request_seconds, round_seconds = stored_at - started_at, perf_counter() - stored_at
    print(f"{name}: stored in {request_seconds:.2f} s, in the result {round_seconds:.2f} s later")


def main(directory: Path) -> None:
    dataset = load_dataset(directory)
    records, truth = dataset.records, dataset.truth
    random.Random(0).shuffle(records)
    absent_entities = {truth[record["id"]] for record in records[HELD_OUT_COUNT:][:ABSENT_ENTITY_COUNT]}
    strangers = {truth[record["id"]]: record for record in records if truth[record["id"]] in absent_entities}
    held_out = records[:HELD_OUT_COUNT]
    stored = [record for record in records[HELD_OUT_COUNT:] if truth[record["id"]] not in absent_entities]
    added, erased, kept = held_out[:CHANGE_COUNT], stored[:CHANGE_COUNT], stored[CHANGE_COUNT:]
    column = next(column for column in records[0] if column != "id")
    updated = [record | {column: record[column][:-1]} for record in kept[:CHANGE_COUNT]]
    with TemporaryDirectory() as data_directory, run_embedded(Path(data_directory, "data")) as service:
        api = service.api
        project = resolve_records(api, stored)
        measure_lookups(project, [*held_out, *strangers.values()], truth)
        measure_change(project, "Add", lambda: project.post("records", records=added))
        measure_change(
            project, "Update", lambda: project.post("records", records=updated, on_conflict="update")
        )
        paths = [f"{project.path}/records/{quote(record['id'], safe='')}" for record in erased]
        measure_change(project, "Erase", lambda: [api.call("DELETE", path) for path in paths])
        final_records = updated + kept[CHANGE_COUNT:] + added
        final_truth = {record["id"]: truth[record["id"]] for record in final_records}
        fresh = resolve_records(api, final_records)
        changed_f1, fresh_f1 = project.compute_f1(final_truth), fresh.compute_f1(final_truth)
        print(f"F1 after the changes {changed_f1:.4f}, of a fresh build {fresh_f1:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
