"""Converts values to cell text, and recognises the cells that carry no evidence of identity."""

import math
import re
import unicodedata
from datetime import datetime, time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from perc.model.media_types import MEDIA_EXTENSIONS

_PLACEHOLDERS = frozenset(["", "-", "--", "?", "n/a", "n.a.", "#n/a", "nan", "null", "none", "unknown"])
_MEDIA_FILE = re.compile(rf"\.({'|'.join(MEDIA_EXTENSIONS)})($|[?#])", re.IGNORECASE)
_PANDAS_NULL_TYPES = ("NAType", "NaTType")  # compared by name, since pandas need not be installed


def is_placeholder(cell: str) -> bool:
    return cell.strip().casefold() in _PLACEHOLDERS


def is_media(cell: str) -> bool:
    return cell.startswith("data:") or ("." in cell and _MEDIA_FILE.search(cell) is not None)


def is_readable(cell: str) -> bool:
    """Return False for a placeholder and for a media reference, whose text does not describe its content."""
    return not is_placeholder(cell) and not is_media(cell)


def find_media(cells: pa.Array) -> NDArray[np.bool_]:
    """Return `is_media` of each of `cells`."""
    is_file = pc.match_substring_regex(cells, _MEDIA_FILE.pattern, ignore_case=True)
    return np.asarray(pc.or_(pc.starts_with(cells, "data:"), is_file))


def find_readable(cells: pa.Array) -> NDArray[np.bool_]:
    """Return `is_readable` of each of `cells`."""
    folded = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    is_placeholder: NDArray[np.bool_] = np.asarray(pc.is_in(folded, pa.array(_PLACEHOLDERS, cells.type)))
    return ~(is_placeholder | find_media(cells))


def fold_text(cell: str) -> str:
    """Normalise letter case, whitespace and Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", cell).casefold().split())


def fold_texts(cells: pa.Array) -> pa.Array:
    """Normalise each of `cells` as `fold_text` does, except that "ß" stays apart from "ss"."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.utf8_normalize(cells, "NFC")
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(pc.utf8_lower(cells)))
    return pc.binary_join(words, pa.scalar(" ", cells.type))


def format_value(value: object) -> str:
    """Return a typed value as the text that a CSV file would hold. Every kind of null becomes ""."""
    match value:
        case str():
            return str(value)
        case _ if value is None or type(value).__name__ in _PANDAS_NULL_TYPES:
            return ""
        case bool() | np.bool_():
            return "true" if value else "false"
        case float() | np.floating():
            return "" if math.isnan(value) else format(Decimal(str(value)), "f").removesuffix(".0")
        case Decimal():
            return format(value, "f")
        case datetime() if value.time() == time.min and value.tzinfo is None:
            return value.date().isoformat()
        case bytes():
            return value.decode(errors="backslashreplace")
        case list() | tuple() | np.ndarray():
            return ", ".join(map(format_value, value))
        case dict():
            return ", ".join(f"{key}: {format_value(item)}" for key, item in value.items())
        case _:
            return str(value)
