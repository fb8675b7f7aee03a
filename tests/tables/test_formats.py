import gzip
import json
import random
import struct
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from perc import InvalidInput
from perc.tables import read_records, read_table
from tests.tables.file_builders import (
    build_ods,
    build_ods_cell,
    build_parquet,
    build_shared_string_xlsx,
    build_workbook,
    build_xls,
    build_xlsx,
    build_zip,
    repeat_ods_cell,
)

PEOPLE = [{"id": "01", "name": "Zoë", "zip": "02134"}, {"id": "2", "name": " Bo\nWu", "zip": ""}]
SHEET_ROWS = [list(PEOPLE[0]), *(list(person.values()) for person in PEOPLE)]
FILES = {
    "list.json": json.dumps(PEOPLE, indent=2).encode(),
    "wrapped.json": json.dumps({"count": 2, "tags": ["a"], "data": PEOPLE}).encode("utf-8-sig"),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, PEOPLE)).encode(),
    "plain.xlsx": build_xlsx(build_workbook(Data=SHEET_ROWS)),
    "titled.xlsx": build_xlsx(build_workbook(Data=[["People"], [], *([None, *row] for row in SHEET_ROWS)])),
    "with notes.xlsx": build_xlsx(
        build_workbook(Empty=[], Notes=[["About"], ["From the CRM"]], Data=SHEET_ROWS)
    ),
    "people.xls": build_xls(hidden=["Old"], Old=[["a", "b"], [1, 2]], Data=[["People"], [], *SHEET_ROWS]),
    "people.ods": build_ods([["People"], [""], *SHEET_ROWS], repeat_ods_cell("", 1_000_000, 1)),
    "lines.jsonl.gz": gzip.compress("\n".join(map(json.dumps, PEOPLE)).encode(), mtime=0),
    "people.csv.gz": gzip.compress('id,name,zip\n01,Zoë,02134\n2," Bo\nWu",\n'.encode(), mtime=0),
    "people.zip": build_zip({"x/People.JSON": json.dumps(PEOPLE), "__MACOSX/x/._People.JSON": ""}),
    "people.parquet": build_parquet(pa.Table.from_pylist(PEOPLE), row_group_size=1),
    "delta.parquet": build_parquet(
        pa.Table.from_pylist(PEOPLE), use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_records_whatever_the_file_is_called(name):
    assert read_records(FILES[name], name).mappings() == PEOPLE
    assert read_records(FILES[name], "upload").mappings() == PEOPLE


@pytest.mark.parametrize(
    "name",
    ["list.json", "lines.jsonl", "plain.xlsx", "people.parquet", "people.xls", "people.ods", "people.csv.gz"],
)
def test_a_damaged_file_is_read_or_rejected_but_never_crashes(name):
    rng = random.Random(0)
    rejected_count = 0
    for _ in range(200):
        data = bytearray(FILES[name])
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            read_records(bytes(data), name)
        except InvalidInput:
            rejected_count += 1
    assert rejected_count > 5


def test_json_numbers_stay_as_written_and_nesting_is_flattened():
    data = b'[{"id": 12345678901234567890, "n": 1.50, "at": {"city": "Hull"}}, {"tags": [1, "b"], "n": true}]'
    table = read_table(data, "a.json")
    assert table.columns == ["id", "n", "at.city", "tags"]
    assert table.rows == [["12345678901234567890", "1.50", "Hull", ""], ["", "true", "", "1, b"]]


def test_a_single_json_line_is_one_record():
    assert read_table(b'{"name": "Ann", "at": {"city": "Hull"}}\n', "a.jsonl").rows == [["Ann", "Hull"]]


def test_workbook_values_read_as_they_are_shown():
    book = build_workbook(
        Data=[list("abcdefg"), [2134, 2134, 0.1, date(2024, 1, 2), True, 4479460000123, "#N/A"]]
    )
    book["Data"]["A2"].number_format = "00000"
    expected = ["02134", "2134", "0.1", "2024-01-02", "true", "4479460000123", ""]
    assert read_table(build_xlsx(book), "a.xlsx").rows == [expected]


def test_xls_values_read_as_they_are_shown():
    data = build_xls("00000", Data=[list("abcde"), [2134, 0.1, date(2024, 1, 2), True, 4479460000123]])
    assert read_table(data, "a.xls").rows == [["02134", "0.1", "2024-01-02", "true", "4479460000123"]]


def test_a_cyclic_xls_sector_chain_is_rejected():
    data = bytearray(FILES["people.xls"])
    # Declare the workbook stream short, and make it start at a mini sector that is its own successor.
    directory_sector, fat_sector = (struct.unpack_from("<I", data, offset)[0] for offset in (48, 76))
    root_entry = 512 * (directory_sector + 1)
    struct.pack_into("<II", data, root_entry + 116, 0, 4096)
    struct.pack_into("<II", data, root_entry + 128 + 116, 0, 1000)
    struct.pack_into("<II", data, 60, len(data) // 512 - 1, 1)
    struct.pack_into("<i", data, 512 * (fat_sector + 1) + 4 * (len(data) // 512 - 1), -2)
    with pytest.raises(InvalidInput, match="damaged"):
        read_table(bytes(data) + bytes(512), "a.xls")


def test_ods_values_read_as_they_are_shown():
    cells = [
        build_ods_cell(
            "02134", 'office:value-type="float" office:value="2134" table:number-columns-repeated="2"'
        ),
        build_ods_cell("1,50", 'office:value-type="float" office:value="1.5"'),
        build_ods_cell("02.01.24", 'office:value-type="date" office:date-value="2024-01-02"'),
    ]
    data = build_ods([list("abcd")], f"<table:table-row>{''.join(cells)}</table:table-row>")
    assert read_table(data, "a.ods").rows == [["02134", "02134", "1.5", "2024-01-02"]]


def test_shared_strings_are_read():
    assert read_table(build_shared_string_xlsx("Ann", rows=3), "a.xlsx").rows == [["Ann"], ["Ann"]]


def test_a_hidden_sheet_is_skipped():
    book = build_workbook(Old=[["a", "b"], [1, 2]], Data=SHEET_ROWS)
    book["Old"].sheet_state = "hidden"
    assert read_records(build_xlsx(book), "a.xlsx").mappings() == PEOPLE


def test_a_sheet_can_be_named():
    data = build_xlsx(build_workbook(May=[["a", "b"], [1, 2]], June=SHEET_ROWS))
    assert read_records(data, "a.xlsx", sheet="june").mappings() == PEOPLE
    with pytest.raises(InvalidInput, match=r"no sheet named 'July'.*'May', 'June'"):
        read_records(data, "a.xlsx", sheet="July")


def test_parquet_binary_values_are_escaped():
    assert read_table(build_parquet({"key": [b"a\xff"]}), "a.parquet").rows == [["a\\xff"]]


def test_parquet_values_read_as_text():
    columns = {
        "whole": [2134.0],
        "missing": [float("nan")],
        "small": pa.array([0.1], pa.float32()),
        "money": [Decimal("1.50")],
        "seen": pa.array([1_700_000_000_000_000_001], pa.timestamp("ns")),
        "day": [datetime.fromisoformat("2024-01-02")],
        "kind": pa.array(["shop"]).dictionary_encode(),
        "tags": [["a", "b"]],
        "at": [{"city": "Hull"}],
        "__index_level_0__": [5],
    }
    [row] = read_table(build_parquet(columns), "a.parquet").rows
    assert row == ["2134", "", "0.1", "1.50", "2023-11-14 22:13:20", "2024-01-02", "shop", "a, b", "Hull"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.json", b'[{"id": 1},\n{"id": 2,}]', "line 2: not valid JSON"),
        ("a.json", b'[{"id": 1}, {"id": "1"}, 3]', "record 2: duplicate id '1'.*record 3: not an object"),
        ("a.json", b'[{"a": 1, "a": 2}]', "the key 'a' twice"),
        ("a.json", b'[{"a": "\\ud800"}]', "record 1: a lone surrogate"),
        ("a.json", b'[{"a\\u0000": "x"}]', "a NUL character"),
        ("a.json", b'{"id": {"0": 1}, "name": {"0": "Ann"}}', "no list of records"),
        ("a.json", b'{"new": [{"a": 1}], "old": [{"a": 2}]}', "several lists"),
        ("a.json", b"[]", "no records"),
        ("a.json", b"[" * 100_000, "nested too deeply"),
        ("a.jsonl", b'{"id": 1}\n{"id": 2\n{"id": 1}\n', "line 2: not valid JSON.*line 3: duplicate id"),
        (
            "a.xlsx",
            build_xlsx(build_workbook(Data=[*SHEET_ROWS, [], SHEET_ROWS[1]])),
            "row 5: duplicate id '01', first used on row 2",
        ),
        (
            "a.xlsx",
            build_xlsx(build_workbook(May=SHEET_ROWS, June=SHEET_ROWS)),
            "several sheets.*'May', 'June'",
        ),
        ("a.xlsx", build_xlsx(build_workbook(Data=[])), "empty"),
        ("a.xlsx", FILES["plain.xlsx"][:-30], "damaged"),
        ("a.xls", build_xls(May=SHEET_ROWS, June=SHEET_ROWS), "several sheets.*'May', 'June'"),
        ("a.csv.gz", FILES["people.csv.gz"][:-9], "truncated gzip"),
        ("a.csv.gz", gzip.compress(FILES["people.csv.gz"]), "compressed twice"),
        ("a.zip", build_zip({"photo.png": ""}), "not an .xlsx or .ods workbook"),
        ("a.zip", build_zip({"a.csv": "", "b.csv": ""}), "several tables.*'a.csv', 'b.csv'"),
        ("a.parquet", FILES["people.parquet"][:-30], "not a readable Parquet file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_their_cause(name, data, cause):
    with pytest.raises(InvalidInput, match=f"^{name}: .*{cause}"):
        read_records(data, name)
