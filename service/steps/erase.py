"""Erase a deleted project once its slots are settled, and purge deleted rows from the database files."""

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from service import providers
from service.annotation import listings
from service.context import Context
from service.models import Base, ChunkBatch, Job, LedgerEntry, ModelCall, ModelRun, Project, Slot
from service.sharding.artifacts import ArtifactStore

# These hold no record text. The ledger needs them, and so does the cleanup after a fit that is still running.
RETAINED_TABLES = {
    model.__tablename__ for model in (Project, Job, Slot, LedgerEntry, ModelCall, ModelRun, ChunkBatch)
}
PURGE_RETRY_SECONDS = 30


def erase_project(context: Context, project_id: str) -> float | None:
    """Return the delay until the next attempt if a reader blocked the purge, else None."""
    project = context.get_project(project_id)
    provider = providers.create_provider(context, project)
    if project.deleted:
        listings.announce_deleted_draft(context, provider)
    with context.lock_project(project_id) as (session, project):
        if project.deleted and project.state in ("draft", "finished"):
            _delete_project_data(session, project)
            project.needs_purge = True
        if not project.needs_purge:
            return None
    ArtifactStore(context.settings, project_id).delete_directory()
    if not context.database.purge_deleted_data():
        return PURGE_RETRY_SECONDS
    if project.deleted and project.state == "finished":
        provider.erase_project()  # after the local erasure, which an outage of the provider must not delay
    with context.lock_project(project_id) as (_, latest):
        # A further erasure during the purge has incremented the version and scheduled this step again.
        latest.needs_purge = latest.lock_version != project.lock_version
    return None


def _delete_project_data(session: Session, project: Project) -> None:
    for table in reversed(Base.metadata.sorted_tables):
        if table.name not in RETAINED_TABLES and "project_id" in table.c:
            session.execute(delete(table).where(table.c.project_id == project.id))
    for model in (Job, ModelRun):
        session.execute(update(model).filter_by(project_id=project.id).values(error=None))
    project.name = project.question = project.instructions = ""
    project.columns, project.tables, project.record_count = [], {}, 0
    project.shown_columns = project.source_column = project.model = None
    project.column_types, project.column_overrides, project.table_settings = {}, {}, {}
    project.must_match, project.cannot_differ, project.label_columns = [], [], []
