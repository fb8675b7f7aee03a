"""The product as real processes: `perc serve`, or the commands and settings of docker-compose.yml."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import requests
import yaml
from dotenv import dotenv_values

from perc_cli.configuration import generate_secrets
from tests.support.client import Client
from tests.support.servers import find_free_port, wait_until

PERC = str(Path(sys.executable).with_name("perc"))
COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]


class Process:
    def __init__(self, arguments, environment, log):
        self.command, self.log = [PERC, *map(str, arguments)], log
        self.environment = os.environ | environment
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, env=self.environment, stdout=log, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def kill_and_restart(self):
        self.kill()
        self.start()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def wait_until_serving(self, url):
        def is_serving():
            assert self.process.poll() is None, self.log.read_text()
            return requests.get(url, timeout=5).ok

        wait_until(is_serving, 300, ignored_errors=requests.RequestException)


@contextmanager
def run_embedded(directory, port=None, **environment):
    port = port or find_free_port()
    process = Process(
        ["serve", "--port", port, "--data-dir", directory], environment, directory.with_suffix(".log")
    )
    try:
        process.port, url = port, f"http://127.0.0.1:{port}"
        process.wait_until_serving(f"{url}/healthz")
        process.api = Client(url, dotenv_values(directory / "secrets.env")["PERC_API_TOKEN"])
        yield process
    finally:
        process.kill()


class ComposeStack:
    """Each service of the Compose file as a local process, with its hosts swapped for loopback ports."""

    def __init__(self, database_url, broker_url, directory, overrides):
        self.directory, self.processes = directory, {}
        self.ports = {"8000": str(find_free_port()), "8001": str(find_free_port())}
        self.url, self.marketplace_url = (f"http://127.0.0.1:{port}" for port in self.ports.values())
        self.variables = dict(
            line.split("=") for line in generate_secrets("POSTGRES_PASSWORD", "REDIS_PASSWORD").split()
        )
        self.variables |= {
            "PERC_MTURK_ENDPOINT": self.marketplace_url,
            "AWS_ACCESS_KEY_ID": self.variables["PERC_MARKETPLACE_ACCESS_KEY"],
            "AWS_SECRET_ACCESS_KEY": self.variables["PERC_MARKETPLACE_SECRET_KEY"],
            **overrides,
        }
        self.addresses = {"PERC_DATABASE_URL": database_url, "PERC_BROKER_URL": broker_url}
        self.api = Client(self.url, self.variables["PERC_API_TOKEN"])

    def environment(self, service):
        def interpolate_value(name, value):
            if value is None:
                return self.variables.get(name, "")
            value = re.sub(r"\$\{(\w+):[?-](.*?)\}", lambda m: self.variables.get(m[1], m[2]), value)
            return re.sub(r"//[\w.]+:(800[01])$", lambda m: f"//127.0.0.1:{self.ports[m[1]]}", value)

        declared = COMPOSE[service]["environment"].items()
        return {name: self.addresses.get(name) or interpolate_value(name, value) for name, value in declared}

    def start(self, service, name=None):
        replacements = self.ports | {"0.0.0.0": "127.0.0.1"}
        command = [replacements.get(word, word) for word in COMPOSE[service]["command"]]
        name = name or service
        self.processes[name] = Process(command, self.environment(service), self.directory / f"{name}.log")
        return self.processes[name]

    def run(self, *arguments):
        environment = os.environ | self.environment("web") | {"COLUMNS": "200"}
        return subprocess.run([PERC, *arguments], env=environment, capture_output=True, text=True)

    def wait_until_serving(self):
        self.processes["web"].wait_until_serving(f"{self.url}/readyz")
        self.processes["marketplace"].wait_until_serving(f"{self.marketplace_url}/healthz")

    def read_logs(self):
        return "".join(process.log.read_text() for process in self.processes.values())


@contextmanager
def run_composed(database_url, broker_url, directory, workers=1, **variables):
    stack = ComposeStack(database_url, broker_url, directory, variables)
    try:
        assert stack.start("migrate").process.wait() == 0, stack.read_logs()
        del stack.processes["migrate"]
        for service in ("web", "sweep", "marketplace"):
            stack.start(service)
        for number in range(workers):
            for service in ("worker", "engine"):
                stack.start(service, f"{service}{number}")
        stack.wait_until_serving()
        yield stack
    finally:
        for process in stack.processes.values():
            process.kill()
