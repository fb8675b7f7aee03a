"""Selects the entities that the owner should review, each with the record that is most in doubt."""

import heapq
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from perc.model.arrays import IntArray, canonicalize_labels
from perc.model.strategy import MatchProbabilities
from perc.results.confidence import compute_confidences

MAX_REVIEW_ITEMS = 200
MAX_CANDIDATES = 3 * MAX_REVIEW_ITEMS  # entities whose pairs are examined; many have no doubtful pair
MIN_ERROR_PROBABILITY = 0.05

_SUSPECT_DTYPE = np.dtype([("error_probability", np.float64), ("entity", np.int64), ("record", np.int64)])
_Suspects = NDArray[np.void]


class ReviewItem(NamedTuple):
    """The field order is a storage format."""

    entity: int
    expected_errors: float
    suspect_record: int | None = None  # a weak member, or the nearest record of another entity
    suspect_entity: int | None = None
    probability: float | None = None  # that the suspect belongs in `entity`


def select_review_items(
    entities: IntArray, probabilities: MatchProbabilities, expected_errors: Mapping[int, float]
) -> list[ReviewItem]:
    """Return the items with the most `expected_errors` first. `entities` has each record's entity id.

    Only the entities in `expected_errors` are considered. Two that are each other's suspect make one item.
    """
    left, right, probability = probabilities
    is_inside = entities[left] == entities[right]
    is_doubtful = np.where(is_inside, 1 - probability, probability) >= MIN_ERROR_PROBABILITY
    doubtful_entities = np.intersect1d(
        entities[np.r_[left[is_doubtful], right[is_doubtful]]], list(expected_errors)
    )
    # Twice as many, since some turn out to have no suspect, or to share one.
    candidates = heapq.nlargest(
        2 * MAX_REVIEW_ITEMS, map(int, doubtful_entities), expected_errors.__getitem__
    )
    records = np.flatnonzero(np.isin(entities, candidates))
    suspects = np.concatenate(
        [
            _find_weak_members(entities, records, probabilities.take(is_inside)),
            *_find_neighbours(entities, records, probabilities.take(is_doubtful & ~is_inside)),
        ]
    )
    suspects = suspects[np.lexsort((suspects["record"], suspects["error_probability"], suspects["entity"]))]
    is_likeliest = np.diff(suspects["entity"], append=-1) != 0
    likeliest = {suspect[1]: suspect for suspect in suspects[is_likeliest].tolist()}
    items: dict[frozenset[int], ReviewItem] = {}
    for error_probability, entity, record in (likeliest[e] for e in candidates if e in likeliest):
        other = int(entities[record])
        belongs = 1 - error_probability if other == entity else error_probability
        item = ReviewItem(entity, expected_errors[entity], record, other, belongs)
        items.setdefault(frozenset((entity, other)), item)
    return list(items.values())[:MAX_REVIEW_ITEMS]


def _find_weak_members(entities: IntArray, records: IntArray, inner_pairs: MatchProbabilities) -> _Suspects:
    left, right, probability = inner_pairs.take(np.isin(inner_pairs.left, records))
    local_pairs = MatchProbabilities(
        np.searchsorted(records, left), np.searchsorted(records, right), probability
    )
    errors = 1 - compute_confidences(canonicalize_labels(entities[records]), local_pairs)
    suspects = np.rec.fromarrays([errors, entities[records], records], _SUSPECT_DTYPE)
    return np.asarray(suspects)[errors >= MIN_ERROR_PROBABILITY]


def _find_neighbours(
    entities: IntArray, records: IntArray, outer_pairs: MatchProbabilities
) -> Iterator[_Suspects]:
    left, right, probability = outer_pairs
    for members, others in ((left, right), (right, left)):
        suspects = np.rec.fromarrays([probability, entities[members], others], _SUSPECT_DTYPE)
        yield np.asarray(suspects)[np.isin(members, records)]
