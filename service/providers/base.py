"""The interface between the loop's steps and a service that recruits and pays workers.

A provider makes no network call inside a transaction, and every method is idempotent.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from sqlalchemy.orm import Session

from service.context import Context
from service.models import Project, ReasonCode, Slot, Worker


class ProviderError(Exception):
    """A transient failure. The message is shown to the owner."""


class PermanentProviderError(ProviderError):
    """A failure that a retry will not fix."""


class PaymentPending(Exception):
    """The provider has accepted an approval but has not confirmed it yet."""


class WorkerSession(NamedTuple):
    """A worker's visit to the answering page in one slot."""

    slot_id: str
    worker: str
    submit_url: str  # where the browser goes on completion
    submit_fields: dict[str, str] | None  # None if it posts no form, and the drafts are the answers


@dataclass(frozen=True)
class SlotResult:
    """The final state of a slot that accepts no more work."""

    slot_id: str
    worker: str | None = None
    assignment_id: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    submitted: bool = True
    reopened: bool = False  # the provider has reopened the place for another worker


class AccountStatement(NamedTuple):
    """A project's totals in cents, as the provider reports them."""

    spent: int
    held: int


class CrowdProvider(ABC):
    asks_people: ClassVar[bool] = True
    by_invitation: ClassVar[bool] = False  # only the project's invited Worker rows can work
    simulated: ClassVar[bool] = False
    real_money: ClassVar[bool] = False  # so a budget is required
    needs_confirmation: ClassVar[bool] = False  # of the quote, before the start
    default_pairs: ClassVar[int] = 10  # in one slot
    max_pairs: ClassVar[int] = 20
    max_unanswered_pairs: ClassVar[int] = 20  # in one lease
    poll_seconds: ClassVar[float] = 1  # while a lease is active
    pays_partial_work: ClassVar[bool] = False  # saved answers count and are paid pro rata, submitted or not

    def __init__(self, context: Context, project: Project) -> None:
        self.context, self.project = context, project

    @property
    @abstractmethod
    def reward(self) -> int:
        """Cents that a worker earns for one slot: the project's option, or this provider's default."""

    @property
    @abstractmethod
    def seconds_allowed(self) -> int:
        """Seconds for which a worker may hold a slot."""

    @abstractmethod
    def compute_price(self) -> int:
        """Return the maximum cost of one slot in cents, fees included."""

    @abstractmethod
    def check_ready(self) -> None:
        """Raise a RequestError if the project cannot start with this provider."""

    @abstractmethod
    def prepare_project(self) -> dict[str, Any]:
        """Create the project's resources at the provider, spending nothing. Return the new `crowd_state`."""

    @abstractmethod
    def publish_slots(self, unpublished: Sequence[Slot]) -> Iterator[tuple[str, str]]:
        """Publish `unpublished`, yielding (slot id, provider's id) as soon as a slot may be live."""

    @abstractmethod
    def find_published_slots(self, unpublished: Sequence[Slot]) -> dict[str, str]:
        """Return the provider's id, by slot id, for each of `unpublished` that the provider has."""

    @abstractmethod
    def withdraw_slots(self, slots: Sequence[Slot]) -> Iterator[str]:
        """Stop offering `slots`. Yield the id of each one that will never be offered again."""

    @abstractmethod
    def admit_worker(self, slot_id: str | None, arguments: Mapping[str, str]) -> WorkerSession | None:
        """Validate the answering page's query `arguments`. Return None for a preview."""

    @abstractmethod
    def poll_results(self) -> Iterator[list[SlotResult]]:
        """Yield batches of finished slots. The caller stores a batch before it requests the next."""

    @abstractmethod
    def pay_slot(self, slot: Slot) -> int | None:
        """Approve the work in `slot`. Return the confirmed charge in cents, or None if nothing is owed."""

    @abstractmethod
    def sync_worker(self, worker: Worker) -> None:
        """Tell the provider whether `worker` may take the project's slots."""

    @abstractmethod
    def fetch_statement(self) -> AccountStatement: ...

    def sync_state(self) -> ReasonCode | None:
        """Apply the project's pause or stop at the provider. Return a code if the owner made one there."""
        return None

    def build_resumed_state(self, crowd_state: dict[str, Any]) -> dict[str, Any]:
        """Return `crowd_state` as it should be once the owner has resumed the project."""
        return crowd_state

    def erase_project(self) -> None:
        """Remove a deleted project's question and workers' names from the provider, where it allows that."""
        return

    def update_crowd_state(self, **changes: Any) -> None:
        with self.context.lock_project(self.project.id) as (_, project):
            self.project.crowd_state = project.crowd_state = project.crowd_state | changes

    def get_min_slot_count(self) -> int:
        """Return how many unfilled slots must be funded because the provider cannot remove them."""
        return 0

    def get_warning(self, session: Session) -> str | None:
        """Return a message about this provider for the owner, or None."""
        return None

    def build_page_url(self, slot: Slot | None = None) -> str:
        """Return the signed URL of the answering page for `slot`."""
        token = self.context.get_signer("slot").dumps([self.project.id, slot and slot.id])
        return f"{slot.public_url if slot else self.context.settings.public_url}/answer/{token}"
