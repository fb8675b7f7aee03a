"""The spelling of a table's tokens and values, as arrays that can be compared in bulk."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from perc.auto.encoding.dates import count_days
from perc.auto.encoding.hashing import GOLDEN_RATIO, HashArray, read_prefixes
from perc.auto.encoding.roles import DATE_ROLES, QUANTITY_ROLES, Role
from perc.auto.encoding.table import EncodedTable
from perc.auto.encoding.tokens import classify_tokens
from perc.model.arrays import IntArray, expand_runs
from perc.model.columns import TEXT_TYPE, TextColumn

MAX_ALIGNED_TOKENS = 16  # of a value; later tokens count only in its TF-IDF vectors
MAX_EDITED_CHARACTERS = 64
NUMERIC_ROLES = DATE_ROLES | QUANTITY_ROLES | {Role.YEAR}
_SPACE = ord(" ")


class Vocabulary:
    """Token 0 is empty, and pads the shorter values."""

    def __init__(self, tokens: pa.Array) -> None:
        strings = TextColumn(tokens).tolist()
        self.kinds = classify_tokens(tokens)
        # A prefix test is a mask and a comparison.
        self.prefixes, lengths = read_prefixes(tokens)
        self.lengths = lengths.astype(np.int16)
        self.signatures = compute_signatures(strings)
        self.trigram_hashes, self.trigrams = count_trigrams(strings)


class ValueTable:
    """Value 0 is the blank."""

    def __init__(self, table: EncodedTable, vocabulary: Vocabulary) -> None:
        tokens, offsets = table.value_tokens.values.to_numpy(), table.value_tokens.offsets
        words = pa.LargeListArray.from_arrays(offsets, table.tokens.take(tokens))
        strings = pc.utf8_slice_codeunits(_join_words(words, ""), 0, MAX_EDITED_CHARACTERS)
        self.strings, self.lengths = (
            strings.to_numpy(zero_copy_only=False),
            pc.utf8_length(strings).to_numpy(),
        )
        self.token_counts = np.diff(offsets)
        self.signatures = combine_signatures(table, vocabulary.signatures)
        self.numbers = np.full(len(strings), np.nan)
        for field, value_index in zip(table.fields, table.value_index, strict=True):
            if field.role in NUMERIC_ROLES:
                values = np.flatnonzero(np.bincount(value_index))
                parse = _parse_days if field.role in DATE_ROLES else _parse_number
                self.numbers[values] = [*map(parse, TextColumn(_join_words(words.take(values), " ")))]

        value, position = expand_runs(self.token_counts)
        is_aligned = position < MAX_ALIGNED_TOKENS
        self.tokens = np.zeros((position[is_aligned].max(initial=0) + 1, len(strings)), np.int32)
        self.tokens[position[is_aligned], value[is_aligned]] = tokens[is_aligned]


def compute_signatures(tokens: list[str]) -> HashArray:
    """Return one bit for each bigram of each token. The bits that two share estimate their similarity."""
    starts, bigrams = _list_ngrams(tokens, 2)
    bits = np.uint64(1) << (bigrams * GOLDEN_RATIO >> np.uint64(58))
    signatures: HashArray = np.bitwise_or.reduceat(bits, starts[:-1])
    signatures[bigrams[starts[:-1]] == _SPACE << 21 | _SPACE] = 0  # the empty token
    return signatures


def combine_signatures(table: EncodedTable, token_signatures: HashArray) -> HashArray:
    """Return the signature of each value of `table`: the union of its tokens' signatures."""
    tokens, offsets = table.value_tokens.values.to_numpy(), table.value_tokens.offsets.to_numpy()
    return np.append(np.uint64(0), np.bitwise_or.reduceat(token_signatures[tokens], offsets[1:-1]))


def count_trigrams(tokens: list[str]) -> tuple[HashArray, csr_array]:
    """Return the sorted codes of the distinct trigrams, and a matrix that counts them in each token."""
    starts, trigrams = _list_ngrams(tokens, 3)
    encoded = pa.array(trigrams).dictionary_encode()  # hashing, since few are distinct
    codes, rank = np.unique(encoded.dictionary, return_inverse=True)
    column = rank[encoded.indices.to_numpy()]
    counts = csr_array(
        (np.ones(len(column), np.float32), column.astype(np.int32), starts.astype(np.int32)),
        shape=(len(tokens), len(codes)),
    )
    return codes, counts


def _list_ngrams(tokens: list[str], width: int) -> tuple[IntArray, HashArray]:
    """Return where each token's n-grams start, then their codes. A token has a space at each end."""
    characters = np.frombuffer(f" {' '.join(tokens)} ".encode("utf-32-le"), np.uint32).astype(np.uint64)
    spaces = np.flatnonzero(characters == _SPACE)
    bigrams = characters[:-1] | characters[1:] << np.uint64(21)
    if width == 2:
        return spaces, bigrams
    trigrams = bigrams[:-1] | characters[2:] << np.uint64(42)
    return spaces - np.arange(len(spaces)), trigrams[characters[1:-1] != _SPACE]


def _join_words(words: pa.LargeListArray, separator: str) -> pa.Array:
    return pc.binary_join(words, pa.scalar(separator, TEXT_TYPE))


def _parse_days(value: str) -> float:
    return count_days(value) if len(value) >= 8 and value[:8].isdecimal() else np.nan


def _parse_number(value: str) -> float:
    return float(value) if value.removeprefix("-").replace(".", "", 1).isdecimal() else np.nan
