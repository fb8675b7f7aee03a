"""Formats a comparison's runs as terminal tables, rows of measurements and a chart."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median, median_low

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter
from rich import box
from rich.table import Column, Table

from perc.comparison import MIN_STEP_ANSWERS, Run, get_median_cost, get_median_curve
from perc.metrics import Score
from perc_cli.files import convert_os_errors

CHART_FORMATS = (".png", ".svg", ".pdf")
MEASUREMENTS_HEADER = [
    *("strategy", "seed", "answers", "pairs", "money"),
    *Score._fields,
    *(f"bcubed_{measure}" for measure in Score._fields),
]


def build_tables(runs: list[Run], target: float) -> list[Table]:
    cost = _create_table(f"Cost of reaching pairwise F1 {target:g}", "answers", "pairs", "money")
    quality = _create_table(
        "At the end", "answers", "precision", "recall", "F1", "B³ prec.", "B³ rec.", "B³ F1"
    )
    support = _create_table(
        "Support for the final clustering", "log likelihood", "reliability", "unseparated"
    )
    for name, strategy_runs in _group_by_strategy(runs).items():
        if point := get_median_cost(strategy_runs, target):
            cost.add_row(name, f"{point.answers:,}", f"{point.pairs:,}", f"{point.cents / 100:,.2f}")
        else:
            cost.add_row(name, "not reached", "", "")
        final_point = get_median_curve(strategy_runs)[-1]
        quality.add_row(
            name,
            f"{final_point.answers:,}",
            *(f"{x:.3f}" for x in (*final_point.pairwise, *final_point.bcubed)),
        )
        support.add_row(
            name,
            f"{median(run.likelihood for run in strategy_runs):,.2f}",
            f"{median(run.reliability.finite for run in strategy_runs):,.2f}",
            f"{median_low(run.reliability.unseparated for run in strategy_runs):,}",
        )
    return [cost, quality, support]


def list_measurements(runs: list[Run]) -> Iterator[list[object]]:
    """Return a row under `MEASUREMENTS_HEADER` for each point of each run."""
    return (
        [
            run.strategy,
            run.seed,
            answers,
            pairs,
            f"{cents / 100:.2f}",
            *(f"{x:.4f}" for x in (*pairwise, *bcubed)),
        ]
        for run in runs
        for answers, pairs, cents, pairwise, bcubed in run.points
    )


def draw_chart(runs: list[Run], price: float, target: float, path: Path) -> None:
    figure = Figure(figsize=(8, 5), dpi=150, layout="constrained")
    axes = figure.subplots()
    for name, strategy_runs in _group_by_strategy(runs).items():
        curve = get_median_curve(strategy_runs)
        answers, f1 = [point.answers for point in curve], [point.pairwise.f1 for point in curve]
        axes.plot(answers, f1, label=name, marker="o", markevery=[-1], clip_on=False)
    axes.axhline(target, color="grey", linestyle=":", linewidth=1)
    max_answers = max(MIN_STEP_ANSWERS, *(run.points[-1].answers for run in runs))
    axes.set(xlabel="Answers bought", ylabel="Pairwise F1", xlim=(0, max_answers), ylim=(0, 1.02))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if price:
        cost_axes = axes.twiny()
        cost_axes.set(xlabel=f"Money, at {price:g} an answer", xlim=(0, max_answers * price))
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right center", frameon=False)
    with convert_os_errors("write", path):
        figure.savefig(path)


def _group_by_strategy(runs: list[Run]) -> dict[str, list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.strategy].append(run)
    return groups


def _create_table(title: str, *measures: str) -> Table:
    columns = (Column(measure, justify="right") for measure in measures)
    return Table(
        "strategy",
        *columns,
        title=title,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
