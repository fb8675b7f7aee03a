"""The options of `perc resolve`. The work is in `resolve_job`, which is imported only when it runs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from perc_cli.files import exit_on_invalid_input

_INPUT, _MATCHING, _ANSWERS, _OUTPUT = "Input", "Matching", "Answers", "Output"
_MODEL = "Language model"


def define_option(name: str, metavar: str | None, panel: str, help: str, **settings: Any) -> Any:
    return Option(name, metavar=metavar, help=help, rich_help_panel=panel, **settings)


Values = list[str] | None


@exit_on_invalid_input()
def resolve(
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="FILE...", help="CSV, Excel, ods, JSON or Parquet. Each is a table named after its file."
        ),
    ] = None,
    queries: Annotated[
        Values, define_option("--query", "[TABLE:]SQL", _INPUT, "Read a table from --database.")
    ] = None,
    database_url: Annotated[
        str,
        define_option(
            "--database",
            "URL",
            _INPUT,
            "SQLAlchemy URL for --query and --out-table.",
            envvar="PERC_RESOLVE_DATABASE_URL",
        ),
    ] = "",
    encodings: Annotated[
        Values, define_option("--encoding", "[TABLE:]NAME", _INPUT, "The encoding, if it is not UTF-8.")
    ] = None,
    sheets: Annotated[
        Values, define_option("--sheet", "[TABLE:]NAME", _INPUT, "The sheet, if several hold tables.")
    ] = None,
    header_rows: Annotated[
        Values, define_option("--header-row", "[TABLE:]N", _INPUT, "The header's line; 0 for none.")
    ] = None,
    id_columns: Annotated[
        Values, define_option("--id-column", "[TABLE:]COLUMN", _INPUT, "The id column, if not named id.")
    ] = None,
    column_maps: Annotated[
        Values, define_option("--map", "[TABLE:]OLD=NEW", _INPUT, "Rename a column to match another table.")
    ] = None,
    column_types: Annotated[
        Values,
        define_option(
            "--column", "NAME=TYPE", _MATCHING, "Override a column's inferred type, as in notes=ignore."
        ),
    ] = None,
    must_match: Annotated[
        Values, define_option("--must-match", "COLUMN", _MATCHING, "Equal values are always one entity.")
    ] = None,
    cannot_differ: Annotated[
        Values, define_option("--cannot-differ", "COLUMN", _MATCHING, "Unequal values are never one entity.")
    ] = None,
    clean_tables: Annotated[
        Values, define_option("--clean", "TABLE", _MATCHING, "A table that is free of duplicates.")
    ] = None,
    min_confidence: Annotated[
        float | None,
        define_option("--min-confidence", "P", _MATCHING, "Merge only at this confidence, 0 to 1."),
    ] = None,
    matcher_path: Annotated[
        Path | None, define_option("--matcher", "FILE", _MATCHING, "Reuse an exported matcher.")
    ] = None,
    media_directory: Annotated[
        Path | None,
        define_option("--media", "DIRECTORY", _MATCHING, "Embed the images that cells name."),
    ] = None,
    answers_path: Annotated[
        Path | None,
        define_option(
            "--answers", "FILE", _ANSWERS, "Import left,right,worker,answer, or MTurk batch results."
        ),
    ] = None,
    question_count: Annotated[
        int | None,
        define_option(
            "--ask", "N", _ANSWERS, "Ask up to N questions here. Resumes; 0 only reuses answers.", min=0
        ),
    ] = None,
    ask_path: Annotated[
        Path | None,
        define_option(
            "--ask-file", "FILE", _ANSWERS, "Where --ask stores answers. Default: TABLE.answers.csv."
        ),
    ] = None,
    model_name: Annotated[
        str | None, define_option("--model", "NAME", _MODEL, "Send pairs to this model at PERC_MODEL_URL.")
    ] = None,
    model_answer_count: Annotated[
        int | None,
        define_option("--model-answers", "N", _MODEL, "The most answers to use. Default: 1,000.", min=1),
    ] = None,
    model_columns: Annotated[
        Values,
        define_option("--model-column", "COLUMN", _MODEL, "Send only these. Default: all not ignored."),
    ] = None,
    model_question: Annotated[
        str | None, define_option("--model-question", "TEXT", _MODEL, "The question, with any instructions.")
    ] = None,
    model_images: Annotated[
        bool, define_option("--model-images", None, _MODEL, "Also send the images in --media.")
    ] = False,
    model_output_tokens: Annotated[
        int | None,
        define_option("--model-output-tokens", "N", _MODEL, "The limit for a reply. Default: 1,000.", min=16),
    ] = None,
    out_path: Annotated[
        Path | None,
        define_option(
            "--out", "FILE", _OUTPUT, "Write the clusters here: .csv, .xlsx, .parquet, .json and more."
        ),
    ] = None,
    out_table: Annotated[
        str | None,
        define_option("--out-table", "[SCHEMA.]NAME", _OUTPUT, "Write the clusters to --database."),
    ] = None,
    replace: Annotated[
        bool, define_option("--replace", None, _OUTPUT, "Let --out-table overwrite an earlier result.")
    ] = False,
    confidence: Annotated[
        bool, define_option("--confidence", None, _OUTPUT, "Add a last column, confidence.")
    ] = False,
    merged_path: Annotated[
        Path | None, define_option("--merged", "FILE", _OUTPUT, "Also write one merged row per entity.")
    ] = None,
    rules: Annotated[
        Values,
        define_option(
            "--rule", "COLUMN=RULE", _OUTPUT, "For --merged: common, longest, newest:COLUMN or table:TABLE."
        ),
    ] = None,
    export_path: Annotated[
        Path | None,
        define_option("--export-matcher", "FILE", _OUTPUT, "Save what was learned, for --matcher."),
    ] = None,
    quiet: Annotated[
        bool, define_option("--quiet", None, _OUTPUT, "Print no summary to standard error.")
    ] = False,
) -> None:
    """Cluster the records in files or SQL queries, with no server and no crowd."""
    from perc_cli.input_tables import ReadOptions, parse_assignments
    from perc_cli.resolve_job import ResolveJob

    ResolveJob(
        files=files or [],
        queries=queries or [],
        database_url=database_url,
        read_options=ReadOptions(
            encodings or [], sheets or [], header_rows or [], id_columns or [], column_maps or []
        ),
        column_types=parse_assignments(column_types or [], "--column NAME=TYPE"),
        must_match=must_match or [],
        cannot_differ=cannot_differ or [],
        clean_tables=clean_tables or [],
        min_confidence=min_confidence,
        matcher_path=matcher_path,
        answers_path=answers_path,
        question_count=question_count,
        ask_path=ask_path,
        media_directory=media_directory,
        model_name=model_name,
        model_answer_count=model_answer_count,
        model_columns=model_columns or [],
        model_question=model_question,
        model_images=model_images,
        model_output_tokens=model_output_tokens,
        out_path=out_path,
        out_table=out_table,
        replace=replace,
        confidence=confidence,
        merged_path=merged_path,
        rules=parse_assignments(rules or [], "--rule COLUMN=RULE"),
        export_path=export_path,
        quiet=quiet,
    ).run()
