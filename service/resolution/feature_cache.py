"""The resolver's candidate cache, stored in parts so that rebuilding an engine needs no fit."""

from io import BytesIO
from typing import NamedTuple

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from perc_db.bulk import load_parts, store_parts
from service.context import Context
from service.models import Event, FeatureCacheChunk, Project


class FeatureCache(NamedTuple):
    features: bytes
    end_number: int  # the records numbered from here on were appended later


def load_features(session: Session, project: Project) -> FeatureCache:
    """If a record has changed since they were stored, `end_number` claims no append."""
    in_project = FeatureCacheChunk.project_id == project.id
    features = load_parts(session, select(FeatureCacheChunk.part, FeatureCacheChunk.data).where(in_project))
    is_changed = exists().where(
        Event.project_id == project.id,
        Event.number > FeatureCacheChunk.event_count,
        Event.kind.in_(("update", "revise")),
    )
    end_number = select(FeatureCacheChunk.end_number).where(
        in_project, FeatureCacheChunk.part == 0, ~is_changed
    )
    return FeatureCache(features, session.scalar(end_number) or project.next_record_number)


def store_features(context: Context, project: Project, features: bytes) -> None:
    """Store nothing if the project has changed: `features` may derive from a record that is now erased."""
    with context.lock_project(project.id) as (session, latest):
        if not latest.deleted and latest.lock_version == project.lock_version:
            session.execute(delete(FeatureCacheChunk).filter_by(project_id=project.id))
            store_parts(
                session,
                FeatureCacheChunk,
                BytesIO(features),
                project_id=project.id,
                end_number=project.next_record_number,
                event_count=project.event_count,
            )
