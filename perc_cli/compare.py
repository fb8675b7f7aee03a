"""`perc compare`: what each strategy would cost on a file whose true entities are known."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from perc_cli.files import check_outputs, exit_on_invalid_input, get_table_format, read_file, write_table_file


def compare(
    file: Annotated[Path, Argument(help="The records: CSV, xlsx, JSON or Parquet.")],
    truth: Annotated[Path, Option(help="Each record's true entity, in the columns id and entity.")],
    strategy: Annotated[
        list[str] | None,
        Option(help="auto, perc, minmax, bdense, transitive or random; repeat for several. All by default."),
    ] = None,
    clusterer: Annotated[str | None, Option(help="scc, best, first, pivot or vote.")] = None,
    crowd: Annotated[
        str | None, Option(help="The simulated crowd: perfect, team, good (the default) or noisy.")
    ] = None,
    votes: Annotated[
        Path | None, Option(help="Replay these answers (left,right,worker,answer) in place of a crowd.")
    ] = None,
    answers: Annotated[int, Option(min=0, help="The most answers that one run may buy.")] = 5000,
    max_votes: Annotated[int, Option(min=1, help="The most answers on one pair.")] = 5,
    price: Annotated[float, Option(min=0, max=1000, help="What one answer costs, fees included.")] = 0.06,
    target: Annotated[float, Option(min=0, max=1, help="Report the cost of reaching this F1.")] = 0.9,
    seeds: Annotated[int, Option(min=1, help="Runs of each strategy. Medians are shown.")] = 3,
    source: Annotated[str | None, Option(help="Match only records that differ in this column.")] = None,
    encoding: Annotated[str, Option(help="The files' encoding.")] = "utf-8",
    header_row: Annotated[
        int | None, Option(min=0, help="The line of the records' header; 0 for none.")
    ] = None,
    id_column: Annotated[str | None, Option(help="The records' id column, if it is not named id.")] = None,
    sheet: Annotated[str | None, Option(help="The records' sheet, if several hold tables.")] = None,
    out: Annotated[Path, Option(help="Write every run's measurements here.")] = Path("comparison.csv"),
    chart: Annotated[Path, Option(help="Draw the chart here: .png, .svg or .pdf.")] = Path("comparison.png"),
) -> None:
    """Run strategies side by side, and show their cost against F1 as a table and a chart."""
    from math import isnan

    from rich.console import Console
    from rich.progress import Progress

    from perc import InvalidInput, comparison
    from perc.options import STRATEGIES
    from perc.tables import read_answers, read_records, read_truth
    from perc_cli import comparison_report as report

    with exit_on_invalid_input():
        check_outputs([out, chart], [file, truth, votes])
        get_table_format(out)
        if chart.suffix.lower() not in report.CHART_FORMATS:
            raise InvalidInput(f"--chart must end in one of {', '.join(report.CHART_FORMATS)}")
        if crowd and votes:
            raise InvalidInput("give --crowd or --votes, not both")
        if isnan(price) or isnan(target):
            raise InvalidInput("--price and --target must be numbers")
        trial = comparison.Trial(
            records=read_records(
                read_file(file),
                file.name,
                encoding=encoding,
                sheet=sheet,
                header_row=header_row,
                id_column=id_column,
            ).mappings(),
            truth=read_truth(read_file(truth), truth.name, encoding=encoding),
            answers=answers,
            crowd=read_answers(read_file(votes), votes.name, encoding=encoding) if votes else crowd or "good",
            max_votes=max_votes,
            cents_per_answer=price * 100,
            clusterer=clusterer,
            source=source,
        )
        error_console = Console(stderr=True)
        with Progress(
            console=error_console, transient=True, disable=not error_console.is_terminal
        ) as progress_bar:
            task = progress_bar.add_task("starting", total=1)
            runs = comparison.compare(
                trial,
                strategy or STRATEGIES,
                range(seeds),
                progress=lambda name, fraction: progress_bar.update(
                    task, description=name, completed=fraction
                ),
            )
        Console().print(*report.build_tables(runs, target))
        write_table_file(out, report.MEASUREMENTS_HEADER, report.list_measurements(runs))
        report.draw_chart(runs, price, target, chart)
        error_console.print(f"Wrote {out} and {chart}", markup=False, highlight=False)
