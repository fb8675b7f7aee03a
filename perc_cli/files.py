"""File I/O and error handling shared by the commands."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile

import typer

_FORMAT_ALIASES = {"ndjson": "jsonl", "tab": "tsv", "pq": "parquet"}
# Any other unknown extension, such as .txt, is written as CSV.
_UNWRITABLE_EXTENSIONS = frozenset(
    ["xls", "xlsb", "xlsm", "ods", "arrow", "feather", "orc", "avro", "db", "sqlite", "xml", "html", "pdf"]
) | {"zip", "bz2", "xz", "zst"}


@contextmanager
def exit_on_invalid_input() -> Iterator[None]:
    """Turn `InvalidInput` into one line on standard error and exit code 2."""
    from perc.errors import InvalidInput

    try:
        yield
    except InvalidInput as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from None


def read_file(path: Path) -> bytes:
    """Return at most `MAX_BYTES + 1` bytes, so that `perc.tables` can report a file that is too large."""
    from perc.tables import limits

    with convert_os_errors("read", path), path.open("rb") as file:
        return file.read(limits.MAX_BYTES + 1)


def write_file(path: Path | None, chunks: Iterable[bytes]) -> None:
    """Write `chunks` to `path`, or else to standard output. If producing them fails, write nothing."""
    with TemporaryFile() as spool:
        spool.writelines(chunks)
        spool.seek(0)
        if path is None:
            copyfileobj(spool, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with convert_os_errors("write", path), path.open("wb") as file:
                copyfileobj(spool, file)


def write_table_file(path: Path | None, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table in the format of `path`'s extension, or as CSV to standard output if it is None."""
    import gzip

    from perc.tables import write_table

    chunks = write_table(header, rows, get_table_format(path))
    is_gzip = path is not None and path.suffix.lower() == ".gz"
    write_file(path, [gzip.compress(b"".join(chunks), mtime=0)] if is_gzip else chunks)


def get_table_format(path: Path | None) -> str:
    """Return the `write_table` format for `path`'s extension, ignoring a final `.gz`."""
    from perc.errors import InvalidInput
    from perc.tables import MEDIA_TYPES

    extension = Path(path.name.lower().removesuffix(".gz")).suffix[1:] if path else ""
    extension = _FORMAT_ALIASES.get(extension, extension)
    if extension in _UNWRITABLE_EXTENSIONS:
        raise InvalidInput(f"cannot write {path}: use one of the extensions {', '.join(MEDIA_TYPES)}")
    return extension if extension in MEDIA_TYPES else "csv"


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Reject an output that is a directory, has no parent directory, or is also an input or other output."""
    from perc.errors import InvalidInput

    used_paths = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in used_paths:
            raise InvalidInput(f"cannot write {path}: this command already reads or writes that file")
        if path.is_dir():
            raise InvalidInput(f"cannot write {path}: it is a directory")
        if not path.parent.is_dir():
            raise InvalidInput(f"cannot write {path}: there is no directory {path.parent}")
        used_paths.add(path.resolve())


@contextmanager
def convert_os_errors(action: str, path: Path) -> Iterator[None]:
    """Re-raise `OSError` as `InvalidInput`: "cannot `action` `path`"."""
    from perc.errors import InvalidInput

    try:
        yield
    except OSError as error:
        raise InvalidInput(f"cannot {action} {path}: {error.strerror}") from None
