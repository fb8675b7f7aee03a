"""Schemas of the views in `service.web.api.files`."""

from collections.abc import Callable
from typing import Any, TypeVar

from apiflask.fields import UploadFile
from pydantic import Field

from service.web.schemas.common import Count, Name, RequestSchema, ResponseSchema

Parsed = TypeVar("Parsed")


class FileUpload(RequestSchema):
    file: UploadFile = Field(description="CSV, a workbook, JSON, JSON Lines or Parquet.")
    encoding: Name | None = Field(None, description="By default UTF-8, or as in the table's last upload.")
    sheet: Name | None = Field(None, description="Of a workbook in which several hold tables.")
    header_row: Count | None = Field(None, description="The header's line, from 1; 0 if there is none.")

    def read_with(self, reader: Callable[..., Parsed], encoding: str | None = None, **options: Any) -> Parsed:
        """Parse the file with `reader`. `encoding` applies if the request gave none."""
        return reader(
            self.file.read(),
            self.file.filename or "",
            encoding=self.encoding or encoding or "utf-8",
            sheet=self.sheet,
            header_row=self.header_row,
            **options,
        )


class TruthUpload(FileUpload):
    replace: bool = Field(False, description="Discard the earlier truth. By default the file adds to it.")


class ImportOut(ResponseSchema):
    imported: int
    revised: int = Field(description="Corrections: each replaced that person's earlier answer on the pair.")
    repeated: int = Field(description="Left out, since they would not change that person's answer.")
    workers: int = Field(description="Who gave the imported answers. Each can be left out as a worker.")
    event: int = Field(description="Pass it to GET /progress to learn when the result shows these answers.")
