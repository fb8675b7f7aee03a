"""The default result, with no answers: on each data set whole, and on one record of each of its entities.

python -m benchmarks.auto_default DIRECTORY...
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.datasets import LINKED, load_dataset, score_clusters
from perc import Resolver


def compute_false_merge_rate(clusters: dict[str, str], truth: dict[str, str]) -> float:
    """Return the share of records whose cluster mixes entities."""
    entity_counts = Counter(cluster for cluster, _ in {(clusters[key], truth[key]) for key in clusters})
    return sum(entity_counts[cluster] > 1 for cluster in clusters.values()) / len(clusters)


def compute_calibration_error(resolver: Resolver, truth: dict[str, str]) -> float:
    """Return the expected calibration error, in ten bins, of the pairs with a probability of 0.1 or more."""
    entities = np.array([truth[record_id] for record_id in resolver.ids])
    left, right, probability = (beliefs := resolver.beliefs()).take(beliefs.probability >= 0.1)
    errors = np.bincount(
        (probability * 10).astype(int).clip(max=9), probability - (entities[left] == entities[right])
    )
    return float(abs(errors).sum() / max(1, len(probability)))


def main() -> None:
    for directory in map(Path, sys.argv[1:]):
        dataset = load_dataset(directory)
        records, truth = dataset.records, dataset.truth
        distinct = list({truth[record["id"]]: record for record in reversed(records)}.values())
        cells = ["", "", ""]
        if len(distinct) < len(records):
            resolver = Resolver(records, source="source" if directory.name in LINKED else None)
            score = score_clusters(resolver.clusters(), truth)
            cells = [
                f"{x:.3f}" for x in (score.f1, score.precision, compute_calibration_error(resolver, truth))
            ]
        false_merge_rate = compute_false_merge_rate(Resolver(distinct).clusters(), truth)
        print("|", " | ".join([directory.name, *cells, f"{false_merge_rate:.1%}"]), "|", flush=True)


if __name__ == "__main__":
    main()
