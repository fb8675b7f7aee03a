"""A Prolific study: its terms, status and submissions."""

import hashlib
import math
from functools import cached_property
from typing import Any, NamedTuple

from service.models import Project
from service.providers.base import ProviderError
from service.providers.prolific.api import ProlificApi
from service.providers.prolific.blocklist import ensure_blocklist

RECOMMENDED_HOURLY = 1200
MINIMUM_HOURLY = {"GBP": 600, "USD": 800}
MAX_SESSIONS_PER_PARTICIPANT = 10  # bounds the cost of a participant who skips the work

PLACEHOLDERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"

# A study has either closed status both when it is full and when it was stopped.
OPEN_STUDY_STATUSES = ("ACTIVE", "PAUSED")
CLOSED_STUDY_STATUSES = ("AWAITING REVIEW", "COMPLETED")

# A submission with any other status is taken to be in progress, so its money stays reserved.
SUBMITTED_STATUSES = ("AWAITING REVIEW", "APPROVED", "PARTIALLY APPROVED")
ABANDONED_STATUSES = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")
WORKING_STATUSES = ("RESERVED", "ACTIVE")

Submission = dict[str, Any]


class StudyState(NamedTuple):
    status: str
    places: int


class StudyTerms:
    """The duration, reward and cost of one session of `project`."""

    def __init__(self, api: ProlificApi, project: Project) -> None:
        self.api, self.project = api, project
        self.minutes = math.ceil(project.pairs_per_hit * project.seconds_per_pair / 60)
        self.minutes_allowed = math.ceil(2 + 2 * self.minutes + 2 * math.sqrt(self.minutes)) + self.minutes
        self.reward = RECOMMENDED_HOURLY * self.minutes // 60 if project.reward is None else project.reward

    @cached_property
    def currency(self) -> str:
        return str(self.api.call("GET", "users/me").get("currency_code") or self.project.currency)

    @property
    def minimum_hourly(self) -> int:
        return MINIMUM_HOURLY.get(self.currency, max(MINIMUM_HOURLY.values()))

    def fetch_cost(self, places: int) -> float:
        """Return the cost of `places` sessions in cents, with this account's fee and tax."""
        body = {"reward": self.reward, "total_available_places": places}
        return float(self.api.call("POST", "study-cost-calculator", json=body)["total_cost"])

    def create_draft(self, page_url: str, workspace_project: str | None, number: int = 1) -> dict[str, Any]:
        """Create the project's study `number` unless it exists, and return its `crowd_state` entries."""
        internal_name = f"PERC {self.project.id}" + (f" ({number})" if number > 1 else "")
        code = hashlib.sha256(page_url.encode()).hexdigest()[:8].upper()
        body = {
            "name": self.project.question,
            "internal_name": internal_name,
            "description": f"Look at up to {self.project.pairs_per_hit} pairs and say which are the same.",
            "external_study_url": f"{page_url}?{PLACEHOLDERS}",
            "prolific_id_option": "url_parameters",
            "reward": self.reward,
            "total_available_places": 1,
            "estimated_completion_time": self.minutes,
            "maximum_allowed_time": self.minutes_allowed,
            "completion_codes": [
                {"code": code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}
            ],
            "submissions_config": {"max_submissions_per_participant": MAX_SESSIONS_PER_PARTICIPANT},
            "study_labels": ["annotation"],
        } | ({"project": workspace_project} if workspace_project else {})
        existing = (
            row for row in self.api.iterate_items("studies") if row.get("internal_name") == internal_name
        )
        study = next(existing, None) or self.api.call("POST", "studies", json=body)
        crowd_state = {"study": study["id"], "code": code, "minimum_hourly": self.minimum_hourly}
        if workspace_project := workspace_project or study.get("project"):
            blocklist = ensure_blocklist(self.api, workspace_project, f"PERC {self.project.id} blocklist")
            blocklist.attach_to_draft(study["id"])
            crowd_state["blocklist"] = blocklist.group_id
        return crowd_state


class Study:
    def __init__(self, api: ProlificApi, study_id: str) -> None:
        self.api, self.id = api, study_id

    def fetch_state(self) -> StudyState:
        """Raise ProviderError, so that the step is retried, while the status is transitional or unknown."""
        study = self.api.call("GET", f"studies/{self.id}")
        if study["status"] not in ("UNPUBLISHED", *OPEN_STUDY_STATUSES, *CLOSED_STUDY_STATUSES):
            raise ProviderError(f"Waiting for Prolific, where the study's status is {study['status']}.")
        return StudyState(study["status"], int(study["total_available_places"]))

    def fetch_charged_cents(self) -> int:
        parts = self.api.call("GET", f"studies/{self.id}/cost").get("rewards") or {}
        return round(sum(part["amount"] for part in parts.values() if part))

    def set_places(self, places: int) -> None:
        self.api.call("PATCH", f"studies/{self.id}", json={"total_available_places": places})

    def apply_transition(self, action: str) -> None:
        self.api.call("POST", f"studies/{self.id}/transition", json={"action": action})

    def stop(self) -> None:
        """Stop the study, and raise ProviderError unless Prolific confirms that nobody can join."""
        if self.fetch_state().status in OPEN_STUDY_STATUSES:
            self.apply_transition("STOP")
            if self.fetch_state().status in OPEN_STUDY_STATUSES:
                raise ProviderError("Prolific has not stopped the study yet.")

    def list_submissions(self, status: str | None = None) -> list[Submission]:
        filters = {"status": status.replace(" ", "_")} if status else {}
        return list(self.api.iterate_items("submissions", study=self.id, ordering="started_at", **filters))

    def fetch_submission(self, session_id: str | None) -> Submission:
        """Return the submission, with `participant_id` set as in a list."""
        submission = self.api.call("GET", f"submissions/{session_id}")
        return submission | {"participant_id": submission["participant"]}

    def approve_submission(self, session_id: str | None) -> None:
        self.api.call("POST", f"submissions/{session_id}/transition", json={"action": "APPROVE"})
