"""Run a pretrained vision model. PyTorch and Transformers are imported on first use."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from perc.errors import InvalidInput

DEFAULT_MODEL = "facebook/dinov2-small"
BATCH_SIZE = 16
MAX_ASPECT_RATIO = 4  # preprocessors scale the shorter side up, so a thin strip would exhaust memory
MIN_SIDE = 16  # preprocessors mistake an axis of length 1, 3 or 4 for the colour channels

Vectors = NDArray[np.float32]


class ImageModelUnavailable(InvalidInput):
    """The `images` extra is not installed, or the model cannot be loaded."""


def is_extra_installed() -> bool:
    return all(find_spec(package) for package in ("torch", "transformers"))


def hash_content(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class ImageEmbedder:
    """`model` is a Hugging Face model name or a directory. It is loaded by the first call to `embed`."""

    def __init__(self, model: str | Path = DEFAULT_MODEL) -> None:
        self.model = str(model)

    @cached_property
    def cache_key(self) -> str:
        """Identifies the weights: the model's name, or a directory's file names and contents."""
        if not Path(self.model).is_dir():
            return self.model
        digest = hashlib.sha256()
        for path in sorted(filter(Path.is_file, Path(self.model).iterdir())):
            with path.open("rb") as file:
                digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def embed(self, images: Sequence[Image.Image]) -> Vectors:
        """Return one unit vector for each image from `decode_image`."""
        processor, network = self._pretrained
        inputs = processor(images=[_limit_aspect_ratio(image) for image in images], return_tensors="pt")
        vectors: Vectors = network(**inputs).pooler_output.flatten(1).numpy()
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    @cached_property
    def _pretrained(self) -> tuple[Any, Any]:
        if not is_extra_installed():
            raise ImageModelUnavailable("embedding images requires the images extra: pip install '.[images]'")
        from transformers import AutoImageProcessor, AutoModel

        try:
            processor = AutoImageProcessor.from_pretrained(self.model, trust_remote_code=False)
            network = AutoModel.from_pretrained(
                self.model, trust_remote_code=False, use_safetensors=True, dtype="float32"
            )
        except (ImportError, OSError, ValueError) as error:
            raise ImageModelUnavailable(f"cannot load the image model {self.model!r}: {error}") from error
        # CLIP and SigLIP hold a text encoder too.
        return processor, getattr(network, "vision_model", network).requires_grad_(False)


def _limit_aspect_ratio(image: Image.Image) -> Image.Image:
    if min(image.size) < MIN_SIDE:
        image = ImageOps.cover(image, (MIN_SIDE, MIN_SIDE))
    max_side = MAX_ASPECT_RATIO * min(image.size)
    return ImageOps.fit(image, (min(image.width, max_side), min(image.height, max_side)))
