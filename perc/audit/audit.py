"""The library's interface to an audit."""

from collections import defaultdict

from perc.audit.estimator import Quality, StratifiedEstimator
from perc.audit.strata import Stratum, stratify
from perc.configuration import parse_same
from perc.errors import InvalidInput
from perc.model.inputs import Pair, sort_pair
from perc.resolver import Resolver


def build_strata(resolver: Resolver, answers: int, seed: int) -> list[Stratum]:
    """Return the stratified sample for an audit of `resolver` with up to `answers` answers."""
    return stratify(resolver.inputs, resolver.labels(), resolver.beliefs(), answers, seed)


class Audit:
    """Measures the present clustering of `resolver`. Do not give the audit's answers to the resolver."""

    def __init__(self, resolver: Resolver, answers: int = 300, seed: int = 0) -> None:
        self._ids, self._answer_limit, self._seed = resolver.ids, answers, seed
        self._indices = {record_id: index for index, record_id in enumerate(self._ids)}
        self._strata = build_strata(resolver, answers, seed)
        self._drawn_counts = [0] * len(self._strata)
        self._answers: defaultdict[Pair, list[bool | None]] = defaultdict(list)
        self._pending: set[Pair] = set()

    def ask(self, n: int) -> list[tuple[str, str]]:
        """Return at most `n` pairs. A repeated pair must go to a person who has not seen it."""
        remaining_count = self._answer_limit - len(self._pending) - sum(map(len, self._answers.values()))
        estimator = self._create_estimator()
        pairs = estimator.select_pairs(n, remaining_count, self._answer_limit, self._pending)
        self._drawn_counts = estimator.drawn_counts
        self._pending.update(pairs)
        return [(self._ids[a], self._ids[b]) for a, b in pairs]

    def tell(self, left: str, right: str, *, same: bool | None) -> None:
        pair = sort_pair(self._indices.get(left, -1), self._indices.get(right, -1))
        if pair not in self._pending:
            raise InvalidInput(f"the audit awaits no answer on {left!r} and {right!r}")
        same = None if same is None else parse_same(same)
        self._pending.remove(pair)
        self._answers[pair].append(same)

    def quality(self) -> Quality | None:
        """Return the estimates, or None until a pair has a yes or a no."""
        return self._create_estimator().estimate_quality()

    def _create_estimator(self) -> StratifiedEstimator:
        return StratifiedEstimator(self._strata, self._drawn_counts, self._answers, self._seed)
