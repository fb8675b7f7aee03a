"""Text similarity that is independent of the engine's, so that an audit does not share its errors."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from perc.model.arrays import FloatArray, IntArray
from perc.model.cells import find_readable
from perc.model.columns import TEXT_TYPE, TextColumn
from perc.model.sparse import compute_row_products, normalize_rows

MAX_CELL_LENGTH = 150
NEIGHBOUR_COUNT = 12
MAX_SEARCH_PRODUCTS = 3e8  # the most frequent trigrams are pruned from the search to stay below this

_PUNCTUATION = r"[^\pL\pN\pZ\s_]"


class TextSimilarity:
    """Cosine similarity of records, and of clusters, by TF-IDF on character trigrams."""

    def __init__(self, fields: Mapping[str, Sequence[str]], cluster_of: IntArray) -> None:
        from sklearn.feature_extraction.text import TfidfTransformer

        record_count = len(cluster_of)
        trigrams = _mark_trigrams([*map(TextColumn, fields.values())], record_count)
        self._records = normalize_rows(sparse.csr_array(TfidfTransformer(norm=None).fit_transform(trigrams)))
        self.has_text = bool(2 * np.count_nonzero(np.diff(trigrams.indptr)) > record_count)
        entries = cluster_of.astype(np.int32), np.arange(record_count, dtype=np.int32)
        members = sparse.csr_array((np.ones(record_count, np.float32), entries))
        self._clusters = normalize_rows(members @ self._records)

    def compare_records(self, left: IntArray, right: IntArray) -> FloatArray:
        return compute_row_products(self._records, left, right)

    def compare_clusters(self, left: IntArray, right: IntArray) -> FloatArray:
        return compute_row_products(self._clusters, left, right)

    def find_neighbours(self) -> tuple[IntArray, IntArray]:
        """Return pairs of each cluster with its NEIGHBOUR_COUNT most similar clusters."""
        from sparse_dot_topn import sp_matmul_topn

        document_frequency = np.bincount(self._clusters.indices, minlength=self._clusters.shape[1])
        rarest = np.argsort(document_frequency, kind="stable")
        kept_terms = rarest[np.cumsum(document_frequency[rarest] ** 2) <= MAX_SEARCH_PRODUCTS]
        index = sparse.csr_matrix(self._clusters[:, kept_terms])
        nearest = sp_matmul_topn(index, index.T.tocsr(), NEIGHBOUR_COUNT + 1).tocoo()
        return nearest.row.astype(np.int64), nearest.col.astype(np.int64)


def _mark_trigrams(columns: list[TextColumn], record_count: int) -> sparse.csr_array:
    """Return a 1 for each hashed trigram of each record. Each distinct word is split only once."""
    from sklearn.feature_extraction.text import HashingVectorizer

    lists = pa.chunked_array(map(_split_words, columns), pa.list_(TEXT_TYPE)).combine_chunks()
    distinct, word = TextColumn(lists.flatten()).factorize()
    record = lists.value_parent_indices().to_numpy() % record_count
    words = sparse.csr_array(
        (np.ones(len(word), np.float32), (record.astype(np.int32), word.astype(np.int32))),
        (record_count, len(distinct) + 1),
    )
    vectorizer = HashingVectorizer(
        analyzer="char_wb", ngram_range=(3, 3), norm=None, alternate_sign=False, dtype=np.float32
    )
    # The vectorizer refuses an empty list.
    trigrams = words @ vectorizer.transform([*distinct, ""])
    trigrams.data[:] = 1
    return trigrams


def _split_words(cells: TextColumn) -> pa.ListArray:
    texts = pc.utf8_slice_codeunits(
        pc.if_else(find_readable(cells.array), cells.array, ""), 0, MAX_CELL_LENGTH
    )
    return pc.utf8_split_whitespace(pc.replace_substring_regex(texts, _PUNCTUATION, ""))
