"""Chooses the pairs that are worth comparing."""

import numpy as np
from scipy.sparse import csr_array, hstack

from perc.auto.blocking.neighbours import find_neighbours
from perc.auto.encoding.profiles import Profiles
from perc.auto.encoding.roles import Role
from perc.auto.parameters import PARAMETERS
from perc.model.arrays import IntArray, encode_pairs
from perc.model.inputs import sources_can_match
from perc.model.sorting import argsort_integers, sort_distinct

_NAME_ROLES = (Role.ORGANISATION, Role.NAME)
_KEY_ROLES = (Role.IDENTIFIER, Role.EMAIL, Role.PHONE)


def generate_candidates(
    profiles: Profiles, vectors: tuple[csr_array, csr_array], sources: IntArray, neighbour_count: int
) -> IntArray:
    """Return sorted pairs of groups, as a row of left and a row of right groups."""
    affordable_count = PARAMETERS.postings_budget / profiles.frequencies.entity_count
    max_postings = max(PARAMETERS.min_postings_per_query, affordable_count)
    keys = [find_neighbours(hstack(vectors, "csr"), sources, neighbour_count, max_postings)]
    for field, field_values in zip(profiles.fields, profiles.groups.fields, strict=True):
        values = field_values.top_values[0]
        # The other fields of an organisation's rows may have nothing in common, and drown out its name.
        is_name = field.is_subject and field.role in _NAME_ROLES and len(profiles.fields) > 1
        if is_name:
            names = profiles.value_trigrams[values]
            name_count = (
                neighbour_count * PARAMETERS.name_neighbour_count // PARAMETERS.record_neighbour_count
            )
            keys.append(find_neighbours(names, sources, name_count, max_postings))
        if is_name or field.role in _KEY_ROLES:
            keys.append(_chain_equal_values(values))
    left, right = np.divmod(sort_distinct(np.concatenate(keys)), profiles.group_count)
    is_allowed = (left != right) & sources_can_match(sources[left], sources[right])
    return np.stack([left[is_allowed], right[is_allowed]])


def _chain_equal_values(values: IntArray) -> IntArray:
    """Return keys that connect all groups with one value, at a cost linear in their number."""
    order = argsort_integers(values)
    order = order[values[order] > 0]
    is_equal = values[order[:-1]] == values[order[1:]]
    return encode_pairs(order[:-1][is_equal], order[1:][is_equal], len(values))
