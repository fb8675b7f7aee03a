"""Size limits for one file. Each is checked before the memory that it bounds is allocated."""

from perc.errors import InvalidInput

MAX_BYTES = 1_000_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 100_000_000
MAX_CELL_LENGTH = 100_000
MAX_UNPACKED_PARQUET_BYTES = 1_500_000_000

# A document is a workbook or JSON. Its parser builds a whole tree, at several times the memory per cell.
MAX_DOCUMENT_BYTES = 200_000_000
MAX_DOCUMENT_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 500_000_000


class TooLarge(InvalidInput):
    """A file exceeds one of the limits."""


def check_limit(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise TooLarge(f"more than the limit of {limit:,} {unit}")


def check_shape(row_count: int, column_count: int, max_cells: int = MAX_CELLS) -> None:
    check_limit(row_count, MAX_ROWS, "rows")
    check_limit(column_count, MAX_COLUMNS, "columns")
    check_limit(row_count * column_count, max_cells, "cells")


def check_cell_length(length: int, location: str) -> None:
    check_limit(length, MAX_CELL_LENGTH, f"characters in a cell, on {location}")


def check_text_size(byte_count: int, max_bytes: int = MAX_BYTES) -> None:
    """Limit the text in a compressed file to the size of an uncompressed one."""
    check_limit(byte_count, max_bytes, "bytes once unpacked")


def check_unpacked_size(byte_count: int, max_bytes: int = MAX_UNPACKED_BYTES) -> None:
    """Limit the decompressed size of a file, markup included."""
    check_limit(byte_count, max_bytes, "bytes once unpacked")
