"""An immutable column of cell text, stored as one Arrow array."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from hashlib import _Hash

TEXT_TYPE = pa.large_string()
_CELLS_PER_BATCH = 65_536


def build_text_array(cells: Sequence[str | None]) -> pa.Array:
    """Return `cells` as an array of `TEXT_TYPE`. A lone surrogate, which UTF-8 cannot hold, is escaped."""
    try:
        return pa.array(cells, TEXT_TYPE)
    except UnicodeEncodeError:
        return pa.array([cell and cell.encode(errors="backslashreplace") for cell in cells], TEXT_TYPE)


class TextColumn(Sequence[str]):
    """A cell takes its UTF-8 bytes plus 8. Indexing creates a Python string, so prefer the bulk methods."""

    def __init__(self, cells: Iterable[str] | pa.Array = ()) -> None:
        """An Arrow array must be of `TEXT_TYPE`, without nulls."""
        if isinstance(cells, TextColumn):
            cells = cells.array
        self.array: pa.Array = cells if isinstance(cells, pa.Array) else build_text_array(list(cells))

    @classmethod
    def create_blank(cls, length: int) -> "TextColumn":
        return cls(pa.repeat(pa.scalar("", TEXT_TYPE), length))

    def __len__(self) -> int:
        return len(self.array)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> "TextColumn": ...
    def __getitem__(self, index: int | slice) -> "str | TextColumn":
        return TextColumn(self.array[index]) if isinstance(index, slice) else self.array[index].as_py()

    def __iter__(self) -> Iterator[str]:
        starts = range(0, len(self), _CELLS_PER_BATCH)
        return chain.from_iterable(self[start : start + _CELLS_PER_BATCH].tolist() for start in starts)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, TextColumn):
            return bool(self.array.equals(other.array))
        return self.tolist() == other

    def __repr__(self) -> str:
        return f"TextColumn({len(self)} cells)"

    def __reduce__(self) -> tuple[Any, ...]:
        # A slice shares the buffers of the whole column, and pickling it as it is would copy them all.
        is_slice = self.array.get_total_buffer_size() > 2 * self.array.nbytes
        return TextColumn, (pa.concat_arrays([self.array]) if is_slice else self.array,)

    def tolist(self) -> list[str]:
        cells: list[str] = self.array.to_numpy(zero_copy_only=False).tolist()
        return cells

    def take(self, indices: ArrayLike) -> "TextColumn":
        return TextColumn(self.array.take(np.asarray(indices, np.int64)))

    def factorize(self) -> tuple[list[str], NDArray[np.int64]]:
        """Return the distinct cells in order of appearance, and the index of each cell among them."""
        encoded = self.array.dictionary_encode()
        return TextColumn(encoded.dictionary).tolist(), encoded.indices.to_numpy().astype(np.int64)

    def update_digest(self, digest: "_Hash") -> None:
        """Add the cells to `digest`. Equal columns add equal bytes, however they were built."""
        _, offset_buffer, data = self.array.buffers()
        offsets = np.frombuffer(offset_buffer, np.int64, len(self) + 1, 8 * self.array.offset)
        digest.update((offsets - offsets[0]).data)
        digest.update(memoryview(data)[offsets[0] : offsets[-1]])
