"""Shared by the pages that run in a sandbox and are authorised by a signed URL instead of a cookie."""

import secrets
from importlib.resources import files
from typing import Any, TypeVar

from apiflask import APIBlueprint
from flask import Response, g, make_response, render_template, request
from itsdangerous import BadData
from pydantic import BaseModel, ValidationError
from sqlalchemy.exc import OperationalError

from service.errors import InvalidRequestError, NotFoundError, RequestError
from service.providers import ProviderError
from service.web import current

Body = TypeVar("Body", bound=BaseModel)

# `sandbox` gives the page no origin even outside a frame, so it can never act as the dashboard.
CONTENT_SECURITY_POLICY = (
    "sandbox allow-scripts allow-forms; default-src 'none'; script-src 'nonce-{nonce}'; "
    "style-src 'nonce-{nonce}'; connect-src 'self'; img-src * data:; media-src *; base-uri 'none'"
)


def create_blueprint(name: str) -> APIBlueprint:
    blueprint = APIBlueprint(
        name, __name__, enable_openapi=False, template_folder=str(files("hit_templates"))
    )
    blueprint.before_request(_generate_nonce)
    blueprint.after_request(_add_isolation_headers)
    blueprint.register_error_handler(RequestError, _handle_request_error)
    for error_class in (ProviderError, OperationalError):
        blueprint.register_error_handler(error_class, _handle_outage)
    return blueprint


def verify_token(purpose: str, token: str) -> Any:
    """Return the payload of `token`, or raise NotFoundError if it was not signed for `purpose`."""
    try:
        return current.get_context().get_signer(purpose).loads(token)
    except BadData:
        raise NotFoundError(
            "This address is not valid. Open the task again from where you found it."
        ) from None


def get_remaining_seconds(expires_at: int) -> int:
    """Return the seconds until `expires_at`, or raise NotFoundError if it has passed."""
    seconds = expires_at - int(current.get_context().now())
    if seconds <= 0:
        raise NotFoundError("This address has expired. Go back and open it again.")
    return seconds


def parse_body(model: type[Body], field: str) -> Body:
    """Parse the body as JSON whatever its content type, since pages send text/plain to avoid a preflight."""
    try:
        return model.model_validate_json(request.get_data())
    except ValidationError as error:
        raise InvalidRequestError(f"The {field} cannot be read: {error.errors()[0]['msg']}.", field) from None


def render_page(template: str, task: dict[str, Any], **variables: Any) -> Response:
    """Return `task` as JSON if the client asks for that, and otherwise render `template` around it."""
    return make_response(task if _expects_json() else render_template(template, task=task, **variables))


def _expects_json() -> bool:
    return request.method == "POST" or request.accept_mimetypes.best == "application/json"


def _handle_request_error(error: RequestError) -> Response:
    return _render_error(str(error), error.status)


def _handle_outage(_: Exception) -> Response:
    """The cause is withheld from workers."""
    return _render_error("The service is busy. Please try again in a moment.", 503)


def _render_error(message: str, status: int) -> Response:
    if _expects_json():
        return make_response({"error": message, "fields": {}}, status)
    is_retryable = status not in (403, 404, 422)
    return make_response(
        render_template("unavailable.html", message=message, is_retryable=is_retryable), status
    )


def _generate_nonce() -> None:
    g.nonce = secrets.token_urlsafe(16)


def _add_isolation_headers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY.format(nonce=g.nonce)
    response.headers["Referrer-Policy"] = "no-referrer"  # the URL is a credential, and media may be elsewhere
    response.headers["Access-Control-Allow-Origin"] = "*"
    return response
