"""These tests download facebook/dinov2-small (88 MB) on their first run."""

import numpy as np
import pytest
from PIL import Image

from perc import InvalidInput
from perc.images import DEFAULT_MODEL, ImageEmbedder, embed_images
from tests.support.images import draw_scene, encode_image, requires_images_extra

pytestmark = requires_images_extra


def write_scenes(directory, *scenes_and_views):
    paths = [directory / f"{index}.png" for index in range(len(scenes_and_views))]
    for path, (scene, view) in zip(paths, scenes_and_views, strict=True):
        path.write_bytes(draw_scene(scene, view))
    return paths


def test_views_of_one_scene_are_nearest_neighbours(tmp_path):
    paths = write_scenes(tmp_path, (0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1))
    progress = []
    vectors = embed_images([*paths, None], on_progress=lambda *counts: progress.append(counts))

    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1] * 6 + [0], abs=1e-5)
    similarities = vectors[:6] @ vectors[:6].T - np.eye(6)
    assert similarities.argmax(axis=1).tolist() == [1, 0, 3, 2, 5, 4]
    assert progress == [(6, 6)]


def test_cache_is_keyed_by_content(tmp_path, monkeypatch):
    first_path, second_path = write_scenes(tmp_path, (0, 0), (1, 0))
    expected = embed_images([first_path], cache_directory=tmp_path / "cache")
    monkeypatch.setattr("perc.images.embedder.is_extra_installed", lambda: False)

    renamed_path = first_path.rename(tmp_path / "renamed.png")
    assert np.array_equal(embed_images([renamed_path], cache_directory=tmp_path / "cache"), expected)
    second_path.replace(renamed_path)
    with pytest.raises(InvalidInput, match="requires the images extra"):
        embed_images([renamed_path], cache_directory=tmp_path / "cache")


def test_model_loads_from_a_directory_whose_contents_key_the_cache(tmp_path):
    from transformers import AutoImageProcessor, Dinov2Config, Dinov2Model

    options = {"model": tmp_path / "model", "cache_directory": tmp_path / "cache"}
    AutoImageProcessor.from_pretrained(DEFAULT_MODEL).save_pretrained(options["model"])
    strip_path = tmp_path / "strip.png"
    strip_path.write_bytes(encode_image(Image.new("RGB", (5000, 1))))
    for dimension in (8, 16):
        config = Dinov2Config(hidden_size=dimension, num_hidden_layers=1, num_attention_heads=1)
        Dinov2Model(config).save_pretrained(options["model"])
        assert embed_images([strip_path], **options).shape == (1, dimension)


def test_errors_name_the_file_or_the_model(tmp_path):
    (tmp_path / "corrupt.png").write_bytes(b"text")
    with pytest.raises(InvalidInput, match=r"absent\.png: no such file"):
        embed_images([tmp_path / "corrupt.png", tmp_path / "absent.png"])
    with pytest.raises(InvalidInput, match=r"corrupt\.png: the image is corrupt"):
        embed_images([tmp_path / "corrupt.png"])
    with pytest.raises(InvalidInput, match="cannot load the image model"):
        ImageEmbedder(tmp_path).embed([Image.new("RGB", (4, 4))])
