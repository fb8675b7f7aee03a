"""Schemas of the views in `service.web.api.records`."""

import json
from typing import Annotated, Any

from pydantic import Field, Json, StrictBool

from perc.tables import read_records, rename_columns
from service.datasets import tables
from service.datasets.upload_files import FileOptions, filter_mapping
from service.datasets.upload_plan import OnConflict, Upload
from service.errors import InvalidRequestError
from service.models import Project
from service.web.schemas.common import Name, RequestSchema, ResponseSchema, Text
from service.web.schemas.files import FileUpload
from service.web.schemas.projects import ChangeCounts, ProjectOut

OptionalName = Annotated[Text, Field(max_length=200)]


class UploadOptions(RequestSchema):
    table: OptionalName | None = Field(None, description="Names the list, when several are linked.")
    clean: bool | None = Field(None, description="The table has no duplicates of its own.")
    id_column: OptionalName | None = Field(
        None,
        description="By default, as in the table's last upload. If empty, the column id or row numbers.",
    )
    on_conflict: OnConflict = Field("error", description="What to do with an id that the project has.")
    replace: bool = Field(False, description="Update known ids, and erase the table's other records.")


class RecordsFile(UploadOptions, FileUpload):
    rename: Json[dict[Text, Name]] | None = Field(
        None,
        description='A JSON object that maps the file\'s columns to the project\'s: {"Company": "name"}. '
        "By default, as in the table's last upload.",
    )

    def get_options(self) -> FileOptions:
        return FileOptions(
            self.file.filename or "", *(getattr(self, name) for name in FileOptions._fields[1:])
        )


class RecordsFileUpload(RecordsFile):
    wait: bool = Field(
        True, description="If false, the reply is 202 at once, and the project's `upload` shows the outcome."
    )


class RecordsBody(UploadOptions):
    records: list[dict[str, Any]] = Field(
        min_length=1, description="An update keeps the cells whose keys a record omits; null clears a cell."
    )

    def read_upload(self, project: Project) -> Upload:
        id_column = self.id_column
        if id_column is None and not any("id" in record for record in self.records):
            id_column = tables.get_settings(project, self.table).get("id_column")
        records = read_records(json.dumps(self.records).encode(), "records.json", id_column=id_column or None)
        if len(records.ids) != len(self.records):
            raise InvalidRequestError("A record has no values.", "records")
        omitted_cells = {}
        for row_index, (record, row) in enumerate(zip(self.records, records.rows, strict=True)):
            keys = {key.strip() for key in record}
            omitted_cells[row_index] = {
                index
                for index, column in enumerate(records.columns)
                if not row[index] and keys.isdisjoint((column, column.partition(".")[0]))
            }
        mapping = filter_mapping(tables.get_settings(project, self.table).get("rename", {}), records)
        renamed = rename_columns(records, mapping)
        return Upload(
            renamed, self.table, self.clean, self.on_conflict, self.replace, omitted_cells=omitted_cells
        )


class UploadOut(ProjectOut):
    changes: ChangeCounts
    skipped_count: int = Field(description="Lines that were not read as records, such as a title or a total.")


class SkippedRowOut(ResponseSchema):
    line: int
    reason: str
    text: str


class FileSample(ResponseSchema):
    records: int
    columns: list[str]
    column_types: dict[str, str]
    ids: list[str]
    rows: list[list[str]]
    changes: ChangeCounts = Field(description="What on_conflict=update would do.")
    id_column: str | None = Field(description="Null if the ids are row numbers.")
    encoding: str
    rename: dict[str, str]
    header_row: int | None
    padded_row_count: int = Field(
        description="Rows that were shorter than the header, and filled with blanks."
    )
    skipped_rows: list[SkippedRowOut] = Field(description="The first 100.")
    skipped_count: int


class TableOut(ResponseSchema):
    name: str | None = Field(description="Null for the records that were uploaded without a table name.")
    records: int
    clean: bool
    id_column: str | None = None
    encoding: str | None = None
    rename: dict[str, str] = Field({})


class TableList(ResponseSchema):
    items: list[TableOut]


class TableQuery(RequestSchema):
    table: OptionalName = Field(description="Empty for the unnamed table.")


class TableChange(RequestSchema):
    table: OptionalName | None = Field(description="Null for the unnamed table.")
    name: Name | None = Field(None, description="Its new name. Its records' ids become `name:id`.")
    clean: StrictBool | None = Field(None, description="The table has no duplicates of its own.")
