"""Table 1 of the PERC paper: the pairs and answers that each selector needs to reach a target F1.

    python -m benchmarks.paper_table1 DATA [--sets gym cora] [--seeds 5]

DATA holds a directory for each set, with truth.csv and, where answers were recorded, votes.csv.
The selectors never see the records' fields. With --overlap, a simulated crowd answers only the pairs
whose words in records.csv overlap that much (Jaccard), and no others are asked.
"""

from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from perc.comparison import Run, Trial, compare, get_median_cost
from perc.options import CLUSTERERS, SELECTORS
from perc.simulation.oracles import RecordedAnswer, SimulatedOracle
from perc.tables import read_answers, read_records, read_truth


class DatasetConfig(NamedTuple):
    target: float
    votes: int
    max_pairs: int


DATASETS = {
    "allsports": DatasetConfig(target=0.9, votes=1, max_pairs=19_900),
    "gym": DatasetConfig(target=0.9, votes=5, max_pairs=4_371),
    "landmarks": DatasetConfig(target=0.9, votes=10, max_pairs=20_000),
    "cora": DatasetConfig(target=0.8, votes=5, max_pairs=100_000),
}


def simulate_similar_pair_answers(
    directory: Path, truth: Mapping[str, str], overlap: float
) -> list[RecordedAnswer]:
    records = read_records((directory / "records.csv").read_bytes(), "records.csv")
    words = CountVectorizer(binary=True).fit_transform(" ".join(config) for config in records.rows)
    intersection_sizes = (words @ words.T).toarray()
    union_sizes = intersection_sizes.diagonal() + intersection_sizes.diagonal()[:, None] - intersection_sizes
    pairs = [
        (records.ids[a], records.ids[b])
        for a, b in np.argwhere(np.triu(intersection_sizes >= overlap * union_sizes, 1))
    ]
    print(f"{len(pairs):,} pairs overlap by {overlap} or more")
    crowd = SimulatedOracle("good", truth, seed=0)
    return [
        (*pair, *response)
        for pair in pairs * DATASETS[directory.name].votes
        if (response := crowd.get_answer(*pair))
    ]


def build_textless_trial(directory: Path, clusterer: str) -> Trial:
    config, votes = DATASETS[directory.name], directory / "votes.csv"
    truth = read_truth((directory / "truth.csv").read_bytes(), "truth.csv")
    return Trial(
        records=[{"id": record} for record in truth],
        truth=truth,
        answers=config.max_pairs * config.votes,
        crowd=read_answers(votes.read_bytes(), votes.name) if votes.exists() else "good",
        max_votes=config.votes,
        clusterer=clusterer,
        target=config.target,
    )


def format_summary(runs: list[Run], target: float) -> str:
    pair_counts = sorted(point.pairs for run in runs if (point := run.find_first_point(target)))
    spread = f"{len(pair_counts)} of {len(runs)} runs reach it" + (
        f", in {pair_counts[0]:,} to {pair_counts[-1]:,} pairs" if pair_counts else ""
    )
    if cost := get_median_cost(runs, target):
        return f"{cost.pairs:,} pairs, {cost.answers:,} answers ({spread})"
    f1, pairs = (
        median(run.points[-1].pairwise.f1 for run in runs),
        median(run.points[-1].pairs for run in runs),
    )
    return f"ends at F1 {f1:.2f} after {pairs:,.0f} pairs ({spread})"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=DATASETS, default=list(DATASETS))
    parser.add_argument("--selectors", nargs="+", choices=SELECTORS, default=SELECTORS)
    parser.add_argument("--clusterer", choices=CLUSTERERS, default="scc")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--overlap", type=float)
    args = parser.parse_args()
    for name in args.sets:
        trial = build_textless_trial(args.data / name, args.clusterer)
        if args.overlap:
            trial = replace(
                trial, crowd=simulate_similar_pair_answers(args.data / name, trial.truth, args.overlap)
            )
        for selector in args.selectors:
            runs = compare(trial, [selector], range(args.seeds))
            print(f"{name:10} {selector:10} {format_summary(runs, DATASETS[name].target)}", flush=True)


if __name__ == "__main__":
    main()
