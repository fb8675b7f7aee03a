"""The provider for any server of the MTurk Requester API. Each slot is a HIT with one assignment."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from service.errors import ForbiddenError, InvalidRequestError
from service.models import Slot, Worker
from service.money import format_cents, parse_cents
from service.providers import turk_xml
from service.providers.base import (
    AccountStatement,
    CrowdProvider,
    PermanentProviderError,
    ProviderError,
    SlotResult,
    WorkerSession,
)
from service.providers.requester import AMAZON_PRODUCTION, AMAZON_SANDBOX, MTurkRequestError, RequesterClient

SECONDS_PER_DAY = 24 * 60 * 60
REQUEST_TOKEN_TTL_SECONDS = SECONDS_PER_DAY - 60 * 60  # a request token expires after a day
PREVIEW_ASSIGNMENT_ID = "ASSIGNMENT_ID_NOT_AVAILABLE"
WORKER_ID_PATTERN = "A[A-Z0-9]{1,63}"
DELETED_NOTICE = "This project has been deleted."


class MTurkProvider(CrowdProvider):
    real_money: ClassVar[bool] = True

    @cached_property
    def api(self) -> RequesterClient:
        settings = self.context.settings
        default_endpoint = AMAZON_PRODUCTION if settings.mturk_production else AMAZON_SANDBOX
        return RequesterClient(settings.mturk_endpoint or default_endpoint, keys=None)

    @property
    def reward(self) -> int:
        return 3 * self.project.pairs_per_hit if self.project.reward is None else self.project.reward

    @property
    def seconds_allowed(self) -> int:
        return 300 + 3 * self.project.pairs_per_hit * self.project.seconds_per_pair

    def compute_fee(self, reward: int) -> int:
        """Return 20% of `reward`, rounded half up and at least one cent."""
        return max(1, (reward * 20 + 50) // 100)

    def compute_price(self) -> int:
        return self.reward + self.compute_fee(self.reward)

    def check_ready(self) -> None:
        """Do nothing: the first API call shows whether the endpoint works."""

    def prepare_project(self) -> dict[str, Any]:
        qualification = self._ensure_qualification()
        # One qualification serves both kinds of crowd: it marks who is in a team, or who is barred.
        requirement = {
            "QualificationTypeId": qualification,
            "Comparator": "Exists" if self.by_invitation else "DoesNotExist",
            "ActionsGuarded": "DiscoverPreviewAndAccept",
        }
        question = "".join(c for c in self.project.question if c.isprintable() and c <= "\uffff")
        hit_type = self.api.call(
            "create_hit_type",
            Title=question.strip()[:128] or "Compare pairs of records",
            Description=f"Look at up to {self.project.pairs_per_hit} pairs and say which are the same.",
            Keywords="compare, match, duplicates",
            Reward=format_cents(self.reward),
            AssignmentDurationInSeconds=self.seconds_allowed,
            AutoApprovalDelayInSeconds=3 * SECONDS_PER_DAY,
            QualificationRequirements=[requirement],
        )
        return {"hit_type": hit_type["HITTypeId"], "qualification": qualification}

    def publish_slots(self, unpublished: Sequence[Slot]) -> Iterator[tuple[str, str]]:
        token_cutoff = self.context.now() - REQUEST_TOKEN_TTL_SECONDS
        hit_ids = self.find_published_slots(
            [slot for slot in unpublished if slot.attempts > 1 and slot.created_at < token_cutoff]
        )
        for slot in unpublished:
            yield slot.id, hit_ids.get(slot.id) or self._create_hit(slot)

    def find_published_slots(self, unpublished: Sequence[Slot]) -> dict[str, str]:
        if not unpublished:
            return {}
        hits = {
            hit.get("RequesterAnnotation"): hit["HITId"]
            for hit in self.api.iterate_items("list_hits", "HITs")
        }
        return {slot.id: hits[slot.id] for slot in unpublished if slot.id in hits}

    def withdraw_slots(self, slots: Sequence[Slot]) -> Iterator[str]:
        for slot in slots:
            try:
                self.api.call("update_expiration_for_hit", HITId=slot.external_id, ExpireAt=0)
            except MTurkRequestError:
                # MTurk rejects a repeated call, so check whether an earlier one succeeded.
                if self._fetch_hit(slot.external_id)["Expiration"].timestamp() > self.context.now():
                    raise
            yield slot.id

    def admit_worker(self, slot_id: str | None, arguments: Mapping[str, str]) -> WorkerSession | None:
        assignment = arguments.get("assignmentId", PREVIEW_ASSIGNMENT_ID)
        if assignment == PREVIEW_ASSIGNMENT_ID or slot_id is None:
            return None
        patterns = {
            "assignmentId": r"[A-Z0-9]{1,64}",
            "workerId": r"[A-Z0-9]{1,64}",
            "turkSubmitTo": r"https?://[\w.:\[\]/-]+",
        }
        for name, pattern in patterns.items():
            if not re.fullmatch(pattern, arguments.get(name, ""), re.ASCII):
                raise InvalidRequestError(
                    "This address is incomplete. Open the task from the marketplace.", name
                )
        if self._requires_acceptance_check(arguments["workerId"]) and not self._is_accepted(
            slot_id, arguments
        ):
            raise ForbiddenError("This task is not open to you. Accept it on the marketplace first.")
        submit_url = arguments["turkSubmitTo"].rstrip("/") + "/mturk/externalSubmit"
        return WorkerSession(slot_id, arguments["workerId"], submit_url, {"assignmentId": assignment})

    def poll_results(self) -> Iterator[list[SlotResult]]:
        # Marking a collected HIT as Reviewing takes it off this list, so a poll costs only what changed.
        hit_type = self.project.crowd_state["hit_type"]
        hits = list(self.api.iterate_items("list_reviewable_hits", "HITs", HITTypeId=hit_type))
        for start in range(0, len(hits), 20):
            batch = hits[start : start + 20]
            yield [self._fetch_result(hit) for hit in batch]
            for hit in batch:
                try:
                    self.api.call("update_hit_review_status", HITId=hit["HITId"])
                except MTurkRequestError as error:
                    if not error.has_code("InvalidHITState"):
                        raise

    def pay_slot(self, slot: Slot) -> int | None:
        try:
            self.api.call("approve_assignment", AssignmentId=slot.assignment_id)
        except MTurkRequestError:
            # An earlier attempt, auto-approval or the owner may have decided it already.
            assignment = self.api.call("get_assignment", AssignmentId=slot.assignment_id)["Assignment"]
            if assignment["AssignmentStatus"] == "Submitted":
                raise
            if assignment["AssignmentStatus"] == "Rejected":
                return None
        return slot.price

    def sync_worker(self, worker: Worker) -> None:
        if not re.fullmatch(WORKER_ID_PATTERN, worker.id):
            return  # the owner, a model, or the author of imported answers
        key = {"QualificationTypeId": self.project.crowd_state["qualification"], "WorkerId": worker.id}
        if self._holds_qualification(worker):
            self.api.call(
                "associate_qualification_with_worker", IntegerValue=1, SendNotification=False, **key
            )
            return
        try:
            self.api.call("disassociate_qualification_from_worker", **key)
        except MTurkRequestError as error:
            if not error.has_code("QualificationDoesNotExist"):
                raise

    def fetch_statement(self) -> AccountStatement:
        spent = held = 0
        for hit in self.api.iterate_items("list_hits", "HITs"):
            if hit["HITTypeId"] == self.project.crowd_state["hit_type"]:
                price = parse_cents(hit["Reward"]) + self.compute_fee(parse_cents(hit["Reward"]))
                statuses = [
                    assignment["AssignmentStatus"] for assignment in self._list_assignments(hit["HITId"])
                ]
                spent += price * statuses.count("Approved")
                held += price * (
                    statuses.count("Submitted") + (hit["HITStatus"] in ("Assignable", "Unassignable"))
                )
        return AccountStatement(spent, held)

    def erase_project(self) -> None:
        if hit_type := self.project.crowd_state.get("hit_type"):
            try:
                self.api.call_extension("erase_listing", HITTypeId=hit_type, Notice=DELETED_NOTICE)
            except MTurkRequestError:
                if self.by_invitation:
                    raise
                return  # the Requester API itself cannot remove a HIT type's title
            if not self.api.call_extension("purge_deleted_data")["Purged"]:
                raise ProviderError("A reader blocked the purge of the marketplace's database.")

    def _holds_qualification(self, worker: Worker) -> bool:
        return worker.is_eligible == self.by_invitation

    def _requires_acceptance_check(self, worker_id: str) -> bool:
        return True

    def _is_accepted(self, slot_id: str, arguments: Mapping[str, str]) -> bool:
        """Return whether the provider confirms the acceptance of `slot_id` that `arguments` claim."""
        try:
            assignment = self.api.call_extension(
                "get_accepted_assignment", AssignmentId=arguments["assignmentId"]
            )
        except MTurkRequestError:
            # The Requester API itself only tells whether somebody has accepted the HIT.
            with self.context.read() as session:
                hit_id = session.get_one(Slot, slot_id).external_id
            if hit_id is None:
                raise ProviderError("The task's publication is not recorded yet.") from None
            return bool(self._fetch_hit(hit_id)["HITStatus"] == "Unassignable")
        expected = {"WorkerId": arguments["workerId"], "RequesterAnnotation": slot_id}
        return expected.items() <= assignment.items()

    def _ensure_qualification(self) -> str:
        name = f"PERC {self.project.id}"
        try:
            response = self.api.call(
                "create_qualification_type",
                Name=name,
                Description="Decides who is offered one project's tasks.",
                QualificationTypeStatus="Active",
            )
            return str(response["QualificationType"]["QualificationTypeId"])
        except MTurkRequestError as error:
            if not error.has_code("QualificationTypeAlreadyExists"):
                raise
        filters = {"Query": name, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
        for qualification_type in self.api.iterate_items(
            "list_qualification_types", "QualificationTypes", **filters
        ):
            if qualification_type["Name"] == name:
                return str(qualification_type["QualificationTypeId"])
        raise PermanentProviderError(
            f"The marketplace has a qualification named {name}, but does not list it."
        )

    def _create_hit(self, slot: Slot) -> str:
        try:
            response = self.api.call(
                "create_hit_with_hit_type",
                HITTypeId=self.project.crowd_state["hit_type"],
                Question=turk_xml.build_external_question(self.build_page_url(slot)),
                LifetimeInSeconds=3 * SECONDS_PER_DAY,
                MaxAssignments=1,
                UniqueRequestToken=slot.id,
                RequesterAnnotation=slot.id,
            )
            return str(response["HIT"]["HITId"])
        except MTurkRequestError as error:
            # An earlier attempt succeeded. The HIT's id is given only in the message.
            match = re.search(r'"([A-Z0-9]+)" already exists', str(error))
            if match and error.has_code("HitAlreadyExists"):
                return match[1]
            raise

    def _fetch_result(self, hit: dict[str, Any]) -> SlotResult:
        slot_id = hit.get("RequesterAnnotation") or self._fetch_hit(hit["HITId"]).get(
            "RequesterAnnotation", ""
        )
        assignment = next(self._list_assignments(hit["HITId"]), None)
        if assignment is None:
            return SlotResult(slot_id, submitted=False)
        fields = turk_xml.parse_answer_fields(assignment.get("Answer", ""))
        return SlotResult(slot_id, assignment["WorkerId"], assignment["AssignmentId"], fields)

    def _fetch_hit(self, hit_id: str | None) -> dict[str, Any]:
        return dict(self.api.call("get_hit", HITId=hit_id)["HIT"])

    def _list_assignments(self, hit_id: str) -> Iterator[dict[str, Any]]:
        return self.api.iterate_items("list_assignments_for_hit", "Assignments", HITId=hit_id)
