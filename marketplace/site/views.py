"""The worker-facing pages. They work as plain forms; JavaScript is an enhancement."""

from dataclasses import replace
from urllib.parse import urlencode, urlsplit

from flask import Blueprint, abort, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import IntegrityError
from werkzeug.exceptions import Forbidden, HTTPException

from marketplace import assignments, money, qualification_requests
from marketplace.access import Access
from marketplace.invitations import Worker, parse_invitation
from marketplace.market import get_market
from marketplace.models import Assignment, AssignmentStatus, Hit, WorkerProfile, WorkerStatus
from marketplace.questions import ExternalQuestion, parse_question
from marketplace.site import cookies, listings
from marketplace.site.security import SANDBOX, add_security_headers, require_same_origin
from marketplace.transaction import Transaction

_NOT_SIGNED_IN = "This site is by invitation. Open the personal link that you were sent."
_LINK_REPLACED = "This link has been replaced. Ask whoever invited you for the new one."

site = Blueprint("site", __name__)
site.after_app_request(add_security_headers)
site.add_app_template_filter(money.format_amount, "amount")
site.context_processor(lambda: {"Access": Access, "WorkerStatus": WorkerStatus, "sandbox": SANDBOX})


@site.app_errorhandler(HTTPException)
def render_error(error: HTTPException) -> ResponseReturnValue:
    return render_template("error.html", error=error), error.code or 500


@site.get("/", strict_slashes=False)
def redirect_home() -> ResponseReturnValue:
    return _redirect_to(".list_tasks")


@site.get("/join/<access_key>/<token>")
def accept_invitation(access_key: str, token: str) -> ResponseReturnValue:
    market = get_market()
    account = market.config.find_account_by_key(access_key)
    worker = parse_invitation(account, token) if account else None
    if not worker:
        abort(
            403, "This invitation link does not work. Check that all of it was copied, or ask for a new one."
        )
    with market.transaction() as tx:
        is_current = _apply_profile(tx, worker) is not None
    response = make_response(
        _redirect_to(".list_tasks") if is_current else render_error(Forbidden(_LINK_REPLACED))
    )
    cookies.sign_out_others(response, market.config, worker)
    if is_current:
        cookies.sign_in(response, market.config, worker)
    return response


@site.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    require_same_origin()
    response = make_response(_redirect_to(".show_signed_out_page"))
    cookies.sign_out(response)
    return response


@site.get("/signed-out")
def show_signed_out_page() -> str:
    return render_template("signed_out.html")


@site.get("/tasks")
def list_tasks() -> str:
    with get_market().transaction() as tx:
        workers = _require_workers(tx)
        return render_template(
            "tasks.html",
            worker=workers[0],
            listings=listings.list_groups(tx, workers),
            notices=listings.list_notices(tx, workers),
            earnings=listings.sum_earnings(tx, workers),
        )


@site.post("/tasks/<id:group_id>/request-qualifications")
def request_qualifications(group_id: str) -> ResponseReturnValue:
    require_same_origin()
    with get_market().transaction(writes=True) as tx:
        group_access = _require_group_access(tx, group_id, Access.DISCOVER)
        if group_access.access:
            qualification_requests.request_qualifications(tx, group_access.worker.id, group_access.group)
    return _redirect_to(".list_tasks")


@site.get("/tasks/<id:group_id>")
def preview_task(group_id: str) -> str:
    with get_market().transaction() as tx:
        group_access = _require_group_access(tx, group_id, Access.PREVIEW)
        hit = assignments.find_next_hit(tx, group_access, Access.PREVIEW)
        frame_url = _build_frame_url(hit, assignmentId="ASSIGNMENT_ID_NOT_AVAILABLE") if hit else None
        return render_template(
            "preview.html", group=group_access.group, access=group_access.access, frame_url=frame_url
        )


@site.post("/tasks/<id:group_id>/accept")
def accept_task(group_id: str) -> ResponseReturnValue:
    require_same_origin()
    try:
        return _resume_or_accept(group_id)
    except IntegrityError:  # a concurrent request by the same worker accepted a HIT first
        return _resume_or_accept(group_id)


@site.get("/tasks/<id:group_id>/waiting")
def show_waiting_page(group_id: str) -> str:
    with get_market().transaction() as tx:
        return _render_waiting_page(_require_group_access(tx, group_id, Access.ACCEPT))


@site.get("/assignments/<id:assignment_id>")
def show_assignment(assignment_id: str) -> ResponseReturnValue:
    with get_market().transaction() as tx:
        owned = _find_own_assignment(tx, assignment_id)
        if owned is None:
            abort(410, "This task is no longer open to you. Its time may have run out. You can take another.")
        assignment, worker = owned
        if assignment.status != AssignmentStatus.ACCEPTED:
            return _redirect_to(".list_tasks")
        return _render_assignment(tx, assignment, worker)


@site.post("/assignments/<id:assignment_id>/return")
def return_assignment(assignment_id: str) -> ResponseReturnValue:
    require_same_origin()
    with get_market().transaction(writes=True) as tx:
        if owned := _find_own_assignment(tx, assignment_id):
            assignment, worker = owned
            assignments.return_assignments(tx, worker.id, [assignment.hit_id], "discard" in request.form)
    return _redirect_to(".list_tasks")


def _redirect_to(endpoint: str) -> ResponseReturnValue:
    return redirect(url_for(endpoint), 303)


def _require_workers(tx: Transaction) -> list[Worker]:
    """Return the signed-in person's identities, most recent first. Abort with 403 if there is none."""
    sessions = cookies.read_sessions(tx.config)
    workers = [worker for session in sessions if (worker := _apply_profile(tx, session))]
    if not workers:
        abort(403, _LINK_REPLACED if sessions else _NOT_SIGNED_IN)
    return workers


def _apply_profile(tx: Transaction, worker: Worker) -> Worker | None:
    """Return `worker` with their current name, or None if their link has been replaced."""
    profile = tx.session.get(WorkerProfile, (worker.account, worker.id))
    if profile is None:
        return worker
    return (
        None
        if worker.link_version < profile.link_version
        else replace(worker, name=profile.name or worker.name)
    )


def _require_group_access(
    tx: Transaction, group_id: str, required: Access, lock: bool = False
) -> assignments.GroupAccess:
    group_access = assignments.find_group_access(tx, _require_workers(tx), group_id, lock)
    if group_access is None:
        abort(404, "These tasks are not open to you.")
    # An invited worker without access gets no HIT, but is shown their profile's notice.
    if group_access.access < required and not group_access.profile:
        abort(403, "These tasks need a qualification that you do not have.")
    return group_access


def _resume_or_accept(group_id: str) -> ResponseReturnValue:
    """Redirect to the worker's assignment in `group_id`, or render it on `Prefer: return=representation`."""
    prefers_representation = request.headers.get("Prefer") == "return=representation"
    with get_market().transaction(writes=True) as tx:
        group_access = _require_group_access(tx, group_id, Access.ACCEPT, lock=True)
        assignment = assignments.find_accepted_assignment(tx, group_access) or assignments.accept_next_hit(
            tx, group_access
        )
        if assignment is None:
            url = url_for(".show_waiting_page", group_id=group_id)
        else:
            url = url_for(".show_assignment", assignment_id=assignment.id)
        if not prefers_representation:
            return redirect(url, 303)
        page = (
            _render_assignment(tx, assignment, group_access.worker)
            if assignment
            else _render_waiting_page(group_access)
        )
        return page, {"Content-Location": url}


def _render_waiting_page(group_access: assignments.GroupAccess) -> str:
    return render_template("waiting.html", group_access=group_access, worker=group_access.worker)


def _render_assignment(tx: Transaction, assignment: Assignment, worker: Worker) -> str:
    hit = tx.session.get_one(Hit, assignment.hit_id)
    frame_url = _build_frame_url(
        hit, assignmentId=assignment.id, workerId=assignment.worker_id, turkSubmitTo=request.url_root[:-1]
    )
    return render_template(
        "assignment.html",
        group=tx.get_hit_type(hit),
        assignment=assignment,
        worker=worker,
        frame_url=frame_url,
        seconds_left=int(assignment.deadline - tx.clock()),
    )


def _find_own_assignment(tx: Transaction, assignment_id: str) -> tuple[Assignment, Worker] | None:
    workers = {(worker.account, worker.id): worker for worker in _require_workers(tx)}
    assignment = tx.session.get(Assignment, assignment_id)
    worker = workers.get((assignment.account, assignment.worker_id)) if assignment else None
    return (assignment, worker) if assignment and worker else None


def _build_frame_url(hit: Hit, **arguments: str) -> str:
    question = parse_question(hit.question)
    if isinstance(question, ExternalQuestion):
        url = urlsplit(question.url)
    else:
        url = urlsplit(url_for("frame.show_question", hit_id=hit.id, _external=True))
    query = filter(None, [url.query, urlencode(arguments | {"hitId": hit.id})])
    return url._replace(query="&".join(query)).geturl()
