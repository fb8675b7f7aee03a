"""Embed image files."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from perc.disk_cache import DiskCache
from perc.errors import InvalidInput
from perc.images.decoding import InvalidImage, decode_image
from perc.images.embedder import BATCH_SIZE, DEFAULT_MODEL, ImageEmbedder, Vectors, hash_content


def embed_images(
    paths: Iterable[str | Path | None],
    *,
    model: str | Path = DEFAULT_MODEL,
    cache_directory: str | Path | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Vectors:
    """Return one unit vector for each path, for `Resolver(embeddings=)`. None or "" gives a row of zeros.

    `model` is a Hugging Face model name or a directory. Files with equal content are embedded once, and not
    at all if `cache_directory` holds their vector. `on_progress` receives (completed_count, total_count).
    """
    if isinstance(paths, str | Path):
        raise InvalidInput(f"paths must be a list of paths, not the single path {str(paths)!r}")
    row_paths = [Path(path) if path else None for path in paths]
    distinct_paths = list(dict.fromkeys(filter(None, row_paths)))
    if missing_paths := [path for path in distinct_paths if not path.is_file()]:
        raise InvalidInput(f"{missing_paths[0]}: no such file ({len(missing_paths):,} missing in total)")

    embedder = ImageEmbedder(model)
    vectors: dict[Path, Vectors] = {}
    with closing(DiskCache(cache_directory, "image-vectors")) as cache:
        for start in range(0, len(distinct_paths), BATCH_SIZE):
            vectors |= _embed_batch(distinct_paths[start : start + BATCH_SIZE], embedder, cache)
            if on_progress:
                on_progress(len(vectors), len(distinct_paths))
    return stack_vectors([vectors[path] if path else None for path in row_paths])


def stack_vectors(rows: Sequence[Vectors | None]) -> Vectors:
    """Return the rows as a matrix, with zeros for None."""
    dimension = next((len(row) for row in rows if row is not None), 1)
    matrix = np.zeros((len(rows), dimension), np.float32)
    for index, row in enumerate(rows):
        if row is not None:
            matrix[index] = row
    return matrix


def _embed_batch(paths: Sequence[Path], embedder: ImageEmbedder, cache: DiskCache) -> dict[Path, Vectors]:
    keys, vectors, uncached_images = {}, {}, {}
    for path in paths:
        try:
            data = path.read_bytes()
            keys[path] = key = f"{embedder.cache_key}:{hash_content(data)}"
            if cached := cache.get_value(key):
                vectors[key] = np.frombuffer(cached, np.float32)
            else:
                uncached_images[key] = decode_image(data)
        except (InvalidImage, OSError) as error:
            raise InvalidImage(f"{path}: {error}") from None
    if uncached_images:
        for key, vector in zip(uncached_images, embedder.embed(list(uncached_images.values())), strict=True):
            cache.store_value(key, vector.tobytes())
            vectors[key] = vector
    return {path: vectors[key] for path, key in keys.items()}
