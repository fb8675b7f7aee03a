import numpy as np
import pytest

from perc.auto.blocking.spelling import correct_spelling
from perc.model.columns import build_text_array
from perc.model.executor import TaskRunner

COMMON_WORDS = {
    "": 0,
    "blackingford": 20,
    "harlow": 30,
    "marlow": 8,
    "東京都港区芝": 9,
    "12345": 50,
    "anna": 50,
}


@pytest.mark.parametrize(
    ("word", "count", "expected"),
    [
        ("blackingfrod", 1, "blackingford"),
        ("blackingfor", 1, "blackingford"),
        ("bblackingford", 4, "blackingford"),
        ("東京都港芝", 1, "東京都港区芝"),
        ("narlow", 1, "harlow"),  # the commoner of two
        ("bblackingford", 5, "bblackingford"),  # nearly as common
        ("blackingzawa", 1, "blackingzawa"),
        ("12346", 1, "12346"),
        ("anne", 1, "anne"),
    ],
)
def test_a_rare_word_is_corrected_to_a_common_one(word, count, expected):
    tokens, counts = [*COMMON_WORDS, word], np.array([*COMMON_WORDS.values(), count])
    corrected = correct_spelling(build_text_array(tokens), counts, TaskRunner())
    assert [tokens[index] for index in corrected] == [*COMMON_WORDS, expected]


@pytest.mark.parametrize("counts", [[0, 1, 1], [0, 50, 50]])
def test_nothing_is_corrected_without_both_rare_and_common_words(counts):
    tokens = build_text_array(["", "harlow", "marlow"])
    assert correct_spelling(tokens, np.array(counts), TaskRunner()).tolist() == [0, 1, 2]
