"""Checks a request's Signature Version 4 by signing it again with botocore."""

import hashlib
import hmac
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from botocore.auth import SIGV4_TIMESTAMP, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from flask import Request

from marketplace.config import Account, Config
from marketplace.errors import ApiError

_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key>[^/]+)/\d{8}/(?P<region>[\w-]+)/[\w-]+/aws4_request, *"
    r"SignedHeaders=(?P<headers>[a-z0-9;-]+), *Signature=(?P<signature>[0-9a-f]{64})"
)
_ALWAYS_SIGNED = {"host", "x-amz-date", "x-amz-target"}
_ALLOWED_SKEW = timedelta(minutes=15)


def authenticate(request: Request, config: Config) -> Account:
    if "Authorization" not in request.headers:
        raise ApiError("MissingAuthenticationTokenException", "The request is not signed.", 403)
    authorization = _AUTHORIZATION.fullmatch(request.headers["Authorization"])
    signed_headers = authorization["headers"].split(";") if authorization else []
    if not authorization or not _ALWAYS_SIGNED.issubset(signed_headers):
        raise ApiError(
            "IncompleteSignatureException",
            "Authorization must hold a Signature Version 4 that covers Host, X-Amz-Date and X-Amz-Target.",
        )
    account = config.find_account_by_key(authorization["key"])
    if account is None:
        raise ApiError("UnrecognizedClientException", "The access key in the request is not known here.")
    _validate_timestamp(request.headers.get("X-Amz-Date", ""))
    if not hmac.compare_digest(
        authorization["signature"],
        _compute_signature(request, account, authorization["region"], signed_headers),
    ):
        raise ApiError("InvalidSignatureException", "The signature does not match. Check the secret key.")
    return account


def _validate_timestamp(timestamp: str) -> None:
    try:
        signed_at = datetime.strptime(timestamp, SIGV4_TIMESTAMP).replace(tzinfo=UTC)
    except ValueError:
        raise ApiError("IncompleteSignatureException", "X-Amz-Date is not a date.") from None
    # Clients sign by the wall clock, whatever clock the market runs on.
    if abs(datetime.now(UTC) - signed_at) > _ALLOWED_SKEW:
        raise ApiError("InvalidSignatureException", "Signature expired: X-Amz-Date is over 15 minutes off.")


def _compute_signature(request: Request, account: Account, region: str, signed_headers: list[str]) -> str:
    headers = {name: request.headers.get(name, "") for name in signed_headers}
    if "x-amz-content-sha256" in headers:  # the signer trusts this header instead of hashing the body
        headers["x-amz-content-sha256"] = hashlib.sha256(request.get_data()).hexdigest()
    path = quote(request.environ.get("SCRIPT_NAME", "") + request.environ["PATH_INFO"], encoding="latin-1")
    url = f"http://marketplace{path}?{request.query_string.decode('latin-1')}"
    aws_request = AWSRequest("POST", url, headers, request.get_data())
    aws_request.context["timestamp"] = headers["x-amz-date"]
    signer = SigV4Auth(Credentials(account.access_key, account.secret_key), "mturk-requester", region)
    return str(
        signer.signature(
            signer.string_to_sign(aws_request, signer.canonical_request(aws_request)), aws_request
        )
    )
