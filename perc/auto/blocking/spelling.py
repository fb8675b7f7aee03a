"""Finds the common word that a rare one is likely a typo of, by symmetric deletion."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perc.auto.encoding.hashing import GOLDEN_RATIO, HashArray
from perc.auto.parameters import PARAMETERS
from perc.model.arrays import IntArray, expand_runs, find_sorted
from perc.model.executor import TaskRunner, split_range

_WORDS_PER_CHUNK = 100_000
_INVERSE_BASE = np.uint64(pow(int(GOLDEN_RATIO), -1, 2**64))


def correct_spelling(tokens: pa.Array, counts: IntArray, runner: TaskRunner) -> IntArray:
    """Return for each of `tokens` its own index, or that of a far commoner word about one edit away."""
    is_word = np.asarray(pc.utf8_is_alpha(tokens)) & (
        pc.utf8_length(tokens).to_numpy() >= PARAMETERS.min_corrected_length
    )
    common = np.flatnonzero(is_word & (counts >= PARAMETERS.min_correction_ratio))
    common = common[np.argsort(-counts[common], kind="stable")]
    hashes, ranks = _hash_deletions(tokens.take(common))
    order = np.lexsort((ranks, hashes))
    rare = np.flatnonzero(is_word & (counts <= PARAMETERS.max_corrected_count))
    shared = tokens.take(rare), hashes[order], ranks[order]
    best = np.concatenate([*runner.map(_find_best_ranks, shared, split_range(len(rare), _WORDS_PER_CHUNK))])
    rare, corrections = rare[best >= 0], common[best[best >= 0]]
    is_commoner = counts[corrections] >= PARAMETERS.min_correction_ratio * counts[rare]
    corrected = np.arange(len(tokens))
    corrected[rare[is_commoner]] = corrections[is_commoner]
    return corrected


def _find_best_ranks(shared: tuple[pa.Array, HashArray, IntArray], chunk: slice) -> IntArray:
    """Return for each word of `chunk` the least rank of a common word that shares a deletion, or -1."""
    words, common_hashes, ranks = shared
    hashes, word = _hash_deletions(words[chunk])
    index, best = find_sorted(common_hashes, hashes), np.full(chunk.stop - chunk.start, len(ranks))
    np.minimum.at(best, word[index >= 0], ranks[index[index >= 0]])
    return np.where(best < len(ranks), best, -1)


def _hash_deletions(words: pa.Array) -> tuple[HashArray, IntArray]:
    """Return polynomial hashes of `words`, whole and less each character, and the word of each hash."""
    # Each word ends in a zero, whose deletion leaves the word whole.
    text = "".join(f"{word}\0" for word in words.to_pylist())
    characters = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    lengths = pc.utf8_length(words).to_numpy() + 1
    word, position = expand_runs(lengths)
    terms = characters * (GOLDEN_RATIO ** np.arange(lengths.max(initial=0), dtype=np.uint64))[position]
    totals, ends = np.append(np.uint64(0), terms.cumsum()), lengths.cumsum()
    before, after = totals[:-1] - totals[ends - lengths][word], totals[ends][word] - totals[1:]
    return before + after * _INVERSE_BASE, word
