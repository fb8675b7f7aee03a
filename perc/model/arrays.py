"""NumPy helpers for labels, pairs and grouped values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perc.model.inputs import Labels
from perc.model.sorting import argsort_integers, factorize_integers

IntArray = NDArray[np.int64]
IndexArray = NDArray[np.int32]  # half the memory, for arrays with several entries a record
FloatArray = NDArray[np.floating[Any]]
BoolArray = NDArray[np.bool_]

_LARGE_SIZE = 20_000


def canonicalize_labels(groups: ArrayLike) -> Labels:
    """Relabel each group with the smallest index that it contains."""
    groups = np.asarray(groups)
    if groups.dtype.kind == "i" and groups.size and int(groups.max()) - int(groups.min()) < 4 * groups.size:
        codes = groups.astype(np.int64) - groups.min()  # dense enough to index by, which needs no sort
        first_index = np.full(codes.max() + 1, len(codes))
        np.minimum.at(first_index, codes, np.arange(len(codes)))
        labels: Labels = first_index[codes]
        return labels
    _, first_index, inverse_index = np.unique(groups, return_index=True, return_inverse=True)
    return first_index[inverse_index].astype(np.int64)


def find_components(size: int, left: IntArray | IndexArray, right: IntArray | IndexArray) -> Labels:
    """Label the connected components of the graph with `size` nodes and the edges `(left, right)`."""
    # Imported here so that `import perc` does not load SciPy.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if size > _LARGE_SIZE and 8 * len(left) < size:  # SciPy would visit every isolated node
        nodes, ends = factorize_integers(np.concatenate([left, right], dtype=np.int64))
        labels = np.arange(size)
        labels[nodes] = nodes[find_components(len(nodes), *ends.reshape(2, -1))]
        return labels
    adjacency = coo_array((np.ones(len(left), dtype=bool), (left, right)), shape=(size, size))
    return canonicalize_labels(connected_components(adjacency, directed=False)[1])


def encode_pairs(left: IntArray | IndexArray, right: IntArray | IndexArray, size: int) -> IntArray:
    """Return one key per unordered pair. `divmod(key, size)` decodes it, the smaller index first."""
    keys: IntArray = np.minimum(left, right).astype(np.int64) * size + np.maximum(left, right)
    return keys


def sum_by_key(keys: IntArray, values: ArrayLike, size: int) -> NDArray[np.float64]:
    """Return the sum of `values` for each key in `range(size)`."""
    return np.bincount(keys, values, size).astype(np.float64, copy=False)


def group_by_key(keys: IntArray, values: IntArray) -> Iterator[tuple[int, IntArray]]:
    """Yield each distinct key in ascending order, with its values in their original order."""
    order = np.argsort(keys, kind="stable")
    distinct_keys, starts = np.unique(keys[order], return_index=True)
    return zip(distinct_keys.tolist(), np.split(values[order], starts)[1:], strict=True)


def find_sorted(keys: NDArray[np.integer[Any]], queries: NDArray[np.integer[Any]]) -> IntArray:
    """Return the index of each query in the sorted `keys`, or -1 if it is absent."""
    if not len(keys):
        return np.full(len(queries), -1)
    # A binary search for sorted queries stays in the CPU cache.
    order = argsort_integers(queries) if len(keys) > _LARGE_SIZE else slice(None)
    index = np.empty(len(queries), np.int64)
    index[order] = np.searchsorted(keys, queries[order]).clip(max=len(keys) - 1)
    return np.where(keys[index] == queries, index, -1)


def expand_runs(lengths: IntArray) -> tuple[IntArray, IntArray]:
    """For consecutive runs of the given `lengths`, return each item's run index and offset in that run."""
    run_index = np.repeat(np.arange(len(lengths)), lengths)
    return run_index, np.arange(len(run_index)) - (np.cumsum(lengths) - lengths)[run_index]


def compact_indexes(indexes: NDArray[np.integer[Any]], size: int) -> tuple[IntArray, IndexArray]:
    """Return 0 and the other distinct `indexes`, which are below `size`, and `indexes` renumbered to them."""
    is_used = np.zeros(size, bool)
    is_used[:1] = is_used[indexes] = True
    used, new_index = np.flatnonzero(is_used), np.empty(size, np.int32)
    new_index[used] = np.arange(len(used))
    return used, new_index[indexes]


class ClusterMembers:
    """Maps a cluster label to its record indices, in ascending order."""

    def __init__(self, labels: Labels) -> None:
        self.sizes = np.bincount(labels, minlength=len(labels))
        self.clusters = np.flatnonzero(self.sizes)
        self._records = argsort_integers(labels)
        self._ends = np.cumsum(self.sizes)

    def __getitem__(self, label: int) -> IntArray:
        end = self._ends[label]
        return self._records[end - self.sizes[label] : end]

    def get_records(self, labels: Labels, offsets: IntArray) -> IntArray:
        """Return from each of the clusters in `labels` the record at the given offset."""
        return self._records[self._ends[labels] - self.sizes[labels] + offsets]

    def list_records(self, labels: Labels) -> IntArray:
        """Return the records of all the clusters in `labels`."""
        cluster_index, offsets = expand_runs(self.sizes[labels])
        return self.get_records(labels[cluster_index], offsets)

    def sample_records(self, labels: Labels, rng: np.random.Generator) -> IntArray:
        """Return one uniformly random record from each of the clusters in `labels`."""
        indices: IntArray = self._ends[labels] - 1 - rng.integers(self.sizes[labels])
        return self._records[indices]
