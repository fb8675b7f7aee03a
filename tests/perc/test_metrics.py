from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perc import InvalidInput
from perc.metrics import bcubed, pairwise
from tests.perc.helpers import PROPERTY_SETTINGS


def test_a_small_case_with_known_scores():
    labels, truth = [0, 0, 0, 1], ["x", "x", "y", "y"]
    assert pairwise(labels, truth) == pytest.approx((1 / 3, 1 / 2, 2 / 5))
    assert bcubed(labels, truth) == pytest.approx((2 / 3, 3 / 4, 12 / 17))


@PROPERTY_SETTINGS
@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("xyz")), min_size=5, max_size=15))
def test_pairwise_matches_counting_the_pairs(rows):
    found, true = (
        {(a, b) for a, b in combinations(range(len(rows)), 2) if rows[a][side] == rows[b][side]}
        for side in (0, 1)
    )
    score = pairwise(*zip(*rows, strict=True))
    assert score[:2] == pytest.approx((len(found & true) / len(found), len(found & true) / len(true)))


def test_no_duplicates_found_where_there_are_none_is_perfect():
    assert pairwise([0, 1], ["x", "y"]) == bcubed([], []) == (1, 1, 1)
    assert pairwise([0, 1], ["x", "x"]).f1 == 0


def test_unequal_lengths_are_refused():
    with pytest.raises(InvalidInput, match="2 labels but 1"):
        pairwise([0, 1], [0])
