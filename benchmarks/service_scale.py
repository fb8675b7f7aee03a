"""Generated records through the service, on Postgres and Redis, with single-threaded engine workers.

python -m benchmarks.service_scale 1000000 --workers 2 [--kill helper]   first clusters
python -m benchmarks.service_scale 500000 --changes                      rounds, overrides and appends
"""

import argparse
import csv
import hashlib
import re
import statistics
import threading
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import psycopg

from perc.examples import generate
from perc.metrics import pairwise
from perc.model.arrays import canonicalize_labels
from tests.support.client import encode_csv
from tests.support.deployment import Process, run_composed
from tests.support.servers import Postgres, Redis, wait_until

TIMEOUT_SECONDS = 7200
# The whole table is refitted as the answers double: in rounds 1, 2 and 4 of these.
REPEAT_COUNT, ANSWER_COUNT, APPENDED_COUNT = 7, 100, 1000
KILL_FRACTION = 0.4
SAMPLE_SECONDS, POLL_SECONDS = 2, 0.5  # watching more often would take CPU from the workers


def read_peak_bytes(pid):
    """Return the kernel's high-water mark of resident memory, which misses no peak between samples."""
    match = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(match[1]) if match else 0


class ProcessMonitor:
    """Samples the peak memory and CPU time of some processes and of their descendants."""

    def __init__(self, pids):
        self.roots = {name: psutil.Process(pid) for name, pid in pids.items()}
        self.peak_bytes, self.cpu_seconds = defaultdict(int), {}
        self.stopped = threading.Event()
        threading.Thread(target=self.run_sampling_loop, daemon=True).start()

    def run_sampling_loop(self):
        while not self.stopped.wait(SAMPLE_SECONDS):
            self.take_sample()

    def take_sample(self):
        for name, root in self.roots.items():
            with suppress(psutil.NoSuchProcess, OSError):
                for process in (root, *root.children(recursive=True)):
                    key = name if process is root else f"{name}, largest child"
                    self.peak_bytes[key] = max(self.peak_bytes[key], read_peak_bytes(process.pid))
                    self.cpu_seconds[name, process.pid] = sum(process.cpu_times()[:2])

    def sum_cpu_seconds(self, prefix=""):
        self.take_sample()
        return sum(seconds for (name, _), seconds in [*self.cpu_seconds.items()] if name.startswith(prefix))


def write_dataset(directory, record_count):
    """Write the records, those to append later, and each record's true entity."""
    example = generate(record_count + REPEAT_COUNT * APPENDED_COUNT)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "records.csv").write_bytes(encode_csv(example.records[:record_count]))
    (directory / "appended.csv").write_bytes(encode_csv(example.records[record_count:]))
    np.save(directory / "truth.npy", [int(entity[1:]) for entity in example.truth.values()])


def measure_first_clusters(project, stack, monitor, dataset, kill):
    data, started_at = (dataset / "records.csv").read_bytes(), time.perf_counter()
    project.upload("records", data, wait=False)
    del data
    stage = None

    def poll_status():
        nonlocal stage, kill
        status = project.get()
        assert not status["engine_suspended"], status["problem"]
        assert status["upload"]["state"] != "failed", status["upload"]
        if (progress := status["progress"]) and progress["stage"] != stage:
            stage = progress["stage"]
            print(f"{time.perf_counter() - started_at:7.1f} s  {progress}", flush=True)
        if kill and status["state"] == "running" and progress and progress["fraction"] > KILL_FRACTION:
            kill_worker(stack, monitor, kill)
            kill = None
        return status

    wait_until(lambda: poll_status()["upload"]["state"] == "done", TIMEOUT_SECONDS, interval=POLL_SECONDS)
    imported_at = time.perf_counter()
    project.post("start")
    wait_until(lambda: poll_status()["round"], TIMEOUT_SECONDS, interval=POLL_SECONDS)
    import_seconds, fit_seconds = imported_at - started_at, time.perf_counter() - imported_at
    assert not kill, "the fit ended before a worker could be killed"
    print(f"Upload and import {import_seconds:.1f} s; start to first clusters {fit_seconds:.1f} s")


def kill_worker(stack, monitor, victim):
    """The worker that runs the round holds the largest process."""

    def measure_largest_child(name):
        children = monitor.roots[name].children(recursive=True)
        return max((child.memory_full_info().uss for child in children), default=0)

    names = sorted((name for name in monitor.roots if name.startswith("engine")), key=measure_largest_child)
    name = names[-1 if victim == "round" else 0]
    stack.processes[name].kill()
    print(f"Killed {name}, which ran the {victim}", flush=True)


def report_clusters(database_url, truth):
    with psycopg.connect(database_url) as connection:
        rows = connection.execute("SELECT entity FROM memberships WHERE until IS NULL ORDER BY record")
        labels = canonicalize_labels([entity for (entity,) in rows])
    digest = hashlib.sha256(labels.tobytes()).hexdigest()[:16]
    print(f"Clusters {digest}, F1 {pairwise(labels, truth[: len(labels)]).f1:.4f}")


def measure_changes(project, monitor, dataset, truth):
    """Time each change from its request until the result shows it."""
    with (dataset / "appended.csv").open(newline="") as file:
        appended = list(csv.DictReader(file))

    def prepare_answers(index):
        wait_until(lambda: project.get()["queued_questions"], TIMEOUT_SECONDS)
        pairs = list(dict.fromkeys((item["left"], item["right"]) for item in project.list_items("questions")))
        assert len(pairs) >= ANSWER_COUNT, f"only {len(pairs)} pairs are queued"
        rows = [
            {
                "left": a,
                "right": b,
                "worker": "Ann",
                "answer": int(truth[int(a[1:]) - 1] == truth[int(b[1:]) - 1]),
            }
            for a, b in pairs[:ANSWER_COUNT]
        ]
        return lambda: project.upload("answers", rows)

    def prepare_override(index):
        return lambda: project.post("overrides", kind="merge", records=[f"r{index + 1}", f"r{index + 11}"])

    def prepare_append(index):
        return lambda: project.upload("records", appended[index * APPENDED_COUNT :][:APPENDED_COUNT])

    for name, prepare_change in {
        f"A round of {ANSWER_COUNT} answers": prepare_answers,
        "An override": prepare_override,
        f"Adding {APPENDED_COUNT:,} rows": prepare_append,
    }.items():
        wall_seconds, cpu_seconds = [], []
        for index in range(REPEAT_COUNT):
            make_change = prepare_change(index)
            cpu_before, started_at = monitor.sum_cpu_seconds("engine"), time.perf_counter()
            make_change()
            wait_until(lambda: project.get()["up_to_date"], TIMEOUT_SECONDS, interval=0.02)
            wall_seconds.append(time.perf_counter() - started_at)
            cpu_seconds.append(monitor.sum_cpu_seconds("engine") - cpu_before)
        times = " ".join(f"{seconds:.2f}" for seconds in wall_seconds)
        print(
            f"{name}: median {statistics.median(wall_seconds):.2f} s, in order {times}; "
            f"engine CPU median {statistics.median(cpu_seconds):.2f} s",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("record_count", type=int)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--kill", choices=["helper", "round"], help="kill the worker that runs this, mid-fit")
    parser.add_argument("--changes", action="store_true")
    parser.add_argument("--cache", type=Path, help="a directory that keeps the generated files between runs")
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        directory = Path(name)
        dataset = (args.cache or directory) / str(args.record_count)
        if not (dataset / "truth.npy").exists():
            with ProcessPoolExecutor(1) as pool:  # which returns the generator's memory
                pool.submit(write_dataset, dataset, args.record_count).result()
        with (
            Postgres(durable=True) as postgres,
            Redis() as redis,
            postgres.database() as url,
            run_composed(url, redis.url, directory, 0, PERC_ARTIFACT_URL=f"{name}/artifacts") as stack,
        ):
            run_benchmark(args, stack, postgres.process.pid, dataset)


def run_benchmark(args, stack, postgres_pid, dataset):
    stack.start("worker")
    environment = stack.environment("engine") | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    for name in (f"engine{number}" for number in range(args.workers)):
        command = ["worker", "--only", "engine", "--threads", "1"]
        stack.processes[name] = Process(command, environment, stack.directory / f"{name}.log")
    pids = {name: process.process.pid for name, process in stack.processes.items()}
    monitor, truth = ProcessMonitor(pids | {"postgres": postgres_pid}), np.load(dataset / "truth.npy")
    options = {"crowd": "team", "pairs_per_hit": 20, "max_open_hits": 8} if args.changes else {}
    project = stack.api.create_project(**options)
    try:
        measure_first_clusters(project, stack, monitor, dataset, args.kill)
        report_clusters(stack.addresses["PERC_DATABASE_URL"], truth)
        if args.changes:
            measure_changes(project, monitor, dataset, truth)
    except Exception:
        print(stack.read_logs()[-5000:])
        raise
    monitor.stopped.set()
    monitor.take_sample()
    for name, size in monitor.peak_bytes.items():
        cpu_text = (
            f", CPU with children {monitor.sum_cpu_seconds(name):.0f} s" if name in monitor.roots else ""
        )
        print(f"{name}: peak {size / 1e6:,.0f} MB{cpu_text}")


if __name__ == "__main__":
    main()
