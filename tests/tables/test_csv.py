import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perc import InvalidInput
from perc.tables import build_clusters_header, read_records, read_table, read_truth, write_csv

COLUMNS = ["id", "name", "zip"]
ROWS = [["007", "Lee, Ann; Dr", "02134"], ["8", 'The "Café"\nupstairs', ""], ["x 9", " 李 ", "1e5"]]


def build_csv(rows=(COLUMNS, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def get_error_message(text, read=read_records, **options):
    with pytest.raises(InvalidInput) as caught:
        read(text.encode() if isinstance(text, str) else text, "people.csv", **options)
    assert str(caught.value).startswith("people.csv: ")
    assert "\n" not in str(caught.value)
    return str(caught.value)


CSV_VARIANTS = {
    **{f"separator {separator!r}": build_csv(delimiter=separator) for separator in ",;\t|"},
    "line feeds": build_csv(lineterminator="\n"),
    "carriage returns": build_csv(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "no last line end": build_csv().rstrip(),
    "byte-order mark": "\ufeff" + build_csv(quoting=csv.QUOTE_ALL),
    "declared separator": "sep=:\n" + build_csv(delimiter=":"),
    "blank rows": build_csv([[], COLUMNS, [], ROWS[0], ["", "", ""], *ROWS[1:], [" "]]),
    "title": "Customers\n" + build_csv(),
    "padded title": "Customers;;\nMay;;\n;;\n" + build_csv(delimiter=";"),
    "title with commas": "Customers, by name, as of May, 2024\n\n" + build_csv(),
    "title with a comma over semicolons": "Customers, May\n" + build_csv(delimiter=";"),
    "notes": "Exported,2024-05-01\nBy,Ann\n\n" + build_csv(),
    "empty columns around": build_csv([["", *row, "", ""] for row in [COLUMNS, *ROWS]]),
    "separator after each row": build_csv([COLUMNS, *([*row, ""] for row in ROWS)]),
    "spaces around names": build_csv([["id ", " name", "zip "], *ROWS]),
    "comments": '# Export, "May\n#\n# rows: 3\n' + build_csv(),
    "comment as wide as the table": "#made,by,ann\n" + build_csv(),
    "comments over tabs": "# a, b, c\n# d, e, f\n" + build_csv(delimiter="\t"),
    "code fence": "```csv\n" + build_csv() + "```\n",
    "omitted trailing cells": build_csv([COLUMNS, ROWS[0], ROWS[1][:2], ROWS[2]]),
    "two exports joined": build_csv([COLUMNS, ROWS[0], COLUMNS, *ROWS[1:]]),
}


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_every_csv_variant_gives_the_same_cells(variant):
    table = read_table(CSV_VARIANTS[variant].encode(), "people.csv")
    assert (table.columns, table.rows) == (COLUMNS, ROWS)


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("name\nLee; Ann\nWu; Bo\n", ["name"], [["Lee; Ann"], ["Wu; Bo"]]),
        ("name\nLee, Ann\nWu, Bo\n", ["name"], [["Lee, Ann"], ["Wu, Bo"]]),
        ("name\nAcme\nAcme,Inc\nBolt\n", ["name"], [["Acme"], ["Acme,Inc"], ["Bolt"]]),
        ('id, name\n1, "Lee, Ann"\n', ["id", "name"], [["1", "Lee, Ann"]]),
        ("name;price, net\nA;1,5\nB;2\n", ["name", "price, net"], [["A", "1,5"], ["B", "2"]]),
        (",name\n0,Ann\n1,Bo\n", ["column 1", "name"], [["0", "Ann"], ["1", "Bo"]]),
        ("name,name,\nA,B,C\n", ["name", "name (2)", "column 3"], [["A", "B", "C"]]),
        ("name,state\nAnn,ID\nBo,OR\n", ["name", "state"], [["Ann", "ID"], ["Bo", "OR"]]),
        ("a,b,c\r\r\n1,2,\r\r\n3,4,\r\r\n", ["a", "b", "c"], [["1", "2", ""], ["3", "4", ""]]),
        ("name,owed\nA,1.5\nB,2\nTotal,3.50\n", ["name", "owed"], [["A", "1.5"], ["B", "2"]]),
        ("name,owed\nA,1\nB,2\nTotal,7\n", ["name", "owed"], [["A", "1"], ["B", "2"], ["Total", "7"]]),
        ("People\nname,city\nAnn,\nBo,\n", ["name", "city"], [["Ann", ""], ["Bo", ""]]),
        ('[id],size\n1,5" disk\n', ["[id]", "size"], [["1", '5" disk']]),
        ("a,b\nx\fy,\u2028z\n", ["a", "b"], [["x\fy", "\u2028z"]]),
        ('a,b,c\n1,2,"Elm St\nHull, MA, US"\n', ["a", "b", "c"], [["1", "2", "Elm St\nHull, MA, US"]]),
    ],
)
def test_edge_case_tables_are_parsed(text, columns, rows):
    table = read_table(text.encode(), "odd.csv")
    assert (table.columns, table.rows) == (columns, rows)


def test_rows_have_line_numbers():
    assert read_table(("Title\n\n" + build_csv()).encode(), "a.csv").lines == [4, 5, 7]


def test_ids_come_from_the_id_column_in_any_case_or_are_counted():
    data = b"name,ID,code\nAnn,01,a\nBo,1,b\n"
    assert read_records(data, "a").mappings()[0] == {"id": "01", "name": "Ann", "code": "a"}
    assert read_records(data, "a", id_column="Code").ids == ["a", "b"]
    assert read_records(b"name\nAnn\nBo\n", "a", first_number=7).ids == ["7", "8"]


def test_a_column_named_id_does_not_replace_the_chosen_ids():
    assert read_records(b"id,code\n1,a\n", "a", id_column="code").mappings() == [{"id": "a", "id (2)": "1"}]


def test_errors_are_reported_together_with_their_lines():
    message = get_error_message('id,name\n1,Ann\n2,"Bo" Wu\n1,Cy\n3\n4,Di,x\n,Ed\n5,F\0\n')
    for part in ["3: a stray quote", "4: duplicate id '1', first used on line 2", "6: 3 cells"]:
        assert f"line {part}" in message
    assert "line 7: the id is blank; line 8: a NUL character" in message


def test_the_error_list_is_truncated():
    message = get_error_message("id,name\n" + "1,Ann\n" * 1000)
    assert message.count("duplicate id") == 10
    assert message.endswith("and more")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('id,name\n1,Ann\n2,"Bo\n3,Cy\n', "line 3: a stray quote"),
        ('id,name\n1,"Ann\n2,Bo\n3,"Cy"\n', "line 2: a stray quote"),
        ('id,name,size\n1,"Ann,3\n2,Bo,4\n3,disk 5",5\n', "line 2: a stray quote"),
        ('id,name\n1,"Ann\n' + "2,Bo\n" * 30_000, "line 2: a stray quote"),
        ("name,city\nAnn,Hull,x\nBo,York,y\n", "line 2: 3 cells where the header on line 1 has 2"),
        ("name,city\nAnn,Hull\nBo,a,b,c,d,e\nCy,York\n", "line 3: 6 cells"),
        ("name,city\nBo,a,b,c,d,e\nCy,York\n", "line 2: 6 cells"),
        ("", "empty"),
        (" \n\n", "empty"),
        ("id,name\n", "no records"),
        ("name\nAnn\nZoë\n".encode("cp1252"), "line 3 is not UTF-8"),
        ("<html><table><tr><td>name", "HTML or XML"),
        (
            "a,b,c\n1,2,3\n4,Elm St\nHull,6\n7,8,9\n",
            "line 3: 2 cells where the header on line 1 has 3 (quote",
        ),
        ("a,b,c\n1,2,Elm St\nHull\n7,8,9\n", "line 3: 1 cell"),
        ("a,b,c\n1,2,3\n4,5", "line 3: 2 cells where the header on line 1 has 3 (the file may be truncated)"),
        ("id,name\n1,Ann\n".encode("utf-16-le"), "NUL"),
        (b"\xd0\xcf\x11\xe0 and so on", "damaged workbook"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_errors_name_their_cause(text, cause):
    assert cause in get_error_message(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_an_encoding_can_be_given(encoding):
    assert read_table("name\nZoë\n".encode(encoding), "a", encoding=encoding).rows == [["Zoë"]]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
@pytest.mark.parametrize("declared", ["utf-8", "cp1252"])
def test_a_byte_order_mark_overrides_the_encoding(encoding, declared):
    data = ("\ufeff" + build_csv(delimiter="\t")).encode(encoding)
    assert read_table(data, "a.txt", encoding=declared).rows == ROWS


@pytest.mark.parametrize("delimiter", "\t|")
@pytest.mark.parametrize("cell", ['"Gold" donor', '"Bud" Lee "Jr"', '"unclosed'])
def test_unquoted_formats_keep_a_leading_quote(delimiter, cell):
    rows = [["1", cell, "x"], ["2", "plain", "y"], ["3", 'disk 5"', cell]]
    text = "".join(delimiter.join(row) + "\n" for row in [["id", "note", "tag"], *rows])
    assert read_table(text.encode(), "a.txt").rows == rows


@pytest.mark.parametrize("encoding", ["klingon", "zlib", "a\0"])
def test_an_unknown_encoding_is_rejected(encoding):
    assert "unknown encoding" in get_error_message("name\nAnn\n", encoding=encoding)


def test_truth_is_read_and_validated():
    assert read_truth(b"Entity;ID;note\n7;a;\n7;b;\n", "t") == {"a": "7", "b": "7"}
    assert "no column named 'entity'; the columns are 'id', 'group'" in get_error_message(
        "id,group\na,1\n", read_truth
    )
    assert "line 2: the entity is blank; line 3: duplicate id" in get_error_message(
        "id,entity\na,\na,1\n", read_truth
    )


def export_cell(cell):
    return list(csv.reader(io.StringIO("".join(write_csv(["a"], [[cell]])), newline="")))[1][0]


@pytest.mark.parametrize(
    "cell", ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", " =1", "-A1", "＝1"]
)
def test_formulas_are_exported_as_text(cell):
    assert export_cell(cell) == "'" + cell


@pytest.mark.parametrize(
    "cell", ["-5", "-1.5e-3", "+44 20 7946 0000", "+1 (555) 010-9999", "-", "a=b", "'t Hof"]
)
def test_numbers_and_plain_text_are_exported_unchanged(cell):
    assert export_cell(cell) == cell


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text("'=+-@ \t\r\n\",;|1aé", max_size=6), min_size=2, max_size=2), min_size=1))
def test_exports_read_back_to_the_same_values(cells):
    rows = [[f"={number}", "e", *row] for number, row in enumerate(cells)]
    table = read_table(
        "".join(write_csv(build_clusters_header(["=x", "entity"]), rows)).encode(), "clusters.csv"
    )
    assert (table.columns, table.rows) == (["id", "entity", "=x", "entity (2)"], rows)


def test_an_export_is_streamed():
    rows = iter([["x" * 100]] * 10_000)
    assert len(next(write_csv(["a"], rows))) < 100_000
    assert len(list(rows)) > 9_000


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.text('"[]{}:,;\t\r\n\0 id1', max_size=40))
def test_any_text_is_read_or_rejected(text):
    try:
        records = read_records(text.encode(), "a.csv")
    except InvalidInput:
        return
    assert len(set(records.ids)) == len(records.rows) > 0
    assert {len(row) for row in records.rows} == {len(records.columns)}
