"""Vote: join the cluster with the most weight in favour, then make best one-record moves while any helps."""

from collections import defaultdict
from itertools import count

from perc.clusterers import TIE_TOLERANCE, Weights


def cluster(weights: Weights) -> list[int]:
    labels: list[int] = []
    for record, row in enumerate(weights):
        best_label, _ = _find_best_cluster(_sum_weights_by_cluster(row, labels))
        labels.append(record if best_label is None else best_label)
    _refine_labels(weights, labels)
    return labels


def _refine_labels(weights: Weights, labels: list[int]) -> None:
    unused_labels = count(len(labels))
    moves: dict[int, tuple[float, int | None]] = {}  # by record: its gain, and where it would go
    stale_records = list(range(len(labels)))
    while True:
        for record in stale_records:
            cluster_weights = _sum_weights_by_cluster(weights[record], labels)
            current_weight = cluster_weights.pop(labels[record], 0.0)
            best_label, best_weight = _find_best_cluster(cluster_weights)
            moves.pop(record, None)
            if best_weight - current_weight > TIE_TOLERANCE:
                moves[record] = best_weight - current_weight, best_label
        if not moves:
            return
        record = max(moves, key=lambda record: moves[record][0])
        best_label = moves[record][1]
        labels[record] = next(unused_labels) if best_label is None else best_label
        stale_records = [record, *weights[record]]


def _sum_weights_by_cluster(row: dict[int, float], labels: list[int]) -> dict[int, float]:
    """Return the sum of the weights in `row` for each cluster of the records labelled so far."""
    cluster_weights: defaultdict[int, float] = defaultdict(float)
    for other, weight in row.items():
        if other < len(labels):
            cluster_weights[labels[other]] += weight
    return cluster_weights


def _find_best_cluster(cluster_weights: dict[int, float]) -> tuple[int | None, float]:
    """Return the heaviest cluster, the oldest on a tie, and its weight; None if a singleton is no worse."""
    label = max(cluster_weights, key=lambda label: (cluster_weights[label], -label), default=None)
    return (
        (label, cluster_weights[label])
        if label is not None and cluster_weights[label] > TIE_TOLERANCE
        else (None, 0.0)
    )
