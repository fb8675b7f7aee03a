"""Clients that stop reading a download hold no thread, and their buffers are bounded."""

import http.client
import socket
from contextlib import ExitStack, closing, contextmanager

import pytest
import requests

from perc_cli import http_server
from service.settings import MEGABYTE
from tests.service.datasets.test_media import build_zip
from tests.support.harness import start_harness
from tests.support.servers import wait_until

DOWNLOAD_BYTES = 24 * MEGABYTE  # more than Waitress's default watermark and the socket's buffers


@contextmanager
def serve_app(app):
    listener = http_server.open_listener("127.0.0.1", 0)
    with http_server.run_http_server(app, listener, proxies=0):
        yield listener.getsockname()[1]


@contextmanager
def begin_download(port, path="/"):
    """Yield a response of which only the headers have been read."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.connect()
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        connection.request("GET", path)
        yield connection.getresponse()


def send_large_response(_environ, start_response):
    start_response("200 OK", [("Content-Length", str(DOWNLOAD_BYTES))])
    return (bytes(MEGABYTE) for _ in range(DOWNLOAD_BYTES // MEGABYTE))


def test_stalled_media_downloads_leave_the_service_responsive(database_url, tmp_path, monkeypatch):
    monkeypatch.setattr(http_server, "THREAD_COUNT", 2)
    with start_harness(database_url, tmp_path) as harness, ExitStack() as stack:
        project = harness.api.create_project([{"id": id, "clip": "a.mp4"} for id in "ab"], crowd="team")
        project.upload("media", build_zip({"a.mp4": bytes(DOWNLOAD_BYTES)}), "media.zip")
        task = requests.get(project.get("/preview")["url"], headers={"Accept": "application/json"}).json()
        port = stack.enter_context(serve_app(harness.app))
        path = task["pairs"][0]["left"][0]["url"]
        downloads = [stack.enter_context(begin_download(port, path)) for _ in range(3)]
        assert requests.get(f"http://127.0.0.1:{port}/healthz", timeout=60).ok
        assert len(downloads[0].read()) == DOWNLOAD_BYTES


@pytest.mark.parametrize(("limit", "value"), [("SEND_TIMEOUT_SECONDS", 0), ("MAX_BUFFERED_BYTES", MEGABYTE)])
def test_a_stalled_client_is_disconnected(monkeypatch, limit, value):
    servers, create_server = [], http_server.create_server
    monkeypatch.setattr(
        http_server,
        "create_server",
        lambda *a, **options: servers.append(create_server(*a, **options)) or servers[0],
    )
    with (
        serve_app(send_large_response) as port,
        begin_download(port) as first,
        begin_download(port) as second,
    ):
        monkeypatch.setattr(http_server, limit, value)
        wait_until(lambda: len(servers[0].active_channels) < 2)
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            [response.read() for response in (first, second)]
