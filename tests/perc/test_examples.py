from collections import Counter
from itertools import pairwise

from perc.examples import generate


def test_an_example_is_repeatable_and_has_the_size_asked_for():
    assert generate(200, seed=1) == generate(200, seed=1) != generate(200, seed=2)
    for count in (1, 2, 777):
        example = generate(count)
        assert len(example.truth) == count
        assert [record["id"] for record in example.records] == list(example.truth)


def test_order_is_independent_of_the_truth():
    assert sum(left == right for left, right in pairwise(generate(2000).truth.values())) < 20


def test_entity_sizes_are_skewed():
    sizes = Counter(Counter(generate(2000).truth.values()).values())
    assert sizes[1] > sizes[2] > sizes[4]
    assert max(sizes) >= 10


def test_different_entities_can_share_a_name():
    example = generate(2000)
    named = {(record["name"], example.truth[record["id"]]) for record in example.records}
    assert len(named) - len({name for name, _ in named}) > 20


def test_the_vocabulary_grows_with_the_count():
    def get_first_words(count):
        return len({record["name"].partition(" ")[0].lower() for record in generate(count).records})

    assert get_first_words(20_000) > 6 * get_first_words(2000)
