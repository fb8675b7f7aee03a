"""Ordered statements for the paginated lists of the REST API."""

from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from service.annotation import answers
from service.datasets import records
from service.models import (
    ApiToken,
    EntityChange,
    Event,
    LedgerEntry,
    ModelCall,
    Project,
    Question,
    Record,
    Round,
    Worker,
)
from service.models.quality import Audit, Override


def select_projects() -> Select[Project]:
    return select(Project).filter_by(deleted=False).order_by(Project.created_at.desc(), Project.id)


def select_tokens() -> Select[ApiToken]:
    return select(ApiToken).order_by(ApiToken.created_at)


def select_records(project: Project) -> Select[Record]:
    committed = Record.number < project.next_record_number
    return select(Record).filter_by(project_id=project.id).where(committed).order_by(Record.number)


def select_questions(project_id: str) -> Any:
    """Select the queued questions, oldest first, with record ids in `left` and `right`."""
    return records.join_record_ids(project_id, select(Question).filter_by(project_id=project_id), "id")


def select_edges(project_id: str) -> Any:
    """Select the vote counts of each answered pair, ordered by its first answer."""
    edges = answers.select_edges(project_id).add_columns(func.min(Event.number).label("first"))
    return records.join_record_ids(project_id, edges, "first")


def select_rounds(project_id: str) -> Select[Round]:
    return select(Round).filter_by(project_id=project_id).order_by(Round.number)


def select_ledger(project_id: str) -> Any:
    columns = select(LedgerEntry.at, LedgerEntry.slot_id, LedgerEntry.kind, LedgerEntry.cents.label("amount"))
    return columns.filter_by(project_id=project_id).order_by(LedgerEntry.id)


def select_model_calls(project_id: str) -> Any:
    return select(ModelCall).filter_by(project_id=project_id).order_by(ModelCall.id)


def get_ledger_totals(session: Session, project: Project) -> dict[str, int]:
    """Return the cents that are reserved now, and that have been paid and released in all."""
    released = select(func.sum(LedgerEntry.cents)).filter_by(project_id=project.id, kind="release")
    return {
        "reserved": project.reserved,
        "paid": project.spent,
        "released": int(session.scalar(released) or 0),
    }


def select_workers(project_id: str) -> Select[Worker]:
    return (
        select(Worker)
        .filter_by(project_id=project_id)
        .order_by(Worker.answers.desc(), Worker.name, Worker.id)
    )


def select_audits(project_id: str) -> Select[Audit]:
    return select(Audit).filter_by(project_id=project_id).order_by(Audit.number.desc())


def select_overrides(project_id: str) -> Select[Override]:
    return select(Override).filter_by(project_id=project_id).order_by(Override.event.desc())


def select_entity_changes(project_id: str, after_round: int) -> Select[EntityChange]:
    changes = select(EntityChange).filter_by(project_id=project_id)
    return changes.where(EntityChange.round > after_round).order_by(EntityChange.id)
