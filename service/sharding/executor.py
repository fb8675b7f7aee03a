"""The executor of a round, and the Celery task by which other workers take its chunks.

The round's own process takes chunks too, and repeats any that is overdue. So it depends on no other worker
or message, and a chunk that fails elsewhere fails again where the round's failures are counted. Results are
named by a hash of their input, so a round that is killed and run again finds those that were finished.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import structlog
from sqlalchemy import delete, update
from threadpoolctl import threadpool_limits

from service.context import Context
from service.errors import EngineProcessError
from service.models import ChunkBatch
from service.sharding.artifacts import Artifact, ArtifactStore

_Shared = TypeVar("_Shared")
_Chunk = TypeVar("_Chunk")
_Result = TypeVar("_Result")

MAX_MESSAGES = 32  # per announcement; one message keeps a worker thread busy until no chunk is left
POLL_SECONDS = 0.02
# A chunk is overdue after this many seconds plus this multiple of the slowest that the round ran itself.
OVERDUE_SECONDS, OVERDUE_FACTOR = 2, 2

log = structlog.get_logger()


@dataclass(frozen=True)
class CeleryExecutor:
    context: Context
    project_id: str

    def map(
        self, function: Callable[[_Shared, _Chunk], _Result], shared: _Shared, chunks: Sequence[_Chunk]
    ) -> Iterator[_Result]:
        artifact = Artifact.serialize((_get_model_hash(), function, shared, list(chunks)))
        batch = _Batch(self.context, self.project_id, artifact.compute_digest(), function, shared, chunks)
        batch.publish(artifact)
        del artifact
        yield from map(batch.get_result, range(len(chunks)))
        batch.store.delete(batch.key)


@dataclass
class _Batch:
    """One call of `map`. The artifact named `key` holds its input."""

    context: Context
    project_id: str
    key: str
    function: Callable[[Any, Any], Any]
    shared: Any
    chunks: Sequence[Any]
    store: ArtifactStore = field(init=False)
    slowest_seconds: float = 0
    exhausted_at: float | None = None  # when every chunk was first seen to be claimed

    def __post_init__(self) -> None:
        self.store = ArtifactStore(self.context.settings, self.project_id)

    def publish(self, artifact: Artifact) -> None:
        with self.context.write() as session:  # before any file, since the row is what triggers the cleanup
            session.merge(
                ChunkBatch(project_id=self.project_id, key=self.key, chunk_count=0, claimed_count=0)
            )
        if all(_get_result_name(self.key, index) in self.store for index in range(len(self.chunks))):
            return
        with self._tolerate_store_errors():
            self.store.create_directory()
            self.store.write(self.key, artifact)
        with self.context.write(durable=False) as session:
            batch = update(ChunkBatch).filter_by(project_id=self.project_id, key=self.key)
            session.execute(batch.values(chunk_count=len(self.chunks)))

    def get_result(self, index: int) -> Any:
        """Return the result of the chunk `index`, running other chunks while another worker has that one."""
        name = _get_result_name(self.key, index)
        while name not in self.store:
            claimed = None if self.exhausted_at else self._claim_and_announce()
            if claimed == index or (claimed is None and self._is_overdue()):
                return self._run_chunk(index)
            if claimed is None:
                time.sleep(POLL_SECONDS)
            elif _get_result_name(self.key, claimed) not in self.store:
                self._run_chunk(claimed)
        try:
            return self.store.read(name)
        except FileNotFoundError:
            return self._run_chunk(index)

    def _claim_and_announce(self) -> int | None:
        claim = _claim_chunk(self.context, self.project_id, ChunkBatch.key == self.key)
        if claim is None:
            self.exhausted_at = time.monotonic()
            return None
        # Repeated, since a message may be lost or reach a worker whose threads are all busy.
        for _ in range(min(len(self.chunks) - claim.number - 1, MAX_MESSAGES)):
            self.context.dispatch("chunk", self.project_id, None)
        return int(claim.number)

    def _is_overdue(self) -> bool:
        assert self.exhausted_at is not None
        return time.monotonic() - self.exhausted_at > OVERDUE_SECONDS + OVERDUE_FACTOR * self.slowest_seconds

    def _run_chunk(self, index: int) -> Any:
        started_at = time.monotonic()
        result = self.function(self.shared, self.chunks[index])
        self.slowest_seconds = max(self.slowest_seconds, time.monotonic() - started_at)
        with self._tolerate_store_errors():
            self.store.write(_get_result_name(self.key, index), Artifact.serialize(result))
        return result

    @contextmanager
    def _tolerate_store_errors(self) -> Iterator[None]:
        """The store may be full or read-only, or an erasure may have deleted the directory."""
        try:
            yield
        except OSError as error:
            log.warning("artifact not stored", project=self.project_id, error=type(error).__name__)


def has_unclaimed_chunks(context: Context, project_id: str) -> bool:
    """Return whether a chunk is waiting whose input this worker's store holds."""
    with context.read() as session:
        batch = session.get(ChunkBatch, project_id)
    if batch is None or batch.claimed_count >= batch.chunk_count:
        return False
    return batch.key in ArtifactStore(context.settings, project_id)


def run_chunks(context: Context, project_id: str) -> int:
    """Claim and run the project's chunks until none is left, and return how many were run."""
    store, loaded_key = ArtifactStore(context.settings, project_id), None
    run_count = 0
    while claim := _claim_chunk(context, project_id):
        name = _get_result_name(claim.key, claim.number)
        if name in store:
            continue
        if claim.key != loaded_key:
            model_hash, function, shared, chunks = store.read(loaded_key := claim.key, mapped=True)
            if model_hash != _get_model_hash():
                raise EngineProcessError("The chunks are for another version of the matcher.")
        with threadpool_limits(1, "blas"):  # as in a fit; the thread count can change a sum's rounding
            result = function(shared, chunks[claim.number])
        store.write(name, Artifact.serialize(result))
        if not _has_artifacts(context, project_id):  # the cleanup has run meanwhile
            store.delete(name)
        run_count += 1
    return run_count


def delete_artifacts(context: Context, project_id: str) -> None:
    """Delete what the project's fits have stored, if anything."""
    if _has_artifacts(context, project_id):
        ArtifactStore(context.settings, project_id).delete_directory()
        with context.write() as session:
            session.execute(delete(ChunkBatch).filter_by(project_id=project_id))


def _has_artifacts(context: Context, project_id: str) -> bool:
    with context.read() as session:
        return session.get(ChunkBatch, project_id) is not None


def _claim_chunk(context: Context, project_id: str, *conditions: Any) -> Any:
    """Return the batch's `key` and the `number` of a chunk that nobody has claimed, or None."""
    claim = (
        update(ChunkBatch)
        .where(ChunkBatch.project_id == project_id, ChunkBatch.claimed_count < ChunkBatch.chunk_count)
        .where(*conditions)
        .values(claimed_count=ChunkBatch.claimed_count + 1)
        .returning(ChunkBatch.key, (ChunkBatch.claimed_count - 1).label("number"))
    )
    with context.write(durable=False) as session:
        return session.connection().execute(claim).first()


def _get_result_name(key: str, index: int) -> str:
    return f"{key}.{index}"


def _get_model_hash() -> bytes:
    from perc.auto.scoring.cache import compute_model_hash  # imported here so that the service starts quickly

    return compute_model_hash()
