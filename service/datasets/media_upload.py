"""Storing a zip of media files, all or none."""

import io
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from perc.model.media_types import CONTENT_TYPES
from perc.tables import limits
from service.context import Context
from service.datasets import embeddings, media, records
from service.errors import InvalidRequestError
from service.models import Record, generate_id
from service.models.media import MediaChunk, MediaFile

MAX_ENTRIES = 200_000
CHUNKS_PER_TRANSACTION = 200  # so that answers never wait long behind an upload
ENTRY_SIGNATURE = b"PK\x01\x02"
ENCRYPTED = 0x1
COLUMNS = MediaFile.__table__.columns.keys()


@dataclass(frozen=True)
class UploadResult:
    stored: int
    skipped: list[str]  # entries that are not media
    missing: list[str]  # cells that name a file which the project still lacks


def add_media(context: Context, project_id: str, data: bytes) -> UploadResult:
    """Store the media files in the zip archive `data`. Each replaces any earlier file at its path."""
    archive = _open_archive(data)
    entries, skipped = _partition_entries(archive)
    _check_contents(archive, entries)
    referenced = _find_referenced_paths(context, project_id)
    full_paths, now = _restore_directory_prefixes(entries, set(referenced.values())), context.now()
    files = {
        entry: MediaFile(
            project_id=project_id,
            id=generate_id(),
            path=full_paths.get(path, path),
            name=media.get_file_name(path),
            size=entry.file_size,
            uploaded_at=now,
        )
        for path, entry in entries.items()
    }
    rows = [{column: getattr(file, column) for column in COLUMNS} for file in files.values()]
    chunks = _iterate_chunk_rows(archive, files)
    while batch := list(islice(chunks, CHUNKS_PER_TRANSACTION)):
        with context.lock_project(project_id) as (session, _):
            session.connection().execute(insert(MediaChunk), batch)
    # The chunks are unreachable until this commits.
    with context.lock_project(project_id) as (session, _):
        remaining = _delete_files(session, project_id, {file.path for file in files.values()})
        session.connection().execute(insert(MediaFile), rows)
        embeddings.request_embedding(session, project_id)
    index = media.MediaIndex([*remaining, *files.values()])
    return UploadResult(
        len(files), skipped, [cell for cell, path in referenced.items() if not index.find_file(path)]
    )


def delete_orphaned_files(session: Session, project_id: str, erased_cells: Iterable[str]) -> None:
    """Delete the files that `erased_cells` name, unless a remaining record names them too."""
    files = session.scalars(select(MediaFile).filter_by(project_id=project_id)).all()
    if not files:
        return
    index = media.MediaIndex(files)

    def find_paths(cells: Iterable[str]) -> set[str]:
        paths = filter(None, map(media.parse_media_path, cells))
        return {file.path for path in paths if (file := index.find_file(path))}

    if orphaned := find_paths(erased_cells):
        orphaned -= find_paths(
            cell for row in records.iterate_rows(session, project_id) for cell in row.cells
        )
        _delete_files(session, project_id, orphaned)
        embeddings.delete_unused_embeddings(session, project_id)


def _open_archive(data: bytes) -> ZipFile:
    limits.check_limit(len(data), limits.MAX_DOCUMENT_BYTES, "bytes")
    # Counted in the raw bytes, because reading a list of millions of entries is itself slow.
    limits.check_limit(data.count(ENTRY_SIGNATURE), MAX_ENTRIES, "entries in a zip")
    try:
        archive = ZipFile(io.BytesIO(data), metadata_encoding="utf-8")
    except UnicodeDecodeError:
        raise InvalidRequestError(
            "The names in this zip are not UTF-8. Pack it again with UTF-8 names.", "file"
        ) from None
    except (BadZipFile, NotImplementedError, ValueError):
        raise InvalidRequestError("This is not a zip file, or it is cut short.", "file") from None
    limits.check_unpacked_size(sum(entry.file_size for entry in archive.infolist()))
    return archive


def _partition_entries(archive: ZipFile) -> tuple[dict[str, ZipInfo], list[str]]:
    """Return the media entries by path, and the other entries' names. macOS metadata is ignored."""
    entries: dict[str, ZipInfo] = {}
    skipped = []
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        if (
            name.endswith("/")
            or "__MACOSX/" in name
            or media.get_file_name(name).startswith(("._", ".ds_store"))
        ):
            continue
        path = media.parse_media_path(name)
        if path is None or not entry.file_size:
            skipped.append(name)
        elif entries.setdefault(path, entry) is not entry:
            raise InvalidRequestError(f"The zip holds {path!r} twice.", "file")
    if not entries:
        raise InvalidRequestError(
            f"The zip holds no file of these types: {', '.join(CONTENT_TYPES)}.", "file"
        )
    return entries, skipped


def _check_contents(archive: ZipFile, entries: Mapping[str, ZipInfo]) -> None:
    for path, entry in entries.items():
        if entry.flag_bits & ENCRYPTED:
            raise InvalidRequestError(f"{path!r} needs a password. Pack the zip without one.", "file")
        # Only these two can be decompressed in chunks, whatever size the entry claims.
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise InvalidRequestError(
                f"{path!r} is packed by an unusual method. Use deflate, or none.", "file"
            )
        try:
            is_complete = sum(map(len, _read_chunks(archive, entry))) == entry.file_size
        except (BadZipFile, EOFError, NotImplementedError, OverflowError, ValueError, zlib.error):
            is_complete = False
        if not is_complete:
            raise InvalidRequestError(f"{path!r} is damaged in the zip. Nothing was stored.", "file")


def _read_chunks(archive: ZipFile, entry: ZipInfo) -> Iterator[bytes]:
    with archive.open(entry) as stream:
        while chunk := stream.read(media.CHUNK_BYTES):
            yield chunk


def _iterate_chunk_rows(archive: ZipFile, files: Mapping[ZipInfo, MediaFile]) -> Iterator[dict[str, Any]]:
    for entry, file in files.items():
        for number, chunk in enumerate(_read_chunks(archive, entry)):
            yield {"project_id": file.project_id, "file_id": file.id, "number": number, "data": chunk}


def _find_referenced_paths(context: Context, project_id: str) -> dict[str, str]:
    rows = select(Record.cells).filter_by(project_id=project_id).order_by(Record.number)
    with context.read(streaming=True) as session:
        cells = (cell for row in session.scalars(rows.execution_options(yield_per=5000)) for cell in row)
        return {cell: path for cell in cells if (path := media.parse_media_path(cell))}


def _restore_directory_prefixes(entries: Mapping[str, ZipInfo], referenced: set[str]) -> dict[str, str]:
    """Map each entry to the one referenced path that ends with it: a zip may lack the top directory."""
    candidates = defaultdict(list)
    for path in referenced:
        if suffix := next((suffix for suffix in media.list_path_suffixes(path) if suffix in entries), None):
            candidates[suffix].append(path)
    present = {suffix for path in entries for suffix in media.list_path_suffixes(path)}
    return {
        suffix: path for suffix, (path, *others) in candidates.items() if not others and path not in present
    }


def _delete_files(session: Session, project_id: str, paths: set[str]) -> list[MediaFile]:
    """Delete the files at `paths`, and return the remaining ones."""
    files = session.scalars(select(MediaFile).filter_by(project_id=project_id)).all()
    ids = (file.id for file in files if file.path in paths)
    while batch := list(islice(ids, 1000)):
        session.execute(
            delete(MediaChunk).filter_by(project_id=project_id).where(MediaChunk.file_id.in_(batch))
        )
        session.connection().execute(
            delete(MediaFile).filter_by(project_id=project_id).where(MediaFile.id.in_(batch))
        )
    return [file for file in files if file.path not in paths]
