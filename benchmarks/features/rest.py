"""The features of the REST API, in the order of a project's life. Memory is the largest process's."""

from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import quantiles

from benchmarks.features.measurement import Meter, time_call
from tests.support.client import Client, RemoteProject
from tests.support.servers import wait_until

ANSWER_COUNT = 1000
TIMEOUT_SECONDS = 7200


def run_simulation(meter: Meter, api: Client, directory: Path) -> RemoteProject:
    """Run the directory's records.csv and truth.csv to the end, with a simulated crowd."""
    project = api.create_project(
        name=directory.name, crowd="simulated", max_answers=ANSWER_COUNT, max_open_hits=10
    )
    for feature, route, name in (
        ("Preview a file", "records/sample", "records"),
        ("Import records", "records", "records"),
        ("Import truth", "truth", "truth"),
    ):
        meter.measure_once(feature, partial(project.upload, route, (directory / f"{name}.csv").read_bytes()))
    meter.measure_median("Quote", partial(project.get, "/quote"))
    meter.measure_once("Start", partial(project.post, "start"))

    latencies: list[float] = []

    def poll_status(target: str) -> None:
        def has_reached_target() -> bool:
            latencies.append(time_call(lambda: status.update(project.get())))
            return bool(status["round"]) if target == "round" else status["state"] == target

        wait_until(has_reached_target, TIMEOUT_SECONDS, interval=0.2)

    status: dict = {}
    meter.measure_once("Start, to the first round", partial(poll_status, "round"))
    meter.measure_once(f"Rehearse up to {ANSWER_COUNT:,} answers", partial(poll_status, "finished"))
    meter.record_measurement(
        "Status meanwhile, 95th percentile", quantiles(latencies, n=20, method="inclusive")[-1]
    )
    return project


def measure_reading(meter: Meter, project: RemoteProject) -> None:
    middle_round = project.get()["round"]["number"] // 2
    largest_entity = project.get("/graph/entities")["items"][0]["entity"]
    first, *_, last = project.get("/graph/records", entity=largest_entity)["items"]
    for feature, path, query in (
        ("Status", "", {}),
        ("Graph", "/graph", {}),
        ("Slider: graph at an earlier round", "/graph", {"round": middle_round}),
        ("Slider: entities at an earlier round", "/graph/entities", {"round": middle_round, "limit": 50}),
        ("Slider: answers at an earlier round", "/graph/answers", {"round": middle_round, "limit": 50}),
        ("Search for a record's word", "/graph", {"q": first["fields"][0][1].split()[0]}),
        ("Search for a word that no record has", "/graph", {"q": "zzyzx"}),
        ("Review list", "/review", {}),
        ("Explain the largest entity", f"/entities/{largest_entity}", {}),
        ("Explain a pair", "/explanation", {"left": first["id"], "right": last["id"]}),
        ("Workers", "/workers", {}),
        ("Forecast", "/forecast", {}),
    ):
        meter.measure_median(feature, partial(project.get, path, **query))
    for name in ("clusters", "merged", "answers", "questions"):
        meter.measure_median(
            f"Export {name}.csv", partial(_download_export, project, f"{name}.csv"), repeat_count=3
        )
    meter.measure_once(
        "Export with confidences", partial(_download_export, project, "clusters.csv?confidence=true")
    )
    meter.measure_once("Export clusters.xlsx", partial(_download_export, project, "clusters.xlsx"))
    meter.measure_median("Look up a record", partial(project.post, "match", record=dict(first["fields"])))


def measure_changes(meter: Meter, project: RemoteProject, directory: Path) -> None:
    ids = [record["id"] for record in project.get("/records", limit=102)["items"]]
    answers = [{"left": a, "right": b, "worker": "ann", "answer": "no"} for a, b in pairwise(ids[1:])]

    def wait_until_applied() -> None:
        wait_until(lambda: project.get("/progress")["applied"], TIMEOUT_SECONDS)

    def wait_until_sampled() -> None:
        wait_until(lambda: project.get("/audits/1")["state"] != "waiting", TIMEOUT_SECONDS)

    meter.measure_once("Override", partial(project.post, "overrides", kind="merge", records=ids[:2]))
    meter.measure_once("Override, until the result shows it", wait_until_applied)
    meter.measure_once("Import 100 answers", partial(project.upload, "answers", answers))
    meter.measure_once("A round, which takes those in", wait_until_applied)
    project.patch(max_answers=None)
    meter.measure_once("Audit", partial(project.post, "audits", answers=300))
    meter.measure_once("Audit, until its sample is drawn", wait_until_sampled)
    project.post("stop")
    project.wait_for_state("finished", TIMEOUT_SECONDS)
    record = dict(project.get("/records", limit=1)["items"][0]["fields"]) | {"id": ids[2]}
    meter.measure_once(
        "Update a record", partial(project.post, "records", records=[record], on_conflict="update")
    )
    meter.measure_once("Update, until the result shows it", wait_until_applied)
    meter.measure_once(
        "Erase a record", partial(project.client.call, "DELETE", f"{project.path}/records/{ids[3]}")
    )
    meter.measure_once("Erase, until the result shows it", wait_until_applied)
    meter.measure_once(
        "Append a tenth", partial(project.upload, "records", (directory / "more.csv").read_bytes())
    )
    meter.measure_once("Append, until the result shows it", wait_until_applied)


def _download_export(project: RemoteProject, name: str) -> None:
    project.client.request("GET", f"{project.path}/{name}").raise_for_status()
