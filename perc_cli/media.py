"""`perc resolve --media`: the image files that cells name."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from pathlib import Path

from perc import InvalidInput, images
from perc.tables import Records
from perc_cli.configuration import load_settings
from perc_cli.progress import show_progress
from service.settings import ModelSettings, get_cache_directory

IMAGE_SUFFIXES = (".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


class MediaDirectory:
    def __init__(self, directory: Path) -> None:
        if not directory.is_dir():
            raise InvalidInput(f"--media: {directory} is not a directory")
        self._directory = directory.resolve()

    def find_image(self, cell: str) -> Path | None:
        """A cell is untrusted, so it cannot name a file outside the directory."""
        if not _names_image(cell):
            return None
        try:
            path = (self._directory / cell.strip().replace("\\", "/")).resolve()
            return path if path.is_relative_to(self._directory) and path.is_file() else None
        except (OSError, ValueError):  # too long, or holds a NUL
            return None

    def read_image(self, cell: str) -> bytes | None:
        path = self.find_image(cell)
        return None if path is None else path.read_bytes()

    def embed_columns(
        self, records: Records, columns: Sequence[str], print_lines: Callable[[list[str]], None]
    ) -> dict[str, images.Vectors]:
        """Return a matrix for each column that names an image. A missing file counts as blank."""
        embeddings, missing_cells = {}, []
        model = load_settings(ModelSettings).image_model
        for column in columns:
            cells = list(map(itemgetter(records.columns.index(column)), records.rows))
            paths = list(map(self.find_image, cells))
            missing_cells += [c for c, path in zip(cells, paths, strict=True) if _names_image(c) and not path]
            if any(paths):
                with show_progress(f"Embedding {column}") as report_progress:
                    embeddings[column] = images.embed_images(
                        paths,
                        model=model,
                        cache_directory=get_cache_directory(),
                        on_progress=report_progress,
                    )
        example = f", such as {missing_cells[0]!r}" if missing_cells else ""
        if not embeddings:
            raise InvalidInput(
                f"--media: {self._directory} holds none of the images that cells name{example}"
            )
        if missing_cells:
            print_lines([f"{len(missing_cells):,} cells name no image in {self._directory}{example}."])
        return embeddings


def _names_image(cell: str) -> bool:
    return cell.strip().lower().endswith(IMAGE_SUFFIXES)
