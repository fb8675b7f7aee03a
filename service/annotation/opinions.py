"""Applies the engine's first-opinion rule to answers that are about to be stored."""

from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from perc.model.evidence import is_first_opinion
from service.models import Event, Project
from service.questions import events
from service.questions.events import EventData

_Key = tuple[int | None, int | None, str | None]  # left, right, worker


class StoredOpinions:
    """The project's current answers that match `conditions`. The caller holds the project's lock."""

    def __init__(self, session: Session, project: Project, *conditions: ColumnElement[bool]) -> None:
        self._session, self._project = session, project
        query = select(Event.left, Event.right, Event.worker, Event.same, Event.number)
        rows = (
            session.connection()
            .execute(query.where(events.build_answer_filter(project.id), *conditions))
            .all()
        )
        self._opinions: dict[_Key, bool | None] = {
            (row.left, row.right, row.worker): row.same for row in rows
        }
        self._event_numbers: dict[_Key, int] = {(row.left, row.right, row.worker): row.number for row in rows}

    def filter_new_answers(self, answers: Iterable[EventData]) -> list[EventData]:
        """Return those of `answers` that count, at most one for each pair and worker."""
        new_answers = {}
        for answer in answers:
            key = answer.left, answer.right, answer.worker
            if is_first_opinion(self._opinions, key, answer.same):
                self._opinions[key], new_answers[key] = answer.same, answer
        return list(new_answers.values())

    def find_corrections(self, answers: Iterable[EventData]) -> list[tuple[Event, bool | None]]:
        """Return (stored event, new value) for each of `answers` that reverses a stored yes or no."""
        return [
            (self._session.get_one(Event, (self._project.id, self._event_numbers[key])), answer.same)
            for answer in answers
            if {self._opinions.get(key := (answer.left, answer.right, answer.worker)), answer.same}
            == {True, False}
        ]

    def append_answers(self, answers: Sequence[EventData]) -> None:
        """Log the result of `filter_new_answers`, superseding each stored "can't tell" that it replaces."""
        for number, answer in enumerate(answers, self._project.event_count + 1):
            if earlier_number := self._event_numbers.get((answer.left, answer.right, answer.worker)):
                earlier = update(Event).filter_by(project_id=self._project.id, number=earlier_number)
                self._session.execute(earlier.values(superseded_by=number))
        events.append_events(self._session, self._project, answers)
