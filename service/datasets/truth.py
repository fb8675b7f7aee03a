"""The ground truth: each labelled record's true entity."""

from collections.abc import Mapping

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from perc.errors import format_names
from perc_db import insert_many
from service.context import Context
from service.datasets import records
from service.errors import ConflictError, InvalidRequestError
from service.models import Project, TruthLabel


def add_truth(context: Context, project_id: str, labels: Mapping[str, str], replace: bool) -> None:
    """Store `labels`, which map record ids to entity labels. Other records keep theirs, unless `replace`."""
    with context.lock_project(project_id) as (session, project):
        if not project.record_count:
            raise ConflictError("Upload the records before their truth.", "file")
        numbers = records.find_numbers(session, project_id, list(labels))
        if unknown := [id for id in labels if id not in numbers]:
            raise InvalidRequestError(
                f"The truth names ids that no record has: {format_names(unknown)}.", "file"
            )
        if not labels:
            raise InvalidRequestError("The truth file has no rows.", "file")
        stored = select(TruthLabel.record, TruthLabel.label).filter_by(project_id=project_id)
        merged = {} if replace else dict(session.execute(stored).all())
        merged |= {numbers[id]: label for id, label in labels.items()}
        if None in merged.values():
            raise ConflictError(
                "The earlier truth was stored without its entities' names, so this file cannot extend it. "
                "Upload the whole truth, and have it replace the earlier one.",
                "replace",
            )
        codes = {label: code for code, label in enumerate(dict.fromkeys(merged.values()))}
        session.execute(delete(TruthLabel).filter_by(project_id=project_id))
        insert_many(
            session,
            (TruthLabel.project_id, TruthLabel.record, TruthLabel.entity, TruthLabel.label),
            ((project_id, number, codes[label], label) for number, label in merged.items()),
        )
        records.log_revision(session, project)


def count_labelled_records(session: Session, project: Project) -> int:
    return session.scalar(select(func.count()).where(TruthLabel.project_id == project.id)) or 0
