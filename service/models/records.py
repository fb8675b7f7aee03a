"""Uploaded records, ground truth and matchers, and the cache that is derived from the records."""

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.models.base import Base, ProjectKey


class Record(Base):
    __tablename__ = "records"
    __table_args__ = (UniqueConstraint("project_id", "id"),)

    project_id: Mapped[ProjectKey]
    number: Mapped[int] = mapped_column(primary_key=True)  # in upload order from 0; never reused
    id: Mapped[str]
    table_name: Mapped[str | None]
    cells: Mapped[list[str]]  # in the order of Project.columns; short if columns came later


class TruthLabel(Base):
    """Read by simulated workers and for scores; never by the engine or a worker's page."""

    __tablename__ = "truth"

    project_id: Mapped[ProjectKey]
    record: Mapped[int] = mapped_column(primary_key=True)
    entity: Mapped[int]  # equal for equal labels
    label: Mapped[str | None]  # as in the file; None in rows from schema 0001


class FeatureCacheChunk(Base):
    """The engine's candidates and features: a cache, rebuilt when it does not fit."""

    __tablename__ = "features"

    project_id: Mapped[ProjectKey]
    part: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]
    # The project's `next_record_number` and `event_count` at the time. None in rows from earlier schemas.
    end_number: Mapped[int | None]
    event_count: Mapped[int | None]


class SearchSegment(Base):
    """The search index of a run of record numbers, as an Arrow record batch."""

    __tablename__ = "search_segments"

    project_id: Mapped[ProjectKey]
    part: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class ImportedMatcher(Base):
    """The output of another resolver's `export_matcher`."""

    __tablename__ = "matchers"

    project_id: Mapped[ProjectKey]
    data: Mapped[bytes]
