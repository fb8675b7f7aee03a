"""Weighs the tokens and values of some groups by their frequencies in the whole table."""

import numpy as np
from scipy.sparse import csr_array

from perc.auto.encoding.frequencies import Frequencies
from perc.auto.encoding.grouping import GroupedTable
from perc.auto.encoding.vocabulary import ValueTable, Vocabulary
from perc.model.arrays import FloatArray
from perc.model.sparse import normalize_rows, scale_columns


class Profiles:
    def __init__(self, groups: GroupedTable, frequencies: Frequencies) -> None:
        table = groups.table
        self.groups, self.fields, self.frequencies = groups, table.fields, frequencies
        self.group_count, self.max_information = groups.group_count, frequencies.max_information
        self.vocabulary = vocabulary = Vocabulary(table.tokens)
        self.values = ValueTable(table, vocabulary)
        self.token_counts = frequencies.tokens.get_counts(table.token_hashes)
        self.token_idf = frequencies.compute_idf(self.token_counts)
        self.token_idf[0] = 0
        self.trigram_idf = frequencies.compute_idf(frequencies.trigrams.get_counts(vocabulary.trigram_hashes))

        words = table.build_word_matrix()
        self.value_counts = frequencies.values.get_counts(table.value_hashes)
        self.information = measure_information(frequencies, words, self.token_idf, self.value_counts)
        # TF-IDF vectors of the values, with unit rows.
        self.value_words = normalize_rows(scale_columns(words, self.token_idf))
        self.value_trigrams = normalize_rows(scale_columns(words @ vocabulary.trigrams, self.trigram_idf))

    def build_vectors(self, weights: FloatArray) -> tuple[csr_array, csr_array]:
        """Return each group's word and trigram vectors over all fields, so misplaced text still counts."""
        mixture = scale_columns(self.groups.build_share_matrix(weights), np.sqrt(self.information + 0.01))
        return normalize_rows(mixture @ self.value_words), normalize_rows(mixture @ self.value_trigrams)


def measure_information(
    frequencies: Frequencies, words: csr_array, token_idf: FloatArray, value_counts: FloatArray
) -> FloatArray:
    """Return how far each value narrows down the group, from 0 to 1. `words` has a row for each value."""
    idf: FloatArray = np.minimum(words @ token_idf, frequencies.compute_idf(value_counts))
    return idf / frequencies.max_information
