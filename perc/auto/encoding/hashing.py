"""Hashes Arrow strings in bulk. A string has the same hash in every process."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from perc.model.arrays import IntArray, expand_runs
from perc.model.executor import split_range

HashArray = NDArray[np.uint64]

GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # 2**64 / phi: its multiples are evenly spread
PREFIX_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
_STRINGS_PER_BATCH = 16_384


def hash_strings(strings: pa.Array) -> HashArray:
    """Return a 64-bit hash of each of `strings`, a `large_string` array without nulls."""
    batches = split_range(len(strings), _STRINGS_PER_BATCH)
    return np.concatenate([_hash_batch(strings[batch]) for batch in batches])


def mix_bits(numbers: HashArray) -> HashArray:
    """Apply SplitMix64's finaliser, a bijection in which each input bit affects every output bit."""
    numbers = (numbers ^ numbers >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ numbers >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return numbers ^ numbers >> np.uint64(31)


def read_prefixes(strings: pa.Array) -> tuple[HashArray, IntArray]:
    """Return the first eight bytes of each string as one number, and each string's length in bytes."""
    words, starts, lengths = _view_words(strings)
    return words[starts] & PREFIX_MASKS[lengths.clip(max=8)], lengths


def _hash_batch(strings: pa.Array) -> HashArray:
    words, starts, lengths = _view_words(strings)
    word_counts = lengths // 8 + 1
    string, position = expand_runs(word_counts)
    content = words[starts[string] + 8 * position]
    ends = word_counts.cumsum()
    content[ends - 1] &= PREFIX_MASKS[lengths % 8]
    salts = mix_bits(np.arange(1, word_counts.max(initial=0) + 1, dtype=np.uint64))
    totals = np.append(np.uint64(0), mix_bits(content ^ salts[position]).cumsum())
    return mix_bits(totals[ends] - totals[ends - word_counts] + lengths.astype(np.uint64))


def _view_words(strings: pa.Array) -> tuple[HashArray, IntArray, IntArray]:
    """Return the eight-byte word at each byte offset of `strings`, then each string's offset and length."""
    _, offset_buffer, data = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(strings) + 1, 8 * strings.offset)
    padded = b"".join([memoryview(data)[offsets[0] : offsets[-1]], bytes(8)])
    words: HashArray = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    return words, offsets[:-1] - offsets[0], np.diff(offsets)
