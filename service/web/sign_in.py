"""Signing a browser in, by API token or by the link that the command prints."""

import re

from apiflask import APIBlueprint
from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from service.errors import ThrottledError
from service.web import auth, credentials, current

blueprint = APIBlueprint("sign_in", __name__, enable_openapi=False)


@blueprint.get("/sign-in")
def show_form() -> ResponseReturnValue:
    if "key" in request.args:
        return _attempt_sign_in("This link has expired. Sign in with an API token.", key=request.args["key"])
    return render_template("sign_in.html")


@blueprint.post("/sign-in")
def submit_form() -> ResponseReturnValue:
    auth.require_same_origin()
    return _attempt_sign_in(
        "That token is wrong, revoked or read-only.", token=request.form.get("token", "").strip()
    )


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    auth.require_same_origin()
    credentials.sign_out(current.get_context(), request.cookies.get(auth.COOKIE_NAME, ""))
    response = redirect(url_for(".show_form"), 303)
    response.delete_cookie(auth.COOKIE_NAME)
    return response


def _attempt_sign_in(error_message: str, **credential: str) -> ResponseReturnValue:
    context = current.get_context()
    try:
        cookie = credentials.sign_in(context, request.remote_addr or "", **credential)
    except ThrottledError as error:
        return render_template("sign_in.html", error=str(error)), error.status
    if cookie is None:
        return render_template("sign_in.html", error=error_message), 401
    next_path = request.values.get("next", "")
    response = redirect(next_path if re.fullmatch(r"(/[\w-]+)+", next_path, re.ASCII) else "/", 303)
    secure = request.is_secure or context.settings.public_url.startswith("https:")
    response.set_cookie(
        auth.COOKIE_NAME,
        cookie,
        credentials.SESSION_TTL_SECONDS,
        secure=secure,
        httponly=True,
        samesite="Lax",
    )
    return response
