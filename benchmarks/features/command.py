"""The features of the `perc` command, each from a cold start of the process."""

import re
import subprocess
import time
from pathlib import Path

import requests

from benchmarks.features.measurement import (
    REPEAT_COUNT,
    Measurement,
    Measurements,
    Meter,
    read_peak_megabytes,
)
from tests.support.deployment import PERC
from tests.support.servers import wait_until

COMPARE_ARGUMENTS = "compare records.csv --truth truth.csv --strategy auto --seeds 1 --answers 200"


def measure_commands(directory: Path) -> Measurements:
    return {
        "`perc --help`": sorted(_measure_command(directory, "--help") for _ in range(REPEAT_COUNT))[
            REPEAT_COUNT // 2
        ],
        "`perc demo`, to its first round": _measure_demo(),
        "`perc resolve --merged`": _measure_command(
            directory, "resolve records.csv --out clusters.csv --merged merged.csv"
        ),
        "`perc compare`, one run of 200 answers": _measure_command(directory, COMPARE_ARGUMENTS),
    }


def _measure_command(directory: Path, arguments: str) -> Measurement:
    log_path, start_time, peak = directory / "command.log", time.perf_counter(), 0.0
    with log_path.open("w") as output:
        process = subprocess.Popen([PERC, *arguments.split()], cwd=directory, stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, read_peak_megabytes(process.pid))
            time.sleep(0.02)
    if process.returncode:
        raise SystemExit(log_path.read_text())
    return Measurement(time.perf_counter() - start_time, peak)


def _measure_demo() -> Measurement:
    def wait_for_first_round() -> None:
        link = next(match[1] for line in demo.stdout if (match := re.match(r"Dashboard: (\S+)", line)))
        project = session.get(link).url.replace("/projects/", "/api/v1/projects/")
        wait_until(lambda: session.get(project).json()["round"])

    with (
        subprocess.Popen([PERC, "demo"], stdout=subprocess.PIPE, text=True) as demo,
        requests.Session() as session,
    ):
        try:
            meter = Meter(demo.pid)
            meter.measure_once("demo", wait_for_first_round)
        finally:
            demo.terminate()
    return meter.measurements["demo"]
