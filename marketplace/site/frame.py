"""Routes requested from the sandboxed frame. It sends no cookie, so unguessable ids authorise them."""

import re

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from marketplace import assignments
from marketplace.market import get_market
from marketplace.models import ID_PATTERN, Hit
from marketplace.questions import HtmlQuestion, build_answers_xml, parse_question
from marketplace.site.security import FRAMED_POLICY, SANDBOX

frame = Blueprint("frame", __name__)


@frame.after_request
def allow_framing(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", FRAMED_POLICY)
    return response


@frame.errorhandler(HTTPException)
def render_error(error: HTTPException) -> ResponseReturnValue:
    return render_template("framed.html", error_message=error.description), error.code or 500


@frame.get("/questions/<id:hit_id>")
def show_question(hit_id: str) -> ResponseReturnValue:
    with get_market().transaction() as tx:
        hit = tx.session.get(Hit, hit_id)
        content = parse_question(hit.question) if hit else None
    if not isinstance(content, HtmlQuestion):
        abort(404, "There is no such task.")
    # The header keeps the page in its sandbox even when it is opened outside the frame.
    return content.html, {"Content-Security-Policy": f"sandbox {SANDBOX}"}


@frame.post("/mturk/externalSubmit", strict_slashes=False)
def submit_assignment() -> str:
    assignment_id = request.form.get("assignmentId") or request.args.get("assignmentId", "")
    if not re.fullmatch(ID_PATTERN, assignment_id):
        abort(400, "Accept the task before you submit it.")
    fields = [field for field in request.form.lists() if field[0] not in ("assignmentId", "hitId")]
    if not fields:
        abort(400, "The form held no answers. Go back and try again.")
    answer = build_answers_xml(fields)
    with get_market().transaction(writes=True) as tx:
        is_submitted = assignments.submit_assignment(tx, assignment_id, answer)
    if not is_submitted:
        abort(
            410, "Sorry, the time for this task ran out or it was given back, so it could not be submitted."
        )
    return render_template("framed.html")
