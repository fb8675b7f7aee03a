"""Image embeddings from a pretrained model. Running the model requires the `images` extra."""

from perc.images.decoding import MAX_PIXELS, InvalidImage, decode_image
from perc.images.embedder import (
    BATCH_SIZE,
    DEFAULT_MODEL,
    ImageEmbedder,
    ImageModelUnavailable,
    Vectors,
    hash_content,
    is_extra_installed,
)
from perc.images.files import embed_images, stack_vectors

__all__ = [
    "BATCH_SIZE",
    "DEFAULT_MODEL",
    "MAX_PIXELS",
    "ImageEmbedder",
    "ImageModelUnavailable",
    "InvalidImage",
    "Vectors",
    "decode_image",
    "embed_images",
    "hash_content",
    "is_extra_installed",
    "stack_vectors",
]
