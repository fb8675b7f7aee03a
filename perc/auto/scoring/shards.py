"""Runs each pass as one task for each shard of the table, and keeps only what inference needs of it."""

from typing import NamedTuple

import numpy as np

from perc.auto.encoding.frequencies import Frequencies
from perc.auto.encoding.grouping import GroupedTable
from perc.auto.encoding.profiles import Profiles
from perc.auto.encoding.table import EncodedTable
from perc.auto.parameters import PARAMETERS
from perc.auto.scoring.learned_features import list_features, measure_field_importance
from perc.auto.scoring.network import load_prior
from perc.auto.scoring.pair_features import Features
from perc.auto.scoring.passes import ScoredPass, score_records, score_seeds
from perc.auto.scoring.statistics import TableMeasurements
from perc.model.arrays import BoolArray, FloatArray, IntArray
from perc.model.blas import limit_blas_threads


class PassInput(NamedTuple):
    """What all shards of a pass share."""

    table: EncodedTable
    group: IntArray  # for each record, as are `sources`
    sources: IntArray
    frequencies: Frequencies
    learned_fields: set[str]


class ShardPairs(NamedTuple):
    endpoints: IntArray  # as records of the table; a seed cluster is named by its first
    log_odds: FloatArray
    features: Features


class RecordShard(NamedTuple):
    seed_heads: IntArray  # for each record of the shard, the first record of its seed cluster
    inside_pairs: ShardPairs
    measurements: TableMeasurements
    field_importance: FloatArray


def score_record_shard(shared: tuple[PassInput, FloatArray], records: IntArray) -> RecordShard:
    """Run the first pass over `records`. `shared` includes the fields' first weights."""
    inputs, weights = shared
    profiles, _ = _build_profiles(inputs, records)
    with limit_blas_threads():
        scored = score_records(profiles, inputs.sources[records], weights, load_prior())
    left, right = scored.seed[scored.comparison.endpoints]
    return RecordShard(
        records[np.unique(scored.seed, return_index=True)[1][scored.seed]],
        _keep_pairs(scored, records, left == right, inputs.learned_fields),
        scored.measurements,
        measure_field_importance(scored),
    )


def score_seed_shard(shared: tuple[PassInput, TableMeasurements], records: IntArray) -> ShardPairs:
    """Run the second pass over the seed clusters of `records`."""
    inputs, measurements = shared
    profiles, seed = _build_profiles(inputs, records)
    with limit_blas_threads():
        scored = score_seeds(profiles, seed, inputs.sources[records], measurements, load_prior())
    comparison, log_odds = scored.comparison, scored.log_odds
    is_kept = (
        (log_odds > PARAMETERS.min_candidate_log_odds)
        | (comparison.features["score"] > PARAMETERS.min_relative_score)
        | (comparison.ranking.ranks.min(axis=0) <= PARAMETERS.max_kept_rank)
    )
    heads = records[np.unique(seed, return_index=True)[1]]
    kept, limit = np.flatnonzero(is_kept), PARAMETERS.candidate_budget * len(records) // len(inputs.group)
    if len(kept) > limit:
        surplus = kept[np.argsort(-log_odds[kept], kind="stable")[limit:]]
        is_kept[surplus] = log_odds[surplus] > 0
    return _keep_pairs(scored, heads, is_kept, inputs.learned_fields)


def _build_profiles(inputs: PassInput, records: IntArray) -> tuple[Profiles, IntArray]:
    group = np.unique(inputs.group[records], return_inverse=True)[1]
    return Profiles(GroupedTable(inputs.table.take_records(records), group), inputs.frequencies), group


def _keep_pairs(scored: ScoredPass, heads: IntArray, is_kept: BoolArray, field_names: set[str]) -> ShardPairs:
    features = dict(list_features(scored, field_names, is_kept))
    endpoints, log_odds = heads[scored.comparison.endpoints[:, is_kept]], scored.log_odds[is_kept]
    return ShardPairs(endpoints, log_odds, features)
