"""Row operations on CSR matrices."""

from collections.abc import Iterator
from copy import copy

import numpy as np
from scipy.sparse import csr_array

from perc.model.arrays import BoolArray, FloatArray, IntArray
from perc.model.executor import split_range

_ENTRIES_PER_CHUNK = 200_000  # keeps the gathered rows in the CPU cache
_MAX_DENSE_OPERATIONS = 2_000_000  # a dense product this small costs less than SciPy's argument checks


def replace_values(rows: csr_array, values: FloatArray) -> csr_array:
    """Return a matrix that shares the index arrays of `rows`. Copying skips the constructor's checks."""
    replaced = copy(rows)
    replaced.data = values.astype(np.float32, copy=False)
    return replaced


def scale_rows(rows: csr_array, factors: FloatArray) -> csr_array:
    return replace_values(rows, rows.data * np.repeat(factors.astype(np.float32), np.diff(rows.indptr)))


def scale_columns(rows: csr_array, factors: FloatArray | BoolArray) -> csr_array:
    return replace_values(rows, rows.data * factors.astype(np.float32)[rows.indices])


def sum_rows(rows: csr_array) -> FloatArray:
    total: FloatArray = rows @ np.ones(rows.shape[1], np.float32)
    return total


def normalize_rows(rows: csr_array) -> csr_array:
    """Return unit rows with sorted indices, whose products take SciPy's fast path."""
    if not rows.has_sorted_indices:
        rows = rows.sorted_indices()  # a copy, since another matrix may share the indices
    return scale_rows(rows, 1 / np.sqrt(sum_rows(replace_values(rows, rows.data**2))).clip(1e-9))


def compute_row_products(
    rows: csr_array, left: IntArray, right: IntArray, others: csr_array | None = None
) -> FloatArray:
    """The product of each left row with its right row, which is taken from `others` if given."""
    others = rows if others is None else others
    if rows.shape[0] ** 2 * max(rows.shape[1], 100) < _MAX_DENSE_OPERATIONS:
        matrix: FloatArray = rows.toarray() @ others.toarray().T
        return matrix[left, right]
    products = np.empty(len(left), np.float32)
    for part, entries in _multiply_rows(rows, left, right, others):
        products[part] = sum_rows(entries)
    return products


def intersect_rows(
    rows: csr_array, left: IntArray, right: IntArray
) -> Iterator[tuple[slice, csr_array, csr_array]]:
    """Yield each range of the pairs, with its left and right rows cut to the columns that both have."""
    # One product gives both values: a * (1 + bi) is a + abi.
    real, shifted = rows.astype(np.complex64), rows.astype(np.complex64)
    shifted.data = 1 + 1j * shifted.data
    for part, entries in _multiply_rows(real, left, right, shifted):
        values = entries.data
        yield part, replace_values(entries, values.real), replace_values(entries, values.imag / values.real)


def _multiply_rows(
    rows: csr_array, left: IntArray, right: IntArray, others: csr_array
) -> Iterator[tuple[slice, csr_array]]:
    for part in split_range(len(left), 1 + _ENTRIES_PER_CHUNK // (1 + rows.nnz // rows.shape[0])):
        yield part, rows[left[part]].multiply(others[right[part]])
