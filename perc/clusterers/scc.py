"""SCC: keep merging the two clusters most likely to be one entity, while that is likelier than not.

The paper's prod(p) / (prod(p) + prod(1 - p)) rises with the sum of log-odds, which is used here.
"""

from collections.abc import Iterator
from heapq import heapify, heappop, heappush

from perc.clusterers import TIE_TOLERANCE, Weights


def cluster(weights: Weights) -> list[int]:
    labels = list(range(len(weights)))
    for kept, absorbed in reversed(list(iterate_merges(weights))):
        labels[absorbed] = labels[kept]
    return labels


def iterate_merges(weights: Weights) -> Iterator[tuple[int, int]]:
    """Yield each merge in order, as the cluster that is kept and the cluster that it absorbs."""
    sums = [dict(row) for row in weights]
    queue = [(-w, a, b) for a, row in enumerate(sums) for b, w in row.items() if a < b and w > TIE_TOLERANCE]
    heapify(queue)
    while queue:
        priority, kept, absorbed = heappop(queue)
        if sums[kept].get(absorbed) != -priority:
            continue  # a stale heap entry
        if len(sums[kept]) < len(sums[absorbed]):
            kept, absorbed = absorbed, kept
        moved, sums[absorbed] = sums[absorbed], {}
        for other, weight in moved.items():
            del sums[other][absorbed]
            if other != kept:
                total = sums[kept][other] = sums[other][kept] = sums[kept].get(other, 0.0) + weight
                if total > TIE_TOLERANCE:
                    heappush(queue, (-total, kept, other))
        yield kept, absorbed
