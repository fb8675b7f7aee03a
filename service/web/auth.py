"""Authentication. Every route needs a token or a sign-in cookie, unless it is listed here."""

from urllib.parse import urlsplit

from flask import Response, redirect, request, url_for
from werkzeug.exceptions import Unauthorized
from werkzeug.wrappers import Response as BaseResponse

from service.errors import ForbiddenError
from service.web import credentials, current

PUBLIC_ENDPOINTS = {
    "static",
    "operations.check_liveness",
    "operations.check_readiness",
    "openapi.spec",
    "manual.show_page",
    "manual.static",
    "sign_in.show_form",
    "sign_in.submit_form",
    "sign_in.sign_out",
    # These are authenticated by a signed URL instead.
    "answering.show_task",
    "answering.save_drafts",
    "answering.show_example",
    "answering.get_media_file",
    "own_answers.show_owner_task",
    "own_answers.save_owner_answers",
    "own_answers.handle_owner_history",
    "own_answers.handle_worker_history",
}
# The workers' routes are absent on purpose: they return invitation links, which can submit answers.
READABLE_BLUEPRINTS = {
    "projects",
    "records",
    "matching",
    "downloads",
    "lists",
    "graph",
    "entities",
    "overrides",
    "audits",
    "comparisons",
    "operations",
}
READ_ONLY_POST_ENDPOINTS = {"matching.match_record", "records.preview_records"}
COOKIE_NAME = "perc_sign_in"

DEFAULT_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src * data:; media-src *; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def require_owner() -> BaseResponse | None:
    if request.endpoint in PUBLIC_ENDPOINTS or request.routing_exception:
        return None
    authorization = request.authorization
    if authorization and authorization.type == "bearer":
        scope = credentials.get_token_scope(current.get_context(), authorization.token or "")
        if scope is None:
            raise Unauthorized("The API token is wrong or has been revoked.")
        if scope == "read" and not _is_read_request():
            raise ForbiddenError("This API token is read-only.")
        return None
    if COOKIE_NAME in request.cookies and credentials.is_valid_cookie(
        current.get_context(), request.cookies[COOKIE_NAME]
    ):
        if request.method not in ("GET", "HEAD"):
            require_same_origin()
        return None
    if request.blueprint == "dashboard":
        return redirect(url_for("sign_in.show_form", next=request.path))
    raise Unauthorized("Send an API token, as `Authorization: Bearer <token>`.")


def _is_read_request() -> bool:
    if request.method in ("GET", "HEAD"):
        return request.blueprint in READABLE_BLUEPRINTS
    return request.endpoint in READ_ONLY_POST_ENDPOINTS


def require_same_origin() -> None:
    """Refuse a cross-site request. A worker's frame has an opaque origin, so it fails even on our port."""
    own_hosts = {request.host, urlsplit(current.get_context().settings.public_url).netloc}
    if (request.origin or "").partition("://")[2] not in own_hosts:
        raise ForbiddenError("This request did not come from the dashboard.")


def add_security_headers(response: Response) -> Response:
    for name, value in DEFAULT_HEADERS.items():
        response.headers.setdefault(name, value)
    return response
