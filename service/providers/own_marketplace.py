"""The two providers on PERC's own marketplace, whose workers join by invitation."""

from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

from itsdangerous import URLSafeSerializer

from service.models import Slot, Worker
from service.money import format_cents, parse_cents
from service.providers.base import AccountStatement
from service.providers.mturk import MTurkProvider
from service.providers.requester import MTurkRequestError, RequesterClient


class OwnMarketplaceProvider(MTurkProvider):
    by_invitation: ClassVar[bool] = True
    real_money: ClassVar[bool] = False

    @property
    @abstractmethod
    def keys(self) -> tuple[str, str]: ...

    @cached_property
    def api(self) -> RequesterClient:
        return RequesterClient(f"{self.context.settings.marketplace_url}/api", self.keys)

    def build_invitation_link(self, worker: Worker, site: str | None = None) -> str:
        """Return the signed link that signs `worker` in at `site`, by default the public marketplace URL."""
        settings = self.context.settings
        access_key, secret_key = self.keys
        token = URLSafeSerializer(secret_key, salt="invitation").dumps(
            {"worker": worker.id, "name": worker.name, "version": worker.link_version}
        )
        return (
            f"{site or settings.marketplace_public_url or settings.marketplace_url}/join/{access_key}/{token}"
        )

    def _requires_acceptance_check(self, worker_id: str) -> bool:
        """An invited worker's id is a secret, unless their link had to be replaced."""
        with self.context.read() as session:
            worker = session.get(Worker, (self.project.id, worker_id))
        return worker is not None and worker.link_version > 0


class TeamProvider(OwnMarketplaceProvider):
    pays_partial_work: ClassVar[bool] = True

    @property
    def keys(self) -> tuple[str, str]:
        settings = self.context.settings
        return settings.marketplace_team_access_key, settings.marketplace_team_secret_key.get_secret_value()

    @property
    def reward(self) -> int:
        return self.project.reward or 0

    def compute_fee(self, reward: int) -> int:
        return 0

    def pay_slot(self, slot: Slot) -> int | None:
        if slot.partial_reward is None:
            return super().pay_slot(slot)
        if not slot.answers:
            try:
                self.api.call(
                    "reject_assignment",
                    AssignmentId=slot.assignment_id,
                    RequesterFeedback="No pair was answered.",
                )
            except MTurkRequestError as error:
                if not error.has_code("InvalidAssignmentState"):  # if decided, the call below reads how
                    raise
        response = self.api.call_extension(
            "approve_assignment_partially",
            AssignmentId=slot.assignment_id,
            Reward=format_cents(slot.partial_reward),
        )
        return parse_cents(response["Charge"]) if "Charge" in response else None

    def fetch_statement(self) -> AccountStatement:
        charges = self.api.call_extension("get_charges", HITTypeId=self.project.crowd_state["hit_type"])
        return AccountStatement(parse_cents(charges["Spent"]), parse_cents(charges["Held"]))

    def _holds_qualification(self, worker: Worker) -> bool:
        """A blocked or excluded worker keeps it to finish their HIT; the listing offers no other."""
        return worker.invited and worker.status != "revoked"


class SimulatedProvider(OwnMarketplaceProvider):
    simulated: ClassVar[bool] = True

    @property
    def keys(self) -> tuple[str, str]:
        settings = self.context.settings
        return settings.marketplace_access_key, settings.marketplace_secret_key.get_secret_value()

    @property
    def seconds_allowed(self) -> int:
        return 30
