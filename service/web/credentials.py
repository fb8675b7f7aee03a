"""API tokens and browser sign-ins. Only digests are stored."""

import hashlib
import secrets
from typing import Literal

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from service.context import Context
from service.errors import ConflictError, NotFoundError, ThrottledError
from service.models import ApiToken, FailedSignIn, SignIn

Scope = Literal["read", "write"]

SESSION_TTL_SECONDS = 14 * 24 * 3600
LINK_TTL_SECONDS = 24 * 3600
MAX_FAILURES, FAILURE_WINDOW_SECONDS = 10, 300


def create_token(context: Context, name: str, read_only: bool) -> tuple[ApiToken, str]:
    """Return the stored token and its secret, which cannot be recovered later."""
    secret = f"perc_{secrets.token_urlsafe(32)}"
    with context.write() as session:
        if session.scalar(select(ApiToken).filter_by(name=name)):
            raise ConflictError(f"There is already a token named {name!r}.", "name")
        token = ApiToken(
            name=name, read_only=read_only, digest=_hash_secret(secret), created_at=context.now()
        )
        session.add(token)
    return token, secret


def revoke_token(context: Context, token_id: str) -> None:
    with context.write() as session:
        token = session.get(ApiToken, token_id)
        if token is None:
            raise NotFoundError("There is no such token.")
        session.delete(token)


def get_token_scope(context: Context, secret: str) -> Scope | None:
    """Return what the token allows, or None if it is unknown or revoked."""
    with context.read() as session:
        return _get_scope(context, session, _hash_secret(secret))


def is_valid_cookie(context: Context, cookie: str) -> bool:
    with context.read() as session:
        sign_in_row = session.get(SignIn, _hash_secret(cookie))
        return bool(
            sign_in_row
            and sign_in_row.expires_at > context.now()
            and _get_scope(context, session, sign_in_row.token_digest) == "write"
        )


def create_link_key(context: Context) -> str:
    """Return a key that signs in with the rights of PERC_API_TOKEN for a day, without revealing it."""
    return context.get_signer(f"link {_hash_configured_token(context)}").dumps(
        int(context.now()) + LINK_TTL_SECONDS
    )


def sign_in(context: Context, address: str, token: str = "", key: str = "") -> str | None:
    """Return a new cookie for a full-rights `token` or a link `key`, else None. Throttled by `address`."""
    now = context.now()
    is_signed, expires_at = context.get_signer(f"link {_hash_configured_token(context)}").loads_unsafe(key)
    digest = _hash_configured_token(context) if is_signed and expires_at > now else _hash_secret(token)
    with context.write() as session:
        session.execute(delete(FailedSignIn).where(FailedSignIn.at < now - FAILURE_WINDOW_SECONDS))
        session.execute(delete(SignIn).where(SignIn.expires_at < now))
        if (session.scalar(select(func.count()).where(FailedSignIn.address == address)) or 0) >= MAX_FAILURES:
            raise ThrottledError("Too many failed sign-ins. Try again in five minutes.")
        if _get_scope(context, session, digest) != "write":
            session.add(FailedSignIn(address=address, at=now))
            return None
        cookie = secrets.token_urlsafe(32)
        session.add(
            SignIn(digest=_hash_secret(cookie), token_digest=digest, expires_at=now + SESSION_TTL_SECONDS)
        )
        return cookie


def sign_out(context: Context, cookie: str) -> None:
    with context.write() as session:
        session.execute(delete(SignIn).filter_by(digest=_hash_secret(cookie)))


def _get_scope(context: Context, session: Session, digest: str) -> Scope | None:
    if secrets.compare_digest(digest, _hash_configured_token(context)):
        return "write"
    read_only = session.scalar(select(ApiToken.read_only).filter_by(digest=digest))
    return None if read_only is None else "read" if read_only else "write"


def _hash_configured_token(context: Context) -> str:
    return _hash_secret(context.settings.api_token.get_secret_value())


def _hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
