"""Looking up an unseen record, and exporting or importing what a project has learned."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import delete

from perc import Resolver
from perc.tables import align_column_names
from service.context import Context
from service.datasets import records
from service.errors import ConflictError
from service.models import ImportedMatcher, Project
from service.resolution import engine_cache, rounds


class RecordMatch(NamedTuple):
    number: int  # of the matched entity's first record
    probability: float


def match_record(
    context: Context, project: Project, record: Mapping[str, Any], limit: int
) -> list[RecordMatch]:
    """Return up to `limit` entities that `record` may belong to, most probable first."""
    _require_result(context, project)
    aligned = dict(zip(align_column_names(list(record), project.columns), record.values(), strict=True))
    return context.run_isolated(_get_process_key(project), _match_in_engine, project.id, aligned, limit)


def export_matcher(context: Context, project: Project) -> bytes:
    _require_result(context, project)
    return context.run_isolated(_get_process_key(project), _export_from_engine, project.id)


def set_matcher(context: Context, project_id: str, data: bytes | None) -> None:
    """Use the exported matcher `data` from now on, or none. Raise InvalidInput if it cannot be read."""
    if data is not None:
        Resolver([{"id": "1", "name": "Ann"}, {"id": "2", "name": "Bob"}], matcher=data).labels()
    with context.lock_project(project_id) as (session, project):
        if data is not None and project.strategy != "auto":
            raise ConflictError("Only the auto strategy uses a matcher.", "strategy")
        session.execute(delete(ImportedMatcher).filter_by(project_id=project_id))
        if data is not None:
            session.add(ImportedMatcher(project_id=project_id, data=data))
        if data is not None or project.has_matcher:
            records.log_revision(session, project)
        project.has_matcher = data is not None


def _require_result(context: Context, project: Project) -> None:
    with context.read() as session:
        if rounds.get_latest_round(session, project.id) is None:
            raise ConflictError(
                "The project has no result yet. Start it; without a crowd that is free.", "state"
            )


def _get_process_key(project: Project) -> str:
    """Lookups have a process of their own, so that they do not wait for a round."""
    return f"match:{project.id}"


def _match_in_engine(
    context: Context, project_id: str, record: Mapping[str, Any], limit: int
) -> list[RecordMatch]:
    with _use_resolver(context, project_id) as resolver:
        return [
            RecordMatch(int(entity), probability)
            for entity, probability in resolver.match_record(record, limit)
        ]


def _export_from_engine(context: Context, project_id: str) -> bytes:
    with _use_resolver(context, project_id) as resolver:
        return resolver.export_matcher()


@contextmanager
def _use_resolver(context: Context, project_id: str) -> Iterator[Resolver]:
    project = context.get_project(project_id)
    engine = engine_cache.acquire_engine(context, project)
    try:
        yield engine.resolver
    finally:  # a lookup changes nothing, so the engine is intact after a refused one too
        engine_cache.release_engine(context, project, engine)
