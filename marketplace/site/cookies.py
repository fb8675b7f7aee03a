"""Worker sessions. A browser belongs to one person, and has a cookie for each of their invitations."""

import hashlib
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

from flask import Response, request
from itsdangerous import BadData, URLSafeSerializer

from marketplace.config import Account, Config
from marketplace.invitations import Worker

_PREFIX = "market_worker_"
_LIFETIME = timedelta(days=400)  # the maximum that browsers allow


def sign_in(response: Response, config: Config, worker: Worker) -> None:
    """Set the session cookie of `worker`."""
    payload = [time.time(), worker.id, worker.name, worker.link_version, worker.locale, worker.scores]
    response.set_cookie(
        _get_cookie_name(worker),
        _create_serializer(config.get_account(worker.account)).dumps(payload),
        max_age=_LIFETIME,
        path=request.script_root or "/",
        secure=request.is_secure,
        httponly=True,
        samesite="Lax",
    )


def sign_out_others(response: Response, config: Config, worker: Worker) -> None:
    """Delete the session cookies of everyone but the person that `worker` is."""
    sign_out(response, keep=[other for other in read_sessions(config) if _is_same_person(other, worker)])


def sign_out(response: Response, keep: Collection[Worker] = ()) -> None:
    """Delete every session cookie of the request, except those of the workers in `keep`."""
    for name in _get_session_cookies().keys() - set(map(_get_cookie_name, keep)):
        response.delete_cookie(name, path=request.script_root or "/")


def read_sessions(config: Config) -> list[Worker]:
    """Return the identities of the person who signed in last, most recent first."""
    sessions = []
    for value in _get_session_cookies().values():
        for account in config.accounts:
            with suppress(BadData):
                signed_in_at, *fields = _create_serializer(account).loads(value)
                sessions.append((signed_in_at, Worker(account.name, *fields)))
    workers = [worker for _, worker in sorted(sessions, key=lambda entry: entry[0], reverse=True)]
    return [worker for worker in workers if _is_same_person(worker, workers[0])]


def _is_same_person(left: Worker, right: Worker) -> bool:
    return left.name.casefold() == right.name.casefold()


def _get_session_cookies() -> dict[str, str]:
    return {name: value for name, value in request.cookies.items() if name.startswith(_PREFIX)}


def _get_cookie_name(worker: Worker) -> str:
    return _PREFIX + hashlib.sha256(f"{worker.account} {worker.id}".encode()).hexdigest()[:12]


def _create_serializer(account: Account) -> URLSafeSerializer:
    return URLSafeSerializer(account.secret_key, salt=f"cookie {account.name}")
