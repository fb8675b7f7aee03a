"""Serialises a header and rows as CSV, TSV, JSON, JSON Lines, xlsx or Parquet."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from perc.errors import InvalidInput, quote_text
from perc.tables.formulas import escape_formula
from perc.tables.table import deduplicate_names

MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "json": "application/json",
    "jsonl": "application/jsonl",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}

_CHUNK_LENGTH = 64_000


def write_table(header: Sequence[str], rows: Iterable[Sequence[object]], file_format: str) -> Iterator[bytes]:
    """Return the file in chunks. `file_format` is a key of `MEDIA_TYPES`.

    Cells are strings, numbers or None. Text formats are streamed as UTF-8. xlsx and Parquet are built
    before this returns, so their errors are raised here.
    """
    match file_format:
        case "csv" | "tsv":
            return map(str.encode, write_csv(header, rows, "," if file_format == "csv" else "\t"))
        case "json" | "jsonl":
            objects = (json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) for row in rows)
            chunks = _join_json_array(objects) if file_format == "json" else (f"{item}\n" for item in objects)
            return map(str.encode, chunks)
        case "xlsx":
            from perc.tables.xlsx_writing import write_xlsx

            return iter([write_xlsx(header, rows)])
        case "parquet":
            from perc.tables.parquet import write_parquet

            return iter([write_parquet(header, rows)])
    raise InvalidInput(f"unknown format {quote_text(file_format)}; use one of {', '.join(MEDIA_TYPES)}")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]], delimiter: str = ",") -> Iterator[str]:
    """Yield CSV text in chunks, with formulas escaped. None is written as an empty cell."""
    buffer = io.StringIO()
    minimal_writer = csv.writer(buffer, delimiter=delimiter)
    quoting_writer = csv.writer(buffer, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    for row in chain([header], rows):
        if buffer.tell() >= _CHUNK_LENGTH:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
        cells = ["" if cell is None else escape_formula(str(cell)) for cell in row]
        text = "".join(cells)
        # A fully quoted multi-line row cannot be mistaken for rows between two stray quotes.
        (quoting_writer if "\n" in text or "\r" in text else minimal_writer).writerow(cells)
    yield buffer.getvalue()


def build_clusters_header(columns: Iterable[str]) -> list[str]:
    """Return `id`, `entity` and `columns`. A column named `entity` becomes `entity (2)`."""
    return deduplicate_names(["id", "entity", *columns])


def _join_json_array(objects: Iterable[str]) -> Iterator[str]:
    yield "["
    for index, item in enumerate(objects):
        yield f",\n{item}" if index else f"\n{item}"
    yield "\n]\n"
