"""F1 against paid answers for the auto strategy, and for dedupe where that is installed.

    python -m benchmarks.auto_cost DATA [--dedupe]

DATA holds a directory for each set, with records.csv, truth.csv and, for real answers, votes.csv.
"""

from argparse import ArgumentParser
from itertools import product
from pathlib import Path
from statistics import median
from time import process_time

import numpy as np

from benchmarks.datasets import LINKED
from perc.comparison import Run, Trial, compare, get_median_cost
from perc.metrics import pairwise
from perc.simulation.oracles import SimulatedOracle
from perc.tables import read_answers, read_records, read_truth

SEEDS, CHECKPOINTS = (1, 2, 3), (0, 100, 300, 1000, 3000)
SIMULATED = ("cora", "chicago_ece", *LINKED, "affiliations", "febrl3", "historical_50k")
RECORDED, BLIND = ("restaurant_crowd", "abt_buy"), ("gym", "landmarks")
DEDUPE_FIELDS = {
    "cora": ["author", "title", "booktitle", "journal", "year"],
    "chicago_ece": ["Site name", "Address", "Zip", "Phone"],
}


def load_trial(directory: Path, recorded: bool) -> Trial:
    def read(reader, name):
        return reader((directory / name).read_bytes(), name)

    truth, blind = read(read_truth, "truth.csv"), directory.name in BLIND
    return Trial(
        records=[{"id": id} for id in truth] if blind else read(read_records, "records.csv").mappings(),
        truth=truth,
        answers=20_000 if blind else CHECKPOINTS[-1],
        crowd=read(read_answers, "votes.csv") if recorded else "noisy",
        max_votes=10,
        source="source" if directory.name in LINKED else None,
        target=0.9 if blind else None,
    )


def get_f1_at(run: Run, answers: int) -> float:
    return [point for point in run.points if point.answers <= answers][-1].pairwise.f1


def compute_max_drawdown(scores: list[float]) -> float:
    return float((np.maximum.accumulate(scores) - scores).max())


def run_dedupe(trial: Trial, fields: list[str], kind: str, answers: int = 300) -> float:
    """dedupe's active learning, given a simulated crowd one answer at a time."""
    import dedupe

    rows = {row["id"]: {name: row[name].lower() or None for name in [*fields, "id"]} for row in trial.records}
    deduper = dedupe.Dedupe([dedupe.variables.String(name, has_missing=True) for name in fields], num_cores=0)
    deduper.prepare_training(rows)
    crowd = SimulatedOracle(kind, trial.truth, SEEDS[0])
    for _ in range(answers):
        [pair] = deduper.uncertain_pairs()
        _, same = crowd.get_answer(pair[0]["id"], pair[1]["id"])
        deduper.mark_pairs({"match": [pair] * same, "distinct": [pair] * (not same)})
    deduper.train()
    found = {id: number for number, (ids, _) in enumerate(deduper.partition(rows, 0.5)) for id in ids}
    return pairwise([found[id] for id in trial.truth], list(trial.truth.values())).f1


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dedupe", action="store_true", help="measure dedupe instead")
    args = parser.parse_args()
    if args.dedupe:
        for (name, fields), crowd in product(DEDUPE_FIELDS.items(), ("noisy", "perfect")):
            start, f1 = process_time(), run_dedupe(load_trial(args.data / name, False), fields, crowd)
            print(
                f"{name}, {crowd}: F1 {f1:.3f} at 300 answers, in {process_time() - start:.0f} s", flush=True
            )
        return
    for name in BLIND:
        cost = get_median_cost(compare(load_trial(args.data / name, True), ["auto"], range(1, 10)), 0.9)
        print(f"{name}: F1 0.9 in {cost and cost.answers} answers", flush=True)
    for crowd, names in (("noisy", SIMULATED), ("recorded", RECORDED)):
        for name in names:
            runs = compare(load_trial(args.data / name, crowd == "recorded"), ["auto"], SEEDS)
            scores = [[get_f1_at(run, answers) for answers in CHECKPOINTS] for run in runs]
            cells = [*map(median, zip(*scores, strict=True)), max(map(compute_max_drawdown, scores))]
            print(f"| {name} | {crowd} |", *(f"{cell:.3f} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
