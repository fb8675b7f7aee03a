"""A generated table in every format, its truth, and a tenth as many rows again to append."""

import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from perc.examples import generate
from tests.support.client import encode_csv

SEED = 9090  # used nowhere else
FORMATS = {"CSV": "csv", "xlsx": "xlsx", "JSON Lines": "jsonl", "Parquet": "parquet"}

Rows = list[dict[str, str]]


def write_inputs(directory: Path, record_count: int, all_formats: bool) -> None:
    example = generate(record_count + record_count // 10, SEED)
    records = example.records[:record_count]
    truth = [{"id": record["id"], "entity": example.truth[record["id"]]} for record in records]
    for name, rows in {"records": records, "truth": truth, "more": example.records[record_count:]}.items():
        (directory / f"{name}.csv").write_bytes(encode_csv(rows))
    if all_formats:
        (directory / "records.jsonl").write_text("\n".join(map(json.dumps, records)))
        pq.write_table(pa.Table.from_pylist(records), directory / "records.parquet")
        _write_workbook(records, directory / "records.xlsx")


def _write_workbook(records: Rows, path: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(list(records[0]))
    for record in records:
        sheet.append(list(record.values()))
    book.save(path)
