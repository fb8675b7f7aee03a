"""Stands in front of the marketplace, and makes chosen Requester API calls go wrong."""

import json
from collections import Counter, defaultdict, deque
from contextlib import contextmanager

from werkzeug import Request, Response


def build_error_response(status, kind, message, code=None):
    body = {
        "__type": kind,
        "Message": message,
        **({"TurkErrorCode": f"AWS.MechanicalTurk.{code}"} if code else {}),
    }
    return Response(json.dumps(body), status, content_type="application/x-amz-json-1.1")


def return_server_error(_call):
    return build_error_response(500, "ServiceFault", "Try again later")


def return_throttling_error(_call):
    return build_error_response(400, "ThrottlingException", "Rate exceeded")


def return_insufficient_funds(_call):
    return build_error_response(
        400, "RequestError", "This Requester has insufficient funds", "InsufficientFunds"
    )


def return_credentials_error(_call):
    return build_error_response(
        400, "UnrecognizedClientException", "The security token included in the request is invalid"
    )


def drop_response(call):
    call()
    return build_error_response(504, "GatewayTimeout", "The reply was lost")


def build_fixed_responder(body):
    return lambda _call: Response(json.dumps(body), content_type="application/x-amz-json-1.1")


class FaultInjector:
    def __init__(self, app):
        self.app = app
        self.calls = Counter()
        self._planned = defaultdict(deque)

    def inject_fault(self, operation, fault, times=1):
        self._planned[operation].extend([fault] * times)

    def clear(self):
        self._planned.clear()

    @contextmanager
    def suspend_faults(self):
        planned, self._planned = self._planned, defaultdict(deque)
        try:
            yield
        finally:
            self._planned = planned

    def __call__(self, environ, start_response):
        operation = Request(environ, shallow=True).headers.get("X-Amz-Target", "").rpartition(".")[2]
        self.calls[operation] += 1
        if not self._planned[operation]:
            return self.app(environ, start_response)
        fault = self._planned[operation].popleft()
        return fault(lambda: Response.from_app(self.app, environ, buffered=True))(environ, start_response)
