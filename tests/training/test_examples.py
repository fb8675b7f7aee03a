from random import Random

import numpy as np
import pytest

from perc.auto.scoring.network import load_prior
from training.domains import DOMAIN_WEIGHTS
from training.examples import sample_examples
from training.tables import generate_table


@pytest.mark.parametrize("build_domain", DOMAIN_WEIGHTS, ids=lambda function: function.__name__)
def test_a_domain_generates_the_same_table_from_the_same_seed(build_domain):
    first, second = (generate_table(rng, build_domain(rng), 30) for rng in (Random(1), Random(1)))
    assert first == second
    assert {len(cells) for cells in first.columns.values()} == {len(first.entities)}


def test_the_shipped_weights_fit_the_features_that_training_samples():
    prior = load_prior()
    examples = sample_examples(0, prior)[0]
    widths = [array.shape[1] for array in (examples.pairs, examples.fields, examples.table)]
    for weights, expected in zip(
        (prior.first, prior.ensemble[0]), (examples.first_widths, widths), strict=True
    ):
        assert [len(weights[name]) for name in ("pair", "field", "pair_table")] == list(expected)
    assert np.isfinite(examples.values).all()
