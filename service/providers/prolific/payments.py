"""Approves submissions, and computes what each approval costs."""

from service.models import Slot
from service.providers.base import (
    PaymentPending,
)
from service.providers.prolific.places import StudyPlaces
from service.providers.prolific.study import (
    ABANDONED_STATUSES,
)


class SubmissionPayer:
    """Lives for one run of the pay step, whose charges reach the ledger only when it ends."""

    def __init__(self, places: StudyPlaces) -> None:
        self.places, self.study, self.terms = places, places.study, places.terms
        past_paid_count = places.project.crowd_state.get("past_paid_count", 0)
        self._charges = dict(places.slots.list_charges()[past_paid_count:])  # this study's cents, by slot id

    def pay_slot(self, slot: Slot) -> int | None:
        status = self.study.fetch_submission(slot.assignment_id)["status"]
        if status == "AWAITING REVIEW":
            self.study.approve_submission(slot.assignment_id)
            status = self.study.fetch_submission(slot.assignment_id)["status"]
        if status in ABANDONED_STATUSES:
            self.places.record_vacancy(str(slot.assignment_id))
            return None
        if status not in ("APPROVED", "PARTIALLY APPROVED"):
            raise PaymentPending
        if slot.id not in self._charges:
            self._charges[slot.id] = max(0, min(slot.price, self._compute_charge(status, slot.price)))
        return self._charges[slot.id]

    def _compute_charge(self, status: str, price: int) -> int:
        """Return what one more approval adds to the study's cost. Fees need not be whole cents a session."""
        if status == "PARTIALLY APPROVED":
            return self.study.fetch_charged_cents() - sum(self._charges.values())
        # Rounding takes at most two cents off `price`, so a smaller charge was a partial approval.
        full_charges = [cents for cents in self._charges.values() if cents >= price - 2]
        return round(self.terms.fetch_cost(len(full_charges) + 1)) - sum(full_charges)
