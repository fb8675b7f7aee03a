"""Generated images for tests."""

import io
import os

import numpy as np
import pytest
from PIL import Image, ImageDraw

from perc.images import is_extra_installed

requires_images_extra = pytest.mark.skipif(
    not is_extra_installed() and os.environ.get("CI") != "true", reason="the images extra is not installed"
)


def encode_image(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def draw_scene(scene, view=0):
    """Return a PNG of random shapes. Views of one scene differ in rotation and crop."""
    random = np.random.default_rng(scene)
    image = Image.new("RGB", (200, 200), tuple(random.integers(256, size=3)))
    draw = ImageDraw.Draw(image)
    for _ in range(4 + 6 * (scene % 4)):
        points = [tuple(point) for point in random.integers(200, size=(3 + scene % 3, 2))]
        draw.polygon(points, fill=tuple(random.integers(256, size=3)))
    return encode_image(image.rotate(3 * view).crop((20 + 2 * view, 20, 176 + 2 * view, 180)))
