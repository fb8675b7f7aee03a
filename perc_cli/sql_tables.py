"""Reads records from a SQL query and writes results to a table, through SQLAlchemy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Column, Connection, Double, MetaData, Table, Text, create_engine, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError
from sqlalchemy.pool import NullPool

from perc.errors import InvalidInput, quote_text
from perc.model.cells import format_value
from perc.tables import Records, limits
from perc.tables.errors import ErrorCollector
from perc.tables.records import extract_records
from perc.tables.table import build_table

_BATCH_ROWS = 10_000
_RESULT_COLUMNS = ["id", "entity"]


def read_query(url: str, sql: str, id_column: str | None) -> Records:
    """Run `sql` in a transaction that is rolled back, and read-only on SQLite and PostgreSQL."""
    with _connect(url) as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA query_only = ON")
        elif connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        # With no parameters, the driver leaves % and : in `sql` as they are.
        options = {"no_parameters": True, "yield_per": _BATCH_ROWS}
        with connection.exec_driver_sql(sql, execution_options=options) as result:
            if not result.returns_rows:
                raise InvalidInput("the statement returns no rows; use SELECT")
            names, rows, text_size = list(result.keys()), [], 0
            for number, row in enumerate(result, 1):
                cells = list(map(format_value, row))
                text_size += sum(map(len, cells))
                limits.check_shape(number, len(names))
                limits.check_limit(text_size, limits.MAX_BYTES, "characters")
                rows.append((number, cells))
    errors = ErrorCollector("row")
    records = extract_records(build_table((0, names), rows, errors), id_column, errors)
    errors.raise_errors()
    return records


def check_output_table(url: str, qualified_name: str, replace: bool) -> None:
    """Raise `InvalidInput` if `write_sql_table` would not be allowed to write this table."""
    with _connect(url) as connection:
        _check_replaceable(connection, _define_table(qualified_name), replace)


def write_sql_table(
    url: str, qualified_name: str, header: Sequence[str], rows: Sequence[Sequence[object]], replace: bool
) -> None:
    """Create the table `[schema.]name` from `rows`, in one transaction. Blank cells become NULL.

    With `replace`, an existing table is dropped first, provided that it is an earlier result.
    """
    table = _define_table(qualified_name)
    for index, (name, value) in enumerate(zip(header, rows[0], strict=True)):
        # Positional keys keep users' column names out of the statement's parameter names.
        table.append_column(Column(name, Double if isinstance(value, float) else Text, key=f"c{index}"))
    keys = table.columns.keys()
    with _connect(url) as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")  # the driver would run DDL outside the transaction
        _check_replaceable(connection, table, replace)
        table.drop(connection, checkfirst=True)
        table.create(connection)
        for start in range(0, len(rows), _BATCH_ROWS):
            batch = [
                {key: None if cell == "" else cell for key, cell in zip(keys, row, strict=True)}
                for row in rows[start : start + _BATCH_ROWS]
            ]
            connection.execute(table.insert(), batch)
        connection.commit()


def _define_table(qualified_name: str) -> Table:
    schema, _, name = qualified_name.rpartition(".")
    return Table(name, MetaData(), schema=schema or None)


def _check_replaceable(connection: Connection, table: Table, replace: bool) -> None:
    inspector = inspect(connection)
    if not inspector.has_table(table.name, table.schema):
        return
    names = [column["name"] for column in inspector.get_columns(table.name, table.schema)]
    if names[: len(_RESULT_COLUMNS)] != _RESULT_COLUMNS:
        raise InvalidInput(
            f"the table {quote_text(table.fullname)} exists and is not an earlier result; use another name"
        )
    if not replace:
        raise InvalidInput(f"the table {quote_text(table.fullname)} exists; add --replace to overwrite it")


@contextmanager
def _connect(url: str) -> Iterator[Connection]:
    """Yield a connection. Errors become `InvalidInput` without `url`, which may contain a password."""
    try:
        parsed_url = make_url(url)
        is_sqlite_file = parsed_url.get_backend_name() == "sqlite" and "uri" not in parsed_url.query
        engine = create_engine(parsed_url, poolclass=NullPool)
    except ImportError as error:
        raise InvalidInput(f"--database needs the driver module {error.name}; install it") from None
    except (ArgumentError, ValueError):
        raise InvalidInput(
            "--database must be a SQLAlchemy URL, such as sqlite:///crm.db or postgresql://user@host/crm"
        ) from None
    if is_sqlite_file and not Path(parsed_url.database or "").is_file():
        raise InvalidInput(f"there is no SQLite database {quote_text(parsed_url.database or '')}")
    try:
        with engine.connect() as connection:
            yield connection
    except SQLAlchemyError as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise InvalidInput(f"database error: {' '.join(str(cause).split())}") from None
