"""Describes how two values of one field agree or conflict, as their type deserves."""

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from perc.auto.encoding.dates import DAYS_PER_YEAR
from perc.auto.encoding.profiles import Profiles
from perc.auto.encoding.roles import DATE_ROLES, Role
from perc.auto.encoding.vocabulary import NUMERIC_ROLES
from perc.auto.scoring.equivalences import EQUIVALENCES
from perc.auto.scoring.ranking import sort_sides
from perc.auto.scoring.token_alignment import ALIGNMENT_FEATURES, align_tokens
from perc.model.arrays import FloatArray, IntArray
from perc.model.executor import split_range
from perc.model.sparse import compute_row_products

VALUE_FEATURES = (
    *("similarity", "equal", "equivalent", "edit_similarity", "one_edit", "two_edits", "trigram_similarity"),
    *("min_information", "max_information", "min_count", "max_count", "length", "length_ratio"),
    *("closeness", "opposite_sign", "is_rounded"),
    *ALIGNMENT_FEATURES,
)
_PAIRS_PER_CHUNK = 20_000  # keeps the lists of strings in the CPU cache
_NUMBER_ROWS = slice(VALUE_FEATURES.index("closeness"), VALUE_FEATURES.index("is_rounded") + 1)


def compare_values(
    profiles: Profiles, fields: list[tuple[Role, slice]], left: IntArray, right: IntArray
) -> FloatArray:
    """Return `VALUE_FEATURES` by row, with a column for each pair of `left` and `right` values.

    `fields` gives each field's role, and its range of those pairs.
    """
    values, sides = profiles.values, np.stack([left, right])
    features = np.zeros((len(VALUE_FEATURES), len(left)), np.float32)
    row = dict(zip(VALUE_FEATURES, features, strict=True))
    distance, unequal = np.zeros(len(left), np.float32), np.flatnonzero(left != right)
    row["equal"][:] = row["trigram_similarity"][:] = left == right
    if len(unequal):
        distance[unequal] = _compute_edit_distances(values.strings, sides.take(unequal, axis=1))
        trigram_similarity = compute_row_products(profiles.value_trigrams, left[unequal], right[unequal])
        row["trigram_similarity"][unequal] = trigram_similarity
    for role, columns in fields:
        if role in EQUIVALENCES:
            own = unequal[slice(*np.searchsorted(unequal, [columns.start, columns.stop]))]
            row["equivalent"][own] = EQUIVALENCES[role].compare_pairs(values.strings, sides[:, own])
        if role in NUMERIC_ROLES:
            features[_NUMBER_ROWS, columns] = _compare_numbers(role, values.numbers[sides[:, columns]])
    shorter, longer = sort_sides(values.lengths.clip(1).astype(np.float32)[sides])
    row["edit_similarity"][:] = 1 - distance / longer
    row["one_edit"][:], row["two_edits"][:] = distance <= 1, distance <= 2
    row["length"][:], row["length_ratio"][:] = np.log(shorter) / 3, shorter / longer
    row["min_information"][:], row["max_information"][:] = sort_sides(profiles.information[sides])
    log_counts = np.log(profiles.value_counts).clip(max=5) / 3
    row["min_count"][:], row["max_count"][:] = sort_sides(log_counts[sides])
    align_tokens(profiles, left, right, features[-len(ALIGNMENT_FEATURES) :])
    coverage = (row["min_coverage"] + row["max_coverage"]) / 2
    spelling = (row["edit_similarity"] + row["trigram_similarity"] + coverage) / 3
    row["similarity"][:] = np.maximum(spelling, 0.85 * row["equivalent"])
    return features


def _compute_edit_distances(strings: NDArray[np.object_], sides: IntArray) -> IntArray:
    chunks = split_range(sides.shape[1], _PAIRS_PER_CHUNK)
    return np.concatenate(
        [cpdist(*strings[sides[:, chunk]].tolist(), scorer=OSA.distance) for chunk in chunks]
    )


def _compare_numbers(role: Role, numbers: FloatArray) -> FloatArray:
    """Return how close two numbers are, from 0 to 1 on a log scale, then two flags of `VALUE_FEATURES`."""
    difference = abs(numbers[0] - numbers[1])
    if role in DATE_ROLES or role is Role.YEAR:
        closeness = 1 - np.log1p(difference * (DAYS_PER_YEAR if role is Role.YEAR else 1)) / np.log(20_000)
    elif role is Role.COORDINATE:
        closeness = 1 - np.log1p(1000 * difference) / np.log(10_000)
    else:
        closeness = 1 - np.log1p(200 * difference / (abs(numbers).max(axis=0) + 1e-9)) / np.log(200)
    # 1 January stands in for an unknown day, and 0 for an unknown amount.
    is_rounded = (numbers % (DAYS_PER_YEAR if role in DATE_ROLES else 10) == 0).any(axis=0)
    return np.array([np.nan_to_num(closeness).clip(0), np.sign(numbers).prod(axis=0) < 0, is_rounded])
