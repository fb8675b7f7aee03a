"""The `CrowdProvider` for Prolific: prices, start checks and the admission of participants."""

import math
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.errors import ConflictError, ForbiddenError, InvalidRequestError
from service.models import ReasonCode, Slot, Worker
from service.money import format_price
from service.providers.base import (
    AccountStatement,
    CrowdProvider,
    PermanentProviderError,
    SlotResult,
    WorkerSession,
)
from service.providers.prolific.api import ProlificApi, ProlificNotFoundError
from service.providers.prolific.blocklist import Blocklist
from service.providers.prolific.collection import SubmissionCollector
from service.providers.prolific.payments import SubmissionPayer
from service.providers.prolific.places import StudyPlaces
from service.providers.prolific.slots import SessionSlots
from service.providers.prolific.study import (
    ABANDONED_STATUSES,
    OPEN_STUDY_STATUSES,
    SUBMITTED_STATUSES,
    WORKING_STATUSES,
    Study,
    StudyTerms,
)
from service.scheduling import jobs

MIN_SESSIONS_FOR_WARNING = 3


class ProlificProvider(CrowdProvider):
    real_money: ClassVar[bool] = True
    needs_confirmation: ClassVar[bool] = True
    default_pairs: ClassVar[int] = 25
    max_pairs: ClassVar[int] = 500
    max_unanswered_pairs: ClassVar[int] = 5
    poll_seconds: ClassVar[float] = 3

    @cached_property
    def api(self) -> ProlificApi:
        settings = self.context.settings
        token = settings.prolific_token.get_secret_value() if settings.prolific_token else ""
        return ProlificApi(settings.prolific_url, token)

    @cached_property
    def terms(self) -> StudyTerms:
        return StudyTerms(self.api, self.project)

    @cached_property
    def slots(self) -> SessionSlots:
        return SessionSlots(self.context, self.project.id)

    @cached_property
    def places(self) -> StudyPlaces:
        return StudyPlaces(self, self.terms, self.slots)

    @cached_property
    def payer(self) -> SubmissionPayer:
        return SubmissionPayer(self.places)

    @property
    def study(self) -> Study:
        return self.places.study

    @property
    def reward(self) -> int:
        return self.terms.reward

    @property
    def seconds_allowed(self) -> int:
        return 60 * self.terms.minutes_allowed

    def compute_price(self) -> int:
        self._require_token()
        # The quote for one place may be rounded down, and many such would then cost more than was reserved.
        return math.ceil(max(self.terms.fetch_cost(1), self.terms.fetch_cost(1000) / 1000))

    def check_ready(self) -> None:
        self._require_token()
        if not self.context.settings.public_url.startswith("https://"):
            raise ConflictError(
                "Participants need a public HTTPS address. Set PERC_PUBLIC_URL to one.", "crowd"
            )
        minimum = math.ceil(self.terms.minimum_hourly * self.terms.minutes / 60)
        if self.reward < minimum:
            hourly = format_price(self.terms.minimum_hourly, self.terms.currency)
            raise InvalidRequestError(
                f"Prolific's minimum is {hourly} an hour, so a session of {self.terms.minutes} minutes "
                f"needs a reward of at least {format_price(minimum, self.terms.currency)}.",
                "reward",
            )

    def get_warning(self, session: Session) -> str | None:
        is_timed = (Worker.project_id == self.project.id) & (Worker.seconds > 0)
        workers = session.execute(select(Worker.seconds, Worker.slots).where(is_timed)).all()
        sessions = [seconds / count for seconds, count in workers for _ in range(count)]
        if len(sessions) < MIN_SESSIONS_FOR_WARNING:
            return None
        hourly, minimum = (
            int(self.reward * 3600 / statistics.median(sessions)),
            self.project.crowd_state["minimum_hourly"],
        )
        if hourly >= minimum:
            return None
        return (
            f"At their median pace participants earn {format_price(hourly, self.project.currency)} an hour, "
            f"below Prolific's minimum of {format_price(minimum, self.project.currency)}. "
            "Prolific will ask you for a top-up, outside this budget."
        )

    def prepare_project(self) -> dict[str, Any]:
        return self.places.create_draft(1) | {"currency": self.terms.currency}

    def build_resumed_state(self, crowd_state: dict[str, Any]) -> dict[str, Any]:
        return crowd_state and crowd_state | {"may_restart": True, "stopped": False}

    def sync_state(self) -> ReasonCode | None:
        return self.places.sync_state()

    def get_min_slot_count(self) -> int:
        return self.places.get_min_slot_count()

    def publish_slots(self, unpublished: Sequence[Slot]) -> Iterator[tuple[str, str]]:
        return self.places.publish_slots(unpublished)

    def find_published_slots(self, unpublished: Sequence[Slot]) -> dict[str, str]:
        return self.places.find_published_slots(unpublished)

    def withdraw_slots(self, slots: Sequence[Slot]) -> Iterator[str]:
        if self.project.state in ("stopping", "finished"):
            self.study.stop()
            yield from (slot.id for slot in slots)

    def admit_worker(self, slot_id: str | None, arguments: Mapping[str, str]) -> WorkerSession | None:
        if "SESSION_ID" not in arguments:
            return None
        session_id, participant = arguments["SESSION_ID"], arguments.get("PROLIFIC_PID")
        try:
            is_valid = re.fullmatch("[0-9a-zA-Z]{1,64}", session_id)
            submission = self.study.fetch_submission(session_id) if is_valid else {}
        except ProlificNotFoundError:
            submission = {}
        if not participant or (submission.get("participant"), submission.get("study_id")) != (
            participant,
            self.study.id,
        ):
            raise ForbiddenError("Prolific does not know this session. Open the study from Prolific.")
        if submission["status"] in SUBMITTED_STATUSES + ABANDONED_STATUSES:
            raise ForbiddenError("This session is over.")
        slot_id = self.slots.assign_slot(session_id) if submission["status"] in WORKING_STATUSES else None
        if slot_id is None:
            # A session that has left may still hold the slot.
            with self.context.write() as session:
                jobs.schedule_steps(session, self.project.id, "collect")
            raise ConflictError("Your place is being prepared. Reload this page in a few seconds.")
        return WorkerSession(
            slot_id, participant, self.api.build_completion_url(self.project.crowd_state["code"]), None
        )

    def poll_results(self) -> Iterator[list[SlotResult]]:
        return SubmissionCollector(self.places).poll_results()

    def pay_slot(self, slot: Slot) -> int | None:
        return self.payer.pay_slot(slot)

    def sync_worker(self, worker: Worker) -> None:
        group_id = self.project.crowd_state.get("blocklist")
        if group_id and worker.slots:  # the owner, a model and the authors of imported answers have none
            # A refusal, as for a closed account, must not pause the project: the page still gives no pairs.
            with suppress(PermanentProviderError):
                Blocklist(self.api, group_id).set_blocked(worker.id, not worker.is_eligible)

    def fetch_statement(self) -> AccountStatement:
        status, places = self.study.fetch_state()
        statuses = [submission["status"] for submission in self.study.list_submissions()]
        taken_count = sum(status not in ABANDONED_STATUSES for status in statuses)
        paid_count = statuses.count("APPROVED") + statuses.count("PARTIALLY APPROVED")
        owed_count = (places if status in OPEN_STUDY_STATUSES else taken_count) - paid_count
        study_ids = [*self.project.crowd_state.get("past_studies", []), self.study.id]
        spent = sum(Study(self.api, study_id).fetch_charged_cents() for study_id in study_ids)
        return AccountStatement(spent, owed_count * (self.project.price or 0))

    def _require_token(self) -> None:
        if not self.context.settings.prolific_token:
            raise ConflictError(
                "Set PERC_PROLIFIC_TOKEN to an API token from your Prolific account.", "crowd"
            )
