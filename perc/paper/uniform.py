"""Pairs drawn uniformly at random: the baseline that any selector has to beat."""

from collections.abc import Iterator

from perc.model.strategy import SelectedPair
from perc.paper.batch import Batch
from perc.paper.selector import Selector


class Uniform(Selector):
    def propose(self, batch: Batch) -> Iterator[SelectedPair]:
        return (SelectedPair(pair, "random") for pair in batch.iterate_random_pairs())
