"""The standardised inputs of the calibration, one column per candidate."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from perc.auto.inference.edges import hash_pairs
from perc.auto.inference.parameters import InferenceParameters
from perc.auto.scoring.scored_candidates import ScoredCandidates
from perc.model.arrays import FloatArray, IntArray

FIXED_ROW_NAMES = ("intercept", "is_inside_seed", "prior_log_odds")
_CANDIDATES_PER_CHUNK = 50_000


class DesignMatrix:
    """Rows are FIXED_ROW_NAMES, then the features. Columns are built on demand, to save memory."""

    def __init__(self, candidates: ScoredCandidates, parameters: InferenceParameters) -> None:
        self._candidates, self.is_inside_seed = candidates, candidates.is_inside_seed
        self.row_names = (*FIXED_ROW_NAMES, *candidates.feature_names)
        # Priority sampling that favours uncertain candidates and does not depend on the row order.
        importance = expit(candidates.log_odds / 2) * expit(-candidates.log_odds / 2)
        self.endpoints = np.array(candidates.get_endpoints(), np.int32)
        seed_rank = candidates.content_rank.copy()  # a seed cluster's label depends on the row order
        np.minimum.at(seed_rank, candidates.seed_cluster, candidates.content_rank)
        ranks = np.where(
            self.is_inside_seed, *(rank[self.endpoints] for rank in (candidates.content_rank, seed_rank))
        )
        priority = importance / hash_pairs(*ranks).clip(1e-12)
        order = np.argpartition(-priority, min(parameters.sample_size, len(priority) - 1))
        order = order[: parameters.sample_size + 1]
        order = order[np.argsort(-priority[order], kind="stable")]
        threshold = priority[order[-1]] if len(order) > parameters.sample_size else 0.0
        self.sample = order[: parameters.sample_size]
        self.sample_pairs = self.endpoints[:, self.sample].astype(np.int64)
        # The number of candidates that each sampled one stands for.
        self.sample_weights: FloatArray = np.maximum(1, threshold / importance[self.sample])

        weights = importance[self.sample] * self.sample_weights
        weights = weights.astype(np.float64) / (weights.sum() + 1e-9)
        features = candidates.features[:, self.sample].astype(np.float64)
        means = features @ weights
        scales = np.sqrt((features - means[:, None]) ** 2 @ weights) + parameters.min_feature_deviation
        self._means = np.append(np.zeros(len(FIXED_ROW_NAMES)), means)
        self._scales = np.append(np.ones(len(FIXED_ROW_NAMES)), scales)

    def get_columns(self, indices: IntArray) -> FloatArray:
        return (self._get_raw_columns(indices) - self._means[:, None]) / self._scales[:, None]

    def compute_log_odds(self, weights: FloatArray) -> FloatArray:
        """Return every candidate's prior log-odds plus the correction given by `weights`."""
        log_odds = self._candidates.log_odds.copy()
        if weights.any():
            raw_weights = self._unstandardize(weights).astype(np.float32)
            for start in range(0, len(log_odds), _CANDIDATES_PER_CHUNK):
                chunk = slice(start, start + _CANDIDATES_PER_CHUNK)
                log_odds[chunk] += raw_weights @ self._get_raw_columns(chunk)
        return log_odds

    def export_weights(self, weights: FloatArray) -> dict[str, float]:
        """Return `weights` by row name, on the scale of the unstandardised features."""
        return dict(zip(self.row_names, self._unstandardize(weights).tolist(), strict=True))

    def import_weights(self, raw_weights: Mapping[str, float]) -> FloatArray:
        """Invert `export_weights`. A missing name gets weight 0, and an unknown name is ignored."""
        weights: FloatArray = np.array([raw_weights.get(name, 0.0) for name in self.row_names])
        weights[0] += weights @ self._means
        weights *= self._scales
        return weights

    def _unstandardize(self, weights: FloatArray) -> FloatArray:
        raw_weights = weights / self._scales
        raw_weights[0] -= raw_weights @ self._means
        return raw_weights

    def _get_raw_columns(self, indices: IntArray | slice) -> FloatArray:
        log_odds, features = self._candidates.log_odds[indices], self._candidates.features[:, indices]
        rows = [np.ones_like(log_odds), self.is_inside_seed[indices], log_odds, features]
        return np.vstack(rows, dtype=np.float32)


def correct_log_odds(
    raw_weights: Mapping[str, float], log_odds: FloatArray, features: Mapping[str, FloatArray]
) -> FloatArray:
    """Apply `export_weights` to pairs that are not among the candidates, and not inside a seed cluster."""
    rows = {"intercept": np.ones_like(log_odds), "prior_log_odds": log_odds, **features}
    corrected: FloatArray = log_odds + np.array([raw_weights.get(name, 0) for name in rows]) @ [
        *rows.values()
    ]
    return corrected
