"""Resolves cells to images, video or audio, and serves uploaded files. It never fetches a URL."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, TypedDict, cast

from sqlalchemy import select

from perc.model.media_types import CONTENT_TYPES
from service.context import Context
from service.errors import NotFoundError
from service.models.media import MediaChunk, MediaFile

MediaKind = Literal["image", "video", "audio"]

IMAGE_EXTENSIONS = [extension for extension, value in CONTENT_TYPES.items() if value.startswith("image/")]
MAX_PATH_LENGTH, MAX_PATH_DEPTH = 500, 16
CHUNK_BYTES = 256 * 1024
SECONDS_PER_DAY = 24 * 60 * 60

_URL = re.compile(r"https?://[^\s/?#]+(?P<path>/[^\s?#]*)([?#]\S*)?", re.IGNORECASE)


class MediaLink(TypedDict):
    kind: MediaKind
    url: str  # an upload's starts at the service's root


class MediaIndex:
    """Finds a file by a suffix of its path, since a zip often has more directories than the cells name."""

    def __init__(self, files: Iterable[MediaFile]) -> None:
        self._by_suffix: dict[str, list[MediaFile]] = defaultdict(list)
        for file in files:
            for suffix in list_path_suffixes(file.path.lower()):
                self._by_suffix[suffix].append(file)

    def find_file(self, path: str) -> MediaFile | None:
        """Return the best match for `path`, or None if there is none or two tie."""

        def rank_file(file: MediaFile) -> tuple[int, bool, float]:
            return -file.path.count("/"), file.path.endswith(path), file.uploaded_at

        files = sorted(self._by_suffix.get(path.lower(), ()), key=rank_file, reverse=True)
        return files[0] if files and (len(files) == 1 or rank_file(files[0]) > rank_file(files[1])) else None


def resolve_media_links(
    context: Context, project_id: str, cells: Iterable[str], viewer: tuple[str, int] | None = None
) -> dict[str, MediaLink]:
    """Return a link for each of `cells` that names an uploaded file or is the URL of a media file."""
    links: dict[str, MediaLink] = {}
    paths = {}
    for cell in set(cells):
        if path := parse_media_path(cell):
            paths[cell] = path
        elif (url := _URL.fullmatch(cell.strip())) and get_content_type(url["path"]):
            links[cell] = MediaLink(kind=_get_media_kind(url["path"]), url=url[0])
    if paths:
        index = _load_index(context, project_id, paths.values())
        for cell, path in paths.items():
            if file := index.find_file(path):
                links[cell] = MediaLink(
                    kind=_get_media_kind(path), url=_build_signed_url(context, file, viewer)
                )
    return links


def read_image(context: Context, project_id: str, cell: str) -> bytes | None:
    """Return the uploaded image that `cell` names, if there is one."""
    path = parse_media_path(cell)
    if path is None or _get_media_kind(path) != "image":
        return None
    file = _load_index(context, project_id, [path]).find_file(path)
    return read_file(context, file) if file else None


def read_file(context: Context, file: MediaFile) -> bytes:
    """Return no bytes if the file was deleted meanwhile."""
    chunks = select(MediaChunk.data).filter_by(project_id=file.project_id, file_id=file.id)
    with context.read() as session:
        return b"".join(session.scalars(chunks.order_by(MediaChunk.number)))


def get_content_type(path: str) -> str | None:
    stem, _, extension = path.rpartition(".")
    return CONTENT_TYPES.get(extension.lower()) if stem else None


def parse_media_path(text: str) -> str | None:
    """Return `text` as a normalised relative path, or None if it does not name a media file."""
    text = text.strip()
    if len(text) > MAX_PATH_LENGTH or not get_content_type(text) or "://" in text or "\0" in text:
        return None
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", text))  # macOS stores names decomposed
    parts = [part for part in parts if part not in ("", ".", "..")]
    return "/".join(parts) if len(parts) <= MAX_PATH_DEPTH else None


def get_file_name(path: str) -> str:
    return path.rpartition("/")[2].lower()


def list_path_suffixes(path: str) -> list[str]:
    """For a/b/c.png, return a/b/c.png, b/c.png and c.png."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def get_media_file(context: Context, project_id: str, file_id: str) -> MediaFile:
    with context.read() as session:
        file = session.get(MediaFile, (project_id, file_id))
    if file is None:
        raise NotFoundError("This file has been replaced.")
    return file


def read_byte_range(context: Context, file: MediaFile, start: int, stop: int) -> Iterator[bytes]:
    """Yield bytes `start` to `stop`. Each chunk has its own transaction, since the client may be slow."""
    for offset in range(start - start % CHUNK_BYTES, stop, CHUNK_BYTES):
        with context.read() as session:
            data = session.get_one(MediaChunk, (file.project_id, file.id, offset // CHUNK_BYTES)).data
        yield data[max(start - offset, 0) : stop - offset]


def _load_index(context: Context, project_id: str, paths: Iterable[str]) -> MediaIndex:
    has_name = MediaFile.name.in_(set(map(get_file_name, paths)))
    with context.read() as session:
        return MediaIndex(session.scalars(select(MediaFile).filter_by(project_id=project_id).where(has_name)))


def _get_media_kind(path: str) -> MediaKind:
    return cast(MediaKind, str(get_content_type(path)).partition("/")[0])


def _build_signed_url(context: Context, file: MediaFile, viewer: tuple[str, int] | None) -> str:
    """With `viewer` (worker id, link version), the URL works only while that worker has access."""
    # The same all day, so that it can be cached. It omits the file's name, which may give the answer away.
    expires_at = (int(context.now()) // SECONDS_PER_DAY + 2) * SECONDS_PER_DAY
    token = context.get_signer("media").dumps([file.project_id, file.id, expires_at, *(viewer or ())])
    return f"/answer/media/{token}"
