import io

import openpyxl
import pytest

from perc.tables import MEDIA_TYPES, TooLarge, read_table, write_table, xlsx_writing

CELLS = [
    "02134",
    "=1+1",
    "+44 20",
    "1e5",
    "1-2",
    " a ",
    "a\r\nb",
    "'x",
    "_x000D_",
    "\x1b",
    "李",
    "<r><t>x</t></r>",
]
ROWS = [[str(index), cell, ""] for index, cell in enumerate(CELLS)]


def write_bytes(header, rows, file_format):
    return b"".join(write_table(header, iter(rows), file_format))


@pytest.mark.parametrize("file_format", MEDIA_TYPES)
def test_every_format_round_trips(file_format):
    table = read_table(write_bytes(["id", "=x", "blank"], ROWS, file_format), f"a.{file_format}")
    assert (table.columns, table.rows) == (["id", "=x", "blank"], ROWS)


def test_xlsx_cells_are_text_and_numbers_stay_numbers():
    data = write_bytes(["a", "b", "c", "d"], [["02134", "=1+1", "https://example.org", 0.25]], "xlsx")
    cells = openpyxl.load_workbook(io.BytesIO(data)).active[2]
    assert [cell.value for cell in cells] == ["02134", "=1+1", "https://example.org", 0.25]
    assert [cell.data_type for cell in cells] == ["s", "s", "s", "n"]


def test_xlsx_is_rejected_rather_than_truncated(monkeypatch):
    with pytest.raises(TooLarge, match="row 2 has one of 40,000"):
        write_table(["a"], [["x" * 40_000]], "xlsx")
    monkeypatch.setattr(xlsx_writing, "MAX_SHEET_ROWS", 3)
    with pytest.raises(TooLarge, match="at most 3 rows"):
        write_table(["a"], [["x"]] * 3, "xlsx")
