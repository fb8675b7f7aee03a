"""Finds each record's likeliest partners without comparing all pairs."""

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sparse_dot_topn import sp_matmul_topn

from perc.model.arrays import IntArray, encode_pairs, sum_by_key
from perc.model.inputs import ANY_SOURCE

_COST_BANDS = 40


def find_neighbours(
    vectors: csr_array, sources: IntArray, neighbour_count: int, max_postings: float
) -> IntArray:
    """Return the keys of the pairs in which one row is among the other's nearest, from another source."""
    row_count = vectors.shape[0]
    frequencies = np.bincount(vectors.indices)
    queries = prune_query_terms(vectors, frequencies * (frequencies > 1), max_postings)
    # Many small sources share one search, and lose the few neighbours that are of their own source.
    large = np.flatnonzero(np.bincount(sources - ANY_SOURCE) > row_count / 10) + ANY_SOURCE
    batch = np.where(np.isin(sources, large), sources, ANY_SOURCE)
    keys = [np.empty(0, np.int64)]
    for source in np.unique(batch):
        searching = np.flatnonzero(batch == source)
        indexed = np.flatnonzero((batch != source) | (source == ANY_SOURCE))
        if len(indexed):
            index, limit = csr_matrix(vectors[indexed].T), neighbour_count + (source == ANY_SOURCE)
            found = sp_matmul_topn(csr_matrix(queries[searching]), index, limit).tocoo()
            keys.append(encode_pairs(searching[found.row], indexed[found.col], row_count))
    return np.concatenate(keys)


def prune_query_terms(vectors: csr_array, frequencies: IntArray, max_postings: float) -> csr_array:
    """Keep each row's most selective terms, so that their `frequencies` sum to `max_postings`."""
    row_count = vectors.shape[0]
    frequency = frequencies.astype(np.float32)[vectors.indices]
    band = np.log2(frequency.clip(1) / vectors.data.clip(1e-6) ** 2).astype(np.int32).clip(0, _COST_BANDS - 1)
    bucket = np.repeat(np.arange(row_count) * _COST_BANDS, np.diff(vectors.indptr)) + band
    postings = sum_by_key(bucket, frequency, row_count * _COST_BANDS).reshape(row_count, -1).cumsum(axis=1)
    queries = vectors.copy()
    queries.data[(postings.ravel()[bucket] > max_postings) | (frequency == 0)] = 0
    queries.eliminate_zeros()
    return queries
