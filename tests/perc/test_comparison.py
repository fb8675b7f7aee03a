import csv
from itertools import combinations

import pytest
import typer
from typer.testing import CliRunner

from perc.comparison import Point, Run, Trial, compare, get_median_cost, get_median_curve
from perc.metrics import Score
from perc_cli.compare import compare as command
from tests.perc.helpers import make_ids, make_textless_records

IDS = make_ids(4, 4)
TRUTH = {record: record[0] for record in IDS}


def test_every_strategy_is_measured_from_zero_up_to_the_limit():
    shares = []
    trial = Trial(
        make_textless_records(IDS), TRUTH, answers=110, crowd="perfect", max_votes=2, cents_per_answer=6
    )

    runs = compare(trial, ["perc", "random"], seeds=[1, 2], progress=lambda _, done: shares.append(done))

    assert [run[:2] for run in runs] == [("perc", 1), ("perc", 2), ("random", 1), ("random", 2)]
    for run in runs:
        assert [point.answers for point in run.points] == [0, 25, 50, 75, 100, 110]
        assert run.points[-1][:3] == (110, 55, 660)
    assert (runs[0].points[0].pairwise.f1, runs[0].points[-1].pairwise.f1) == (0, 1)
    assert (shares[0], shares[-1], shares) == (0, 1, sorted(shares))


def test_recorded_answers_are_each_used_once_however_uneven():
    votes = [("a0", "a1", "ann", True), ("a1", "a0", "bob", True), ("b0", "a0", "ann", None)]
    [run] = compare(Trial(make_textless_records(IDS), TRUTH, answers=100, crowd=votes), ["random"])
    assert run.points[-1][:2] == (3, 2)
    assert run.points[-1].pairwise.recall == 1 / 24


def test_runs_that_miss_the_target_count_against_the_median_cost():
    def run(*f1s):
        scores = [Score(f1, f1, f1) for f1 in f1s]
        return Run("perc", 0, [Point(n, n, n, score, score) for n, score in enumerate(scores)], 0, None)

    runs = [run(0, 0.9), run(0, 0.5, 0.95), run(0, 0.2, 0.3)]
    assert get_median_cost(runs, 0.9).answers == 2
    assert get_median_cost(runs, 0.95) is None
    assert [point.pairwise.f1 for point in get_median_curve(runs)] == [0, 0.5, 0.9]


@pytest.fixture
def perc_compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "records.csv": [("id", "name"), *((record, record[0] * 5) for record in IDS)],
        "truth.csv": [("id", "entity"), *TRUTH.items()],
        "short.csv": [("id", "entity"), ("a0", "a")],
        "votes.csv": [
            ("left", "right", "worker", "answer"),
            *((a, b, "", int(a[0] == b[0])) for a, b in combinations(IDS, 2)),
        ],
    }
    for name, rows in files.items():
        (tmp_path / name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    app = typer.Typer()
    app.command()(command)
    return lambda options: CliRunner().invoke(app, f"records.csv --truth truth.csv --seeds 1 {options}")


@pytest.mark.parametrize("crowd", ["--crowd perfect", "--votes votes.csv"])
def test_the_command_prints_a_table_and_writes_points_and_a_chart(perc_compare, tmp_path, crowd):
    result = perc_compare(f"{crowd} --strategy perc --strategy random --max-votes 1 --price 0.10")

    assert result.exit_code == 0, result.output
    assert "Cost of reaching pairwise F1 0.9" in result.output
    last = list(csv.DictReader((tmp_path / "comparison.csv").read_text().splitlines()))[-1]
    assert [last[key] for key in ("strategy", "pairs", "money", "f1")] == ["random", "120", "12.00", "1.0000"]
    assert (tmp_path / "comparison.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--strategy perc --strategy magic", "strategy must be one of"),
        ("--crowd mob", "crowd must be one of"),
        ("--crowd good --votes votes.csv", "not both"),
        ("--truth short.csv", "the truth lacks 15"),
        ("--chart chart.txt", "--chart must end in"),
        ("--out truth.csv", "already reads or writes"),
    ],
)
def test_the_command_refuses_bad_input_and_writes_nothing(perc_compare, tmp_path, options, cause):
    result = perc_compare(options)
    assert (result.exit_code, cause in result.output) == (2, True)
    assert not list(tmp_path.glob("comparison.*"))
