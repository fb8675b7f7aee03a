"""The two passes over a table: records, then seed clusters. Serving and training both run them."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from perc.auto.blocking.generation import generate_candidates
from perc.auto.encoding.profiles import Profiles
from perc.auto.parameters import PARAMETERS
from perc.auto.scoring.context_features import describe_context
from perc.auto.scoring.network import Prior, predict_log_odds
from perc.auto.scoring.pair_features import Features, PairComparison, compare_pairs
from perc.auto.scoring.seed_clusters import build_seed_clusters
from perc.auto.scoring.statistics import (
    TableMeasurements,
    TableStatistics,
    describe_matches,
    describe_table,
    get_duplicated_share,
    reweigh_fields,
)
from perc.model.arrays import FloatArray, IntArray
from perc.model.inputs import ANY_SOURCE


class ScoredPass(NamedTuple):
    profiles: Profiles
    group: IntArray  # for each record, the group in which it was compared
    seed: IntArray  # for each record, its seed cluster
    measurements: TableMeasurements
    comparison: PairComparison
    first_log_odds: FloatArray
    log_odds: FloatArray


def score_seeds(
    profiles: Profiles, seed: IntArray, sources: IntArray, measurements: TableMeasurements, prior: Prior
) -> ScoredPass:
    """Score each seed cluster against its neighbours. `seed` and `sources` have an entry for each record."""
    affordable_count = PARAMETERS.seed_pair_budget // profiles.frequencies.entity_count
    neighbour_count = int(np.clip(affordable_count, *PARAMETERS.seed_neighbour_counts))
    seed_sources = sources[np.unique(seed, return_index=True)[1]]
    comparison = _compare_groups(
        profiles, measurements.weights, seed_sources, neighbour_count, is_seed_pass=True
    )
    first_log_odds = _estimate(prior, comparison, measurements.first_statistics)
    log_odds = _refine(prior, comparison, first_log_odds, measurements.second_statistics)
    return ScoredPass(profiles, seed, seed, measurements, comparison, first_log_odds, log_odds)


def add_context(comparison: PairComparison, first_log_odds: FloatArray) -> Features:
    """Return the pair features of the ensemble."""
    return comparison.features | describe_context(comparison, first_log_odds)


def score_records(profiles: Profiles, sources: IntArray, weights: FloatArray, prior: Prior) -> ScoredPass:
    """Score each record against its neighbours, and form seed clusters. `weights` has one for each field."""
    group = np.arange(len(sources))
    comparison = _compare_groups(
        profiles, weights, sources, PARAMETERS.record_neighbour_count, is_seed_pass=False
    )
    statistics = describe_table(profiles, weights, comparison)
    first_log_odds = _estimate(prior, comparison, statistics)
    matches = describe_matches(comparison, expit(first_log_odds))
    field_names = tuple(field.name for field in profiles.fields)
    measurements = TableMeasurements(
        field_names,
        reweigh_fields(weights, matches),
        statistics,
        statistics.extend(matches),
        get_duplicated_share(matches),
    )
    log_odds = _refine(prior, comparison, first_log_odds, measurements.second_statistics)
    # Records of a table declared free of duplicates stay alone, to compete for their partners.
    is_free = (sources[comparison.endpoints] == ANY_SOURCE).all(axis=0)
    seed = build_seed_clusters(len(sources), comparison.endpoints[:, is_free], expit(log_odds[is_free]))
    return ScoredPass(profiles, group, seed, measurements, comparison, first_log_odds, log_odds)


def _compare_groups(
    profiles: Profiles, weights: FloatArray, sources: IntArray, neighbour_count: int, *, is_seed_pass: bool
) -> PairComparison:
    vectors = profiles.build_vectors(weights)
    endpoints = generate_candidates(profiles, vectors, sources, neighbour_count)
    comparison = compare_pairs(profiles, weights, vectors, endpoints, sources != ANY_SOURCE)
    comparison.features["is_seed_pass"] = np.full(endpoints.shape[1], is_seed_pass, np.float32)
    return comparison


def _estimate(prior: Prior, comparison: PairComparison, statistics: TableStatistics) -> FloatArray:
    is_selected = np.ones(comparison.endpoints.shape[1], bool)
    return predict_log_odds([prior.first], comparison.fields, comparison.features, statistics, is_selected)


def _refine(
    prior: Prior, comparison: PairComparison, first_log_odds: FloatArray, statistics: TableStatistics
) -> FloatArray:
    """Return the final log-odds: the ensemble's for every pair that the first network leaves in doubt."""
    log_odds = first_log_odds.clip(-PARAMETERS.max_log_odds, PARAMETERS.max_log_odds)
    if prior.ensemble:
        is_selected = abs(first_log_odds) < PARAMETERS.max_refined_log_odds
        features = add_context(comparison, first_log_odds)
        estimates = predict_log_odds(prior.ensemble, comparison.fields, features, statistics, is_selected)
        log_odds[is_selected] = estimates.clip(-PARAMETERS.max_log_odds, PARAMETERS.max_log_odds)
    return log_odds
