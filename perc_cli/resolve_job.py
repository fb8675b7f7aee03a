"""One run of `perc resolve`: validate, read, resolve, write and summarise."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import typer

from perc import InvalidInput, Resolver, llm
from perc.errors import format_names, quote_text
from perc.images import Vectors
from perc.model.column_types import ColumnType
from perc.model.executor import TaskRunner
from perc.results.survivorship import Member, build_merged_header, merge_rows
from perc.tables import build_clusters_header, deduplicate_names, read_answers
from perc.tables.errors import make_printable
from perc.tables.table import require_columns
from perc_cli import resolve_summary
from perc_cli.files import check_outputs, get_table_format, read_file, write_file, write_table_file
from perc_cli.input_tables import InputTables, ReadOptions, get_table_name
from perc_cli.progress import FitProgressBar

_CONFIDENCE_DIGITS = 4


@dataclass(frozen=True, kw_only=True)
class ResolveJob:
    """The command's options. `perc_cli.resolve` describes each."""

    files: Sequence[Path]
    queries: Sequence[str]
    database_url: str
    read_options: ReadOptions
    column_types: Mapping[str, str]
    must_match: Sequence[str]
    cannot_differ: Sequence[str]
    clean_tables: Sequence[str]
    min_confidence: float | None
    matcher_path: Path | None
    answers_path: Path | None
    question_count: int | None
    ask_path: Path | None
    media_directory: Path | None
    model_name: str | None
    model_answer_count: int | None
    model_columns: Sequence[str]
    model_question: str | None
    model_images: bool
    model_output_tokens: int | None
    out_path: Path | None
    out_table: str | None
    replace: bool
    confidence: bool
    merged_path: Path | None
    rules: Mapping[str, str]
    export_path: Path | None
    quiet: bool

    def run(self) -> None:
        self._check_options()
        self._check_destinations()
        inputs = InputTables(self.files, self.queries, self.database_url, self.read_options)
        merge_rows(inputs.records.columns, [], self.rules, inputs.names)  # validates the rules up front
        with closing(FitProgressBar()) as progress_bar:
            resolver = self._build_resolver(
                inputs, TaskRunner(report_progress=None if self.quiet else progress_bar)
            )
            self._import_answers(resolver, inputs)
            self._print_lines(resolve_summary.describe_reading(inputs.tables))
            self._print_lines([resolve_summary.describe_column_types(resolver.get_column_types())])
            resolver.labels()  # fits now, so that the bar ends before any question is shown
        self._ask_model(resolver, inputs)
        self._ask_questions(resolver, inputs)

        entities = resolver.clusters(min_confidence=self.min_confidence)
        confidences = (
            resolver.get_confidences(min_confidence=self.min_confidence)
            if self.confidence or not self.quiet
            else {}
        )
        members = inputs.list_members(entities)
        self._write_merged_rows(inputs, members)
        if self.export_path:
            write_file(self.export_path, [resolver.export_matcher()])
        self._write_clusters(inputs.records.columns, members, confidences)
        self._print_lines(resolve_summary.describe_result(entities, confidences))

    def _check_options(self) -> None:
        if not self.files and not self.queries:
            raise InvalidInput("give a FILE to read, or --query and --database")
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise InvalidInput(f"--min-confidence must be from 0 to 1, not {self.min_confidence:g}")
        for option, value, required_option, has_required in (
            ("--rule", self.rules, "--merged FILE", self.merged_path),
            ("--query", self.queries, "--database URL", self.database_url),
            ("--out-table", self.out_table, "--database URL", self.database_url),
            ("--replace", self.replace, "--out-table NAME", self.out_table),
            ("--ask-file", self.ask_path, "--ask N", self.question_count is not None),
            ("--model-answers", self.model_answer_count, "--model NAME", self.model_name),
            ("--model-column", self.model_columns, "--model NAME", self.model_name),
            ("--model-images", self.model_images, "--model NAME", self.model_name),
            ("--model-images", self.model_images, "--media DIRECTORY", self.media_directory),
        ):
            if value and not has_required:
                raise InvalidInput(f"{option} needs {required_option}")
        if self.model_name:
            from perc_cli.language_model import load_model_settings

            load_model_settings()

    def _check_destinations(self) -> None:
        check_outputs(
            [self.out_path, self.merged_path, self.export_path, self._get_ask_path()],
            [*self.files, self.answers_path, self.matcher_path],
        )
        for path in (self.out_path, self.merged_path):
            get_table_format(path)
        if self.out_table:
            from perc_cli.sql_tables import check_output_table

            check_output_table(self.database_url, self.out_table, self.replace)

    def _get_ask_path(self) -> Path | None:
        if self.question_count is None:
            return None
        first_path = self.files[0] if self.files else Path("query")
        return self.ask_path or first_path.parent / f"{get_table_name(first_path)}.answers.csv"

    def _build_resolver(self, inputs: InputTables, runner: TaskRunner) -> Resolver:
        columns = inputs.records.columns

        def resolve_names(names: Iterable[str]) -> list[str]:
            return [columns[index] for index in require_columns(columns, names)]

        return inputs.build_resolver(
            self.clean_tables,
            columns=dict(zip(resolve_names(self.column_types), self.column_types.values(), strict=True)),
            must_match=resolve_names(self.must_match),
            cannot_differ=resolve_names(self.cannot_differ),
            matcher=read_file(self.matcher_path) if self.matcher_path else None,
            models=[llm.MODEL_WORKER],
            embeddings=self._embed_images(inputs),
            runner=runner,
        )

    def _embed_images(self, inputs: InputTables) -> dict[str, Vectors]:
        if not self.media_directory:
            return {}
        from perc_cli.media import MediaDirectory

        directory = MediaDirectory(self.media_directory)
        return directory.embed_columns(inputs.records, self._list_used_columns(inputs), self._print_lines)

    def _list_used_columns(self, inputs: InputTables) -> list[str]:
        columns = inputs.records.columns
        ignored_names = [name for name, type in self.column_types.items() if type == ColumnType.IGNORE]
        ignored_indexes = require_columns(columns, ignored_names)
        return [column for index, column in enumerate(columns) if index not in ignored_indexes]

    def _ask_model(self, resolver: Resolver, inputs: InputTables) -> None:
        if not self.model_name:
            return
        from perc.llm.prompt import PromptTemplate
        from perc_cli.language_model import ModelSession
        from perc_cli.media import MediaDirectory

        records = inputs.records
        indexes = require_columns(records.columns, self.model_columns or self._list_used_columns(inputs))
        shown_cells = {
            id: {records.columns[index]: row[index] for index in indexes}
            for id, row in zip(records.ids, records.rows, strict=True)
        }
        load_image = (
            MediaDirectory(self.media_directory).read_image
            if self.media_directory and self.model_images
            else None
        )
        template = PromptTemplate(self.model_question or llm.DEFAULT_QUESTION, load_image=load_image)
        max_output_tokens = self.model_output_tokens or llm.DEFAULT_MAX_OUTPUT_TOKENS
        session = ModelSession(self.model_name, max_output_tokens, self._print_lines)
        session.answer_questions(
            resolver, shown_cells, template, self.model_answer_count or llm.DEFAULT_MAX_ANSWERS
        )

    def _import_answers(self, resolver: Resolver, inputs: InputTables) -> None:
        if not self.answers_path:
            return
        path, ids = self.answers_path, inputs.records.ids
        answers = read_answers(read_file(path), path.name, encoding=inputs.default_encoding)
        if unknown_ids := {id for answer in answers for id in (answer.left, answer.right)}.difference(ids):
            raise InvalidInput(
                f"the answers name ids that no record has: {format_names(sorted(unknown_ids))}; "
                f"the records' ids look like {quote_text(ids[0])}"
            )
        for left, right, worker, same in answers:
            resolver.tell(left, right, worker=worker, same=same)

    def _ask_questions(self, resolver: Resolver, inputs: InputTables) -> None:
        if path := self._get_ask_path():
            from perc_cli.answer_log import AnswerLog
            from perc_cli.terminal_questions import run_questions

            log = AnswerLog(path, inputs.records)
            run_questions(resolver, log, inputs.records.columns, self.question_count or 0)

    def _write_merged_rows(self, inputs: InputTables, members: Sequence[Member]) -> None:
        if self.merged_path:
            columns = inputs.records.columns
            indexes = {member.id: index for index, member in enumerate(members)}
            grouped_members = sorted(members, key=lambda member: indexes[member.entity])
            rows = merge_rows(columns, grouped_members, self.rules, inputs.names)
            write_table_file(self.merged_path, build_merged_header(columns), (row.to_row() for row in rows))

    def _write_clusters(
        self, columns: Sequence[str], members: Sequence[Member], confidences: Mapping[str, float]
    ) -> None:
        header = build_clusters_header(columns)
        rows: list[list[object]] = [[member.id, member.entity, *member.cells] for member in members]
        if self.confidence:
            header = [*deduplicate_names(header, reserved=["confidence"]), "confidence"]
            for row, member in zip(rows, members, strict=True):
                row.append(round(confidences[member.id], _CONFIDENCE_DIGITS))
        if self.out_table:
            from perc_cli.sql_tables import write_sql_table

            write_sql_table(self.database_url, self.out_table, header, rows, self.replace)
        if self.out_path or not self.out_table:
            write_table_file(self.out_path, header, rows)

    def _print_lines(self, lines: Iterable[str]) -> None:
        if not self.quiet:
            for line in lines:
                typer.echo(make_printable(line), err=True)
