"""Scores a clustering against the truth."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perc.errors import InvalidInput

Grouping = Sequence[Hashable] | NDArray[Any]


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


def pairwise(labels: Grouping, truth: Grouping) -> Score:
    """Score over pairs of records. Precision is 1 if no pair is predicted, and recall if none is true."""
    shared, predicted, true = (int((sizes - 1).sum()) for sizes in _count_group_sizes(labels, truth))
    return _build_score(shared / predicted if predicted else 1.0, shared / true if true else 1.0)


def bcubed(labels: Grouping, truth: Grouping) -> Score:
    """Return the B-cubed score, which averages over records so that large entities do not dominate."""
    shared, predicted, true = _count_group_sizes(labels, truth)
    if not len(shared):
        return _build_score(1.0, 1.0)
    return _build_score(float((shared / predicted).mean()), float((shared / true).mean()))


def _count_group_sizes(labels: Grouping, truth: Grouping) -> list[NDArray[np.int64]]:
    """Return, per record, the size of its cluster's overlap with its entity, its cluster and its entity."""
    if len(labels) != len(truth):
        raise InvalidInput(f"there are {len(labels)} labels but {len(truth)} true entities")
    predicted, true = _encode_groups(labels), _encode_groups(truth)
    return [
        np.bincount(codes)[codes] for codes in (_encode_groups(predicted * len(true) + true), predicted, true)
    ]


def _encode_groups(groups: Grouping) -> NDArray[np.int64]:
    return np.unique(np.asarray(groups), return_inverse=True)[1]


def _build_score(precision: float, recall: float) -> Score:
    total = precision + recall
    return Score(precision, recall, 2 * precision * recall / total if total else 0.0)
