"""Recognises two different spellings of one value: a nickname, a transliteration, a swapped day and month."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

from perc.auto.encoding.names import load_formal_names
from perc.auto.encoding.roles import Role
from perc.model.arrays import FloatArray, IntArray, compact_indexes


class Equivalence(NamedTuple):
    compare: Callable[[str, str], float]
    list_keys: Callable[[str], Iterable[str]]  # `compare` is 0 for two values that share no key

    def compare_pairs(self, strings: NDArray[np.object_], sides: IntArray) -> FloatArray:
        """Return `compare` of each pair of `strings`. A Bloom filter of their keys spares most calls."""
        used, index = compact_indexes(sides, len(strings))
        left_bits, right_bits = np.fromiter(map(self._hash_keys, strings[used]), np.uint64)[index]
        related, scores = np.flatnonzero(left_bits & right_bits), np.zeros(sides.shape[1])
        scores[related] = [*map(self.compare, *strings[sides[:, related]])]
        return scores

    def _hash_keys(self, value: str) -> int:
        bits = 0
        for key in self.list_keys(value):
            bits |= 1 << hash(key) % 64
        return bits


def _transliterate(name: str) -> str:
    return anyascii(name).lower()


def _compare_scripts(left: str, right: str) -> float:
    """1 if one name is the other in Latin letters."""
    return left.isascii() != right.isascii() and _transliterate(left) == _transliterate(right)


def _compare_given_names(left: str, right: str) -> float:
    """1 for a name and its nickname, and less for two nicknames of one name."""
    formal_names = load_formal_names()
    if left not in formal_names or right not in formal_names:
        return _compare_scripts(left, right)
    if left in formal_names[right] or right in formal_names[left]:
        return 1
    return 0 if formal_names[left].isdisjoint(formal_names[right]) else 0.6


def _compare_phones(left: str, right: str) -> float:
    """1 if one number is the other with a country or area code."""
    return min(len(left), len(right)) >= 7 and (left.endswith(right) or right.endswith(left))


def _compare_dates(left: str, right: str) -> float:
    """1 if day and month are swapped, and less if one date has 1 January for an unknown day."""
    if left[:4] != right[:4]:
        return 0
    return 1 if left[4:8] == right[6:8] + right[4:6] else 0.6 * ("0101" in (left[4:8], right[4:8]))


_DATES = Equivalence(_compare_dates, lambda date: [date[:4]])
EQUIVALENCES = {
    Role.GIVEN_NAME: Equivalence(
        _compare_given_names, lambda name: [_transliterate(name), *load_formal_names().get(name, ())]
    ),
    Role.FAMILY_NAME: Equivalence(_compare_scripts, lambda name: [_transliterate(name)]),
    Role.PHONE: Equivalence(_compare_phones, lambda number: [number[-7:]]),
    Role.BIRTH_DATE: _DATES,
    Role.DATE: _DATES,
}
