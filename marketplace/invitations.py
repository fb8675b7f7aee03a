"""Signed invitation links, which are a worker's only credential."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import quote

from itsdangerous import BadData, URLSafeSerializer
from pydantic import BaseModel, Field, StringConstraints, ValidationError

from marketplace.config import Account

MAX_NAME_LENGTH = 100  # it must fit in a cookie

WorkerId = Annotated[str, StringConstraints(pattern="^A[A-Z0-9]{1,63}$")]


@dataclass(frozen=True)
class Worker:
    account: str
    id: str
    name: str
    link_version: int = 0
    locale: str = "US"  # ISO 3166 country, optionally with a subdivision: "US-WA"
    scores: Mapping[str, int] = field(default_factory=dict)  # by system qualification type id


class _Invitation(BaseModel):
    worker: WorkerId
    name: str
    version: int = 0
    locale: str = Field("US", pattern="^[A-Z]{2}(-[A-Z0-9]{1,3})?$")
    scores: dict[str, int] = {}


def link(
    site_url: str,
    account: Account,
    worker_id: str,
    name: str,
    locale: str = "US",
    scores: Mapping[str, int] | None = None,
) -> str:
    """Return the URL under `site_url` that signs a browser in as `worker_id` of `account`.

    `locale` and `scores` (by qualification type id) are the worker's system qualifications.
    """
    payload = {"worker": worker_id, "name": name, "locale": locale, "scores": dict(scores or {})}
    token = _create_serializer(account).dumps(payload)
    return f"{site_url.rstrip('/')}/join/{quote(account.access_key, safe='')}/{token}"


def parse_invitation(account: Account, token: str) -> Worker | None:
    """Return the worker that `token` names, or None if it is malformed or not signed by `account`."""
    try:
        invitation = _Invitation.model_validate(_create_serializer(account).loads(token))
    except (BadData, ValidationError):
        return None
    name = invitation.name[:MAX_NAME_LENGTH]
    return Worker(
        account.name, invitation.worker, name, invitation.version, invitation.locale, invitation.scores
    )


def _create_serializer(account: Account) -> URLSafeSerializer:
    return URLSafeSerializer(account.secret_key, salt="invitation")
