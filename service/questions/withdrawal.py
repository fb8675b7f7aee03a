"""Withdrawing the questions and answers about records that were erased or changed identity."""

from collections.abc import Set

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from service.models import Event, Lease, Project, Question
from service.questions import events, model_queue


def withdraw_pairs(session: Session, project: Project, numbers: Set[int]) -> None:
    """Remove the pairs with a record in `numbers` from the queue and leases, and supersede their answers.

    Call it after logging the change, since the answers refer to the latest event as their successor.
    """
    if not numbers:
        return
    model_queue.delete_pairs(session, project, numbers)
    queued = select(Question.id, Question.left, Question.right).filter_by(project_id=project.id)
    question_ids = [id for id, *pair in session.execute(queued) if not numbers.isdisjoint(pair)]
    session.connection().execute(delete(Question).where(Question.id.in_(question_ids)))
    for lease in session.scalars(select(Lease).filter_by(project_id=project.id)):
        lease.pairs = {field: pair for field, pair in lease.pairs.items() if numbers.isdisjoint(pair)}
        lease.drafts = {field: draft for field, draft in lease.drafts.items() if field in lease.pairs}
    answers = select(Event.number, Event.left, Event.right).where(events.build_answer_filter(project.id))
    rows = [{"key": number} for number, *pair in session.execute(answers) if not numbers.isdisjoint(pair)]
    if rows:
        answer = update(Event).where(Event.project_id == project.id, Event.number == bindparam("key"))
        session.connection().execute(answer.values(superseded_by=project.event_count), rows)
