"""The examples in the docs of ce6af69, frozen in `ce6af69/docs`, still run."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import requests
from dotenv import dotenv_values
from openpyxl import Workbook

from marketplace.config import Account
from service.annotation.worker_client import WorkerClient
from tests.support.client import Client, encode_csv
from tests.support.deployment import COMPOSE
from tests.support.harness import start_harness
from tests.support.servers import find_free_port, find_program, wait_until
from tests.tables.file_builders import build_zip
from tests.upgrade.release import RECORDS, TRUTH, read_examples


def find_command(page, prefix):
    """Return the line of the shell examples of `page` that starts with `prefix`."""
    (line,) = [line for line in "".join(read_examples(page, "sh")).splitlines() if line.startswith(prefix)]
    return line


def build_shell_options(script, directory, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {
        "args": ["bash", "-euc", script],
        "cwd": directory,
        "env": os.environ | {"PATH": path, **variables},
    }


def run_script(script, directory, **variables):
    options = build_shell_options(script, directory, **variables)
    return subprocess.run(**options, stdout=subprocess.PIPE, text=True, check=True).stdout


def run_shell_examples(page, directory):
    run_script("\n".join(read_examples(page, "sh")), directory)


@contextmanager
def start_script(script, directory):
    """Yield the script's output lines, and end its process group on exit."""
    options = build_shell_options(script, directory)
    with subprocess.Popen(**options, stdout=subprocess.PIPE, text=True, start_new_session=True) as shell:
        try:
            yield shell.stdout
        finally:
            os.killpg(shell.pid, signal.SIGKILL)


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_library_examples_run(capsys):
    exec("\n".join(read_examples("library", "python")), {})
    assert capsys.readouterr().out.startswith('"1 is 3" contradicts earlier decisions: 1 is 2; 2 is not 3\n')


def test_the_file_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("crm.csv").write_bytes(encode_csv([record | {"updated": "2024-01-15"} for record in RECORDS]))
    workbook = Workbook()
    workbook.active.append(["id", "Company", "phone"])
    workbook.active.append([1, RECORDS[0]["name"], RECORDS[0]["phone"]])
    workbook.save("shop.xlsx")

    run_shell_examples("files", tmp_path)
    clusters = read_rows(tmp_path / "clusters.csv")
    assert [row["id"] for row in clusters] == [*(f"crm:{id}" for id in TRUTH), "shop:1"]
    assert len(read_rows(tmp_path / "merged.csv")) == len({row["entity"] for row in clusters})

    variables = {}
    exec(*read_examples("files", "python"), variables)
    assert variables["entities"].keys() == TRUTH.keys()


def test_the_comparison_examples_run(tmp_path):
    ids = list(TRUTH)[:6]
    votes = [
        {"left": left, "right": right, "worker": "ann", "answer": int(TRUTH[left] == TRUTH[right])}
        for left in ids
        for right in ids
        if left < right
    ]
    (tmp_path / "records.csv").write_bytes(encode_csv(RECORDS[:6]))
    (tmp_path / "truth.csv").write_bytes(encode_csv([{"id": id, "entity": TRUTH[id]} for id in ids]))
    (tmp_path / "answers.csv").write_bytes(encode_csv(votes))
    run_shell_examples("algorithms", tmp_path)
    assert {row["strategy"] for row in read_rows(tmp_path / "comparison.csv")} == {"perc", "random"}


def test_the_marketplace_examples_run(tmp_path, capsys):
    balance_example, link_example = read_examples("marketplace", "python")
    with start_harness(f"sqlite:///{tmp_path}/perc.db", tmp_path) as harness:
        secrets = dotenv_values(tmp_path / "secrets.env")
        keys = {key: secrets[f"PERC_MARKETPLACE_{key.upper()}"] for key in ("access_key", "secret_key")}
        exec(balance_example.replace("http://127.0.0.1:8000", harness.url), dict(keys))
        assert float(capsys.readouterr().out) > 0

        variables = {"account": Account("sandbox", **keys, charges_fees=True, balance_cents=None)}
        exec(
            link_example.replace('link("https://example.org', f'invitation = link("{harness.url}'), variables
        )
        assert "Ann" in requests.get(variables["invitation"], timeout=120).text


def test_the_readme_resolves_a_file(tmp_path):
    (tmp_path / "customers.csv").write_bytes(encode_csv(RECORDS))
    run_script(find_command("readme", "perc resolve"), tmp_path)
    assert [row["id"] for row in read_rows(tmp_path / "clusters.csv")] == list(TRUTH)


def test_the_deployment_example_writes_every_secret_that_compose_requires(tmp_path):
    run_script(find_command("deploying", "perc secrets"), tmp_path)
    required_names = set(re.findall(r"\$\{(\w+):\?\}", json.dumps(COMPOSE)))
    assert required_names == dotenv_values(tmp_path / ".env").keys()


def test_the_mturk_example_runs_and_its_service_accepts_the_media_example(tmp_path):
    find_program("curl", "curl")
    port = find_free_port()
    url, (script,) = f"http://127.0.0.1:{port}", read_examples("crowds", "sh")
    serve_command = find_command("deploying", "perc serve").replace("8000", str(port))
    script = script.replace("8001", str(find_free_port())).replace("perc serve", serve_command)
    with start_script(script, tmp_path) as output:
        invitation = next(output).strip()
        assert next(output).startswith(f"Dashboard: {url}/sign-in")
        wait_until(lambda: requests.get(invitation, timeout=120).ok, ignored_errors=requests.ConnectionError)
        token = dotenv_values(tmp_path / "perc-data" / "secrets.env")["PERC_API_TOKEN"]
        records = [{"id": id, "photo": f"{id}.png"} for id in "ab"]
        project = Client(url, token).create_project(
            records, crowd="mturk", budget="1.00", strategy="random", max_answers=1
        )

        (tmp_path / "photos.zip").write_bytes(build_zip({"a.png": b"pixels", "notes.txt": b"text"}))
        variables = {"PERC_API_TOKEN": token, "PERC_PUBLIC_URL": url, "PROJECT": project.id}
        assert json.loads(run_script(find_command("answering", "curl"), tmp_path, **variables)) == {
            **{"stored": 1, "skipped": ["notes.txt"], "skipped_count": 1},
            **{"missing": ["b.png"], "missing_count": 1},
        }

        project.post("start")
        task_list = wait_until(
            lambda: re.search(r"/tasks/(\w+)/accept", requests.get(invitation).text), 120, interval=0.5
        )
        with WorkerClient(url) as worker_client:
            assert wait_until(lambda: worker_client.accept_hit(invitation, task_list[1]))
            assert worker_client.finish_task(dict.fromkeys(wait_until(worker_client.open_task), "same"))
        assert project.wait_for_state("finished")["budget"]["spent"] == "0.36"
