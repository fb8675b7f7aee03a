"""An inverted index of seed clusters, which records from outside the table can query."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix, hstack, vstack
from sparse_dot_topn import sp_matmul_topn

from perc.auto.blocking.neighbours import prune_query_terms
from perc.auto.encoding.frequencies import TOKENS_PER_CHUNK, Frequencies, FrequencyTable
from perc.auto.encoding.hashing import mix_bits
from perc.auto.encoding.table import EncodedTable
from perc.auto.encoding.vocabulary import count_trigrams
from perc.auto.parameters import PARAMETERS
from perc.model.arrays import FloatArray, IndexArray, IntArray, expand_runs
from perc.model.columns import TextColumn
from perc.model.executor import TaskRunner, split_range
from perc.model.sorting import argsort_integers, factorize_integers, sort_distinct
from perc.model.sparse import normalize_rows, scale_columns


class TermVectors(NamedTuple):
    vectors: csr_array  # a unit row for each group
    terms: NDArray[np.uint32]  # the hash of each column


class CandidateIndex(NamedTuple):
    """Postings, sorted by term."""

    terms: NDArray[np.uint32]
    labels: IndexArray
    weights: NDArray[np.float16]

    @classmethod
    def build(cls, groups: TermVectors, labels: IntArray) -> "CandidateIndex":
        """Index each of `groups` under its entry in `labels`."""
        order = argsort_integers(groups.terms)
        postings = groups.vectors.T.tocsr()[order]
        terms = groups.terms[order].repeat(np.diff(postings.indptr))
        return cls(terms, labels.astype(np.int32)[postings.indices], postings.data.astype(np.float16))

    def relabel(self, new_labels: IntArray) -> "CandidateIndex":
        """Replace each label by its entry in `new_labels`, or remove its postings if that is -1."""
        labels = new_labels.astype(np.int32)[self.labels]
        is_kept = labels >= 0
        return CandidateIndex(self.terms[is_kept], labels[is_kept], self.weights[is_kept])

    def merge(self, other: "CandidateIndex") -> "CandidateIndex":
        positions = np.searchsorted(self.terms, other.terms)
        return CandidateIndex(
            np.insert(self.terms, positions, other.terms),
            np.insert(self.labels, positions, other.labels),
            np.insert(self.weights, positions, other.weights),
        )

    def query(self, queries: TermVectors, limit: int) -> IntArray:
        """Return the sorted labels that are among the `limit` most similar to any of `queries`."""
        starts = np.searchsorted(self.terms, queries.terms)
        lengths = np.searchsorted(self.terms, queries.terms, "right") - starts
        vectors = prune_query_terms(queries.vectors, lengths, PARAMETERS.max_postings_per_lookup)
        lengths[np.bincount(vectors.indices, minlength=len(lengths)) == 0] = 0
        term, offset = expand_runs(lengths)
        entries = starts[term] + offset
        labels, column = factorize_integers(self.labels[entries])
        postings = csr_matrix(
            (self.weights[entries].astype(np.float32), column, np.append(0, lengths.cumsum())),
            shape=(len(lengths), len(labels)),
        )
        found: IntArray = labels[np.unique(sp_matmul_topn(csr_matrix(vectors), postings, limit).indices)]
        return found


def build_term_vectors(
    table: EncodedTable, presence: csr_array, frequencies: Frequencies, runner: TaskRunner
) -> TermVectors:
    """Return TF-IDF vectors over the tokens of `presence` and, to allow for typos, their rare trigrams."""
    chunks = split_range(len(table.tokens), TOKENS_PER_CHUNK)
    parts = [*runner.map(_list_rare_trigrams, (table.tokens, frequencies.trigrams), chunks)]
    codes = sort_distinct(np.concatenate([own_codes for own_codes, _ in parts]))
    blocks = [
        csr_array(
            (counts.data, np.searchsorted(codes, own_codes).astype(np.int32)[counts.indices], counts.indptr),
            shape=(counts.shape[0], len(codes)),
        )
        for own_codes, counts in parts
    ]
    trigram_counts = presence @ vstack(blocks, "csr")
    weights: FloatArray = np.append(
        frequencies.compute_idf(frequencies.tokens.get_counts(table.token_hashes)),
        frequencies.compute_idf(frequencies.trigrams.get_counts(codes)) * PARAMETERS.lookup_trigram_weight,
    )
    vectors = normalize_rows(scale_columns(hstack([presence, trigram_counts], "csr"), weights))
    return TermVectors(vectors, np.append(table.token_hashes, mix_bits(codes)).astype(np.uint32))


def _list_rare_trigrams(
    shared: tuple[pa.Array, FrequencyTable], chunk: slice
) -> tuple[NDArray[np.uint64], csr_array]:
    tokens, frequencies = shared
    codes, trigrams = count_trigrams(TextColumn(tokens[chunk]).tolist())
    is_rare = frequencies.get_counts(codes) <= PARAMETERS.max_indexed_trigram_count
    return codes[is_rare], trigrams[:, is_rare]
