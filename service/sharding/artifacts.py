"""Python objects in an fsspec file system, under one directory per project. They may hold record text."""

import hashlib
import hmac
import json
import mmap
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import fsspec
from fsspec.implementations.local import LocalFileSystem

from service.models import generate_id
from service.settings import Settings

_ALIGNMENT = 64  # of each buffer in a file, as Arrow requires
_SIGNATURE_SIZE = hashlib.sha256().digest_size
_LENGTH_SIZE = 8


class Artifact(NamedTuple):
    """A pickle, with the NumPy and Arrow buffers out of band so that they are never copied."""

    stream: bytes
    buffers: list[memoryview]

    @classmethod
    def serialize(cls, value: object) -> "Artifact":
        buffers: list[pickle.PickleBuffer] = []
        stream = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        return cls(stream, [buffer.raw() for buffer in buffers])

    def compute_digest(self) -> str:
        digest = hashlib.sha256(self.stream)
        for buffer in self.buffers:
            digest.update(len(buffer).to_bytes(_LENGTH_SIZE))
            digest.update(buffer)
        return digest.hexdigest()


class ArtifactStore:
    """A file holds a signature, a length, a header (buffer sizes and pickle stream), and then the buffers.

    Loading a pickle runs code, so a header is loaded only if it is signed with the service's secret key.
    """

    def __init__(self, settings: Settings, project_id: str) -> None:
        self._files, self._root = fsspec.url_to_fs(settings.artifact_url.get_secret_value())
        self._directory = f"{self._root.rstrip('/')}/{project_id}"
        self._is_local = isinstance(self._files, LocalFileSystem)
        self._secret_key = settings.secret_key.get_secret_value().encode()

    def create_directory(self) -> None:
        if self._is_local:
            Path(self._root).mkdir(mode=0o700, parents=True, exist_ok=True)
            Path(self._directory).mkdir(mode=0o700, exist_ok=True)
        else:
            self._files.makedirs(self._directory, exist_ok=True)

    def delete_directory(self) -> None:
        self._files.invalidate_cache()
        if self._files.exists(self._directory):
            with suppress(FileNotFoundError):  # another process has deleted it meanwhile
                self._files.rm(self._directory, recursive=True)

    def delete(self, name: str) -> None:
        """A file that cannot be deleted now goes with the directory."""
        with suppress(OSError):
            self._files.rm_file(self._get_path(name))

    def __contains__(self, name: str) -> bool:
        self._files.invalidate_cache()
        return bool(self._files.exists(self._get_path(name)))

    def write(self, name: str, artifact: Artifact) -> None:
        """Store `artifact` atomically. A local directory that was deleted raises FileNotFoundError."""
        header = json.dumps([*map(len, artifact.buffers)]).encode() + b"\n" + artifact.stream
        temporary_name = f"{generate_id()}.partial"
        temporary_path = self._get_path(temporary_name)
        try:
            with self._files.open(temporary_path, "wb") as file:
                file.write(self._sign(name, header) + len(header).to_bytes(_LENGTH_SIZE) + header)
                for buffer in artifact.buffers:
                    file.write(bytes(-file.tell() % _ALIGNMENT))
                    file.write(buffer)
        except OSError:
            self.delete(temporary_name)  # gives the space of a full disk back
            raise
        self._files.mv(temporary_path, self._get_path(name))

    def read(self, name: str, *, mapped: bool = False) -> Any:
        """Return the stored object. Raises FileNotFoundError if it is absent, truncated or not signed.

        If `mapped`, processes share the pages of a local file, which stays open as long as the object lives.
        """
        path = self._get_path(name)
        data = (
            _map_file(path)
            if mapped and self._is_local
            else memoryview(bytearray(self._files.cat_file(path)))
        )
        start = _SIGNATURE_SIZE + _LENGTH_SIZE
        end = start + int.from_bytes(data[_SIGNATURE_SIZE:start])
        header = bytes(data[start:end])
        if not hmac.compare_digest(data[:_SIGNATURE_SIZE], self._sign(name, header)):
            raise FileNotFoundError(f"the artifact {name} is not signed with this PERC_SECRET_KEY")
        sizes, stream = header.split(b"\n", 1)
        buffers = []
        for size in json.loads(sizes):
            start = end + -end % _ALIGNMENT
            end = start + size
            buffers.append(data[start:end])
        if end != len(data):
            raise FileNotFoundError(f"the artifact {name} has {len(data)} bytes, not {end}")
        return pickle.loads(stream, buffers=buffers)

    def _sign(self, name: str, header: bytes) -> bytes:
        return hmac.digest(self._secret_key, f"artifact:{name}:".encode() + header, "sha256")

    def _get_path(self, name: str) -> str:
        return f"{self._directory}/{name}"


def _map_file(path: str) -> memoryview:
    with Path(path).open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
