"""Decompresses gzip files and ZIP archives of one file, up to the size limit."""

import gzip
import io
import zlib
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile

from perc.errors import InvalidInput, format_names
from perc.tables import limits

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods", ".parquet")
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}


def decompress_gzip(data: bytes) -> bytes:
    try:
        # A first pass only counts, so that refusing a file takes no memory.
        limits.check_text_size(gzip.GzipFile(fileobj=io.BytesIO(data)).seek(limits.MAX_BYTES + 1))
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read()
    except (OSError, EOFError, zlib.error):
        raise InvalidInput("a damaged or truncated gzip file") from None


def extract_single_file(data: bytes) -> tuple[bytes, str] | None:
    """Return the content and lowercase name of the ZIP archive's table file, or None for a workbook."""
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            paths = archive.namelist()
            # macOS adds a hidden companion for each file.
            table_paths = [
                path
                for path in paths
                if path.lower().endswith(_TABLE_SUFFIXES) and not PurePosixPath(path).name.startswith(".")
            ]
            if not table_paths or _WORKBOOK_MEMBERS.intersection(paths):
                return None
            if len(table_paths) > 1:
                raise InvalidInput(f"the archive has several tables ({format_names(table_paths)}); unpack it")
            limits.check_text_size(archive.getinfo(table_paths[0]).file_size)
            with archive.open(table_paths[0]) as member:
                return member.read(limits.MAX_BYTES), table_paths[0].lower()
    except InvalidInput:
        raise
    except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error):
        raise InvalidInput("a damaged or password-protected workbook or ZIP archive") from None
