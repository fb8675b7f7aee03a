"""Finds nearest neighbours among dense vectors, exactly: the cost is quadratic in their number."""

import numpy as np

from perc.model.arrays import FloatArray, IntArray

_SIMILARITIES_PER_CHUNK = 10_000_000


def find_nearest_vectors(vectors: FloatArray, neighbour_count: int) -> IntArray:
    """Return a row for each unit vector: the indexes of its nearest others, the farthest of them last."""
    row_count = len(vectors)
    last = min(neighbour_count, row_count - 1) - 1
    neighbours = []
    for rows in np.array_split(np.arange(row_count), 1 + row_count**2 // _SIMILARITIES_PER_CHUNK):
        dissimilarity = -vectors[rows] @ vectors.T
        dissimilarity[np.arange(len(rows)), rows] = np.inf
        neighbours.append(np.argpartition(dissimilarity, last, axis=1)[:, : last + 1].copy())
    return np.vstack(neighbours)
