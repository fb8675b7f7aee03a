"""Simulated workers with unequal, asymmetric error rates, whose errors are correlated on hard pairs."""

from hashlib import blake2b
from typing import NamedTuple

from perc.options import check_choice


class CrowdProfile(NamedTuple):
    worker_count: int
    false_negative_rate: float  # how often the average honest worker says "different" to a true match
    false_positive_rate: float  # and "same" to a true non-match
    spammer_count: int  # workers who answer without looking
    hard_pair_share: float  # the share of pairs on which everybody guesses


CROWDS = {
    "perfect": CrowdProfile(
        worker_count=12,
        false_negative_rate=0.0,
        false_positive_rate=0.0,
        spammer_count=0,
        hard_pair_share=0.0,
    ),
    "team": CrowdProfile(
        worker_count=12,
        false_negative_rate=0.035,
        false_positive_rate=0.015,
        spammer_count=0,
        hard_pair_share=0.01,
    ),
    "good": CrowdProfile(
        worker_count=40,
        false_negative_rate=0.10,
        false_positive_rate=0.025,
        spammer_count=2,
        hard_pair_share=0.02,
    ),
    "noisy": CrowdProfile(
        worker_count=40,
        false_negative_rate=0.19,
        false_positive_rate=0.08,
        spammer_count=8,
        hard_pair_share=0.05,
    ),
}


class SimulatedCrowd:
    """Stateless: an answer depends only on the seed, the worker and the pair."""

    def __init__(self, profile_name: str = "good", seed: int = 0) -> None:
        check_choice("crowd", profile_name, tuple(CROWDS))
        self.profile, self.seed = CROWDS[profile_name], seed
        self.workers = [f"sim-{number:02}" for number in range(1, self.profile.worker_count + 1)]
        self.spammers = frozenset(sorted(self.workers, key=self._hash_to_unit)[: self.profile.spammer_count])

    def answer(self, worker: str, left_id: str, right_id: str, truly_same: bool) -> bool:
        pair = sorted((str(left_id), str(right_id)))
        sample = self._hash_to_unit("answer", worker, *pair)
        if worker in self.spammers:
            return sample < 0.15 + 0.7 * self._hash_to_unit("leaning", worker)
        if self._hash_to_unit("hard", *pair) < self.profile.hard_pair_share:
            return sample < 0.5
        kind, mean_rate = (
            ("miss", self.profile.false_negative_rate)
            if truly_same
            else ("false yes", self.profile.false_positive_rate)
        )
        rate_multiplier = 0.25 + 1.5 * self._hash_to_unit(kind, worker)
        return bool(truly_same) != (sample < mean_rate * rate_multiplier)

    def _hash_to_unit(self, *key: str) -> float:
        """Return a uniform number in [0, 1) that is determined by the seed and `key`."""
        digest = blake2b(repr((self.seed, key)).encode(), digest_size=6).digest()
        return int.from_bytes(digest) / (1 << 48)
