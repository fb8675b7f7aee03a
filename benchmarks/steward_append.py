"""A table loaded as 90% and then 10%, against loading it at once: python -m benchmarks.steward_append SET.

SET is a directory with records.csv and truth.csv. Both runs go through `perc serve`.
"""

import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.datasets import load_dataset
from tests.support.client import Client, RemoteProject
from tests.support.deployment import run_embedded

ANSWER_COUNT, INITIAL_FRACTION = 2000, 0.9
PROJECT_OPTIONS = {"crowd": "simulated", "simulated_crowd": "team", "pairs_per_hit": 20}


def get_entities_by_members(project: RemoteProject) -> dict[frozenset[str], str]:
    members = defaultdict(set)
    for id, entity in project.get_clusters().items():
        members[entity].add(id)
    return {frozenset(ids): entity for entity, ids in members.items()}


def run_to_completion(project: RemoteProject, action: str) -> float:
    project.post(action)
    return float(project.wait_for_state("finished", timeout=1800)["round"]["f1"])


def measure_append(api: Client, records: list[dict[str, str]], truth: dict[str, str]) -> None:
    initial_count = int(INITIAL_FRACTION * len(records))
    initial_truth = {record["id"]: truth[record["id"]] for record in records[:initial_count]}
    project = api.create_project(
        records[:initial_count],
        initial_truth,
        max_answers=int(INITIAL_FRACTION * ANSWER_COUNT),
        **PROJECT_OPTIONS,
    )
    run_to_completion(project, "start")
    before = get_entities_by_members(project)
    project.upload("records", records[initial_count:])
    project.upload("truth", [{"id": id, "entity": entity} for id, entity in truth.items()])
    project.patch(max_answers=ANSWER_COUNT)
    print(f"F1 in two parts: {run_to_completion(project, 'resume'):.4f}")
    after = get_entities_by_members(project)
    grown_entities = {
        ids.intersection(initial_truth): entity for ids, entity in after.items() if ids not in before
    }
    for title, current in (("untouched", after), ("only gained new rows", grown_entities)):
        common_member_sets = before.keys() & current.keys()
        stable_id_count = sum(before[ids] == current[ids] for ids in common_member_sets)
        print(
            f"Of {len(before):,} entities, {len(common_member_sets):,} {title}; "
            f"{stable_id_count:,} of those kept their id"
        )


def main(directory: Path) -> None:
    dataset = load_dataset(directory)
    records, truth = dataset.records, dataset.truth
    with (
        TemporaryDirectory() as temporary_directory,
        run_embedded(Path(temporary_directory, "data")) as service,
    ):
        baseline = service.api.create_project(records, truth, max_answers=ANSWER_COUNT, **PROJECT_OPTIONS)
        print(f"F1 at once: {run_to_completion(baseline, 'start'):.4f}")
        measure_append(service.api, records, truth)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
