"""How time and memory grow with ten times the rows, columns, answers or rounds: python -m benchmarks.growth.

Each case runs in a new process, in the library and through an embedded service. Memory is the rise of the
largest process's peak over that of a warmed-up idle one.
"""

from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.features.measurement import Measurement, Meter
from perc import Resolver
from perc.examples import generate
from tests.support.deployment import run_embedded
from tests.support.servers import wait_until

SEED = 7070  # used nowhere else
TIMEOUT_SECONDS = 3600
WORKER_COUNT, ERROR_RATE = 20, 0.1

Rows = list[dict]


class Case(NamedTuple):
    row_count: int = 5000
    column_count: int = 6
    answer_count: int = 0  # in each round
    round_count: int = 0


CASES = {
    "10,000 to 100,000 rows": (Case(10_000), Case(100_000)),
    "12 to 120 columns": (Case(column_count=12), Case(column_count=120)),
    "10,000 to 100,000 answers": (Case(10_000, 6, 10_000, 1), Case(10_000, 6, 100_000, 1)),
    "20 to 200 rounds": (Case(2000, 6, 10, 20), Case(2000, 6, 10, 200)),
}


def build_inputs(case: Case) -> tuple[Rows, list[Rows]]:
    """Return the records, and each round's answers. An entity's records mostly agree in further columns."""
    example, rng = generate(case.row_count, SEED), Random(SEED)
    records, truth = example.records, example.truth
    for group in range(1, case.column_count // 6):
        donors = generate(case.row_count, SEED + group).records
        for record in records:
            donor = donors[int(truth[record["id"]][1:]) - 1]
            cells = {
                f"{name} {group}": cell * (rng.random() > 0.3) for name, cell in donor.items() if name != "id"
            }
            record.update(cells)
    ids = [record["id"] for record in sorted(records, key=lambda record: record["name"].lower())]

    def draw_answer() -> dict:
        index = rng.randrange(len(ids) - 10)
        left, right = ids[index], ids[index + rng.randint(1, 10)]
        is_same = (truth[left] == truth[right]) != (rng.random() < ERROR_RATE)
        return {
            "left": left,
            "right": right,
            "worker": f"w{rng.randrange(WORKER_COUNT)}",
            "answer": int(is_same),
        }

    return records, [[draw_answer() for _ in range(case.answer_count)] for _ in range(case.round_count)]


def measure_case(meter: Meter, start: Callable, run_round: Callable, case: Case) -> Measurement:
    """Measure the rounds if `case` has any, and otherwise the start."""
    records, rounds = build_inputs(case)
    start(generate(100).records)
    meter.measure_once("idle", lambda: None)
    project = meter.measure_once("case", lambda: start(records))
    if rounds:
        meter.measure_once("case", lambda: [run_round(project, answers) for answers in rounds])
    seconds, megabytes = meter.measurements["case"]
    return Measurement(seconds, megabytes - meter.measurements["idle"].megabytes)


def measure_library(case: Case) -> Measurement:
    def start(records: Rows) -> Resolver:
        resolver = Resolver(records)
        resolver.labels()
        return resolver

    def run_round(resolver: Resolver, answers: Rows) -> None:
        for row in answers:
            resolver.tell(row["left"], row["right"], worker=row["worker"], same=bool(row["answer"]))
        for pair in resolver.ask(10):
            resolver.release(*pair)

    return measure_case(Meter(), start, run_round, case)


def measure_service(case: Case) -> Measurement:
    def start(records: Rows):
        project = service.api.create_project(crowd="team")
        project.upload("records", records)
        project.post("start")
        wait_until(lambda: project.get()["round"], TIMEOUT_SECONDS)
        return project

    def run_round(project, answers: Rows) -> None:
        project.upload("answers", answers)
        wait_until(lambda: project.get("/progress")["applied"], TIMEOUT_SECONDS)

    with TemporaryDirectory() as directory, run_embedded(Path(directory, "data")) as service:
        return measure_case(Meter(service.process.pid), start, run_round, case)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a word of the cases to run, such as columns")
    keyword = parser.parse_args().only
    selected = {name: cases for name, cases in CASES.items() if keyword in name}
    for name, cases in selected.items():
        for interface, measure in {"library": measure_library, "service": measure_service}.items():
            with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as executor:
                small, large = executor.map(measure, cases)
            ratios = large.seconds / small.seconds, large.megabytes / small.megabytes
            print(
                f"| {name} | {interface} | {small} | {large} | {ratios[0]:.1f} | {ratios[1]:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
