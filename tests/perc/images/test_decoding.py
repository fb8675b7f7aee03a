import numpy as np
import pytest
from PIL import Image

from perc.images import InvalidImage, decode_image
from tests.support.images import draw_scene, encode_image


def test_exif_orientation_is_applied_and_large_images_are_downscaled():
    exif = Image.Exif()
    exif[0x0112] = 6  # rotate by 90 degrees
    assert decode_image(encode_image(Image.new("RGB", (3072, 1536)), "JPEG", exif=exif)).size == (384, 768)


def test_transparent_pixels_become_white():
    assert decode_image(encode_image(Image.new("RGBA", (4, 4)))).getpixel((0, 0)) == (255, 255, 255)


def test_16_bit_samples_are_scaled():
    image = Image.fromarray(np.full((4, 4), 0x8000, np.uint16))
    assert decode_image(encode_image(image)).getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize("side", [8001, 20_000])
def test_pixel_limit_is_checked_from_the_header(side):
    with pytest.raises(InvalidImage, match="limit of 64,000,000 pixels"):
        decode_image(b"P5 %d %d 255 " % (side, side))


@pytest.mark.parametrize("data", [b"", b"<svg/>", draw_scene(0)[:500]], ids=["empty", "svg", "truncated"])
def test_corrupt_and_unsupported_files_are_rejected(data):
    with pytest.raises(InvalidImage, match="corrupt"):
        decode_image(data)
