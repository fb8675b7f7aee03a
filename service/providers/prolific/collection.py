"""Turns a study's submissions into slot results."""

from collections.abc import Iterator, Mapping

from service.providers.base import (
    PermanentProviderError,
    ProviderError,
    SlotResult,
)
from service.providers.prolific.places import StudyPlaces
from service.providers.prolific.study import (
    ABANDONED_STATUSES,
    SUBMITTED_STATUSES,
    WORKING_STATUSES,
    Submission,
)

_KNOWN_STATUSES = (*SUBMITTED_STATUSES, *ABANDONED_STATUSES, *WORKING_STATUSES, "PROCESSING")


class SubmissionCollector:
    """One poll. A final poll, of a stopped project, also accounts for sessions that never opened the page."""

    def __init__(self, places: StudyPlaces) -> None:
        self.places, self.study, self.slots = places, places.study, places.slots
        unfilled = self.slots.list_unfilled()
        self.assigned = {slot.assignment_id: slot for slot in unfilled if slot.assignment_id}
        is_stopped = places.project.state in ("stopping", "finished")
        self.is_final = is_stopped and all(slot.withdrawn for slot in unfilled)

    def poll_results(self) -> Iterator[list[SlotResult]]:
        if self.is_final:
            self.study.stop()  # otherwise a participant could join after the list below is read
        submissions = self._fetch_submissions()
        yield self._collect_abandoned(submissions)

        slot_ids = self._assign_owed_slots(submissions)
        yield [
            SlotResult(slot_id, submissions[id]["participant_id"], id)
            for id, slot_id in slot_ids.items()
            if slot_id and submissions[id]["status"] in SUBMITTED_STATUSES
        ]
        if self.is_final:
            yield [SlotResult(slot.id, submitted=False) for slot in self.slots.list_free() if slot.withdrawn]
        if unfunded_count := sum(
            not slot_ids[id] and submissions[id]["status"] != "APPROVED" for id in slot_ids
        ):
            raise PermanentProviderError(
                f"The budget does not cover {unfunded_count} of Prolific's sessions. Raise it."
            )
        for id, row in submissions.items():
            if self.is_final and row["status"] not in _KNOWN_STATUSES:
                raise ProviderError(
                    f"Waiting for Prolific, where submission {id} has the status {row['status']}."
                )

    def _fetch_submissions(self) -> dict[str, Submission]:
        """Return by id the submissions that have a slot or await review; in a final poll, all of them."""
        if self.is_final:
            rows = self.study.list_submissions()
        else:
            rows = self.study.list_submissions("ACTIVE") if self.assigned else []
            rows += self.study.list_submissions("AWAITING REVIEW")
        submissions = {row["id"]: row for row in rows}
        return submissions | {
            id: self.study.fetch_submission(id) for id in self.assigned.keys() - submissions.keys()
        }

    def _collect_abandoned(self, submissions: Mapping[str, Submission]) -> list[SlotResult]:
        results = []
        for id, row in submissions.items():
            if (slot := self.assigned.get(id)) and row["status"] in ABANDONED_STATUSES:
                if row["status"] == "REJECTED":
                    self.places.record_vacancy(id)
                results.append(
                    SlotResult(
                        slot.id, row["participant_id"], id, submitted=False, reopened=not slot.withdrawn
                    )
                )
        return results

    def _assign_owed_slots(self, submissions: Mapping[str, Submission]) -> dict[str, str | None]:
        """Return the slot id of each submission that may need payment, or None if the budget lacks one."""
        collected = self.slots.get_collected_sessions() if self.is_final else set()
        # At the end, a session in progress also takes a slot, so that the others can be released.
        return {
            id: self.slots.assign_slot(id, is_owed=True)
            for id, row in submissions.items()
            if id not in collected
            and (
                row["status"] in SUBMITTED_STATUSES
                or (self.is_final and row["status"] not in ABANDONED_STATUSES)
            )
        }
