"""The HTTP server. A client that reads slowly, or not at all, holds a buffer and never a thread."""

import socket
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from waitress import create_server
from werkzeug.middleware.proxy_fix import ProxyFix

from perc.errors import InvalidInput
from perc.tables import limits

THREAD_COUNT = 8
SEND_TIMEOUT_SECONDS = 60  # without one byte accepted by the client
MAX_BUFFERED_BYTES = 1 << 30  # of all responses together; past 1 MB each is in a temporary file
POLL_SECONDS = 0.25


def open_listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), backlog=1024)
    except OSError as error:
        raise InvalidInput(f"cannot listen on {host}:{port}: {error.strerror}") from None


@contextmanager
def run_http_server(app: Any, listener: socket.socket, proxies: int) -> Iterator[None]:
    server = create_server(
        ProxyFix(app, x_for=proxies, x_proto=proxies, x_host=proxies) if proxies else app,
        sockets=[listener],
        threads=THREAD_COUNT,
        connection_limit=500,
        asyncore_use_poll=True,
        clear_untrusted_proxy_headers=not proxies,
        max_request_body_size=2 * limits.MAX_BYTES,  # below this, the application refuses and says why
        outbuf_high_watermark=sys.maxsize,  # at the watermark, Waitress makes the thread wait for the client
    )
    stopped = threading.Event()

    def run_monitor_loop() -> None:
        while not stopped.wait(POLL_SECONDS):
            _disconnect_stalled_clients(list(server.active_channels.values()))

    for target in (server.run, run_monitor_loop):
        threading.Thread(target=target, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
        server.accepting = False
        server.task_dispatcher.shutdown(cancel_pending=False)


def _disconnect_stalled_clients(channels: Iterable[Any]) -> None:
    """Enforce the timeout and the buffer limit, from the client that has been silent longest."""
    sending = sorted((c for c in channels if c.total_outbufs_len), key=lambda channel: channel.last_activity)
    buffered_bytes = sum(channel.total_outbufs_len for channel in sending)
    for channel in sending:
        is_timed_out = time.time() - channel.last_activity > SEND_TIMEOUT_SECONDS
        # One download alone may be of any size.
        if is_timed_out or (buffered_bytes > MAX_BUFFERED_BYTES and channel is not sending[-1]):
            buffered_bytes -= channel.total_outbufs_len
            channel.will_close = True
            # Waitress closes a channel only when its socket is writable, which a shutdown makes it.
            if connection := channel.socket:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
