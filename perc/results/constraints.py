"""Makes a clustering, and its match probabilities, satisfy the constraints and rules exactly."""

from collections.abc import Callable

import numpy as np

from perc.model.arrays import (
    BoolArray,
    IntArray,
    canonicalize_labels,
    encode_pairs,
    find_components,
    group_by_key,
)
from perc.model.disjoint_sets import ConstrainedSets
from perc.model.evidence import Constraints
from perc.model.inputs import Labels
from perc.model.rules import Rules, have_conflict, spread_values
from perc.model.strategy import MatchProbabilities

MAX_HOST_ATTEMPTS = 16  # keeps the cost linear when a cluster splits into many components


def apply_constraints(
    labels: Labels,
    constraints: Constraints,
    rules: Rules,
    get_probabilities_of: Callable[[IntArray], MatchProbabilities],
) -> Labels:
    """Merge the clusters that a must-link joins, then split those that contain a cannot-link.

    Other clusters are unchanged. `get_probabilities_of` is called only with the records of those that split.
    """
    if not constraints and rules.is_empty():
        return labels
    left, right, same = _to_arrays(constraints)
    grouped = np.flatnonzero(rules.groups != np.arange(len(labels)))
    labels = _merge_clusters(labels, np.r_[left[same], grouped], np.r_[right[same], rules.groups[grouped]])
    is_violated = have_conflict(rules.values, spread_values(labels, rules.values)).sum(axis=1) > 0
    is_violated[left[~same & (labels[left] == labels[right])]] = True
    if not is_violated.any():
        return labels
    is_split = np.isin(labels, labels[is_violated])
    return _split_clusters(
        labels, is_split, constraints, rules, get_probabilities_of(np.flatnonzero(is_split))
    )


def constrain_probabilities(
    probabilities: MatchProbabilities, constraints: Constraints, rules: Rules
) -> MatchProbabilities:
    """Set the probability of each pair that `constraints` and `rules` determine to 0 or 1.

    Adds the constrained pairs, and a pair from each record to the first of its `must_match` group.
    """
    if not constraints and rules.is_empty():
        return probabilities
    record_count = len(rules.groups)
    left, right, same = _to_arrays(constraints)
    groups = _merge_clusters(rules.groups, left[same], right[same])
    separated_keys = encode_pairs(groups[left[~same]], groups[right[~same]], record_count)
    grouped_records = np.flatnonzero(rules.groups != np.arange(record_count))
    required_left, required_right = np.r_[left, grouped_records], np.r_[right, rules.groups[grouped_records]]
    nearby = probabilities.take(np.isin(probabilities.left, np.r_[required_left, required_right]))
    added_keys = np.setdiff1d(
        encode_pairs(required_left, required_right, record_count),
        encode_pairs(nearby.left, nearby.right, record_count),
    )
    added = MatchProbabilities(*np.divmod(added_keys, record_count), np.zeros(len(added_keys)))
    left, right, probability = probabilities.concatenate(added)
    values = spread_values(groups, rules.values)
    probability[have_conflict(values[left], values[right]).any(axis=1)] = 0
    probability[np.isin(encode_pairs(groups[left], groups[right], record_count), separated_keys)] = 0
    probability[groups[left] == groups[right]] = 1
    return MatchProbabilities(left, right, probability)


def _to_arrays(constraints: Constraints) -> tuple[IntArray, IntArray, BoolArray]:
    left, right = np.array(list(constraints), np.int64).reshape(-1, 2).T
    return left, right, np.array(list(constraints.values()), bool)


def _merge_clusters(labels: Labels, left: IntArray, right: IntArray) -> Labels:
    return canonicalize_labels(find_components(len(labels), labels[left], labels[right])[labels])


def _split_clusters(
    labels: Labels, is_split: BoolArray, constraints: Constraints, rules: Rules, scored: MatchProbabilities
) -> Labels:
    """Rebuild the clusters of the records in `is_split`, adding the most probable edges first."""
    records = np.flatnonzero(is_split)
    sets = ConstrainedSets[int](lambda record: rules.values[record].tolist())
    for record, group in zip(records.tolist(), rules.groups[records].tolist(), strict=True):
        sets.join(record, group)
    for (left, right), same in constraints.items():
        if is_split[left] and is_split[right]:
            sets.add_constraint(left, right, same)

    is_inside = is_split[scored.left] & (labels[scored.left] == labels[scored.right])
    edges = scored.take(is_inside & (scored.probability > 0.5))
    edges = edges.take(np.argsort(-edges.probability, kind="stable"))
    for left, right in zip(edges.left.tolist(), edges.right.tolist(), strict=True):
        sets.join(left, right)
    for _, members in group_by_key(labels[records], records):
        _join_remainder(sets, members.tolist())
    labels = labels.copy()
    labels[records] = [sets.find(record).members[0] for record in records.tolist()]
    return canonicalize_labels(labels)


def _join_remainder(sets: ConstrainedSets[int], members: list[int]) -> None:
    """Join each component of one former cluster to the largest that accepts it: no edge connects them."""
    components = sorted(dict.fromkeys(map(sets.find, members)), key=lambda component: -len(component.members))
    hosts: list[int] = []
    host_by_values: dict[tuple[int, ...], int] = {}
    for record, values in [(component.members[0], component.values) for component in components]:
        candidates = hosts[:MAX_HOST_ATTEMPTS] + (
            [host_by_values[values]] if values in host_by_values else []
        )
        if not any(sets.join(host, record) for host in candidates):
            hosts.append(record)
            host_by_values.setdefault(values, record)
