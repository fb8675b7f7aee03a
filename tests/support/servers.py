"""Throwaway servers on loopback ports, started from the installed programs."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import redis
from werkzeug.serving import WSGIRequestHandler, make_server


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, timeout=120, ignored_errors=(), interval=0.05):
    deadline = time.monotonic() + timeout
    while True:
        try:
            if result := condition():
                return result
        except ignored_errors:
            pass
        assert time.monotonic() < deadline, f"the condition was not met within {timeout} s"
        time.sleep(interval)


def find_program(name, package, extra_directories=()):
    """Find a program, or skip the test. In CI a missing program is a failure."""
    path = shutil.which(name, path=os.pathsep.join([*map(str, extra_directories), os.environ["PATH"]]))
    if path is None:
        end_test = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        end_test(f"{name} is not installed; on Debian: apt-get install {package}")
    return path


class QuietHandler(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def serve_wsgi(wsgi_app, port=0):
    server = make_server("127.0.0.1", port, wsgi_app, threaded=True, request_handler=QuietHandler)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()


class Server:
    def __enter__(self):
        self.port = find_free_port()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()


class Postgres(Server):
    def __init__(self, durable=False):
        debian_directories = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = Path(find_program("initdb", "postgresql", debian_directories)).resolve().parent
        self.directory = tempfile.TemporaryDirectory(prefix="perc-postgres-")
        self.durable = durable
        self.process_options = {
            "cwd": self.directory.name,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        if os.geteuid() == 0:  # Postgres refuses to run as root
            shutil.chown(self.directory.name, "nobody")
            self.process_options["user"] = "nobody"
        options = ["-D", "data", "-U", "perc", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([self.programs / "initdb", *options], check=True, **self.process_options)

    def start(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-N", "200"]
        options += [] if self.durable else ["-F", "-c", "autovacuum=off"]
        self.process = subprocess.Popen([self.programs / "postgres", *options], **self.process_options)
        wait_until(
            lambda: psycopg.connect(self.url("postgres")), ignored_errors=psycopg.OperationalError
        ).close()

    def __exit__(self, *_):
        self.stop()
        self.directory.cleanup()

    def url(self, name):
        return f"postgresql://perc@127.0.0.1:{self.port}/{name}"

    @contextmanager
    def database(self, template="template1"):
        name = f"test_{uuid.uuid4().hex}"
        self._run(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield self.url(name)
        finally:
            self._run(f"DROP DATABASE {name} WITH (FORCE)")

    def _run(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)


class Redis(Server):
    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command = [find_program("redis-server", "redis-server"), *options]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        wait_until(self.client.ping, ignored_errors=redis.ConnectionError)
