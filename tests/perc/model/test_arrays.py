import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from perc.model.arrays import find_components, find_sorted
from perc.model.sorting import argsort_integers, factorize_integers, sort_distinct
from perc.model.sparse import intersect_rows, normalize_rows, scale_columns


@pytest.mark.parametrize("length", [0, 5, 5000])
@pytest.mark.parametrize(
    ("bound", "dtype"), [(1, np.int64), (300, np.int32), (2**62, np.int64), (2**64, np.uint64)]
)
def test_sorting_agrees_with_numpy(length, bound, dtype):
    rng = np.random.default_rng(0)
    keys = rng.choice(rng.integers(bound, size=2000, dtype=dtype), length)
    expected_distinct, expected_index = np.unique(keys, return_inverse=True)
    distinct, index = factorize_integers(keys)
    assert argsort_integers(keys).tolist() == np.argsort(keys, kind="stable").tolist()
    assert distinct.tolist() == sort_distinct(keys).tolist() == expected_distinct.tolist()
    assert index.tolist() == expected_index.tolist()


def test_queries_of_a_large_array_keep_their_order():
    queries = np.random.default_rng(0).integers(100_000, size=5000)
    expected = np.where((queries % 3 == 0) & (queries < 90_000), queries // 3, -1)
    assert find_sorted(np.arange(0, 90_000, 3), queries).tolist() == expected.tolist()


def test_a_component_of_a_large_sparse_graph_is_labelled_by_its_first_node():
    expected = np.arange(50_000)
    expected[[40_000, 49_999, 31]] = 7, 7, 30
    labels = find_components(50_000, np.array([49_999, 40_000, 31]), np.array([40_000, 7, 30]))
    assert labels.tolist() == expected.tolist()


def test_intersected_rows_keep_the_values_of_their_shared_columns():
    rows = random_array((20, 30), density=0.3, format="csr", dtype=np.float32, random_state=0)
    left, right = np.triu_indices(20)
    [(_, left_rows, right_rows)] = intersect_rows(rows, left, right)
    dense = rows.toarray()
    assert np.allclose(left_rows.toarray(), dense[left] * (dense[right] > 0))
    assert np.allclose(right_rows.toarray(), dense[right] * (dense[left] > 0))


def test_normalizing_a_scaled_matrix_leaves_the_original_unchanged():
    rows = csr_array(([1.0, 2.0], [1, 0], [0, 2]), shape=(1, 2))
    normalize_rows(scale_columns(rows, np.ones(2)))
    assert rows.toarray().tolist() == [[2, 1]]
