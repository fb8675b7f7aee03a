"""Aligns the tokens of two values, to tell a typo or an omission from a different word or number."""

import numpy as np
from numpy.typing import NDArray

from perc.auto.encoding.hashing import PREFIX_MASKS, HashArray
from perc.auto.encoding.profiles import Profiles
from perc.auto.encoding.tokens import TokenKind
from perc.auto.scoring.ranking import sort_sides
from perc.model.arrays import FloatArray, IntArray

ALIGNMENT_FEATURES = (
    *("min_coverage", "max_coverage", "shared_information", "min_unmatched", "max_unmatched"),
    *("min_worst_unmatched", "max_worst_unmatched", "rarest_shared", "substituted_count", "first_token"),
    *("number_shared", "number_conflict", "number_extra", "code_shared", "code_conflict", "code_extra"),
    *("mark_conflict", "mark_extra", "digit_similarity"),
)
_CELLS_PER_CHUNK = 200_000  # token pairs; keeps the temporary arrays in the CPU cache
_WIDTHS = np.array([1, 2, 3, 4, 6, 8, 12, 16])


def align_tokens(profiles: Profiles, left: IntArray, right: IntArray, features: FloatArray) -> None:
    """Write `ALIGNMENT_FEATURES` into the rows of `features`, a column for each `left` and `right` value."""
    values, sides = profiles.values, np.stack([left, right])
    token_count = values.token_counts[sides].max(axis=0)
    bucket = np.searchsorted(_WIDTHS, token_count.clip(max=_WIDTHS[-1]))
    for index in np.flatnonzero(np.bincount(bucket)):
        pairs, width = np.flatnonzero(bucket == index), _WIDTHS[index]
        for chunk in np.array_split(pairs, 1 + len(pairs) * (width**2 + 8) // _CELLS_PER_CHUNK):
            tokens = np.stack([values.tokens[:width].take(side[chunk], axis=1) for side in sides])
            features[:, chunk] = _describe_alignment(profiles, tokens.astype(np.int64))


def compare_signatures(left: HashArray, right: HashArray) -> FloatArray:
    """Return the Dice coefficient of two bigram signatures. The arguments broadcast."""
    total = np.bitwise_count(left) + np.bitwise_count(right)
    similarity: FloatArray = np.bitwise_count(left & right) * np.float32(2) / np.maximum(total, 1)
    return similarity


def _describe_alignment(profiles: Profiles, tokens: IntArray) -> FloatArray:
    """`tokens` has the axes side, position and pair, as have the arrays derived from it."""
    kinds, is_present = profiles.vocabulary.kinds[tokens], tokens > 0
    is_shared = np.logical_and(_reduce_to_sides(tokens[0, :, None] == tokens[1]), is_present)
    score, digit_similarity = _match_inexactly(profiles, np.where(is_shared, 0, tokens))
    score[is_shared] = 1
    idf = profiles.token_idf[tokens] / profiles.max_information
    matched, unmatched = (idf * score).sum(axis=1), idf * (1 - score)
    is_unmatched = is_present & (score < 0.5)
    coverage = matched / (idf.sum(axis=1) + 1e-6)
    total_unmatched, worst_unmatched = np.log1p(unmatched.sum(axis=1)), unmatched.max(axis=1)
    log_counts = np.log(profiles.token_counts[tokens])
    features = [
        *sort_sides(coverage),
        np.log1p(matched.min(axis=0)),
        *sort_sides(total_unmatched),
        *sort_sides(worst_unmatched),
        1 / (1 + np.where(is_shared[0], log_counts[0], np.inf).min(axis=0)),
        # A differing word that other records also use is a real word, not a typo.
        (log_counts * ~is_shared).max(axis=1).min(axis=0).clip(max=3) / 3,
        score[:, 0].min(axis=0),
    ]
    for kind in (TokenKind.NUMBER, TokenKind.CODE, TokenKind.MARK):
        is_kind = kinds == kind
        has_unmatched = (is_unmatched & is_kind).any(axis=1)
        if kind is not TokenKind.MARK:
            features.append((idf * score * is_kind).max(axis=(0, 1)))
        features += [has_unmatched.all(axis=0), has_unmatched.any(axis=0)]
    return np.array([*features, digit_similarity], np.float32)


def _match_inexactly(profiles: Profiles, tokens: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return each token's best match among the other side's, and how alike their closest digits are."""
    vocabulary = profiles.vocabulary
    kinds, lengths = vocabulary.kinds[tokens], vocabulary.lengths[tokens]
    signatures, prefixes = vocabulary.signatures[tokens], vocabulary.prefixes[tokens]
    similarity = compare_signatures(signatures[0, :, None], signatures[1])
    is_word = kinds == TokenKind.WORD
    has_digits = (kinds == TokenKind.NUMBER) | (kinds == TokenKind.CODE)
    typo = ((similarity - 0.35) * 2).clip(0, 0.9) * (is_word[0, :, None] & is_word[1])

    # An initial, an abbreviation, or a model number without its colour suffix. Never 25 for 250.
    is_stem = (tokens > 0) & np.where(has_digits, lengths >= 5, is_word | (lengths == 1)) & (lengths <= 8)
    is_extensible = (is_word & (lengths > 2)) | (kinds == TokenKind.CODE)
    masks = PREFIX_MASKS[lengths.clip(max=8)]
    difference = prefixes[0, :, None] ^ prefixes[1]
    is_prefix = ((difference & masks[0, :, None]) == 0) & is_stem[0, :, None] & is_extensible[1]
    is_prefix |= ((difference & masks[1]) == 0) & is_stem[1] & is_extensible[0, :, None]
    score = _reduce_to_sides(np.maximum(typo, is_prefix * np.float32(0.7)))
    return score, (similarity * (has_digits[0, :, None] & has_digits[1])).max(axis=(0, 1))


def _reduce_to_sides(matrix: NDArray[np.generic]) -> FloatArray:
    """From the axes left position, right position and pair, to each token's maximum over the other side."""
    return np.stack([matrix.max(axis=1), matrix.max(axis=0)])
