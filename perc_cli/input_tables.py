"""Loads the files and queries of `perc resolve` as named tables, and stacks them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perc import InvalidInput, Resolver
from perc.errors import format_names, quote_text
from perc.model.columns import build_text_array
from perc.model.records import RecordBatch
from perc.results.survivorship import Member
from perc.tables import Records, deduplicate_names, read_records, rename_columns, stack_tables
from perc.tables.errors import prefix_errors
from perc.tables.table import find_column
from perc_cli.files import read_file

_ALL_TABLES = ""
_NAMED_QUERY = re.compile(r"(?:(?P<name>[\w-]+):)?(?P<sql>.*)", re.DOTALL)


@dataclass(frozen=True)
class ReadOptions:
    """The values of the options that take a `TABLE:` prefix, as typed."""

    encodings: Sequence[str]
    sheets: Sequence[str]
    header_rows: Sequence[str]
    id_columns: Sequence[str]
    column_maps: Sequence[str]


class InputTables:
    """`tables` maps each name to its records. `records` is their concatenation."""

    def __init__(
        self, files: Sequence[Path], queries: Sequence[str], database_url: str, options: ReadOptions
    ) -> None:
        named_queries = [match for query in queries if (match := _NAMED_QUERY.fullmatch(query))]
        self.names = deduplicate_names(
            [*map(get_table_name, files), *(match["name"] or "query" for match in named_queries)]
        )
        self.default_encoding = self._get_option(options.encodings, _ALL_TABLES) or "utf-8"
        tables = {
            name: self._read_file(path, name, options) for name, path in zip(self.names, files, strict=False)
        }
        for name, match in zip(self.names[len(files) :], named_queries, strict=True):
            from perc_cli.sql_tables import read_query

            with prefix_errors(name):
                tables[name] = read_query(
                    database_url, match["sql"], self._get_option(options.id_columns, name)
                )
        self.tables = self._rename_columns(tables, options.column_maps)
        self.records = stack_tables(self.tables) if len(tables) > 1 else self.tables[self.names[0]]
        self._row_tables = [name for name, table in tables.items() for _ in table.ids]

    def build_resolver(self, clean_tables: Sequence[str], **options: Any) -> Resolver:
        """Return a resolver that finds no duplicates within `clean_tables`. `options` are `Resolver`'s."""
        if unknown_names := [name for name in clean_tables if name not in self.names]:
            raise InvalidInput(
                f"--clean names {format_names(unknown_names)}, but the tables are {format_names(self.names)}"
            )
        columns = {
            name: build_text_array([row[index] for row in self.records.rows])
            for index, name in enumerate(self.records.columns)
        }
        if len(self.names) == 1:
            if clean_tables:
                raise InvalidInput("--clean needs a second file to link the clean table to")
            return Resolver(RecordBatch(self.records.ids, columns), **options)
        [source] = deduplicate_names(["table"], reserved=self.records.columns)
        records = RecordBatch(self.records.ids, columns | {source: build_text_array(self._row_tables)})
        dedupe = [name for name in self.names if name not in clean_tables]
        return Resolver(records, source=source, dedupe=dedupe, **options)

    def list_members(self, entities: Mapping[str, str]) -> list[Member]:
        """Return each record with its entity from `entities`, in input order."""
        return [
            Member(entities[id], id, row, table)
            for id, row, table in zip(self.records.ids, self.records.rows, self._row_tables, strict=True)
        ]

    def _read_file(self, path: Path, name: str, options: ReadOptions) -> Records:
        header_row = self._get_option(options.header_rows, name)
        if header_row is not None and not re.fullmatch("[0-9]{1,9}", header_row):
            raise InvalidInput(
                f"--header-row must be a line number, or 0 for none, not {quote_text(header_row)}"
            )
        return read_records(
            read_file(path),
            path.name,
            encoding=self._get_option(options.encodings, name) or "utf-8",
            sheet=self._get_option(options.sheets, name),
            header_row=None if header_row is None else int(header_row),
            id_column=self._get_option(options.id_columns, name),
        )

    def _rename_columns(self, tables: dict[str, Records], column_maps: Sequence[str]) -> dict[str, Records]:
        mappings: dict[str, dict[str, str]] = {name: {} for name in tables}
        for scoped_name, new_name in parse_assignments(column_maps, "--map OLD=NEW").items():
            scope, old_name = self._split_scope(scoped_name)
            names = [name for name in tables if find_column(tables[name].columns, old_name) is not None]
            if not scope and not names:
                raise InvalidInput(f"--map names the column {quote_text(old_name)}, which no table has")
            for name in [scope] if scope else names:
                mappings[name][old_name] = new_name
        renamed_tables = {}
        for name, table in tables.items():
            with prefix_errors(name):
                renamed_tables[name] = rename_columns(table, mappings[name])
        return renamed_tables

    def _get_option(self, values: Sequence[str], table: str) -> str | None:
        """Return the last of `values` that is scoped to `table`, else the last unscoped one."""
        values_by_scope = dict(map(self._split_scope, values))
        return values_by_scope.get(table, values_by_scope.get(_ALL_TABLES))

    def _split_scope(self, option: str) -> tuple[str, str]:
        """Split `TABLE:VALUE`. Without a known table's name as its prefix, `option` is for all tables."""
        table, colon, value = option.partition(":")
        return (table, value) if colon and table in self.names else (_ALL_TABLES, option)


def get_table_name(path: Path) -> str:
    """Return the file's name without its extension or `.gz`."""
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem.replace(":", "-")


def parse_assignments(options: Sequence[str], usage: str) -> dict[str, str]:
    """Parse `NAME=VALUE` options. `usage` is the expected form, for the error message."""
    for option in options:
        if "=" not in option:
            raise InvalidInput(f"{quote_text(option)} is not of the form {usage}")
    return dict(option.split("=", 1) for option in options)
