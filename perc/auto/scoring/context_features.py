"""Describes a pair by the first estimates of the pairs around it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from perc.auto.scoring.pair_features import Features, PairComparison
from perc.auto.scoring.ranking import PairRanking, sort_sides, sum_over_pairs
from perc.model.arrays import FloatArray
from perc.model.sparse import compute_row_products

_MIN_LOG_ODDS = -5  # of a pair that counts as a path between two others


def describe_context(comparison: PairComparison, log_odds: FloatArray) -> Features:
    """Return how each pair competes with, and is supported by, the other pairs of its two groups."""
    group_count, endpoints = comparison.group_count, comparison.endpoints
    probability, score = expit(log_odds), (log_odds.clip(-10, 10) + 10) / 20
    min_lead, max_lead = sort_sides(PairRanking(group_count, endpoints, score).compute_leads())
    other_partners = sum_over_pairs(group_count, endpoints, probability)[endpoints] - probability
    min_partners, max_partners = sort_sides(np.log1p(other_partners.clip(0, 15)))

    def build_graph(weights: FloatArray) -> csr_array:
        kept = np.flatnonzero(weights)
        edges = np.hstack([endpoints[:, kept], endpoints[::-1, kept]]).astype(np.int32)
        return csr_array((np.tile(weights[kept], 2), tuple(edges)), shape=(group_count, group_count))

    plausible = np.flatnonzero(log_odds > _MIN_LOG_ODDS - 2)
    left, right = endpoints[:, plausible]
    matches, non_matches = build_graph(probability * (log_odds > _MIN_LOG_ODDS)), build_graph(1 - probability)
    support, opposition = np.zeros((2, len(log_odds)))
    support[plausible] = compute_row_products(matches, left, right)
    for sides in ((left, right), (right, left)):
        opposition[plausible] += compute_row_products(matches, *sides, non_matches)
    features = {
        "first_log_odds": log_odds.clip(-10, 10) / 4,
        "min_first_lead": min_lead,
        "max_first_lead": max_lead,
        "min_partners": min_partners,
        "max_partners": max_partners,
        "support": np.log1p(support.clip(max=15)),
        "opposition": np.log1p(opposition.clip(max=15)),
    }
    return {name: values.astype(np.float32) for name, values in features.items()}
