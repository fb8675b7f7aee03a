"""The owner's own answers. They are unpaid and need no slot, so they work with any crowd and state."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from perc.model.inputs import Pair
from service.annotation import answers, revisions
from service.annotation.leases import VERDICTS
from service.context import Context
from service.datasets import records
from service.errors import ConflictError, InvalidRequestError
from service.models import Project, RoundDiagnostics, Worker
from service.models.annotation import OWNER_ID
from service.questions import events, queue
from service.questions.events import EventData
from service.resolution import rounds
from service.resolution.review import MAX_REVIEW_ITEMS
from service.scheduling import jobs

SESSION_TTL_SECONDS = 8 * 60 * 60
PREFETCH_COUNT = 3  # pairs that the page holds
BATCH_SIZE = 10  # questions that one round adds for the owner
ROUND_DELAY_SECONDS = 3  # so that one round applies several answers

_REVIEW_COUNT = select(func.json_array_length(RoundDiagnostics.review_items)).select_from(RoundDiagnostics)
_FIELD = re.compile(r"pair_([0-9]{1,9})_([0-9]{1,9})")


class OwnerProgress(NamedTuple):
    answers: int
    records: int
    duplicates: int | None  # records that the latest round merges away
    review_count: int
    is_review_truncated: bool


class OwnerTask(NamedTuple):
    project: Project
    pairs: dict[str, Pair]  # by form field
    more: bool
    progress: OwnerProgress


def start_session(context: Context, project_id: str) -> str:
    """Return the signed token of the owner's answering page."""
    with context.lock_project(project_id) as (session, project):
        if not project.record_count:
            raise ConflictError("Upload records first.", "records")
        if not project.visible_columns:
            raise ConflictError("Choose at least one column to show.", "shown_columns")
        if project.state in ("draft", "finished"):
            queue.release_unleased(session, project)  # left from an earlier session, and perhaps stale
            project.questions_exhausted = False
    return context.get_signer("owner").dumps([project_id, int(context.now()) + SESSION_TTL_SECONDS])


def save_answers(context: Context, project_id: str, drafts: Mapping[str, Mapping[str, Any]]) -> OwnerTask:
    """Store `drafts` by form field as answers, and return the next pairs. Request more if they run short."""
    with context.lock_project(project_id) as (session, project):
        if project.engine_error:
            raise ConflictError(project.engine_error)
        for field, draft in drafts.items():
            _store_answer(session, project, _parse_field(session, project, field), draft)
        if drafts:
            jobs.schedule_steps(session, project_id, "decide", after=ROUND_DELAY_SECONDS)
        pairs = queue.list_leasable_pairs(session, project, OWNER_ID, PREFETCH_COUNT)
        last_round = rounds.get_latest_round(session, project_id)
        is_current = rounds.is_event_applied(session, project_id, last_round, project.event_count)
        is_exhausted = project.state == "stopping" or (project.questions_exhausted and is_current)
        if len(pairs) < PREFETCH_COUNT and not is_exhausted and not project.shortfall:
            project.shortfall = BATCH_SIZE
            jobs.schedule_steps(session, project_id, "decide")
        owner = session.get(Worker, (project_id, OWNER_ID))
        duplicate_count = max(0, project.record_count - last_round.entities) if last_round else None
        review_count = session.scalar(_REVIEW_COUNT.filter_by(project_id=project_id)) or 0
        progress = OwnerProgress(
            owner.answers if owner else 0,
            project.record_count,
            duplicate_count,
            review_count,
            review_count >= MAX_REVIEW_ITEMS,
        )
        fields = {f"pair_{left}_{right}": (left, right) for left, right in pairs}
        return OwnerTask(project, fields, bool(pairs) or not is_exhausted, progress)


def _parse_field(session: Session, project: Project, field: str) -> Pair:
    match = _FIELD.fullmatch(field)
    left, right = map(int, match.groups()) if match else (0, 0)
    if left >= right or len(records.get_records_by_number(session, project.id, (left, right))) < 2:
        raise InvalidRequestError("This pair no longer exists. Reload the page.", "drafts")
    return left, right


def _store_answer(session: Session, project: Project, pair: Pair, draft: Mapping[str, Any]) -> None:
    same = VERDICTS[draft["answer"]]
    if current := revisions.find_current_answer(session, project, OWNER_ID, *pair):
        revisions.supersede_answers(session, project, [(current, same)])
        return
    owner = session.get(Worker, (project.id, OWNER_ID))
    if owner is None:
        owner = Worker(project_id=project.id, id=OWNER_ID, name="Owner", trusted=True)
        session.add(owner)
        session.flush()
    owner.answers += 1
    owner.seconds += draft["seconds"] or 0
    answer = EventData("answer", *pair, OWNER_ID, same, seconds=draft["seconds"])
    events.append_events(session, project, answers.dequeue_answers(session, project, [answer]))
