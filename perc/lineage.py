"""Assigns entity ids that are stable from one clustering to the next."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perc.errors import InvalidInput
from perc.model.arrays import BoolArray, IntArray, canonicalize_labels, group_by_key

NEW = -1
"""The previous entity of a record that has just been appended."""

NOT_ENDED = -1
"""The end round of a current membership."""

Hashes = NDArray[np.uint64]


class Change(NamedTuple):
    before: list[int]
    after: list[int]


IdHistory = Mapping[int, int]
"""By the fingerprint of a set of records, the id that it last had as an entity."""


class Lineage(NamedTuple):
    entities: IntArray  # each record's entity id
    next_id: int  # keep this and `past` for the next call
    merges: list[Change]  # several earlier entities gave records to one
    splits: list[Change]  # one earlier entity's records went to several
    past: IdHistory


def trace(
    previous: ArrayLike,
    labels: ArrayLike,
    next_id: int,
    past: IdHistory | None = None,
    keys: IntArray | None = None,
) -> Lineage:
    """Assign an entity id to each cluster in `labels`, given each record's `previous` id or NEW.

    A cluster with exactly the records of a present or past entity takes its id. Any other id follows most
    of its records; if several reach one cluster, the one with the most records wins, the oldest on a tie.
    The remaining clusters are numbered from `next_id`. If records can be deleted, pass as `keys` a
    non-negative integer per record that never changes; by default it is the record's index.
    """
    before, clusters = np.asarray(previous, dtype=np.int64), canonicalize_labels(labels)
    record_count = len(clusters)
    if len(before) != record_count:
        raise InvalidInput(f"there are {record_count} labels but {len(before)} previous entities")
    if before.max(initial=NEW) >= next_id:
        raise InvalidInput(f"next_id is {next_id}, but the id {before.max()} is already in use")

    keys = np.arange(record_count) if keys is None else keys
    is_affected = _find_affected_records(before, clusters)
    is_reserved = np.zeros(next_id, bool)
    is_reserved[before[~is_affected]] = True
    hashes = _generate_record_hashes(keys.max(initial=0) + 1)[keys[is_affected]]
    local_clusters = canonicalize_labels(clusters[is_affected])
    local = _assign_entity_ids(before[is_affected], local_clusters, hashes, is_reserved, past or {})
    entities = before.copy()
    entities[is_affected] = local.entities
    return local._replace(entities=entities)


def _find_affected_records(before: IntArray, clusters: IntArray) -> BoolArray:
    """Return a mask of the records whose cluster is not exactly a previous entity."""
    previous_clusters = canonicalize_labels(before)
    differs = (previous_clusters != clusters) | (before == NEW)
    is_affected = np.zeros(len(clusters), bool)
    is_affected[np.r_[previous_clusters[differs], clusters[differs]]] = True
    return is_affected[clusters] | is_affected[previous_clusters]


def _assign_entity_ids(
    before: IntArray, clusters: IntArray, hashes: Hashes, is_reserved: BoolArray, past: IdHistory
) -> Lineage:
    """`is_reserved` has an entry for each id below the next one: True if an unaffected entity holds it."""
    record_count, next_id, is_existing = len(clusters), len(is_reserved), before != NEW
    overlaps, overlap_sizes = np.unique(
        before[is_existing] * record_count + clusters[is_existing], return_counts=True
    )
    old, cluster = np.divmod(overlaps, max(1, record_count))
    old_fingerprints = _compute_fingerprints(before[is_existing], hashes[is_existing])
    past = {**past, **dict(zip(old_fingerprints[old].tolist(), old.tolist(), strict=True))}

    entity_ids = np.full(record_count, NEW)
    if past:
        _restore_past_ids(entity_ids, clusters, _compute_fingerprints(clusters, hashes), is_reserved, past)
    best_overlaps = _select_first_per_key(old, np.argsort(-overlap_sizes, kind="stable"))
    available_overlaps = best_overlaps[
        (entity_ids[cluster[best_overlaps]] == NEW) & ~np.isin(old[best_overlaps], entity_ids)
    ]
    inherited = _select_first_per_key(cluster, available_overlaps)
    entity_ids[cluster[inherited]] = old[inherited]
    unassigned = _find_unassigned(entity_ids, clusters)
    entity_ids[unassigned] = next_id + np.arange(len(unassigned))

    new = entity_ids[cluster]
    return Lineage(
        entities=entity_ids[clusters],
        next_id=next_id + len(unassigned),
        merges=[Change(sources, [target]) for target, sources in _group_repeated_keys(new, old)],
        splits=[Change([source], targets) for source, targets in _group_repeated_keys(old, new)],
        past=past,
    )


def rebuild_id_history(memberships: IntArray) -> IdHistory:
    """Return the `past` for `trace`, from rows of (record, entity, first round, end round or NOT_ENDED)."""
    records, entities, since, until = memberships.T
    hashes, has_ended = _generate_record_hashes(records.max(initial=0) + 1)[records], until != NOT_ENDED
    round_count = memberships[:, 2:].max(initial=0) + 1
    keys, inverse_index = np.unique(
        np.r_[entities * round_count + since, (entities * round_count + until)[has_ended]],
        return_inverse=True,
    )
    entities, rounds = np.divmod(keys, round_count)
    deltas = _compute_fingerprints(inverse_index, np.r_[hashes, -hashes[has_ended]])[: len(keys)]
    totals = deltas.cumsum()
    fingerprints = totals - (totals - deltas)[canonicalize_labels(entities)]
    # An entity's last state is empty or current, and `trace` adds a current one when it changes.
    superseded = np.flatnonzero(entities[:-1] == entities[1:])
    superseded = superseded[np.argsort(rounds[superseded], kind="stable")]
    return dict(zip(fingerprints[superseded].tolist(), entities[superseded].tolist(), strict=True))


def _generate_record_hashes(record_count: int) -> Hashes:
    """Return a fixed random number per record. Their sum is the fingerprint of a set of records."""
    return np.asarray(np.random.PCG64(0).random_raw(record_count))


def _compute_fingerprints(groups: IntArray, hashes: Hashes) -> Hashes:
    sums = np.zeros(groups.max(initial=0) + 1, np.uint64)
    np.add.at(sums, groups, hashes)
    return sums


def _restore_past_ids(
    entity_ids: IntArray, clusters: IntArray, fingerprints: Hashes, is_reserved: BoolArray, past: IdHistory
) -> None:
    """Assign their former ids to clusters found in `past`. If two had one id, the larger gets it."""
    unassigned = _find_unassigned(entity_ids, clusters)
    for cluster in unassigned[np.argsort(-np.bincount(clusters)[unassigned], kind="stable")].tolist():
        entity_id = past.get(int(fingerprints[cluster]))
        if entity_id is not None and not is_reserved[entity_id]:
            entity_ids[cluster] = entity_id
            is_reserved[entity_id] = True


def _find_unassigned(entity_ids: IntArray, clusters: IntArray) -> IntArray:
    return np.flatnonzero((clusters == np.arange(len(clusters))) & (entity_ids == NEW))


def _select_first_per_key(keys: IntArray, ranked: IntArray) -> IntArray:
    """Return the first index in `ranked` for each distinct key, in the order of `ranked`."""
    return ranked[np.sort(np.unique(keys[ranked], return_index=True)[1])]


def _group_repeated_keys(keys: IntArray, values: IntArray) -> list[tuple[int, list[int]]]:
    _, inverse_index, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_repeated = counts[inverse_index] > 1
    return [
        (key, sorted(group.tolist())) for key, group in group_by_key(keys[is_repeated], values[is_repeated])
    ]
