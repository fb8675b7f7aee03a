"""Explains why records are, or are not, in the same entity."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.fuzz import token_sort_ratio

from perc.bindings import Bindings
from perc.model.cells import is_readable
from perc.model.disjoint_sets import ConstrainedSets
from perc.model.evidence import Answer, Constraints
from perc.model.inputs import Labels, Pair, sort_pair
from perc.model.strategy import MatchProbabilities


class Opinion(NamedTuple):
    worker: str
    same: bool | None
    counted: bool  # False for an excluded worker


class PairEvidence(NamedTuple):
    left: str
    right: str
    probability: float | None  # of a match; None if the strategy has not scored this pair
    binding: bool | None  # the constraint on this pair, if any
    fields: dict[str, float]  # the similarity, from 0 to 1, in each column that both records fill
    answers: list[Opinion]


class PairExplanation(NamedTuple):
    together: bool
    direct: PairEvidence
    chain: list[PairEvidence]  # if together, the path from left to right whose weakest edge is strongest
    weakest: PairEvidence | None  # in the chain
    between: list[PairEvidence]  # if apart, the pairs between the two entities, most probable first


class EntityExplanation(NamedTuple):
    records: list[str]
    links: list[PairEvidence]  # a maximum spanning tree, weakest edge last
    weakest: PairEvidence | None
    others: list[PairEvidence]  # the remaining inner pairs that have an answer or a constraint


class _Subgraph(NamedTuple):
    """The evidence within one or two entities."""

    pairs: list[Pair]  # most probable first
    probabilities: dict[Pair, float]
    opinions: dict[Pair, list[Opinion]]

    def find_spanning_forest(self) -> list[Pair]:
        sets, forest = ConstrainedSets[int](), []
        for left, right in self.pairs:
            if (left, right) in self.probabilities and sets.find(left) is not sets.find(right):
                sets.join(left, right)
                forest.append((left, right))
        return forest


@dataclass(frozen=True)
class Explainer:
    """Records are identified by their index in `ids`. Any subset of whole entities will do."""

    ids: Sequence[str]
    fields: Mapping[str, Sequence[str]]  # by column, one cell per record
    labels: Labels
    probabilities: MatchProbabilities
    answers: Iterable[Answer]
    excluded_workers: Collection[str]
    constraints: Constraints

    def explain_pair(self, left: int, right: int) -> PairExplanation:
        labels, subgraph = self.labels, self._build_subgraph([left, right])
        direct = self._describe_pair(subgraph, left, right)
        if labels[left] != labels[right]:
            between = [
                self._describe_pair(subgraph, a, b) for a, b in subgraph.pairs if labels[a] != labels[b]
            ]
            return PairExplanation(False, direct, [], None, between)
        forest = Bindings((a, b, True) for a, b in subgraph.find_spanning_forest())
        chain = [self._describe_pair(subgraph, a, b) for a, b, _ in forest.find_match_chain(left, right)]
        weakest = min(chain, key=lambda edge: edge.probability or 0.0, default=None)
        return PairExplanation(True, direct, chain, weakest, [])

    def explain_entity(self, record: int) -> EntityExplanation:
        subgraph = self._build_subgraph([record])
        forest = subgraph.find_spanning_forest()
        other_pairs = (subgraph.opinions.keys() | self.constraints.keys()) - set(forest)
        links = [self._describe_pair(subgraph, *pair) for pair in forest]
        return EntityExplanation(
            records=[
                self.ids[member] for member in np.flatnonzero(self.labels == self.labels[record]).tolist()
            ],
            links=links,
            weakest=links[-1] if links else None,
            others=[self._describe_pair(subgraph, *pair) for pair in subgraph.pairs if pair in other_pairs],
        )

    def _build_subgraph(self, records: list[int]) -> _Subgraph:
        is_member = np.isin(self.labels, self.labels[records])
        members = set(np.flatnonzero(is_member).tolist())
        scored = self.probabilities.take(
            is_member[self.probabilities.left] & is_member[self.probabilities.right]
        )
        scored_pairs = map(sort_pair, scored.left.tolist(), scored.right.tolist())
        probabilities = dict(zip(scored_pairs, scored.probability.tolist(), strict=True))
        probabilities |= {
            pair: float(same) for pair, same in self.constraints.items() if members.issuperset(pair)
        }
        opinions = defaultdict(list)
        for pair, worker, same in self.answers:
            if members.issuperset(pair):
                opinions[pair].append(Opinion(worker, same, worker not in self.excluded_workers))
        pairs = sorted(
            probabilities.keys() | opinions.keys(),
            key=lambda pair: (-probabilities.get(pair, 0.0), pair not in self.constraints, pair),
        )
        return _Subgraph(pairs, probabilities, opinions)

    def _describe_pair(self, subgraph: _Subgraph, left: int, right: int) -> PairEvidence:
        pair = sort_pair(left, right)
        similarities = {
            name: token_sort_ratio(cells[left], cells[right], processor=str.casefold) / 100
            for name, cells in self.fields.items()
            if is_readable(cells[left]) and is_readable(cells[right])
        }
        return PairEvidence(
            self.ids[left],
            self.ids[right],
            probability=subgraph.probabilities.get(pair),
            binding=self.constraints.get(pair),
            fields=similarities,
            answers=subgraph.opinions.get(pair, []),
        )
