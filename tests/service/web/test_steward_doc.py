"""The walk-through's own commands, run against `perc serve` while the test plays the colleagues."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests

from service.annotation.worker_client import WorkerClient
from tests.support.client import Client, RemoteProject
from tests.support.servers import find_free_port, find_program, wait_until
from tests.upgrade.release import FIXTURE_DIRECTORY

DOC = Path(__file__).parents[3] / "docs" / "steward.md"
TOKEN = "a-token-for-the-walk-through-0123456789"


@contextmanager
def run_process(command, **options):
    with subprocess.Popen(command, start_new_session=True, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def answer_hit(url, link):
    """Answer one HIT by comparing the first word of each name."""
    with WorkerClient(url) as worker_client:
        hit_type = re.search(r"/tasks/(\w+)/accept", requests.get(link, timeout=120).text)
        if hit_type and worker_client.accept_hit(link, hit_type[1]):
            worker_client.open_task()
            brands = {
                pair["field"]: {pair[side][0].split()[0].lower() for side in ("left", "right")}
                for pair in worker_client.task["pairs"]
            }
            worker_client.finish_task(
                {field: "same" if len(words) == 1 else "different" for field, words in brands.items()}
            )


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def read_script(page):
    return "\n".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))


# The released walk-through must keep working too. While the two are equal, they run once.
SCRIPTS = {read_script(FIXTURE_DIRECTORY / "docs" / "steward.txt"): "released", read_script(DOC): "current"}


@pytest.mark.parametrize("script", SCRIPTS, ids=SCRIPTS.get)
def test_the_walk_through_does_what_it_says(tmp_path, script):
    for name in ("curl", "jq"):
        find_program(name, name)
    port = find_free_port()
    url = f"http://127.0.0.1:{port}"
    process_options = {"cwd": tmp_path, "env": os.environ | {"PERC_API_TOKEN": TOKEN, "PERC_PUBLIC_URL": url}}
    api = Client(url, TOKEN)
    with run_process(
        [Path(sys.executable).with_name("perc"), "serve", "--port", str(port)], **process_options
    ):
        wait_until(
            lambda: requests.get(f"{url}/healthz", timeout=120).ok, ignored_errors=requests.ConnectionError
        )
        with run_process(["bash", "-euo", "pipefail", "-c", script], **process_options) as shell:
            deadline = time.monotonic() + 600
            while shell.poll() is None:
                assert time.monotonic() < deadline, api.call("GET", "/projects")
                for project in api.call("GET", "/projects")["items"]:
                    workers = (
                        RemoteProject(api, project["id"]).list_items("workers")
                        if project["open_hits"]
                        else []
                    )
                    for link in filter(None, (worker["link"] for worker in workers)):
                        answer_hit(url, link)
                time.sleep(0.3)
    assert shell.returncode == 0

    overruled = {row["id"]: row["entity"] for row in read_rows(tmp_path / "overruled.csv")}
    assert overruled["crm:3"] != overruled["crm:4"]
    merged = {row["ids"]: row for row in read_rows(tmp_path / "merged.csv")}
    assert set(merged) == {"crm:1 | crm:2 | shop:1", "crm:3 | crm:4", "crm:5 | crm:6", "shop:2"}
    acme = merged["crm:1 | crm:2 | shop:1"]
    assert (acme["entity"], acme["name"], acme["phone"]) == (
        overruled["crm:1"],
        "Acme Tools, Inc.",
        "617 555 0199",
    )
    assert json.loads((tmp_path / "audit.json").read_text())["quality"]["f1"]["high"] == 1
