import numpy as np
import pytest

from perc import InvalidInput
from perc.model.strategy import MatchProbabilities
from perc.results.confidence import compute_confidences, split_uncertain
from tests.perc.helpers import make_resolver

VOTES = {"ab": (5, 0), "bc": (5, 0), "cd": (3, 2), "de": (5, 0), "ex": (1, 4)}


def test_the_minority_across_a_weak_edge_has_that_edges_probability():
    expected = {"a": 0.99, "b": 0.99, "c": 0.99, "d": 0.6, "e": 0.6, "x": 0.8, "y": 1}
    assert make_resolver("abcdexy", VOTES).get_confidences() == pytest.approx(expected)


def test_min_confidence_cuts_weak_edges_and_keeps_the_certain_parts():
    resolver = make_resolver("abcdex", VOTES)
    assert resolver.clusters(min_confidence=0) == resolver.clusters()
    assert "".join(resolver.clusters(min_confidence=0.9).values()) == "aaaddx"
    assert "".join(resolver.clusters(min_confidence=1).values()) == "abcdex"
    resolver.bind("a", "e", same=True)
    assert "".join(resolver.clusters(min_confidence=1).values()) == "abcdax"


def test_a_member_without_a_scored_pair_is_uncertain():
    entity_ids, scored = (
        np.array([7, 7, 7]),
        MatchProbabilities(np.array([1]), np.array([2]), np.array([0.9])),
    )
    assert compute_confidences(entity_ids, scored).tolist() == [0.5, 0.9, 0.9]
    assert split_uncertain(entity_ids, scored, 0.8).tolist() == [0, 1, 1]


@pytest.mark.parametrize("value", [99, -0.1, "0.9", float("nan")])
def test_min_confidence_must_be_a_probability(value):
    with pytest.raises(InvalidInput, match="min_confidence must be a number from 0 to 1"):
        make_resolver("ab", {}).clusters(min_confidence=value)
