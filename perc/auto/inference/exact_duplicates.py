"""Restores exact duplicates to separate records where answers, constraints or rules distinguish them."""

from dataclasses import replace

import numpy as np

from perc.auto.scoring.scored_candidates import ScoredCandidates, encode_candidates
from perc.model.arrays import FloatArray, IntArray, canonicalize_labels, expand_runs
from perc.model.inputs import Labels


def separate_exact_duplicates(
    candidates: ScoredCandidates, distinctions: list[IntArray], log_odds: FloatArray
) -> ScoredCandidates:
    """Return `candidates` with exact duplicates collapsed only if all their `distinctions` codes are equal.

    A separated record joins its former representative's seed cluster and inherits its candidates. Its pair
    with that representative gets its `log_odds`, and the features of the most probable candidate.
    """
    original = candidates.exact_duplicate_of
    refined = refine_labels(original, distinctions)
    separated = np.flatnonzero((refined == np.arange(len(refined))) & (refined != original))
    if not len(separated):
        return candidates
    seed_cluster = candidates.seed_cluster.copy()
    seed_cluster[separated] = seed_cluster[original[separated]]

    inside = np.flatnonzero(candidates.is_inside_seed)
    left, right = (ends[inside] for ends in candidates.get_endpoints())
    ends, partners = np.append(left, right), np.append(right, left)
    order = np.argsort(ends, kind="stable")
    starts, stops = np.searchsorted(ends[order], [original[separated], original[separated] + 1])
    copy_index, offset = expand_runs(stops - starts)
    inherited = order[starts[copy_index] + offset]
    templates = np.tile(inside, 2)[inherited]

    new_left = np.append(separated[copy_index], separated)
    new_right = np.append(partners[inherited], original[separated])
    keys = np.append(candidates.keys, encode_candidates(seed_cluster, new_left, new_right))
    new_log_odds = np.append(candidates.log_odds[templates], log_odds[separated].astype(np.float32))
    copy_features = np.zeros((len(candidates.features), len(separated)), candidates.features.dtype)
    if len(candidates.keys):
        copy_features[:] = candidates.features[:, [candidates.log_odds.argmax()]]
    features = np.hstack([candidates.features, candidates.features[:, templates], copy_features])
    order = np.argsort(keys, kind="stable")
    return replace(
        candidates,
        exact_duplicate_of=refined,
        seed_cluster=seed_cluster,
        keys=keys[order],
        log_odds=np.append(candidates.log_odds, new_log_odds)[order],
        features=features[:, order],
    )


def refine_labels(labels: Labels, distinctions: list[IntArray]) -> Labels:
    """Return canonical labels that are equal only where `labels` and all `distinctions` are equal."""
    for codes in distinctions:
        labels = canonicalize_labels(canonicalize_labels(codes) * len(labels) + labels)
    return labels
