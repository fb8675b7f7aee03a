"""A local chat completions endpoint that bills what it processes and injects faults."""

import json
import socket
import threading
from collections import deque
from contextlib import contextmanager

from werkzeug import Request, Response

from tests.support.servers import serve_wsgi

PROMPT_TOKENS, COMPLETION_TOKENS = 150, 20


def parse_records(body):
    """Return the two records of a request."""
    content = body["messages"][1]["content"]
    lines = content.split("\n") if isinstance(content, str) else [p["text"] for p in content if "text" in p]
    return [json.loads(line.partition(": ")[2]) for line in lines]


def build_error(status, message="failure", code=None, **headers):
    body = json.dumps({"error": {"message": message, "code": code}})
    return Response(body, status, headers, content_type="application/json")


def build_completion(content, finish_reason="stop", usage=(PROMPT_TOKENS, COMPLETION_TOKENS)):
    body = {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Response(json.dumps(body), content_type="application/json")


class FakeModelServer:
    """`is_match(left, right)` gives the answer.

    Each request takes the next of `faults`, or else `choose_fault()`. A fault is a Response, "throttle",
    "hang", "drop", "malformed" or None.
    """

    def __init__(self, is_match=lambda left, right: left == right):
        self.is_match = is_match
        self.reason = "The names agree."
        self.faults = deque()
        self.choose_fault = lambda: None
        self.requests = []  # (headers, body)
        self.billed_requests = []  # bodies
        self.release_event = threading.Event()  # ends every hang

    @Request.application
    def __call__(self, request):
        if request.path != "/v1/chat/completions":
            return build_error(404, "no such path")
        self.requests.append((request.headers, request.json))
        try:
            fault = self.faults.popleft()
        except IndexError:
            fault = self.choose_fault()
        if isinstance(fault, Response):
            return fault
        if fault == "throttle":
            return build_error(429, "rate limit reached", **{"retry-after-ms": "10"})
        self.billed_requests.append(request.json)
        if fault == "hang":
            self.release_event.wait()
        elif fault == "drop":
            request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        elif fault == "malformed":
            return build_completion("Certainly! These two {")
        answer = "yes" if self.is_match(*parse_records(request.json)) else "no"
        return build_completion(json.dumps({"reason": self.reason, "answer": answer}))


@contextmanager
def serve_model(**options):
    server = FakeModelServer(**options)
    with serve_wsgi(server) as url:
        server.url = f"{url}/v1"
        try:
            yield server
        finally:
            server.release_event.set()
