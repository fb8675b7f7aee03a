"""Error responses as JSON: `error` is the message, and `fields` names the request fields at fault."""

from typing import Any

import structlog
from apiflask import APIFlask, HTTPError
from flask import render_template, request
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import BadRequest, HTTPException

from perc import RuleConflict
from perc.errors import InvalidInput
from perc.tables import TooLarge
from perc_db import disk
from service.errors import DISK_FULL_MESSAGE, MAX_CONFLICT_RECORDS, RequestError
from service.providers import ProviderError

ERROR_SCHEMA = {
    "type": "object",
    "required": ["error", "fields"],
    "properties": {
        "error": {"type": "string"},
        "fields": {"type": "object", "additionalProperties": {"type": "string"}},
    },
}
MALFORMED_BODY_MESSAGE = (
    "The body is missing or malformed. Where JSON is expected, send an object, even an empty one."
)
ErrorResponse = tuple[dict[str, Any], int, Any]

log = structlog.get_logger()


def register_error_handlers(app: APIFlask) -> None:
    app.config.update(HTTP_ERROR_SCHEMA=ERROR_SCHEMA, VALIDATION_ERROR_SCHEMA=ERROR_SCHEMA)
    app.error_processor(_handle_validation_error)
    app.register_error_handler(HTTPException, _handle_http_error)
    app.register_error_handler(
        RequestError, lambda error: _build_response(error.status, str(error), error.field)
    )
    app.register_error_handler(RuleConflict, _handle_rule_conflict)
    app.register_error_handler(InvalidInput, _handle_input_error)
    app.register_error_handler(ProviderError, lambda error: _build_response(502, str(error), "crowd"))
    app.register_error_handler(OperationalError, _handle_database_error)
    app.register_error_handler(OSError, _handle_os_error)
    app.register_error_handler(
        RecursionError, lambda _: _build_response(422, "The request is nested too deeply.")
    )


def _build_response(status: int, message: str, field: str | None = None) -> ErrorResponse:
    return {"error": message, "fields": {field: message} if field else {}}, status, {}


def _handle_input_error(error: InvalidInput) -> ErrorResponse:
    return _build_response(
        413 if isinstance(error, TooLarge) else 422, str(error), "file" if request.files else None
    )


def _handle_rule_conflict(error: RuleConflict) -> ErrorResponse:
    body, status, headers = _build_response(409, str(error), "records")
    return body | {"records": error.records[:MAX_CONFLICT_RECORDS]}, status, headers


def _handle_database_error(error: OperationalError) -> ErrorResponse:
    if disk.is_disk_full_error(error):
        return _report_full_disk()
    log.error("database unavailable", error=type(error.orig).__name__)
    return _build_response(503, "The database is not answering. Try again shortly.")


def _handle_os_error(error: OSError) -> ErrorResponse:
    """Uploads and some downloads pass through temporary files."""
    if not disk.is_disk_full_error(error):
        raise error
    return _report_full_disk()


def _report_full_disk() -> ErrorResponse:
    log.error("disk full")
    return _build_response(503, DISK_FULL_MESSAGE)


def _handle_http_error(error: HTTPException) -> ErrorResponse | tuple[str, int]:
    prefers_html = request.accept_mimetypes.best_match(["application/json", "text/html"]) == "text/html"
    if prefers_html and not request.path.startswith("/api/"):
        return render_template("error.html", status=error.code), error.code or 500
    is_malformed = isinstance(error, BadRequest) and error.description == BadRequest.description
    cause = MALFORMED_BODY_MESSAGE if is_malformed else error.description or error.name
    body, status, _ = _build_response(error.code or 500, cause)
    return body, status, [header for header in error.get_headers() if header[0] != "Content-Type"]


def _handle_validation_error(error: HTTPError) -> ErrorResponse:
    locations = error.detail.values() if isinstance(error.detail, dict) else ()
    fields = {
        "body" if name == "_schema" else name.encode(errors="replace").decode(): causes[0].removeprefix(
            "Value error, "
        )
        for location in locations
        for name, causes in location.items()
    }
    message = "; ".join(f"{name}: {cause}" for name, cause in fields.items())
    return {"error": message or error.message, "fields": fields}, error.status_code, error.headers
