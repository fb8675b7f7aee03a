"""The input error, and helpers that put user text into its messages."""

from collections.abc import Iterable
from itertools import islice

_MAX_QUOTE_LENGTH = 60


class InvalidInput(ValueError):
    """Records, options or answers that cannot be used. The message names the cause."""


def quote_text(text: str) -> str:
    """Return `text` truncated and quoted, for an error message."""
    return repr(text if len(text) <= _MAX_QUOTE_LENGTH else text[:_MAX_QUOTE_LENGTH] + "…")


def format_names(names: Iterable[str]) -> str:
    first = [quote_text(name) for name in islice(names, 21)]
    return ", ".join(first[:20]) + (", …" if len(first) > 20 else "")
