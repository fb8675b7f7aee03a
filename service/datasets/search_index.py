"""An inverted index of the words in a project's records, in segments of consecutive record numbers.

A change to a record deletes its segment in the same transaction, so the index never holds erased text. Until
the index step stores a segment again, a search builds it from the records.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from anyascii import anyascii
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from service.datasets import records
from service.models import Project, SearchSegment
from service.scheduling import jobs

RECORDS_PER_SEGMENT = 4096
INDEX_DELAY_SECONDS = 2  # lets the round go first, and a series of changes share one rebuild
WORD = re.compile(r"\w+")

_SCHEMA = pa.schema({"word": pa.string(), "folded": pa.string(), "numbers": pa.list_(pa.int32())})


def iterate_segments(session: Session, project: Project) -> Iterator[pa.RecordBatch]:
    """Yield each segment in order: its distinct words, as spelt and as folded, and their record numbers."""
    stored = select(SearchSegment.data).filter_by(project_id=project.id)
    for part in range(-(-project.next_record_number // RECORDS_PER_SEGMENT)):
        data = session.scalar(stored.where(SearchSegment.part == part))
        yield pa.ipc.read_record_batch(data, _SCHEMA) if data else _build_segment(session, project.id, part)


def invalidate_segments(session: Session, project: Project, numbers: Iterable[int] | None = None) -> None:
    """Delete the segments of the records `numbers`, by default all, and have them rebuilt."""
    if project.next_record_number < RECORDS_PER_SEGMENT:
        return
    segments = delete(SearchSegment).filter_by(project_id=project.id)
    if numbers is not None:
        segments = segments.where(SearchSegment.part.in_({n // RECORDS_PER_SEGMENT for n in numbers}))
    session.connection().execute(segments)
    jobs.schedule_steps(session, project.id, "index", after=INDEX_DELAY_SECONDS)


def list_missing_segments(session: Session, project: Project) -> list[int]:
    """The last segment is stored only once it is full, since every append would change it."""
    stored = set(session.scalars(select(SearchSegment.part).filter_by(project_id=project.id)))
    full_count = 0 if project.deleted else project.next_record_number // RECORDS_PER_SEGMENT
    return [part for part in range(full_count) if part not in stored]


def store_segment(session: Session, project: Project, part: int) -> None:
    """The caller must hold the project's lock."""
    data = _build_segment(session, project.id, part).serialize().to_pybytes()
    session.merge(SearchSegment(project_id=project.id, part=part, data=data))


def fold_word(word: str) -> str:
    return (word if word.isascii() else anyascii(word)).lower()


def join_text(row: Any) -> str:
    return " ".join([row.id, *row.cells])


def _build_segment(session: Session, project_id: str, part: int) -> pa.RecordBatch:
    start = part * RECORDS_PER_SEGMENT
    rows = list(records.iterate_rows(session, project_id, start=start, end=start + RECORDS_PER_SEGMENT))
    word_lists = [WORD.findall(join_text(row)) for row in rows]
    encoded = pa.array(chain.from_iterable(word_lists), pa.string()).dictionary_encode()
    numbers = np.repeat(np.array([row.number for row in rows], np.int32), [*map(len, word_lists)])
    word_index = encoded.indices.to_numpy()
    offsets = np.r_[0, np.bincount(word_index).cumsum()].astype(np.int32)
    postings = pa.ListArray.from_arrays(offsets, numbers[np.argsort(word_index, kind="stable")])
    folded = pa.array(map(fold_word, encoded.dictionary.to_pylist()), pa.string())
    return pa.record_batch([encoded.dictionary, folded, postings], schema=_SCHEMA)
