"""Carries a fit over a small change to a large table, scoring only the changed records."""

from dataclasses import replace

import numpy as np

from perc.auto.encoding.schema import Columns
from perc.auto.parameters import PARAMETERS
from perc.auto.scoring.fitted_model import FittedModel, NewPairs, SeedClusters
from perc.auto.scoring.scored_candidates import ScoredCandidates, encode_candidates
from perc.model.arrays import ClusterMembers, FloatArray, IntArray
from perc.model.inputs import ANY_SOURCE, Labels, ResolutionInput


def is_updatable(candidates: ScoredCandidates, old: ResolutionInput, new: ResolutionInput) -> bool:
    """Whether `new` is large, has the columns of `old`, and needs nothing but its text compared."""
    return (
        min(old.record_count, new.record_count) >= PARAMETERS.min_updated_record_count
        and (list(old.fields), old.column_types) == (list(new.fields), new.column_types)
        and not (old.embeddings or new.embeddings or candidates.is_textless.any())
        and all((inputs.sources == ANY_SOURCE).all() for inputs in (old, new))
    )


def update_fit(
    old: ScoredCandidates, model: FittedModel, columns: Columns, origin: IntArray
) -> tuple[ScoredCandidates, FittedModel]:
    """Return the fit of `columns`. `origin` has each record's index in `old`, or -1 if it changed."""
    records, added = np.arange(len(origin)), np.flatnonzero(origin < 0)
    duplicate_of, new_record = _renumber(old.exact_duplicate_of, origin)
    seed_cluster, new_seed = _renumber(old.seed_cluster[old.exact_duplicate_of], origin)
    seed_cluster = np.where(duplicate_of == records, seed_cluster, records)
    seeds = SeedClusters(columns, ClusterMembers(seed_cluster))

    # A seed cluster that lost a record is indexed again, so that no posting of that record remains.
    is_removed = (old.exact_duplicate_of == np.arange(len(new_record))) & (new_record < 0)
    reduced = np.unique(old.seed_cluster[is_removed])
    new_labels = new_seed.copy()
    new_labels[reduced] = -1
    model = replace(model, index=model.index.relabel(new_labels))
    model = model.add_clusters(seeds, np.setdiff1d(new_seed[reduced], -1))
    pairs = None
    if len(added):
        pairs = model.score_records(
            {name: cells.take(added) for name, cells in columns.items()}, added, seeds
        )
        pairs = pairs.select(pairs.endpoints[0] < len(added))
        model = model.add_clusters(seeds, added)

    is_inside, endpoints = old.is_inside_seed, old.get_endpoints()
    left, right = (np.where(is_inside, new_record[side], new_seed[side]) for side in endpoints)
    kept = np.flatnonzero((left >= 0) & (right >= 0))
    rank = np.where(origin >= 0, old.content_rank[origin], len(old.content_rank) + records)
    candidates = ScoredCandidates(
        duplicate_of,
        seed_cluster,
        (np.cumsum(np.bincount(rank)) - 1)[rank],
        np.full(len(origin), ANY_SOURCE),
        np.zeros(len(origin), bool),
        *_merge_candidates(
            old, kept, encode_candidates(seed_cluster, left[kept], right[kept]), seed_cluster, pairs
        ),
        old.feature_names,
    )
    return candidates, model


def _merge_candidates(
    old: ScoredCandidates, kept: IntArray, keys: IntArray, seed_cluster: Labels, pairs: NewPairs | None
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return the sorted keys, log-odds and features of `pairs` and the `kept` candidates, now at `keys`."""
    new_keys = encode_candidates(seed_cluster, *pairs.labels[pairs.endpoints]) if pairs else keys[:0]
    keys = np.append(keys, new_keys)
    order = np.argsort(keys, kind="stable")  # timsort, which is linear on the nearly sorted keys
    sources = np.append(kept, np.zeros(len(new_keys), np.int64))[order]
    if len(old.keys):
        log_odds, features = old.log_odds[sources], old.features.take(sources, axis=1)
    else:
        log_odds, features = (
            np.empty(len(keys), np.float32),
            np.empty((len(old.features), len(keys)), np.float16),
        )
    if pairs:
        positions = np.flatnonzero(order >= len(kept))
        new = order[positions] - len(kept)
        log_odds[positions] = pairs.log_odds[new]
        features[:, positions] = [pairs.features[name][new] for name in old.feature_names]
    return keys[order], log_odds, features


def _renumber(labels: Labels, origin: IntArray) -> tuple[Labels, IntArray]:
    """Return the groups of `labels` in the new numbering, and each old label's new one, or -1."""
    new_labels, kept = np.arange(len(origin)), np.flatnonzero(origin >= 0)
    translation = np.full(len(labels), len(origin))
    np.minimum.at(translation, labels[origin[kept]], kept)
    new_labels[kept] = translation[labels[origin[kept]]]
    return new_labels, np.where(translation < len(origin), translation, -1)
