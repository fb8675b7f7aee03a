"""Adds what embeddings say to the scored candidates.

Nothing is known about an embedding in advance, so a pair counts as close only if it is far closer than
a random pair *and* than its records' other neighbours. Answers then calibrate it like any other feature.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from perc.auto.blocking.vector_index import find_nearest_vectors
from perc.auto.parameters import PARAMETERS, VectorLines
from perc.auto.scoring.scored_candidates import ScoredCandidates, encode_candidates
from perc.model.arrays import FloatArray, IntArray, find_sorted
from perc.model.inputs import sources_can_match

_SAMPLE_SIZE = 5000  # random pairs that measure the usual distance
_PAIRS_PER_CHUNK = 10_000
_MIN_EXCESS = 6  # close pairs, as a multiple of those expected by chance, for whitened vectors to count


class _Closeness(NamedTuple):
    has_vectors: FloatArray
    standard_score: FloatArray  # standard deviations closer than a random pair
    local_margin: FloatArray  # 1 less the ratio of the distance to that of the records' last neighbours

    def compute_log_odds(self, lines: VectorLines) -> FloatArray:
        return np.minimum(
            lines.score_slope * (self.standard_score - lines.even_score),
            lines.margin_slope * (self.local_margin - lines.even_margin),
        ).clip(PARAMETERS.min_candidate_log_odds, PARAMETERS.max_vector_log_odds)


class _VectorColumn:
    def __init__(self, vectors: NDArray[np.float32], candidates: ScoredCandidates) -> None:
        norms = np.linalg.norm(vectors, axis=1)
        self._vectors, self._has_vector = vectors / norms.clip(1e-12)[:, None], norms > 0
        records = np.argsort(candidates.content_rank)
        records = records[(candidates.exact_duplicate_of[records] == records) & self._has_vector[records]]
        self.pairs, self._radius = np.empty((2, 0), np.int64), np.ones(len(vectors))
        self._usual_distance, self._spread = 0.0, 1.0
        if len(records) < 2:
            return
        neighbours = records[find_nearest_vectors(self._vectors[records], PARAMETERS.vector_neighbour_count)]
        self.pairs = np.stack([records.repeat(neighbours.shape[1]), neighbours.ravel()])
        self._radius[records] = self._measure_distances(records, neighbours[:, -1])
        left, right = np.random.default_rng(0).choice(records, (2, _SAMPLE_SIZE))
        distances = self._measure_distances(left[left != right], right[left != right])
        low, self._usual_distance, high = np.quantile(distances, [0.16, 0.5, 0.84])
        self._spread = max((high - low) / 2, self._usual_distance / 20, 1e-6)

    def measure_closeness(self, left: IntArray, right: IntArray) -> _Closeness:
        has_vectors, distance = (
            self._has_vector[left] & self._has_vector[right],
            self._measure_distances(left, right),
        )
        standard_score = (self._usual_distance - distance) / self._spread
        local_margin = 1 - distance / np.sqrt(self._radius[left] * self._radius[right]).clip(1e-6)
        return _Closeness(
            has_vectors * 1.0, has_vectors * standard_score.clip(-2, 6), has_vectors * local_margin.clip(-1)
        )

    def _measure_distances(self, left: IntArray, right: IntArray) -> FloatArray:
        chunks = np.array_split(np.arange(len(left)), 1 + len(left) // _PAIRS_PER_CHUNK)
        differences = (self._vectors[left[chunk]] - self._vectors[right[chunk]] for chunk in chunks)
        return np.concatenate([np.linalg.norm(rows, axis=1) for rows in differences])


def _whiten_vectors(vectors: NDArray[np.float32], content_rank: IntArray) -> NDArray[np.float32]:
    """Return `vectors` after PCA whitening regularised by the mean eigenvalue. Zero rows stay zero."""
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    records = np.argsort(content_rank)
    records = records[norms[records, 0] > 0]
    if len(records) < 2:
        return vectors
    unit_vectors = vectors / norms.clip(1e-12)
    sample = unit_vectors[records[:: 1 + len(records) // _SAMPLE_SIZE]]
    mean = sample.mean(axis=0)
    _, singular_values, axes = np.linalg.svd(sample - mean, full_matrices=False)
    scales = np.sqrt(singular_values**2 + np.mean(singular_values**2) + 1e-12)
    whitened: NDArray[np.float32] = (unit_vectors - mean) @ (axes.T / scales) * (norms > 0)
    return whitened


def add_vector_evidence(
    candidates: ScoredCandidates, name: str, vectors: NDArray[np.float32]
) -> ScoredCandidates:
    """Return `candidates` with the neighbours, log-odds and features of the embedding called `name`.

    An embedding's leading directions may be the entities, or nuisances such as pose and lighting. So it is
    also measured whitened, and a pair gets the higher of its two log-odds.
    """
    versions = vectors, _whiten_vectors(vectors, candidates.content_rank)
    columns = [_VectorColumn(version, candidates) for version in versions]
    pairs = np.hstack([column.pairs for column in columns])
    pairs = pairs[:, sources_can_match(*candidates.sources[pairs])]
    keys = np.union1d(candidates.keys, encode_candidates(candidates.seed_cluster, *pairs))
    earlier = find_sorted(candidates.keys, keys)
    left, right = replace(candidates, keys=keys).get_endpoints()
    raw, whitened = (column.measure_closeness(left, right) for column in columns)
    own_log_odds = raw.compute_log_odds(PARAMETERS.vector_lines)
    whitened_lines = PARAMETERS.whitened_vector_lines
    # Whitened noise is nearly Gaussian, so the number of pairs that are close by chance is known.
    chance_count = len(vectors) ** 2 / 2 * ndtr(-whitened_lines.even_score)
    if np.count_nonzero(whitened.standard_score > whitened_lines.even_score) > _MIN_EXCESS * (
        chance_count + 1
    ):
        own_log_odds = np.maximum(own_log_odds, whitened.compute_log_odds(whitened_lines))
    measures = (*_Closeness._fields, *(f"whitened_{measure}" for measure in _Closeness._fields[1:]))

    earlier_log_odds = np.append(candidates.log_odds, PARAMETERS.min_candidate_log_odds)[earlier]
    # Two photos of one thing may look unalike, so beside text a vector only ever adds evidence.
    with_text = earlier_log_odds + own_log_odds.clip(0, PARAMETERS.max_vector_log_odds / 2)
    is_textless = candidates.is_textless[left] | candidates.is_textless[right]
    log_odds = np.where(is_textless, np.maximum(own_log_odds, earlier_log_odds), with_text)
    features = np.pad(candidates.features, ((0, 0), (0, 1)))[:, earlier]
    return replace(
        candidates,
        keys=keys,
        log_odds=log_odds.astype(np.float32),
        features=np.vstack([features, np.array([*raw, *whitened[1:]])], dtype=np.float16),
        feature_names=(*candidates.feature_names, *(f"{measure}:{name}" for measure in measures)),
    )
