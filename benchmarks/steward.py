"""Coverage of audit intervals and error of forecasts: python -m benchmarks.steward DATA.

DATA holds a directory for each set, with records.csv and truth.csv.
"""

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from benchmarks.datasets import LINKED, load_dataset
from perc import Resolver
from perc.audit import Audit, Quality, forecast
from perc.metrics import Grouping, Score
from perc.simulation.oracles import SimulatedOracle

DATASETS = (
    "abt_buy",
    "affiliations",
    "amazon_google",
    "chicago_ece",
    "cora",
    "crm_contacts",
    "crm_full_name",
    "febrl3",
    "patstat",
    "restaurant_crowd",
)
CROWDS = ("team", "noisy")
AUDIT_ANSWERS, BATCH_SIZE = 300, 50
HEADINGS = (
    *("Set", "Crowd", "Audits", "True F1"),
    *("Precision held", "Width", "Recall held", "Width", "F1 held", "Width"),
    *("Forecast gain", "Real gain", "Mean error"),
)


class AuditRun(NamedTuple):
    crowd: str
    actual: Score
    estimated: Quality
    gain: forecast.Gain  # from doubling the answers
    actual_gain: float


def buy_answers(resolver: Resolver, crowd: SimulatedOracle, answers: int) -> int:
    """Buy up to `answers` answers, and return how many were bought before the questions ran out."""
    bought_count = 0
    while pairs := resolver.ask(min(max(BATCH_SIZE, answers // 4), answers - bought_count)):
        for left, right in pairs:
            worker, same = crowd.get_answer(left, right) or ("nobody", None)
            resolver.tell(left, right, worker=worker, same=same)
        bought_count += len(pairs)
    return bought_count


def run_audit(audit: Audit, crowd: SimulatedOracle) -> Quality:
    while pairs := audit.ask(BATCH_SIZE):
        for left, right in pairs:
            audit.tell(left, right, same=(crowd.get_answer(left, right) or ("nobody", None))[1])
    quality = audit.quality()
    assert quality is not None
    return quality


def score_across_tables(tables: Grouping, labels: Grouping, entities: Grouping) -> Score:
    """Return the pairwise score over records of different tables, which is what an audit estimates."""

    def count_pairs(*keys: Grouping) -> int:
        return sum(n * (n - 1) // 2 for n in Counter(zip(*keys, strict=True)).values())

    correct, predicted, actual = (
        count_pairs(*keys) - count_pairs(*keys, tables)
        for keys in ((labels, entities), (labels,), (entities,))
    )
    return Score(correct / predicted, correct / actual, 2 * correct / (predicted + actual))


def simulate_audits(
    directory: Path, crowd_name: str, seed: int, checkpoints: list[int], audit_count: int
) -> Iterator[AuditRun]:
    """Run `audit_count` audits after each number of answers in `checkpoints`."""
    dataset = load_dataset(directory)
    records, truth = dataset.records, dataset.truth
    source = "source" if directory.name in LINKED else None
    resolver, crowd = Resolver(records, seed=seed, source=source), SimulatedOracle(crowd_name, truth, seed)
    entities, tables = [truth[id] for id in resolver.ids], [record[source or "id"] for record in records]
    labels, audits, answer_count = {}, {}, 0
    for answers in sorted({int(checkpoint * factor) for checkpoint in checkpoints for factor in (0.5, 1, 2)}):
        buy_answers(resolver, crowd, answers - answer_count)
        labels[answers], answer_count = resolver.labels(), answers
        if answers in checkpoints:
            # The same crowd finds the same pairs hard, and nobody answers a pair that they saw before.
            seeds = range(seed * answers, seed * answers + audit_count)
            audits[answers] = [run_audit(Audit(resolver, AUDIT_ANSWERS, s), deepcopy(crowd)) for s in seeds]
    for checkpoint, qualities in audits.items():
        actual, cluster_change = (
            score_across_tables(tables, labels[checkpoint], entities),
            forecast.compute_cluster_change(labels[checkpoint // 2], labels[checkpoint]),
        )
        actual_gain = score_across_tables(tables, labels[2 * checkpoint], entities).f1 - actual.f1
        for estimated in qualities:
            gain = forecast.estimate_gain(
                cluster_change, checkpoint // 2, checkpoint, checkpoint, estimated.f1.estimate
            )
            yield AuditRun(crowd_name, actual, estimated, gain, actual_gain)


def format_row(title: str, runs: list[AuditRun]) -> str:
    cells = [title, runs[0].crowd, str(len(runs)), f"{median(run.actual.f1 for run in runs):.3f}"]
    for measure in Score._fields:
        intervals = [(getattr(run.estimated, measure), getattr(run.actual, measure)) for run in runs]
        cells.append(
            f"{mean(estimated.low <= actual <= estimated.high for estimated, actual in intervals):.0%}"
        )
        cells.append(f"{median(estimated.high - estimated.low for estimated, _ in intervals):.3f}")
    cells.append(f"{mean(run.gain.expected for run in runs):.3f}")
    cells.append(f"{mean(run.actual_gain for run in runs):.3f}")
    cells.append(f"{mean(abs(run.gain.expected - run.actual_gain) for run in runs):.3f}")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=DATASETS)
    parser.add_argument("--crowds", nargs="+", default=CROWDS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--checkpoints", nargs="+", type=int, default=[300, 1200], help="answers bought")
    parser.add_argument("--audits", type=int, default=4, help="audits of each clustering")
    options = parser.parse_args()
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for crowd_name in options.crowds:
        all_runs: list[AuditRun] = []
        for name in options.sets:
            dataset_runs = list(
                simulate_audits(
                    options.data / name, crowd_name, options.seed, options.checkpoints, options.audits
                )
            )
            all_runs += dataset_runs
            print(format_row(name, dataset_runs), flush=True)
        print(format_row("**all**", all_runs), flush=True)


if __name__ == "__main__":
    main()
