"""Collects and formats input errors, so that one message reports several."""

from collections.abc import Iterator
from contextlib import contextmanager

from perc.errors import InvalidInput

MAX_REPORTED_ERRORS = 10


class ErrorCollector:
    """Accumulates errors by line number. `unit` is the word that precedes that number in the message."""

    def __init__(self, unit: str = "line") -> None:
        self.unit = unit
        self._errors: list[tuple[int, str]] = []

    def add_error(self, line: int, cause: str) -> None:
        """Record an error, and raise once there are more than `MAX_REPORTED_ERRORS`."""
        self._errors.append((line, cause))
        if len(self._errors) > MAX_REPORTED_ERRORS:
            self.raise_errors()

    def raise_errors(self) -> None:
        """Raise `InvalidInput` with the recorded errors in line order, if there are any."""
        if self._errors:
            messages = [f"{self.unit} {line}: {cause}" for line, cause in sorted(self._errors)]
            suffix = "; and more" if len(messages) > MAX_REPORTED_ERRORS else ""
            raise InvalidInput("; ".join(messages[:MAX_REPORTED_ERRORS]) + suffix)


@contextmanager
def prefix_errors(file_name: str) -> Iterator[None]:
    """Prefix the message of any `InvalidInput` raised in the block with `file_name`."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{make_printable(file_name) or 'the file'}: {error}") from None


def make_printable(text: str) -> str:
    """Replace control characters, such as terminal escapes, with question marks."""
    return "".join(character if character.isprintable() else "?" for character in text)
