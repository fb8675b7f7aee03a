"""A project as of one round: its entities, the answers until then and the questions that followed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, case, func, or_, select
from sqlalchemy.orm import Session

from service.annotation import answers
from service.errors import NotFoundError
from service.models import Event, Membership, Project, Question, Round
from service.questions import events
from service.resolution import rounds

MAX_OUTLINE_ROUNDS = 200


@dataclass(frozen=True)
class RoundSnapshot:
    """Builds statements whose `left` and `right` are record numbers. `of_records` filters by record."""

    project_id: str
    round: Round | None  # None until the first
    last_event: int  # the answers up to this event count
    asked_until: int | None  # the next round's last event; None at the latest round

    @property
    def is_latest(self) -> bool:
        return self.asked_until is None

    @property
    def membership_filter(self) -> ColumnElement[bool]:
        return rounds.build_membership_filter(self.project_id, self.round.number if self.round else 0)

    def select_entities(self, of_records: Sequence[int] | None = None, min_size: int = 1) -> Any:
        """Select each entity's size and first record, largest first, or those of `of_records[0]` first."""
        size = func.count().label("size")
        statement = select(Membership.entity, size, func.min(Membership.record).label("first")).where(
            self.membership_filter
        )
        if of_records is not None:
            containing = select(Membership.entity).where(
                self.membership_filter, Membership.record.in_(of_records)
            )
            statement = statement.where(Membership.entity.in_(containing.correlate(None)))
            statement = statement.order_by(
                func.max(case((Membership.record.in_(of_records[:1]), 1), else_=0)).desc()
            )
        return (
            statement.group_by(Membership.entity)
            .having(size >= min_size)
            .order_by(size.desc(), Membership.entity)
        )

    def select_answers(self, of_records: Sequence[int] | None = None) -> Any:
        """Select the answers, newest first."""
        return (
            select(Event.number, Event.left, Event.right, Event.worker, Event.same)
            .where(events.build_answer_filter(self.project_id, self.last_event))
            .where(*_build_record_filters(Event, of_records))
            .order_by(Event.number.desc())
        )

    def select_questions(self, of_records: Sequence[int] | None = None) -> Any:
        """Select each asked pair once, in the order of asking, with the number of answers requested."""
        source: type[Question | Event]
        if self.asked_until is None:
            source, position, next_batch = Question, Question.id, []
        else:
            source, position = Event, Event.number
            next_batch = [
                Event.kind == "question",
                Event.number.between(self.last_event + 1, self.asked_until),
            ]
        first = func.min(position).label("first")
        reason, requested_count = func.min(source.reason).label("reason"), func.count().label("wanted")
        return (
            select(source.left, source.right, reason, requested_count, first)
            .where(
                source.project_id == self.project_id, *next_batch, *_build_record_filters(source, of_records)
            )
            .group_by(source.left, source.right)
            .order_by(first)
        )

    def list_edges(self, session: Session, numbers: set[int]) -> list[Any]:
        """Return the vote counts of the pairs within `numbers`, without the workers excluded at the time."""
        exclusions = (
            select(Event.worker, Event.kind)
            .where(Event.project_id == self.project_id, Event.number <= self.last_event)
            .where(Event.kind.in_(["exclude", "include"]))
            .order_by(Event.number)
        )
        excluded = [
            worker for worker, last in dict(session.execute(exclusions).all()).items() if last == "exclude"
        ]
        votes = answers.select_edges(self.project_id).where(
            Event.left.in_(numbers), Event.number <= self.last_event, Event.worker.not_in(excluded)
        )
        return [edge for edge in session.execute(votes) if edge.right in numbers]


def get_snapshot(session: Session, project: Project, number: int | None) -> RoundSnapshot:
    """Return the snapshot of round `number`, or the present one if that is None."""
    last = rounds.get_latest_round(session, project.id)
    if number is None or (last and number == last.number):
        return RoundSnapshot(
            project.id, last, max(project.event_count, last.seen_events if last else 0), None
        )
    round, following = (session.get(Round, (project.id, n)) for n in (number, number + 1))
    if round is None or following is None:
        raise NotFoundError("The project has no such round.", "round")
    return RoundSnapshot(project.id, round, round.seen_events, following.seen_events)


def sample_rounds(session: Session, project_id: str) -> Sequence[Round]:
    """Return about `MAX_OUTLINE_ROUNDS` evenly spaced rounds, including the first and the latest."""
    last = rounds.get_latest_round(session, project_id)
    if last is None:
        return []
    numbers = [*range(0, last.number, last.number // MAX_OUTLINE_ROUNDS + 1), last.number]
    return session.scalars(
        select(Round).where(Round.project_id == project_id, Round.number.in_(numbers)).order_by(Round.number)
    ).all()


def _build_record_filters(
    pairs: type[Question | Event], records: Sequence[int] | None
) -> list[ColumnElement[bool]]:
    return [] if records is None else [or_(pairs.left.in_(records), pairs.right.in_(records))]
