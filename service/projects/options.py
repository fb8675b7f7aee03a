"""Creating a project and changing its options."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from service import providers
from service.context import Context
from service.datasets import records, tables
from service.errors import ConflictError, InvalidRequestError
from service.models import ModelOptions, Project
from service.money import format_price
from service.projects import model_setup, reasons
from service.questions import queue
from service.questions.events import EventData
from service.resolution import overrides
from service.scheduling import jobs

# The other options are fixed at the start, since slots were priced and questions selected by them.
MUTABLE_OPTIONS = {
    "name",
    "budget",
    "currency",
    "max_answers",
    "target_f1",
    "max_open_hits",
    "question",
    "instructions",
    "shown_columns",
    "model",
    "column_overrides",
    "must_match",
    "cannot_differ",
}
# A change to one of these invalidates the cached engine and the result.
ENGINE_OPTIONS = {
    "strategy",
    "clusterer",
    "max_votes",
    "seed",
    "source_column",
    "column_overrides",
    "must_match",
    "cannot_differ",
}


class StaleWriteError(ConflictError):
    def __init__(self, options: list[str]) -> None:
        super().__init__("Nothing was saved, because the same options were changed elsewhere.", options[0])
        self.options = options


def create_project(context: Context, options: Mapping[str, Any]) -> Project:
    with context.write() as session:
        project = Project(created_at=context.now(), **options)
        _validate_options(project)
        session.add(project)
        session.flush()
        jobs.create_jobs(session, project.id)
        return project


def update_project(
    context: Context, project_id: str, options: Mapping[str, Any], expected: Mapping[str, Any]
) -> None:
    """Set `options`. Raise StaleWriteError if an option in `expected` has another value by now."""
    with context.lock_project(project_id) as (session, project):
        if stale := [name for name, value in expected.items() if not _has_value(project, name, value)]:
            raise StaleWriteError(stale)
        changes = {name: value for name, value in options.items() if not _has_value(project, name, value)}
        if "crowd" in changes and not providers.get_provider_class(project).asks_people:
            _reopen_as_draft(session, project)
            changes |= {name: options.get(name) for name in ("reward", "pairs_per_hit")}
        if "model" in changes:
            _change_model(session, project, changes["model"])
        _check_changes(project, changes)
        for name, value in changes.items():
            setattr(project, name, value)
        _validate_options(project)
        if changes.keys() & {"must_match", "cannot_differ"}:
            overrides.check_rules(session, project)
        if "column_overrides" in changes:
            project.column_types = {}
        if changes.keys() & ENGINE_OPTIONS:
            records.log_revision(session, project)
        if "max_answers" in changes:
            queue.release_unleased(session, project)
            project.lock_version += 1  # a round in progress was sized for the old limit
        if project.state != "draft":
            jobs.schedule_steps(session, project_id, "decide")


def find_unknown_column(project: Project) -> tuple[str, str] | None:
    """Return an error message and the option's name, if an option names a column that the project lacks."""
    for option, columns in {
        "shown_columns": project.shown_columns,
        "columns": project.column_overrides,
        "must_match": project.must_match,
        "cannot_differ": project.cannot_differ,
    }.items():
        if unknown := set(columns or ()) - set(project.columns):
            return f"The records have no column named {min(unknown)!r}.", option
    return None


def _has_value(project: Project, option: str, value: object) -> bool:
    """Return whether `value` is the option's stored value, or the default that the API reports for it."""
    return value == getattr(project, option) or (
        option == "max_votes" and value == project.effective_max_votes
    )


def _reopen_as_draft(session: Session, project: Project) -> None:
    """Let a project that has had no crowd take one. It keeps its result, and is quoted and started again."""
    if project.state == "draft":
        return
    if project.reserved:
        raise ConflictError("Stop the project, and choose a crowd when it has finished.", "crowd")
    project.state, project.price = "draft", None
    reasons.set_reason(project, None)
    project.lock_version += 1
    queue.log_owner_changes(session, project, [EventData("recluster")])


def _change_model(session: Session, project: Project, model: ModelOptions | None) -> None:
    is_unconfirmed = project.model is None or project.state == "finished"
    if is_unconfirmed and not providers.get_provider_class(project).asks_people:
        _reopen_as_draft(session, project)
    model_setup.apply_change(session, project, model)


def _check_changes(project: Project, changes: Mapping[str, Any]) -> None:
    if project.state != "draft" and (fixed := sorted(changes.keys() - MUTABLE_OPTIONS)):
        raise ConflictError(f"{fixed[0]} cannot be changed once a project has started.", fixed[0])
    committed = project.spent + project.reserved
    if changes.get("budget") is not None and changes["budget"] < committed:
        raise ConflictError(
            f"{format_price(committed, project.currency)} is already spent or reserved.", "budget"
        )
    if project.state != "draft" and changes.get("shown_columns") == []:
        raise InvalidRequestError("Workers must be shown at least one column.", "shown_columns")


def _validate_options(project: Project) -> None:
    """Fill in the defaults that depend on the crowd, and refuse options that do not go together."""
    provider_class = providers.get_provider_class(project)
    project.pairs_per_hit = project.pairs_per_hit or provider_class.default_pairs
    if provider_class.real_money and project.budget is None:
        raise InvalidRequestError("This crowd spends real money, so it needs a budget.", "budget")
    if project.pairs_per_hit > provider_class.max_pairs:
        raise InvalidRequestError(
            f"With this crowd a task holds at most {provider_class.max_pairs} pairs.", "pairs_per_hit"
        )
    model_setup.validate_options(project)
    if project.source_column and project.tables:
        raise InvalidRequestError(tables.SOURCE_CONFLICT_MESSAGE, "source_column")
    for option, columns in (("must_match", project.must_match), ("cannot_differ", project.cannot_differ)):
        if project.source_column in (columns or ()):
            raise InvalidRequestError("A rule cannot use the source column, which is not compared.", option)
    if project.columns and (unknown := find_unknown_column(project)):
        raise InvalidRequestError(*unknown)
