import gzip
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from perc.tables import read_table, write_csv
from tests.perc_cli.resolve_command import (
    get_duplicate_groups,
    get_entities,
    parse_csv,
    run_resolve,
    write_example,
)

CRM = """\
id,name,city,updated
1,Harbour Lights Bakery,Portsmouth,2023-01-05
2,Harbour Lights Bakery,Portsmouth,2024-03-01
3,Quill & Ink Stationers,Zürich,2022-07-19
4,Northwind Motor Repair,Leeds,01/02/2024
"""
SHOP = "No;Company;CITY\n1;Quill & Ink Stationers;Zürich\n2;Pemberton Dental Care;Oslo\n"
LINK = "crm.csv shop.csv --encoding shop:cp1252 --id-column shop:No --map Company=name"


@pytest.fixture(autouse=True)
def _write_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("crm.csv").write_bytes(CRM.encode())
    Path("shop.csv").write_bytes(SHOP.encode("cp1252"))


def test_clusters_keep_the_records_own_cells():
    assert get_duplicate_groups("crm.csv") == [["1", "2"]]
    assert run_resolve("crm.csv --out clusters.csv").stdout == ""
    written = parse_csv(Path("clusters.csv").read_text("utf-8"))
    assert list(written[0]) == ["id", "entity", "name", "city", "updated"]
    assert [{key: row[key] for key in row if key != "entity"} for row in written] == parse_csv(CRM)


def test_one_row_is_one_entity():
    Path("one.csv").write_text("name\nAnn\n")
    assert [(row["id"], row["name"]) for row in parse_csv(run_resolve("one.csv").stdout)] == [("1", "Ann")]


def test_tables_with_the_same_ids_and_other_column_names_are_linked():
    assert get_duplicate_groups(LINK) == [["crm:1", "crm:2"], ["crm:3", "shop:1"]]
    assert run_resolve(LINK).stdout.startswith("id,entity,name,city,updated")


def test_a_clean_table_is_linked_but_not_deduplicated():
    assert get_duplicate_groups(f"{LINK} --clean crm") == [["crm:3", "shop:1"]]


def test_imported_answers_change_the_result():
    example = write_example("all.csv", 300)
    first = {}
    pairs = [(first.setdefault(entity, id), id) for id, entity in example.truth.items()]
    answers = [(left, right, "", "yes") for left, right in pairs * 3 if left != right]
    Path("answers.csv").write_text("".join(write_csv(["left", "right", "worker", "answer"], answers)))

    def count_missed_pairs(arguments):
        entity = get_entities(arguments)
        return sum(entity[left] != entity[right] for left, right in pairs)

    assert count_missed_pairs("all.csv --answers answers.csv") < count_missed_pairs("all.csv") / 2


def test_merged_rows_follow_the_rules():
    run_resolve(f"{LINK} --merged merged.csv --rule Updated=newest:UPDATED")
    merged = {row["ids"]: row["updated"] for row in parse_csv(Path("merged.csv").read_text("utf-8"))}
    assert merged == {
        "crm:1 | crm:2": "2024-03-01",
        "crm:3 | shop:1": "2022-07-19",
        "crm:4": "01/02/2024",
        "shop:2": "",
    }


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("a.parquet", b"PAR1"),
        ("a.XLSX", b"PK"),
        ("a.json", b"["),
        ("a.ndjson", b"{"),
        ("a.tsv", b"id\t"),
        ("a.txt", b"id,"),
        ("a.csv.gz", b"\x1f\x8b"),
    ],
)
def test_outputs_follow_their_extension(name, signature):
    run_resolve(f"crm.csv --out {name} --merged merged-{name}")
    data = Path(name).read_bytes()
    assert data.startswith(signature)
    assert read_table(data, name).rows == [
        list(row.values()) for row in parse_csv(run_resolve("crm.csv").stdout)
    ]
    assert len(read_table(Path(f"merged-{name}").read_bytes(), name).rows) == 3


def test_the_summary_reports_skipped_rows_types_and_entities():
    Path("export.csv.gz").write_bytes(gzip.compress(f"# May\n{CRM}(4 rows)\n".encode()))
    lines = run_resolve("export.csv.gz --column CITY=ignore").stderr.splitlines()
    assert lines[:2] == [
        "export: skipped line 1 (comment): '# May'",
        "export: skipped line 7 (footer): '(4 rows)'",
    ]
    assert lines[2].startswith("Column types: name=")
    assert "city=ignore" in lines[2]
    assert lines[3].startswith("4 records, 3 entities. Merged entities: 1, of which")
    assert run_resolve("export.csv.gz --quiet").stderr == ""


def test_the_header_row_is_set_for_one_table():
    Path("bare.csv").write_text("Harbour Lights Bakery,Portsmouth\n")
    arguments = "crm.csv bare.csv --header-row bare:0 --map 'column 1=name' --map 'column 2=city'"
    assert list(get_entities(arguments)) == ["crm:1", "crm:2", "crm:3", "crm:4", "bare:1"]


def test_column_rules_override_the_text():
    assert get_duplicate_groups("crm.csv --cannot-differ updated") == []
    Path("tax.csv").write_text("name,tax\nQuill Stationers,7\nNorthwind Motors,7\nPemberton,\nOslo Fish,\n")
    assert get_duplicate_groups("tax.csv --must-match TAX") == [["1", "2"]]


def test_confidence_is_the_last_column_and_a_minimum_splits_entities():
    write_example("all.csv", 300)
    rows = parse_csv(run_resolve("all.csv --confidence").stdout)
    assert list(rows[0])[-1] == "confidence"
    assert 0 <= min(float(row["confidence"]) for row in rows) < 0.99
    strict_entities = get_entities("all.csv --min-confidence 0.99")
    assert len(set(strict_entities.values())) > len({row["entity"] for row in rows})


def test_an_exported_matcher_changes_the_result_on_another_file():
    example = write_example("may.csv", 200)
    write_example("june.csv", 200, seed=1)
    run_resolve("may.csv --ask 5 --export-matcher shops.matcher", "n\n" * 5)
    assert example.records[0]["name"].encode() not in Path("shops.matcher").read_bytes()
    with_matcher = run_resolve("june.csv --confidence --matcher shops.matcher").stdout
    assert with_matcher != run_resolve("june.csv --confidence").stdout


def test_version_and_help_do_not_import_the_engine():
    script = (
        "import sys; from perc_cli.main import app; "
        "app(sys.argv[1:], standalone_mode=False); print('numpy' in sys.modules)"
    )
    for arguments, expected in (
        (["--version"], f"perc {version('perc')}\n"),
        (["resolve", "--help"], "--ask"),
    ):
        output = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
        assert expected in output
        assert output.endswith("False\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.csv", "cannot read missing.csv"),
        ("shop.csv", "shop.csv: line 2 is not UTF-8"),
        ("crm.csv --id-column code", "no column named 'code'"),
        ("crm.csv --out crm.csv", "already reads or writes"),
        ("crm.csv --out nowhere/a.csv", "no directory nowhere"),
        ("", "give a FILE"),
        ("crm.csv --out .", "is a directory"),
        ("crm.csv --out a.xls", "use one of the extensions csv, tsv"),
        ("crm.csv --header-row one", "must be a line number"),
        ("crm.csv --column name=person", "given_name"),
        ("crm.csv --column age=ignore", "no column named 'age'"),
        ("crm.csv --must-match age", "no column named 'age'"),
        ("crm.csv --must-match city --cannot-differ updated", "'1'"),
        ("crm.csv --min-confidence nan", "from 0 to 1"),
        ("crm.csv --matcher shop.csv", "matcher"),
        ("crm.csv --ask-file a.csv", "needs --ask"),
        ("crm.csv --out-table t", "needs --database"),
        ("crm.csv --clean crm", "second file"),
        ("crm.csv --rule name=longest", "needs --merged"),
        ("crm.csv --merged m.csv --rule name=best", "unknown rule 'best'"),
        ("crm.csv --map name", "not of the form"),
        ("crm.csv --map name=city", "two columns would be named 'city'"),
        ("crm.csv --map crm:age=years", "crm: no column named 'age'"),
        ("crm.csv shop.csv --encoding shop:cp1252 --map shop:CITY=town", "shares no column"),
        (f"{LINK} --clean erp", "the tables are 'crm', 'shop'"),
        (f"{LINK} --answers answers.csv", "ids look like 'crm:1'"),
    ],
)
def test_bad_input_ends_with_one_line_and_loses_nothing(arguments, cause):
    Path("answers.csv").write_text("left,right,worker,answer\n1,2,ann,1\n")
    result = run_resolve(arguments, exit_code=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert cause in result.stderr
    assert Path("crm.csv").read_bytes() == CRM.encode()
