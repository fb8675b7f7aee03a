"""The paper's loop, shared by every selector: cluster the graph, choose pairs, buy all their votes."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from perc.clusterers import GraphClusterer
from perc.graph.possible_worlds import PossibleWorlds
from perc.graph.reliability import compute_edge_survival
from perc.graph.uncertain_graph import ClusterCache, Edges, UncertainGraph
from perc.model.arrays import FloatArray
from perc.model.evidence import Evidence
from perc.model.inputs import Labels, ResolutionInput
from perc.model.rules import build_rules
from perc.model.strategy import MatchProbabilities, SelectedPair, Strategy, WorkerRates
from perc.paper.batch import Batch
from perc.results.constraints import apply_constraints

INITIAL_RANDOM_PAIRS = 10  # random pairs that start a run
# Odds of a mistake that are not worth another question. The paper has no such floor. It is this
# low because the odds assume independent errors, and real crowds fail on the same records together.
MIN_ERROR_ODDS = 1e-30


class Selector(Strategy):
    def __init__(self, inputs: ResolutionInput, evidence: Evidence, features: bytes | None = None) -> None:
        super().__init__(inputs, evidence, features)
        self._rules = build_rules(inputs)
        self.graph = UncertainGraph(inputs, evidence)
        self.worlds = ClusterCache(partial(PossibleWorlds, seed=inputs.seed))
        self._clusterer = GraphClusterer(inputs.clusterer or "scc", inputs.record_count, inputs.seed)
        self._cached_labels: tuple[Edges, Labels] | None = None
        self._allowed = (
            None if inputs.pairs is None else np.array(sorted(inputs.pairs), dtype=np.int64).reshape(-1, 2)
        )

    @abstractmethod
    def propose(self, batch: Batch) -> Iterator[SelectedPair]:
        """Yield unasked pairs, best first. Each is marked pending in `batch` before the next is requested."""

    def get_labels(self) -> Labels:
        edges = self.graph.get_edges()
        if self._cached_labels is None or self._cached_labels[0] is not edges:
            self._cached_labels = (
                edges,
                apply_constraints(
                    self._clusterer(edges),
                    self.evidence.constraints,
                    self._rules,
                    self.get_match_probabilities_of,
                ),
            )
        return self._cached_labels[1]

    def select_pairs(self, limit: int) -> list[SelectedPair]:
        batch = Batch(self.inputs, self.evidence, self.graph.get_edges(), self.get_labels(), self._allowed)
        selected: list[SelectedPair] = []
        for question in self._iterate_questions(batch):
            batch.mark_pending(question.pair)
            remaining_votes = self.evidence.get_remaining_votes(question.pair, self.inputs.max_votes)
            selected += [question] * min(remaining_votes, limit - len(selected))
            if len(selected) == limit:
                break
        return selected

    def _iterate_questions(self, batch: Batch) -> Iterator[SelectedPair]:
        evidence = self.evidence
        for pair, reason in evidence.reasons.items():
            if evidence.get_remaining_votes(pair, self.inputs.max_votes):
                yield SelectedPair(pair, reason)  # truncated by an earlier limit, or released
        asked_count = len(evidence.answer_counts) + sum(
            pair not in evidence.answer_counts for pair in batch.pending_pairs
        )
        for pair in islice(batch.iterate_random_pairs(), max(0, INITIAL_RANDOM_PAIRS - asked_count)):
            yield SelectedPair(pair, "random")
        yield from self.propose(batch)

    def get_match_probabilities(self) -> MatchProbabilities:
        return MatchProbabilities(*self.graph.get_edges())

    def get_expected_pair_errors(self) -> FloatArray:
        """A disconnected cluster loses at least one record; a missed merge loses all its cross pairs."""
        edges, labels = self.graph.get_edges(), self.get_labels()
        sizes = np.bincount(labels, minlength=len(labels))
        errors = np.zeros(len(labels))
        for label, worlds in self.worlds(edges, labels).items():
            errors[label] = (1 - worlds.connectivity) * (sizes[label] - 1)
        low, high, survival = compute_edge_survival(edges, labels)
        for side in (low, high):
            np.add.at(errors, side, survival * sizes[low] * sizes[high])
        return errors

    def get_worker_rates(self) -> dict[str, WorkerRates]:
        """Return how often each worker disagrees with the clustering. The selectors do not use it."""
        labels = self.get_labels().tolist()
        counts = Counter(
            (worker, labels[a] == labels[b], same)
            for (a, b), worker, same in self.evidence.answers
            if same is not None
        )

        def compute_error_rate(worker: str, together: bool) -> float:
            wrong_count, right_count = (
                counts[worker, together, not together],
                counts[worker, together, together],
            )
            return wrong_count / max(1, wrong_count + right_count)

        return {
            worker: WorkerRates(compute_error_rate(worker, True), compute_error_rate(worker, False))
            for worker, _, _ in counts
        }
