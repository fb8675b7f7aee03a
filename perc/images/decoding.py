"""Decode untrusted image bytes within a pixel limit."""

import io

import numpy as np
from PIL import Image, ImageOps

from perc.errors import InvalidInput

MAX_PIXELS = 64_000_000
MAX_SIDE = 768  # of a decoded image; models downscale further
# An allowlist, because Pillow passes some other formats to external programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM")


class InvalidImage(InvalidInput):
    """The bytes are not a supported image, or the image exceeds `MAX_PIXELS`."""


def decode_image(data: bytes, max_side: int = MAX_SIDE) -> Image.Image:
    """Return the first frame as upright RGB, downscaled to at most `max_side` pixels a side."""
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:  # from the header, before any pixel is decoded
                raise Image.DecompressionBombError
            image.draft(None, (max_side, max_side))
            upright = _convert_to_rgb(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        raise InvalidImage(f"the image exceeds the limit of {MAX_PIXELS:,} pixels") from None
    except (OSError, SyntaxError, ValueError):
        raise InvalidImage(
            f"the image is corrupt, or its format is not one of {', '.join(FORMATS)}"
        ) from None
    scale = min(1, max_side / max(upright.size))
    return upright.resize((max(1, round(upright.width * scale)), max(1, round(upright.height * scale))))


def _convert_to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # `convert` would clip 16-bit samples to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # `convert` would turn a black logo's background black
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
