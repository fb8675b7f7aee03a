"""Extrapolates the gain in F1 from more answers, from how much the latest ones changed the clustering."""

from math import log, pow
from typing import NamedTuple

from perc.metrics import Grouping, pairwise

NET_GAIN_SHARE = 0.6  # of the change that answers make to a clustering, the share that is a lasting gain


class Gain(NamedTuple):
    """In F1. `maximum` assumes that every change is a correction."""

    expected: float
    maximum: float


def compute_cluster_change(earlier: Grouping, later: Grouping) -> float:
    """Return one minus the pairwise F1 between two clusterings of the same records."""
    return 1 - pairwise(earlier, later).f1


def estimate_gain(
    change: float, earlier_count: int, answer_count: int, extra_count: int, f1: float | None
) -> Gain:
    """Return the gain from `extra_count` more answers, which never exceeds `1 - f1`.

    `change` is how much the clustering changed between `earlier_count` and `answer_count` answers. The
    remaining error is assumed to decay as a power of the answer count. If `f1` is unknown, that error is
    taken to equal `change`, or what can be left after the gain that `change` implies, if that is less.
    """
    error = min(change, 1 - NET_GAIN_SHARE * change) if f1 is None else 1 - f1
    periods = log((answer_count + extra_count) / answer_count) / log(answer_count / earlier_count)

    def extrapolate(recent_gain: float) -> float:
        return error * (1 - pow(error / (error + recent_gain), periods)) if error else 0.0

    return Gain(extrapolate(NET_GAIN_SHARE * change), extrapolate(change))
