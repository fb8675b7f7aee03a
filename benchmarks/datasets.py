"""Loads a data set: a directory with records.csv (id, then the fields) and truth.csv (id, entity)."""

import csv
from pathlib import Path

from perc.examples import Example
from perc.metrics import Score, pairwise

LINKED = ("abt_buy", "amazon_google")  # two lists, matched only across their `source` column


def load_dataset(directory: Path) -> Example:
    records, truth = (
        list(csv.DictReader((directory / name).read_text("utf-8").splitlines(keepends=True)))
        for name in ("records.csv", "truth.csv")
    )
    return Example(records, {row["id"]: row["entity"] for row in truth})


def score_clusters(clusters: dict[str, str], truth: dict[str, str]) -> Score:
    """Return the pairwise score of `clusters`, over the records that they hold."""
    return pairwise(list(clusters.values()), [truth[record_id] for record_id in clusters])
