"""Answers that were collected elsewhere. They cost nothing here, and count like any others."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from perc.model.evidence import is_first_opinion
from perc.model.inputs import sort_pair
from perc.tables import ImportedAnswer
from service import providers
from service.annotation import revisions
from service.annotation.opinions import StoredOpinions
from service.context import Context
from service.datasets import records
from service.errors import InvalidRequestError
from service.models import Project, Worker
from service.questions import events, queue
from service.questions.events import EventData

MAX_NAME_LENGTH = 200
_VALID_WORKER_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


class ImportResult(NamedTuple):
    imported: int
    revised: int
    repeated: int
    workers: int
    event: int


def import_answers(context: Context, project_id: str, answers: Sequence[ImportedAnswer]) -> ImportResult:
    """Import all of `answers` or none. A yes or no that differs from a stored answer revises it."""
    if not answers:
        raise InvalidRequestError("The file holds no answers.", "file")
    with context.lock_project(project_id) as (session, project):
        ids = list(dict.fromkeys(id for answer in answers for id in (answer.left, answer.right)))
        numbers = dict(zip(ids, records.get_record_numbers(session, project_id, ids, "file"), strict=True))
        workers = _resolve_workers(session, project, dict.fromkeys(answer.worker for answer in answers))
        values: dict[tuple[int, int, str], bool | None] = {}
        for left, right, name, same in answers:
            key = (*sort_pair(numbers[left], numbers[right]), workers[name].id)
            if is_first_opinion(values, key, same):
                values[key] = same
        imported = [EventData("answer", *key, same, events.IMPORTED) for key, same in values.items()]
        opinions = StoredOpinions(session, project)
        corrections = opinions.find_corrections(imported)
        revisions.supersede_answers(session, project, corrections)
        new_answers = opinions.filter_new_answers(imported)
        answer_counts = Counter(answer.worker for answer in new_answers)
        for worker in set(workers.values()):
            worker.answers += answer_counts[worker.id]
        if new_answers:
            queue.log_owner_changes(session, project, [])  # releases the queued questions, now stale
            opinions.append_answers(new_answers)
        worker_count = len(answer_counts.keys() | {current.worker for current, _ in corrections})
        repeated_count = len(answers) - len(new_answers) - len(corrections)
        return ImportResult(
            len(new_answers), len(corrections), repeated_count, worker_count, project.event_count
        )


def _resolve_workers(session: Session, project: Project, names: Iterable[str]) -> dict[str, Worker]:
    """Return the worker for each of `names`: the one with that id or that name, or else a new one."""
    workers = session.scalars(select(Worker).filter_by(project_id=project.id)).all()
    by_id, name_counts = (
        {worker.id: worker for worker in workers},
        Counter(w.name.casefold() for w in workers),
    )
    by_name = {w.name.casefold(): w for w in workers if name_counts[w.name.casefold()] == 1}
    # A team must not wait for an imported worker's answers, and no provider is told about one.
    status = "revoked" if providers.get_provider_class(project).by_invitation else "active"
    resolved = {}
    for name in names:
        id = (
            name if _VALID_WORKER_ID.fullmatch(name) else f"imported-{sha256(name.encode()).hexdigest()[:20]}"
        )
        worker = by_id.get(id) or by_name.get(name.casefold())
        if worker is None:
            worker = by_name[name.casefold()] = Worker(
                project_id=project.id,
                id=id,
                name=name[:MAX_NAME_LENGTH],
                status=status,
                trusted=True,
                answers=0,
            )
            session.add(worker)
        resolved[name] = worker
    return resolved
