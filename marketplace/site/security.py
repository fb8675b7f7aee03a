"""CSRF protection, the frame sandbox and security headers."""

from flask import Response, abort, request

# Without allow-same-origin a framed page has no origin, so it cannot reach this site's cookies or pages,
# nor those of anything else served from the same address.
SANDBOX = "allow-scripts allow-forms"

FRAMED_POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; base-uri 'none'; form-action 'none'"
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src http: https:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def require_same_origin() -> None:
    """Abort with 403 on a cross-site request. One with neither header is not from a browser, and passes."""
    if fetch_site := request.headers.get("Sec-Fetch-Site"):
        allowed = fetch_site == "same-origin"
    else:
        allowed = request.origin is None or request.origin.partition("://")[2] == request.host
    if not allowed:
        abort(403, "That request came from another site, so nothing was done.")


def add_security_headers(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _PAGE_POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    return response
