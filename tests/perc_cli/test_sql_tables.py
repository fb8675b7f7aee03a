import pytest
from sqlalchemy import create_engine
from sqlalchemy.pool import NullPool

from perc import InvalidInput
from perc_cli.sql_tables import write_sql_table
from tests.perc_cli.resolve_command import get_duplicate_groups, run_resolve


@pytest.fixture
def execute_sql(database_url, monkeypatch):
    monkeypatch.setenv("PERC_RESOLVE_DATABASE_URL", database_url)
    engine = create_engine(database_url, poolclass=NullPool)

    def execute(sql):
        with engine.begin() as connection:
            result = connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
            return result.all() if result.returns_rows else None

    execute('CREATE TABLE shops (id integer, name text, "50% (net)" text)')
    execute(
        "INSERT INTO shops VALUES (1, 'Harbour Lights Bakery', '02134'),"
        " (2, 'Harbour Lights Bakery', '02134'),"
        " (3, 'O''Quill; Stationers', NULL)"
    )
    return execute


def test_a_query_is_resolved_into_a_table(execute_sql):
    command = "--query \"SELECT * FROM shops WHERE name NOT LIKE '%:x%' ORDER BY id\" --out-table 'Result 1'"
    assert run_resolve(command).stdout == ""
    assert execute_sql('SELECT id, entity, name, "50% (net)" FROM "Result 1" ORDER BY id') == [
        ("1", "1", "Harbour Lights Bakery", "02134"),
        ("2", "1", "Harbour Lights Bakery", "02134"),
        ("3", "3", "O'Quill; Stationers", None),
    ]
    assert "add --replace" in run_resolve(command, exit_code=2).stderr
    run_resolve(f"{command} --replace --confidence")
    assert [type(value) for (value,) in execute_sql('SELECT confidence FROM "Result 1"')] == [float] * 3


def test_named_queries_are_linked(execute_sql):
    queries = "--query 'a:SELECT * FROM shops WHERE id <> 2' --query 'b:SELECT * FROM shops WHERE id = 2'"
    assert get_duplicate_groups(queries) == [["a:1", "b:2"]]


def test_errors_leave_the_database_unchanged(execute_sql):
    for arguments, cause in [
        ("--query 'SELECT * FROM shops' --out-table shops --replace", "not an earlier result"),
        ("--query 'DELETE FROM shops RETURNING *'", "database error"),
        ("--query 'DROP TABLE shops'", "database error"),
        ("--query 'SELECT * FROM missing'", "missing"),
        ("--query 'SELECT * FROM shops WHERE id > 9'", "no records"),
        ("--query 'SELECT name AS id FROM shops'", "row 2: duplicate id"),
    ]:
        assert cause in run_resolve(arguments, exit_code=2).stderr
    assert len(execute_sql("SELECT * FROM shops")) == 3


def test_a_failed_replacement_keeps_the_earlier_result(execute_sql, database_url):
    write_sql_table(database_url, "result", ["id", "entity"], [["1", "1"]], replace=False)
    with pytest.raises(InvalidInput, match="database error"):
        write_sql_table(database_url, "result", ["id", "entity"], [["2", object()]], replace=True)
    assert execute_sql("SELECT * FROM result") == [("1", "1")]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("crm:secret", "SQLAlchemy URL"),
        ("nosuch://ann:secret@/crm", "SQLAlchemy URL"),
        ("sqlite:///missing.db", "no SQLite database"),
    ],
)
def test_an_invalid_url_is_reported_without_its_password(url, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    message = run_resolve(f"--database {url} --query 'SELECT 1'", exit_code=2).stderr
    assert cause in message
    assert "secret" not in message
    assert not list(tmp_path.iterdir())
