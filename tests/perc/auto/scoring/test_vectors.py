import numpy as np

from perc.metrics import pairwise
from tests.perc.auto.tables import build_resolver

ENTITIES = np.arange(120) // 4


def build_vectors(noise):
    rng = np.random.default_rng(0)
    return rng.normal(size=(30, 48))[ENTITIES] + noise * rng.normal(size=(120, 48))


def test_close_vectors_are_merged_without_text():
    resolver = build_resolver([{}] * 120, embeddings={"image": build_vectors(0.3)})
    assert pairwise(resolver.labels(), ENTITIES).f1 > 0.95


def test_random_vectors_merge_nothing():
    resolver = build_resolver([{}] * 120, embeddings={"image": build_vectors(100)})
    assert len(set(resolver.labels())) == 120
    assert len(resolver.ask(20)) == 20


def test_equal_captions_do_not_merge_different_pictures():
    rows = [{"kind": ["cat", "dog"][entity % 2]} for entity in ENTITIES]
    resolver = build_resolver(rows, embeddings={"image": build_vectors(0.3)})
    assert pairwise(resolver.labels(), ENTITIES).f1 > 0.95
