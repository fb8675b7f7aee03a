"""Keeps a study's status and places in step with the project's state and funded slots.

Places are interchangeable and can only be added, so the study's places are always set to the number of
funded slots. Besides the study's id and terms, `crowd_state` holds:

- `may_restart`: the owner resumed the project, so a paused or stopped study may be started once.
- `vacated`: sessions rejected after submission, which leave a full study closed with a free place.
- `stopped`: Prolific has confirmed the stop.
- `past_studies`, `past_paid_count`: closed studies that could not be reopened, and their paid slots.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from service.models import UNSETTLED_STATES, Project, ReasonCode, Slot, SlotState
from service.providers.base import (
    CrowdProvider,
    PermanentProviderError,
    ProviderError,
)
from service.providers.prolific.slots import SessionSlots
from service.providers.prolific.study import (
    ABANDONED_STATUSES,
    CLOSED_STUDY_STATUSES,
    OPEN_STUDY_STATUSES,
    WORKING_STATUSES,
    Study,
    StudyState,
    StudyTerms,
)


class StudyPlaces:
    def __init__(self, provider: CrowdProvider, terms: StudyTerms, slots: SessionSlots) -> None:
        self.provider, self.terms, self.slots = provider, terms, slots

    @property
    def project(self) -> Project:
        return self.provider.project

    @property
    def study(self) -> Study:
        return Study(self.terms.api, self.project.crowd_state["study"])

    def create_draft(self, number: int) -> dict[str, Any]:
        workspace_project = self.provider.context.settings.prolific_project
        return self.terms.create_draft(self.provider.build_page_url(), workspace_project, number)

    def sync_state(self) -> ReasonCode | None:
        crowd_state = self.project.crowd_state
        if self.project.state == "finished" and crowd_state.get("stopped"):
            return None
        for study_id in crowd_state.get("past_studies", []):
            Study(self.terms.api, study_id).stop()
        if self.project.state == "running":
            return self._detect_external_change(self.study.fetch_state())
        if self.project.state != "paused":
            self.study.stop()
            self.provider.update_crowd_state(stopped=True)
        elif self.study.fetch_state().status == "ACTIVE":
            self.study.apply_transition("PAUSE")  # places cannot be removed, so their money stays reserved
        return None

    def get_min_slot_count(self) -> int:
        status, places = self.study.fetch_state()
        if status == "UNPUBLISHED":
            return 0
        free_places = places - self._count_study_slots("submitted", "paid")
        return free_places + (status == "COMPLETED" and free_places > 0)  # only a new place reopens it

    def publish_slots(self, unpublished: Sequence[Slot]) -> Iterator[tuple[str, str]]:
        state = self.study.fetch_state()
        if not self.slots.list_free() or self._detect_external_change(state):
            return
        if state.status in CLOSED_STUDY_STATUSES and not self._reopen_study(state):
            self._replace_study()
            state = self.study.fetch_state()
        funded_count = self._count_study_slots(*UNSETTLED_STATES, "paid")
        if state.status == "UNPUBLISHED":
            if funded_count != state.places:
                self.study.set_places(funded_count)
                self.study.fetch_state()  # raises during PROCESSING, when PUBLISH would be refused
            self.study.apply_transition("PUBLISH")
        elif state.status in OPEN_STUDY_STATUSES and funded_count != state.places:
            if funded_count < state.places:
                raise PermanentProviderError(
                    f"The study has {state.places} places and the budget covers {funded_count}. Raise it."
                )
            self.study.set_places(funded_count)
        # The places exist now, so a later refusal must not release their money.
        for slot in unpublished:
            yield slot.id, slot.id
        if state.status == "PAUSED" and self.study.fetch_state().status == "PAUSED":
            self.study.apply_transition("START")
        self._clear_restart_permission()

    def find_published_slots(self, unpublished: Sequence[Slot]) -> dict[str, str]:
        status, places = self.study.fetch_state()
        extra_count = places - self._count_study_slots("open", "submitted", "paid")
        return {
            slot.id: slot.id for slot in unpublished[: 0 if status == "UNPUBLISHED" else max(extra_count, 0)]
        }

    def record_vacancy(self, session_id: str) -> None:
        self.provider.update_crowd_state(
            vacated=sorted({session_id, *self.project.crowd_state.get("vacated", [])})
        )

    def _detect_external_change(self, state: StudyState) -> ReasonCode | None:
        """Return a code if a running project's study was paused or stopped on Prolific's site."""
        if state.status == "ACTIVE":
            self._clear_restart_permission()
        if self.project.crowd_state.get("may_restart"):
            return None
        if state.status == "PAUSED":
            return "provider_paused"
        if state.status in CLOSED_STUDY_STATUSES:
            finished_count = len(self.project.crowd_state.get("vacated", [])) + sum(
                submission["status"] not in ABANDONED_STATUSES + WORKING_STATUSES
                for submission in self.study.list_submissions()
            )
            return "provider_stopped" if finished_count < state.places else None
        return None

    def _clear_restart_permission(self) -> None:
        if self.project.crowd_state.get("may_restart") or self.project.crowd_state.get("vacated"):
            self.provider.update_crowd_state(may_restart=False, vacated=[])

    def _reopen_study(self, state: StudyState) -> bool:
        """Give the closed study a place for each funded slot and start it. Return whether it opened."""
        funded_count = self._count_study_slots(*UNSETTLED_STATES, "paid")
        if funded_count < state.places:
            return False
        # With the permission stored first, a retry does not take the added places for a sign of a stop.
        self.provider.update_crowd_state(may_restart=True)
        try:
            if funded_count > state.places:
                self.study.set_places(funded_count)
            if self.study.fetch_state().status != "ACTIVE":
                self.study.apply_transition("START")
        except PermanentProviderError:
            pass  # the status below decides
        try:
            return self.study.fetch_state().status == "ACTIVE"
        except PermanentProviderError as error:
            raise ProviderError(str(error)) from error  # the places may be live, so their money must stay

    def _replace_study(self) -> None:
        """Continue in a new study, once every session of the closed one is settled."""
        if self.slots.count_slots(*UNSETTLED_STATES) > len(self.slots.list_free()):
            raise ProviderError("The study is closed. A new one opens when its last sessions are paid.")
        past_studies = [*self.project.crowd_state.get("past_studies", []), self.study.id]
        draft = self.create_draft(len(past_studies) + 1)
        self.provider.update_crowd_state(
            **draft, past_studies=past_studies, past_paid_count=self.slots.count_slots("paid")
        )

    def _count_study_slots(self, *states: SlotState) -> int:
        """Count the current study's slots in `states`, which must include "paid"."""
        return self.slots.count_slots(*states) - int(self.project.crowd_state.get("past_paid_count", 0))
