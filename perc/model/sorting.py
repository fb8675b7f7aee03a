"""Sorts non-negative integers. NumPy's `sort` is several times as fast as its `argsort`."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Integer = TypeVar("_Integer", bound=np.integer[Any])

_MIN_PACKED_LENGTH = 2000  # below it, packing costs more than it saves


def argsort_integers(keys: NDArray[_Integer]) -> NDArray[np.int64]:
    """Return `np.argsort(keys, kind="stable")`: a radix sort whose digits are sorted with their indexes."""
    if len(keys) < _MIN_PACKED_LENGTH:
        return np.argsort(keys, kind="stable")
    index_bits, order = len(keys).bit_length(), None
    for shift in range(0, int(keys.max()).bit_length() or 1, 64 - index_bits):
        packed = (keys if order is None else keys[order]).astype(np.uint64)
        packed >>= np.uint64(shift)
        packed <<= np.uint64(index_bits)
        packed |= np.arange(len(keys), dtype=np.uint64)
        packed.sort()
        packed &= np.uint64((1 << index_bits) - 1)
        order = packed.view(np.int64) if order is None else order[packed]
    assert order is not None
    return order


def factorize_integers(keys: NDArray[_Integer]) -> tuple[NDArray[_Integer], NDArray[np.int64]]:
    """Return the distinct `keys` in ascending order, and the index of each key among them."""
    order = argsort_integers(keys)
    ordered, index = keys[order], np.empty(len(keys), np.int64)
    is_first = _mark_run_starts(ordered)
    index[order] = is_first.cumsum() - 1
    return ordered[is_first], index


def sort_distinct(keys: NDArray[_Integer]) -> NDArray[_Integer]:
    """Return `np.unique(keys)`, which hashes and takes ten times as long."""
    ordered = np.sort(keys, axis=None)
    return ordered[_mark_run_starts(ordered)]


def _mark_run_starts(ordered: NDArray[_Integer]) -> NDArray[np.bool_]:
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return is_first
