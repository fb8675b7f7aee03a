"""Storing answers, and reading them as the edges of the uncertain graph."""

from collections.abc import Sequence
from typing import Any, cast

from sqlalchemy import Select, case, func, select
from sqlalchemy.orm import Session

from perc.model.inputs import Pair
from service.annotation import annotators
from service.annotation.opinions import StoredOpinions
from service.models import Event, Project
from service.questions import events, queue
from service.questions.events import EventData


def store_answers(
    session: Session, project: Project, submissions: Sequence[tuple[str, Sequence[EventData]]]
) -> None:
    """Store the answers of paid slots, given as (worker id, answers). A second opinion is dropped."""
    submitted = [
        answer._replace(worker=worker_id) for worker_id, answers in submissions for answer in answers
    ]
    opinions = StoredOpinions(session, project, Event.left.in_({answer.left for answer in submitted}))
    new_answers = opinions.filter_new_answers(submitted)
    workers = annotators.get_or_create_workers(session, project, {worker_id for worker_id, _ in submissions})
    for answer in new_answers:
        workers[str(answer.worker)].answers += 1
        workers[str(answer.worker)].seconds += answer.seconds or 0
    for worker_id, answers in submissions:
        workers[worker_id].slots += 1
        if not answers:
            annotators.block_if_idle(session, project, workers[worker_id])
    opinions.append_answers(dequeue_answers(session, project, new_answers))
    project.answer_count += len(new_answers)


def dequeue_answers(session: Session, project: Project, answers: Sequence[EventData]) -> list[EventData]:
    """Dequeue a question for each of `answers`, and return them with those to an audit's question marked."""
    pairs = cast(list[Pair], [(answer.left, answer.right) for answer in answers])
    return [
        answer._replace(reason=events.AUDIT) if is_audit else answer
        for answer, is_audit in zip(answers, queue.dequeue_answered(session, project, pairs), strict=True)
    ]


def select_edges(project_id: str) -> Select[Any, Any, Any, Any, Any]:
    """Select each answered pair with its counts in the columns `yes`, `no` and `unsure`."""
    verdicts = {"yes": Event.same.is_(True), "no": Event.same.is_(False), "unsure": Event.same.is_(None)}
    yes, no, unsure = (func.count(case((condition, 1))).label(name) for name, condition in verdicts.items())
    return (
        select(Event.left, Event.right, yes, no, unsure)
        .where(events.build_answer_filter(project_id), events.IS_ENGINE_EVENT)
        .group_by(Event.left, Event.right)
    )
