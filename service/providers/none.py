"""The provider of `crowd: none`. It has no workers, so no slot is ever reserved for it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from service.models import Slot, Worker
from service.providers.base import AccountStatement, CrowdProvider, SlotResult, WorkerSession


class NullProvider(CrowdProvider):
    asks_people: ClassVar[bool] = False

    @property
    def reward(self) -> int:
        return 0

    @property
    def seconds_allowed(self) -> int:
        return 0

    def compute_price(self) -> int:
        return 0

    def check_ready(self) -> None:
        pass

    def prepare_project(self) -> dict[str, Any]:
        return {}

    def publish_slots(self, unpublished: Sequence[Slot]) -> Iterator[tuple[str, str]]:
        return iter(())

    def find_published_slots(self, unpublished: Sequence[Slot]) -> dict[str, str]:
        return {}

    def withdraw_slots(self, unwanted: Sequence[Slot]) -> Iterator[str]:
        return iter(())

    def admit_worker(self, slot_id: str | None, arguments: Mapping[str, str]) -> WorkerSession | None:
        return None

    def poll_results(self) -> Iterator[list[SlotResult]]:
        return iter(())

    def pay_slot(self, slot: Slot) -> int | None:
        return None

    def sync_worker(self, worker: Worker) -> None:
        pass

    def fetch_statement(self) -> AccountStatement:
        return AccountStatement(0, 0)
