"""The wire protocol: a signed POST of JSON, with the operation named in a header."""

import json
import uuid

from flask import Blueprint, Response, current_app, request
from pydantic import BaseModel
from werkzeug.exceptions import HTTPException

from marketplace.api import extensions, hits, payments, qualification_types, qualifications
from marketplace.api.call import ApiCall, Handler, Json
from marketplace.api.signature import authenticate
from marketplace.api.validation import build_input_model, load_service_model, parse_parameters
from marketplace.errors import ApiError, InvalidParameter, Unsupported
from marketplace.market import get_market

OPERATIONS = (
    hits.OPERATIONS | payments.OPERATIONS | qualification_types.OPERATIONS | qualifications.OPERATIONS
)

api = Blueprint("api", __name__)


@api.post("/", strict_slashes=False)
@api.post("/api/", strict_slashes=False)
def dispatch_operation() -> Response:
    market = get_market()
    account = authenticate(request, market.config)
    prefix, _, name = request.headers.get("X-Amz-Target", "").partition(".")
    input_model, handler = _resolve_operation(prefix, name)
    params = parse_parameters(input_model, request.get_data())
    if handler is None:
        return _build_response({"Purged": market.database.purge_deleted_data()})
    with market.transaction(writes=not name.startswith(("Get", "List"))) as tx:
        result = handler(ApiCall(tx, account, params))
    return _build_response(result or {})


@api.errorhandler(Exception)
def handle_error(error: Exception) -> Response:
    if isinstance(error, ApiError):
        api_error = error
    elif isinstance(error, HTTPException):
        api_error = InvalidParameter(error.description or error.name)
    else:
        current_app.logger.error("%s failed", request.headers.get("X-Amz-Target"), exc_info=error)
        api_error = ApiError("ServiceFault", "The marketplace could not finish the request. Try again.", 500)
    return _build_response(api_error.to_response_body(get_market().clock()), api_error.status)


def _resolve_operation(prefix: str, name: str) -> tuple[type[BaseModel], Handler | None]:
    """Return the input model and the handler of the operation `prefix.name`."""
    if prefix == extensions.TARGET_PREFIX and name in extensions.OPERATIONS:
        return extensions.OPERATIONS[name]
    if prefix == "MTurkRequesterServiceV20170117":
        if name in OPERATIONS:
            return build_input_model(name), OPERATIONS[name]
        if name in load_service_model().operation_names:
            raise Unsupported(name)
    raise ApiError("UnknownOperationException", "X-Amz-Target names no operation of the Requester API.")


def _build_response(body: Json, status: int = 200) -> Response:
    headers = {"x-amzn-RequestId": str(uuid.uuid4())}
    return Response(json.dumps(body), status, headers, content_type="application/x-amz-json-1.1")
