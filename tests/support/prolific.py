"""A fake Prolific API, written from its documentation, with fault injection."""

import math
import secrets
import threading
from collections import Counter, defaultdict, deque

from flask import Flask, abort, make_response, request

TOKEN = "stand-in-token"
WORKSPACE_ID = "workspace"
FEE = 0.428
PAGE_SIZE = 20
VACATING_STATUSES = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")
TRANSITIONS = {
    "PUBLISH": (("UNPUBLISHED",), "ACTIVE"),
    "PAUSE": (("ACTIVE",), "PAUSED"),
    "START": (("PAUSED", "AWAITING REVIEW"), "ACTIVE"),
    "STOP": (("ACTIVE", "PAUSED"), "COMPLETED"),
}
REQUIRED = {"name", "description", "external_study_url", "prolific_id_option", "reward"}
REQUIRED |= {"total_available_places", "estimated_completion_time"}


def abort_with_error(status, detail):
    body = {"error": {"status": status, "error_code": 1, "title": "Error", "detail": detail}}
    abort(make_response(body, status))


def compute_total_cost(reward, places):
    return round(reward * places * (1 + FEE))


class FakeProlific:
    def __init__(self):
        self.studies, self.submissions, self.groups = {}, {}, {}
        self.calls, self.payments = Counter(), Counter()
        self.currency = "USD"
        self.slow_approval = False  # approvals wait for `finish_approvals`
        self.processing_reads = 0  # after its places change, a study reads PROCESSING this many times
        self.stopped_status = "COMPLETED"  # sources differ on this and on `can_reopen`
        self.can_reopen = True
        self._stopped_ids, self._approving = set(), set()
        self._remaining_processing_reads = 0
        self._faults = defaultdict(deque)
        self._lock = threading.RLock()
        self.app = app = Flask(__name__)
        for method, path, view in [
            ("GET", "users/me", self.get_user),
            ("POST", "study-cost-calculator", self.calculate_cost),
            ("GET", "studies", self.list_studies),
            ("POST", "studies", self.create_study),
            ("GET", "studies/<id>", self.get_study),
            ("PATCH", "studies/<id>", self.update_study),
            ("POST", "studies/<id>/transition", self.transition_study),
            ("GET", "studies/<id>/cost", self.get_cost),
            ("GET", "projects/<id>", self.get_project),
            ("GET", "participant-groups", self.list_groups),
            ("POST", "participant-groups", self.create_group),
            ("POST", "participant-groups/<id>/participants", self.add_group_members),
            ("DELETE", "participant-groups/<id>/participants", self.remove_group_members),
            ("GET", "submissions", self.list_submissions),
            ("GET", "submissions/<id>", self.get_submission),
            ("POST", "submissions/<id>/transition", self.approve_submission),
        ]:
            app.add_url_rule(f"/api/v1/{path}/", view.__name__, self._wrap_view(view), methods=[method])
        app.add_url_rule("/submissions/complete", view_func=self.complete_by_code)

    # Test controls

    @property
    def study(self):
        """The newest study."""
        return list(self.studies.values())[-1]

    def inject_fault(self, view, status, times=1, after_applying=False):
        assert view in self.app.view_functions
        self._faults[view].extend([(status, after_applying)] * times)

    def count_free_places(self):
        statuses = self._get_statuses(self.study["id"]).values()
        return self.study["total_available_places"] - sum(
            status not in VACATING_STATUSES for status in statuses
        )

    def start_session(self, participant, status="ACTIVE"):
        """Take a place, and return the session's id and URL. Return None if none can be taken."""
        with self._lock:
            if not self.studies or self.study["status"] != "ACTIVE" or self.count_free_places() <= 0:
                return None
            if participant in self._list_blocked_participants():
                return None
            session, study_id, url = secrets.token_hex(12), self.study["id"], self.study["external_study_url"]
            self.submissions[session] = {"participant": participant, "status": status, "study_id": study_id}
            for name, value in {
                "PROLIFIC_PID": participant,
                "STUDY_ID": study_id,
                "SESSION_ID": session,
            }.items():
                url = url.replace("{{%" + name + "%}}", value)
            return session, url

    def end_session(self, session, status="AWAITING REVIEW"):
        with self._lock:
            self.submissions[session]["status"] = status
            is_anyone_working = {"ACTIVE", "RESERVED"} & set(self._get_statuses(self.study["id"]).values())
            if self.study["status"] == "ACTIVE" and not self.count_free_places() and not is_anyone_working:
                self.study["status"] = "AWAITING REVIEW"

    def apply_transition(self, action, study=None):
        """Change a study's status, as its owner can on Prolific's site."""
        study, (allowed, status) = study or self.study, TRANSITIONS[action]
        if study["status"] not in allowed or (action == "START" and self._is_locked(study)):
            abort_with_error(400, f"the study is {study['status']}")
        study["status"] = self.stopped_status if action == "STOP" else status
        if action == "STOP":
            self._stopped_ids.add(study["id"])

    def finish_approvals(self):
        for session in self._approving:
            self.payments[session] += self.submissions[session]["status"] != "APPROVED"
            self.submissions[session]["status"] = "APPROVED"
        self._approving.clear()

    def compute_charged_cents(self):
        return sum(self._compute_study_cost(study) for study in self.studies.values())

    # API views

    def get_user(self):
        return {"id": "researcher", "currency_code": self.currency}

    def calculate_cost(self):
        return {
            "total_cost": compute_total_cost(request.json["reward"], request.json["total_available_places"])
        }

    def list_studies(self):
        return self._paginate(list(self.studies.values()))

    def create_study(self):
        study, minutes = request.json, request.json.get("estimated_completion_time", 0)
        min_allowed_time = 2 + 2 * minutes + 2 * math.sqrt(minutes)
        if REQUIRED - study.keys() or study["maximum_allowed_time"] < min_allowed_time:
            abort_with_error(400, "invalid study")
        study |= {
            "id": secrets.token_hex(12),
            "status": "UNPUBLISHED",
            "project": study.get("project", "first"),
        }
        self.studies[study["id"]] = study
        return study, 201

    def get_study(self, id):
        if self._remaining_processing_reads:
            self._remaining_processing_reads -= 1
            return self._find_study(id) | {"status": "PROCESSING"}
        return self._find_study(id)

    def update_study(self, id):
        study = self._find_study(id)
        if "filters" in request.json:
            if study["status"] != "UNPUBLISHED":
                abort_with_error(400, "the filters of a published study cannot change")
            study["filters"] = request.json["filters"]
            return study
        places = request.json["total_available_places"]
        if study["status"] != "UNPUBLISHED" and places < study["total_available_places"]:
            abort_with_error(400, "places can only be increased")
        is_closed = study["status"] in ("COMPLETED", "AWAITING REVIEW")
        if is_closed and places > study["total_available_places"] and not self._is_locked(study):
            study["status"] = "ACTIVE"
        study["total_available_places"] = places
        self._remaining_processing_reads = self.processing_reads
        return study

    def transition_study(self, id):
        if self._remaining_processing_reads:
            abort_with_error(400, "the study is PROCESSING")
        self.apply_transition(request.json["action"], self._find_study(id))
        return self.studies[id]

    def get_cost(self, id):
        parts = {"rewards": self._compute_study_cost(self._find_study(id)), "fees": 0, "tax": 0}
        return {
            "rewards": {name: {"amount": cents, "currency": self.currency} for name, cents in parts.items()}
        }

    def get_project(self, id):
        return {"id": id, "workspace": WORKSPACE_ID}

    def list_groups(self):
        return self._paginate(
            list(self.groups.values()) if request.args["workspace_id"] == WORKSPACE_ID else []
        )

    def create_group(self):
        if request.json.get("workspace_id") != WORKSPACE_ID:
            abort_with_error(400, "no such workspace")
        group = {"id": secrets.token_hex(12), "name": request.json["name"], "members": []}
        self.groups[group["id"]] = group
        return group, 201

    def add_group_members(self, id):
        return self._set_group_members(id, {*self.groups[id]["members"], *request.json["participant_ids"]})

    def remove_group_members(self, id):
        return self._set_group_members(id, {*self.groups[id]["members"]} - {*request.json["participant_ids"]})

    def list_submissions(self):
        statuses = self._get_statuses(self._find_study(request.args["study"])["id"])
        requested_status = request.args.get("status", "").replace("_", " ")
        return self._paginate(
            [
                {"id": id, "participant_id": self.submissions[id]["participant"], "status": status}
                for id, status in statuses.items()
                if requested_status in ("", status)
            ]
        )

    def get_submission(self, id):
        return (self.submissions.get(id) or abort_with_error(404, "no such submission")) | {"id": id}

    def approve_submission(self, id):
        status = self.get_submission(id)["status"]
        if request.json["action"] != "APPROVE" or status not in ("AWAITING REVIEW", "APPROVED"):
            abort_with_error(400, "this submission cannot be approved")
        self._approving.add(id)
        if not self.slow_approval:
            self.finish_approvals()
        return self.get_submission(id)

    def complete_by_code(self):
        """End the newest active session. Prolific would identify the participant by cookie."""
        if request.args["cc"] != self.study["completion_codes"][0]["code"]:
            return "Wrong completion code", 400
        self.end_session([id for id, row in self.submissions.items() if row["status"] == "ACTIVE"][-1])
        return '<link rel="icon" href="data:,"><h1>Submission received</h1>'

    def _set_group_members(self, id, members):
        self.groups[id]["members"] = sorted(members)
        return {"results": [{"participant_id": member} for member in sorted(members)]}

    def _list_blocked_participants(self):
        return [
            member
            for study_filter in self.study.get("filters", [])
            if study_filter["filter_id"] == "participant_group_blocklist"
            for group_id in study_filter["selected_values"]
            for member in self.groups[group_id]["members"]
        ]

    def _find_study(self, id):
        return self.studies.get(id) or abort_with_error(404, "no such study")

    def _is_locked(self, study):
        return study["id"] in self._stopped_ids and not self.can_reopen

    def _get_statuses(self, study_id):
        return {id: row["status"] for id, row in self.submissions.items() if row["study_id"] == study_id}

    def _compute_study_cost(self, study):
        """A partial approval pays half."""
        counts = Counter(self._get_statuses(study["id"]).values())
        partial_cost = compute_total_cost(study["reward"] / 2, counts["PARTIALLY APPROVED"])
        return compute_total_cost(study["reward"], counts["APPROVED"]) + partial_cost

    def _paginate(self, items):
        """Ignore the requested page size, and reply 404 past the last page."""
        start = PAGE_SIZE * (int(request.args.get("page", 1)) - 1)
        if start and start >= len(items):
            abort_with_error(404, "invalid page")
        next_page = {"href": "next" if start + PAGE_SIZE < len(items) else None}
        return {"results": items[start : start + PAGE_SIZE], "_links": {"next": next_page}}

    def _wrap_view(self, view):
        def handle_request(**arguments):
            if request.headers.get("Authorization") != f"Token {TOKEN}":
                abort_with_error(401, "invalid token")
            with self._lock:
                self.calls[view.__name__] += 1
                faults = self._faults[view.__name__]
                status, after_applying = faults.popleft() if faults else (None, True)
                response = make_response(view(**arguments)) if after_applying else None
                return abort_with_error(status, "injected fault") if status else response

        return handle_request
