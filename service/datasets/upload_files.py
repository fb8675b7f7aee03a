"""Reading an uploaded file of records, under the options that its request and its table give."""

import codecs
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from perc.tables import Records, read_records, rename_columns
from perc.tables.table import find_column
from service.context import Context
from service.datasets import column_types, tables
from service.datasets.upload_plan import OnConflict, Upload, plan_upload
from service.errors import InvalidRequestError
from service.models import Project

SAMPLE_ROW_COUNT = 4
MAX_SKIPPED_ROWS = 100


class FileOptions(NamedTuple):
    """The request's fields; None where it gave none. The field order is a storage format."""

    name: str
    table: str | None
    clean: bool | None
    on_conflict: OnConflict
    replace: bool
    id_column: str | None
    encoding: str | None
    rename: dict[str, str] | None
    sheet: str | None
    header_row: int | None


def read_upload(project: Project, data: bytes, options: FileOptions) -> tuple[Records, Upload]:
    """Return the records under the file's own column names, and the upload that they amount to."""
    given = {name: getattr(options, name) for name in ("id_column", "encoding", "rename")}
    settings = tables.get_settings(project, options.table) | {
        name: value for name, value in given.items() if value is not None
    }
    if options.encoding is None and "encoding" in settings:
        _check_remembered_encoding(data, settings["encoding"])
    records = read_records(
        data,
        options.name,
        encoding=settings.get("encoding") or "utf-8",
        sheet=options.sheet,
        header_row=options.header_row,
        id_column=settings.get("id_column") or None,
    )
    mapping = (
        filter_mapping(settings.get("rename", {}), records) if options.rename is None else options.rename
    )
    renamed = rename_columns(records, mapping)
    return records, Upload(
        renamed, options.table, options.clean, options.on_conflict, options.replace, settings
    )


def preview_upload(context: Context, project: Project, data: bytes, options: FileOptions) -> dict[str, Any]:
    """Return how the file would be read, and what it would change."""
    records, upload = read_upload(project, data, options)
    with context.read() as session:
        plan = plan_upload(session, project, upload)
    return {
        "records": len(records.ids),
        "columns": records.columns,
        "column_types": column_types.infer_types(records.columns, records.rows, {}),
        "ids": records.ids[:SAMPLE_ROW_COUNT],
        "rows": records.rows[:SAMPLE_ROW_COUNT],
        "changes": plan.count_changes(),
        "id_column": records.id_column,
        "encoding": upload.settings.get("encoding", "utf-8"),
        "rename": {
            old: new for old, new in zip(records.columns, upload.records.columns, strict=True) if old != new
        },
        "header_row": records.header_row,
        "padded_row_count": records.padded_row_count,
        "skipped_rows": records.skipped_rows[:MAX_SKIPPED_ROWS],
        "skipped_count": len(records.skipped_rows),
    }


def filter_mapping(mapping: Mapping[str, str], records: Records) -> dict[str, str]:
    """Return the entries of a remembered column mapping that apply to `records`."""
    return {old: new for old, new in mapping.items() if find_column(records.columns, old) is not None}


def _check_remembered_encoding(data: bytes, encoding: str) -> None:
    """Refuse UTF-8 text that a table's earlier code page would garble without any decoding error."""
    if data.isascii() or data.startswith(codecs.BOM_UTF8):
        return
    with suppress(UnicodeDecodeError, LookupError):  # the reader reports an unknown encoding
        if codecs.lookup(encoding).name.startswith("utf"):
            return
        data.decode()
        raise InvalidRequestError(
            f"This table was last read as {encoding}, but this file is valid UTF-8. Give its encoding.",
            "encoding",
        )
