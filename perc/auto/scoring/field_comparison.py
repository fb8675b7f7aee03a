"""Compares pairs of groups field by field. Each distinct pair of values is described once."""

from typing import NamedTuple

import numpy as np

from perc.auto.encoding.hashing import HashArray
from perc.auto.encoding.profiles import Profiles
from perc.auto.encoding.roles import Role
from perc.auto.scoring.token_alignment import compare_signatures
from perc.auto.scoring.value_features import VALUE_FEATURES, compare_values
from perc.model.arrays import BoolArray, FloatArray, IndexArray, IntArray, encode_pairs
from perc.model.sorting import factorize_integers

_SWAP_MARGIN = 0.4  # by which the crosswise similarity of two names must exceed the straight one


class FieldComparison(NamedTuple):
    """A blank is no evidence, so only the pairs in which both sides fill the field appear."""

    pairs: IntArray
    value_pair: IntArray  # for each of `pairs`, its column in `features`
    features: FloatArray  # `VALUE_FEATURES` by row
    is_minority: BoolArray  # for each of `pairs`: a compared value is not its group's commonest

    def get_feature(self, name: str) -> FloatArray:
        """Return the feature called `name` for each of `pairs`."""
        return np.take(self.features[VALUE_FEATURES.index(name), :], self.value_pair)

    def select_pairs(self, is_selected: BoolArray) -> "FieldComparison":
        """Return the comparison of the pairs that `is_selected` marks. They keep their numbers."""
        kept = np.flatnonzero(is_selected[self.pairs])
        return FieldComparison(self.pairs[kept], self.value_pair[kept], self.features, self.is_minority[kept])


def compare_fields(
    profiles: Profiles, left: IntArray, right: IntArray
) -> tuple[list[FieldComparison], BoolArray]:
    """Return a comparison for each field, and for each pair whether given and family name are swapped."""
    signatures = profiles.values.signatures
    roles = [field.role for field in profiles.fields]
    top_values = [field.top_values for field in profiles.groups.fields]
    counterparts: dict[Role, IndexArray] = {}
    is_swapped = np.zeros(len(left), bool)
    if Role.GIVEN_NAME in roles and Role.FAMILY_NAME in roles:
        given, family = (top_values[roles.index(role)][0] for role in (Role.GIVEN_NAME, Role.FAMILY_NAME))
        counterparts = {Role.GIVEN_NAME: family, Role.FAMILY_NAME: given}
        is_swapped = _detect_swaps(signatures[np.stack([given, family])], left, right)

    parts, keys = [], []
    for role, values in zip(roles, top_values, strict=True):
        left_values, right_values = values.take(left, axis=1), values.take(right, axis=1)
        if role in counterparts:
            swapped = np.flatnonzero(is_swapped)
            right_values[:, swapped] = 0
            right_values[0, swapped] = counterparts[role][right[swapped]]
        pairs = np.flatnonzero((left_values[0] > 0) & (right_values[0] > 0))
        closest_left, closest_right, is_minority = _choose_closest(
            signatures, left_values.take(pairs, axis=1), right_values.take(pairs, axis=1)
        )
        pair_keys = encode_pairs(closest_left, closest_right, len(signatures))
        distinct, value_pair = factorize_integers(pair_keys)
        parts.append((pairs, value_pair, is_minority))
        keys.append(distinct)

    ends = np.cumsum([*map(len, keys)]).tolist()
    columns = [*map(slice, [0, *ends], ends)]
    value_pairs = np.divmod(np.concatenate(keys), len(signatures))
    features = compare_values(profiles, [*zip(roles, columns, strict=True)], *value_pairs)
    return [
        FieldComparison(pairs, value_pair, features[:, own_columns], is_minority)
        for (pairs, value_pair, is_minority), own_columns in zip(parts, columns, strict=True)
    ], is_swapped


def _detect_swaps(names: HashArray, left: IntArray, right: IntArray) -> BoolArray:
    """`names` has a row of signatures of given names, and one of family names."""
    left_names, right_names = names.take(left, axis=1), names.take(right, axis=1)
    straight, crosswise = (
        (compare_signatures(left_names, others) ** 2).sum(axis=0)
        for others in (right_names, right_names[::-1])
    )
    is_swapped: BoolArray = crosswise > straight + _SWAP_MARGIN
    return is_swapped


def _choose_closest(
    signatures: HashArray, left_values: IndexArray, right_values: IndexArray
) -> tuple[IndexArray, IndexArray, BoolArray]:
    """Of the values that two groups hold, return the two most alike, and whether either is a rarer one."""
    rank_count, pair_count = left_values.shape
    is_minority = np.zeros(pair_count, bool)
    if rank_count > 1:
        has_choice = (left_values[1] > 0) | (right_values[1] > 0)
        mixed = np.flatnonzero(has_choice & (left_values[0] != right_values[0]))
        left, right = left_values.take(mixed, axis=1)[:, None], right_values.take(mixed, axis=1)
        similarity = compare_signatures(signatures[left], signatures[right]) + ((left == right) & (left > 0))
        best = similarity.reshape(rank_count**2, -1).argmax(axis=0)
        left_values[0, mixed] = left_values[best // rank_count, mixed]
        right_values[0, mixed] = right_values[best % rank_count, mixed]
        is_minority[mixed] = best > 0
    return left_values[0], right_values[0], is_minority
