"""The engine's match probabilities, stored periodically so that the web process needs no engine."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import delete, exists, insert, select
from sqlalchemy.orm import Session

from perc.model.inputs import Labels
from perc.model.sorting import argsort_integers, sort_distinct
from perc.model.strategy import MatchProbabilities
from perc.resolver import MIN_NEIGHBOUR_PROBABILITY
from service.context import Context, get_transaction_time
from service.datasets import records
from service.models import Event, Project, Round
from service.models.history import MatchProbabilityChunk
from service.questions import events
from service.resolution.engine_cache import Engine
from service.resolution.rounds import RoundResult

RECORDS_PER_DELAY_SECOND = 2000  # a larger project stores them less often, since that takes longer
RECORDS_PER_CHUNK = 128  # so that an explanation reads about as much in a project of any size
RECORDS_PER_BATCH = 500_000  # bounds the memory of listing all the pairs
MIN_PATCHED_RECORD_COUNT = 10_000  # below it, a project that is not running stores them all at each round
MAX_PATCHED_SHARE = 0.1  # of the records; storing all the chunks is cheaper than patching more
_LOCAL_KINDS = ("bind", "unbind", "append", "update", "erase")
_ROW_DTYPE = np.dtype([("left", "<i4"), ("right", "<i4"), ("probability", "<f4")])


class ChunkUpdate(NamedTuple):
    chunks: dict[int, bytes]  # by part
    is_complete: bool  # if not, the other chunks stay, and the whole is still due for a refresh


def compute_refresh_delay(
    session: Session, project: Project, last_round: Round | None, has_new_round: bool, min_interval: float
) -> float | None:
    """Return the seconds until all the probabilities should be stored again, or None if they are current."""
    stored = _get_last_refresh(session, project)
    if project.deleted or (stored and last_round and stored.round == last_round.number and not has_new_round):
        return None
    if stored is None or (project.state != "running" and not _is_patchable(session, project, stored.round)):
        return 0
    interval = min_interval + project.record_count / RECORDS_PER_DELAY_SECOND
    return max(0.0, float(stored.at) + interval - get_transaction_time(session))


def pack_chunks(engine: Engine, labels: Labels) -> ChunkUpdate:
    """Return all the engine's pairs, in at least one chunk. `labels` are indexed by record number."""
    batch_count = len(labels) // RECORDS_PER_BATCH + 1
    batch = labels % batch_count  # whole entities, so that their pairs are listed once

    def build_batch_rows(index: int) -> NDArray[Any]:
        pairs = engine.get_probabilities_of(np.flatnonzero(batch[engine.numbers] == index))
        return _build_rows(pairs.take(batch[pairs.left] == index), labels)

    rows = np.concatenate([*map(build_batch_rows, range(batch_count))])
    return ChunkUpdate(_split_rows(rows, range(len(labels) // RECORDS_PER_CHUNK + 1)), True)


def patch_chunks(
    context: Context, project: Project, engine: Engine, last_round: Round | None, result: RoundResult
) -> ChunkUpdate | None:
    """Return the chunks that the owner's decisions and record changes since `last_round` affect, if any."""
    with context.read() as session:
        seen_events = last_round.seen_events if last_round else 0
        new_events = events.list_events(session, project.id, seen_events, project.event_count)
    changes = [event for event in new_events if event.kind in _LOCAL_KINDS]
    if not changes:
        return None
    entities = result.lineage.entities
    named = [side for event in changes for side in (event.left, event.right) if side is not None]
    numbers = np.r_[result.regrouped, engine.numbers[np.isin(engine.numbers, named)]]
    indexes = np.flatnonzero(np.isin(entities[engine.numbers], entities[numbers]))
    if len(indexes) > MAX_PATCHED_SHARE * project.record_count:
        return pack_chunks(engine, entities)
    numbers, new_rows = engine.numbers[indexes], _build_rows(engine.get_probabilities_of(indexes), entities)
    own_parts = _list_parts(numbers)
    with context.read() as session:
        rows = _load_chunks(session, project, own_parts)[1]
        parts = _list_parts(np.r_[numbers, rows["right"][np.isin(rows["left"], numbers)], new_rows["left"]])
        rows = np.concatenate([rows, _load_chunks(session, project, sorted({*parts} - {*own_parts}))[1]])
    rows = rows[~np.isin(rows["left"], numbers) & ~np.isin(rows["right"], numbers)]
    return ChunkUpdate(_split_rows(np.concatenate([rows, new_rows]), parts), False)


def store_chunks(session: Session, project: Project, round: int, update: ChunkUpdate) -> None:
    replaced = delete(MatchProbabilityChunk).filter_by(project_id=project.id)
    if update.is_complete:
        refresh = round, get_transaction_time(session)
        session.connection().execute(replaced)
    else:
        refresh = _get_last_refresh(session, project)
        for parts in records.iterate_batches(list(update.chunks)):
            session.connection().execute(replaced.where(MatchProbabilityChunk.part.in_(parts)))
    # Not COPY, which would send the bytes as hexadecimal text.
    statement = insert(MatchProbabilityChunk).values(project_id=project.id, round=refresh[0], at=refresh[1])
    for chunks in records.iterate_batches(list(update.chunks.items())):
        session.connection().execute(statement, [{"part": part, "data": data} for part, data in chunks])


def load_probabilities(
    session: Session, project: Project, numbers: list[int]
) -> tuple[int | None, MatchProbabilities]:
    """Return the stored round's number, and the pairs within the sorted `numbers`, by index in `numbers`."""
    round, rows = _load_rows(session, project, numbers)
    rows = rows[np.isin(rows["right"], numbers) & (rows["left"] < rows["right"])]
    left, right = np.searchsorted(numbers, [rows["left"], rows["right"]])
    return round, MatchProbabilities(left, right, rows["probability"].astype(np.float64))


def find_neighbours(session: Session, project: Project, members: list[int]) -> list[int]:
    """Return the other records that match one of `members` with `MIN_NEIGHBOUR_PROBABILITY` or more."""
    _, rows = _load_rows(session, project, members)
    near = rows["right"][rows["probability"] >= MIN_NEIGHBOUR_PROBABILITY]
    neighbours = np.setdiff1d(near, members).tolist()
    return sorted(set(neighbours) - records.find_erased(session, project, neighbours))


def _get_last_refresh(session: Session, project: Project) -> Any:
    """Return the `round` and the time `at` which all the chunks were last stored, or None."""
    first_chunk = select(MatchProbabilityChunk.round, MatchProbabilityChunk.at).filter_by(part=0)
    return session.execute(first_chunk.filter_by(project_id=project.id)).first()


def _is_patchable(session: Session, project: Project, stored_round: int) -> bool:
    """Whether the project is large, and each event since `stored_round` concerns only some entities."""
    if project.record_count < MIN_PATCHED_RECORD_COUNT:
        return False
    round = session.get_one(Round, (project.id, stored_round))
    has_other_event = exists().where(
        Event.project_id == project.id,
        Event.number > round.seen_events,
        Event.kind.not_in([*_LOCAL_KINDS, "question", "release"]),
        events.IS_ENGINE_EVENT,
    )
    return not round.draft and not session.scalar(select(has_other_event))


def _build_rows(probabilities: MatchProbabilities, labels: Labels) -> NDArray[Any]:
    """A likely pair between two entities is also stored reversed, so that either entity finds it."""
    rows = np.empty(len(probabilities.left), _ROW_DTYPE)
    rows["left"] = np.minimum(probabilities.left, probabilities.right)
    rows["right"] = np.maximum(probabilities.left, probabilities.right)
    rows["probability"] = probabilities.probability
    is_between = labels[rows["left"]] != labels[rows["right"]]
    near = rows[is_between & (probabilities.probability >= MIN_NEIGHBOUR_PROBABILITY)]
    near["left"], near["right"] = near["right"].copy(), near["left"].copy()
    return np.concatenate([rows, near])


def _split_rows(rows: NDArray[Any], parts: Sequence[int]) -> dict[int, bytes]:
    """Return the chunk of each of the ascending `parts`, which must include the part of every row."""
    rows = rows.take(argsort_integers(rows["left"]))
    starts = np.searchsorted(rows["left"] // RECORDS_PER_CHUNK, parts[1:])
    return dict(zip(parts, (chunk.tobytes() for chunk in np.split(rows, starts)), strict=False))


def _load_rows(session: Session, project: Project, numbers: ArrayLike) -> tuple[int | None, NDArray[Any]]:
    """Return the stored round's number, and the rows whose left record is among `numbers`."""
    round, rows = _load_chunks(session, project, _list_parts(np.append(0, numbers)))
    return round, rows[np.isin(rows["left"], numbers)]


def _list_parts(numbers: ArrayLike) -> list[int]:
    parts: list[int] = sort_distinct(np.asarray(numbers, np.int64) // RECORDS_PER_CHUNK).tolist()
    return parts


def _load_chunks(session: Session, project: Project, parts: list[int]) -> tuple[int | None, NDArray[Any]]:
    stored = select(MatchProbabilityChunk.round, MatchProbabilityChunk.data).filter_by(project_id=project.id)
    chunks = [
        chunk
        for batch in records.iterate_batches(parts)
        for chunk in session.execute(stored.where(MatchProbabilityChunk.part.in_(batch)))
    ]
    rows = np.frombuffer(b"".join(chunk.data for chunk in chunks), _ROW_DTYPE)
    return chunks[0].round if chunks else None, rows
