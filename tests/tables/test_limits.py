import gzip
import io
import json
import zipfile

import pyarrow as pa
import pytest

from perc.tables import TooLarge, limits, read_table
from tests.tables.file_builders import (
    build_ods,
    build_parquet,
    build_shared_string_xlsx,
    build_workbook,
    build_xls,
    build_xlsx,
    repeat_ods_cell,
)

MAX_LENGTH_CELL = "x" * limits.MAX_CELL_LENGTH


def build_sparse_xlsx(reference):
    book = build_workbook(Data=[["a"]])
    book["Data"][reference] = "b"
    return build_xlsx(book)


def build_zip_of_zeros():
    file = io.BytesIO()
    archive = zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("xl/worksheets/sheet1.xml", "w") as part:
        part.writelines(bytes(1_000_000) for _ in range(limits.MAX_UNPACKED_BYTES // 1_000_000 + 1))
    return file.getvalue()


def build_repeated_array(rows):
    return pa.DictionaryArray.from_arrays(pa.repeat(0, rows), [MAX_LENGTH_CELL])


TOO_LARGE = {
    "bytes": (lambda: bytes(limits.MAX_BYTES + 1), "bytes"),
    "rows": (lambda: b"a\n" * (limits.MAX_ROWS + 2), "rows"),
    "columns": (lambda: b"a," * limits.MAX_COLUMNS + b"a", "columns"),
    "separators": (lambda: b"a,b\n" + b"," * limits.MAX_CELLS, "cells"),
    "long cell": (lambda: f"a\n{MAX_LENGTH_CELL}x".encode(), "characters in a cell, on line 2"),
    "very long cell": (lambda: f'a,b\n1,"{MAX_LENGTH_CELL * 9}"'.encode(), "characters in a cell, on line 2"),
    "JSON keys": (lambda: json.dumps([{f"k{n}": 1} for n in range(5000)]).encode(), "columns"),
    "xlsx far column": (lambda: build_sparse_xlsx("XFD2"), "columns"),
    "xlsx far corner": (lambda: build_sparse_xlsx("CA1000000"), "cells"),
    "xlsx of zeros": (build_zip_of_zeros, "bytes once unpacked"),
    "xlsx shared string": (
        lambda: build_shared_string_xlsx(MAX_LENGTH_CELL, rows=100_000),
        "bytes once unpacked",
    ),
    "gzip": (lambda: gzip.compress(bytes(1_000_000)) * 1001, "bytes once unpacked"),
    "ods repeated cells": (lambda: build_ods(rows_xml=repeat_ods_cell("x", 1_000_000, 1000)), "cells"),
    "ods repeated text": (
        lambda: build_ods(rows_xml=repeat_ods_cell("x" * 9000, 9000, 9)),
        "bytes once unpacked",
    ),
    "xls shared string": (lambda: build_xls(Data=[["x" * 30_000] * 100] * 70), "bytes once unpacked"),
    "Parquet rows": (lambda: build_parquet({"a": pa.nulls(limits.MAX_ROWS + 1)}), "rows"),
    "Parquet dictionary": (
        lambda: build_parquet({"a": build_repeated_array(100_000)}, store_schema=False),
        "bytes once unpacked",
    ),
    "Parquet deltas": (
        lambda: build_parquet(
            {"a": pa.chunked_array([pa.array([MAX_LENGTH_CELL] * 100)] * 101)},
            use_dictionary=False,
            column_encoding="DELTA_BYTE_ARRAY",
        ),
        "bytes once unpacked",
    ),
    "Parquet nested dictionary": (
        lambda: build_parquet(
            {"a": pa.ListArray.from_arrays([0, 100_000], build_repeated_array(100_000))}, store_schema=False
        ),
        "bytes once unpacked",
    ),
}


@pytest.mark.parametrize("case", TOO_LARGE)
def test_a_file_past_a_limit_is_rejected_by_that_limit(case):
    build_file, limit = TOO_LARGE[case]
    with pytest.raises(TooLarge, match=f"^big: more than the limit of [0-9,]+ {limit}$"):
        read_table(build_file(), "big")


def test_a_file_at_the_limits_is_read():
    header = ",".join(map(str, range(limits.MAX_COLUMNS)))
    table = read_table(f"{header}\n{MAX_LENGTH_CELL}{',y' * (limits.MAX_COLUMNS - 1)}".encode(), "wide")
    assert table.rows == [[MAX_LENGTH_CELL, *"y" * (limits.MAX_COLUMNS - 1)]]
