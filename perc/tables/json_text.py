"""Reads JSON and JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from perc.errors import InvalidInput, format_names, quote_text
from perc.tables import limits
from perc.tables.errors import ErrorCollector
from perc.tables.table import Table
from perc.tables.values import build_table_from_objects

_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{\[\]])')
_LINES_SUFFIXES = (".jsonl", ".ndjson")
_NON_WHITESPACE = re.compile(r"\S")
_NEXT_OBJECT = re.compile(r"\n(?=\{)")


def is_json(text: str, name: str) -> bool:
    """Return whether `text` is JSON, from its start or the lowercase file `name`."""
    return name.endswith((".json", *_LINES_SUFFIXES)) or bool(_JSON_START.match(text))


def read_json(text: str, name: str, errors: ErrorCollector) -> Table:
    limits.check_limit(len(text), limits.MAX_DOCUMENT_BYTES, "characters")
    limits.check_limit(sum(map(text.count, ",[{")), limits.MAX_DOCUMENT_CELLS, "cells")
    is_lines = name.endswith(_LINES_SUFFIXES)
    try:
        values = list(_parse_values(text, errors))
        is_document = len(values) == 1 and (isinstance(values[0][1], list) or not is_lines)
        if is_document and (records := _find_record_list(values[0][1])) is not None:
            errors.raise_errors()
            errors.unit = "record"
            limits.check_shape(len(records), 1)
            values = list(enumerate(records, 1))
        return build_table_from_objects(values, errors)
    except RecursionError:
        raise InvalidInput("the JSON is nested too deeply") from None


def _parse_values(text: str, errors: ErrorCollector) -> Iterator[tuple[int, object]]:
    """Yield the line and value of each top-level JSON value. Numbers keep their source text."""

    def build_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(value := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            errors.add_error(
                line, f"the JSON that starts here has an object with the key {quote_text(key)} twice"
            )
        return value

    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False, object_pairs_hook=build_object)
    line, start, end = 1, 0, 0
    while token := _NON_WHITESPACE.search(text, end):
        line += text.count("\n", start, token.start())
        start = token.start()
        limits.check_limit(line, limits.MAX_ROWS, "rows")
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            next_object = _NEXT_OBJECT.search(text, start) if token[0] == "{" else None
            end = next_object.end() if next_object else len(text)
            # The decoder detects a truncated line only on the next one.
            error_line = line if next_object and error.pos >= end else error.lineno
            errors.add_error(error_line, f"not valid JSON ({error.msg.removesuffix(' at').lower()})")
        else:
            yield line, value


def _find_record_list(value: object) -> list[object] | None:
    """Return the list that `value` is or wraps, as in `{"data": [...]}`, or None if it is itself a record."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        return None
    if any(key.casefold() == "id" and isinstance(item, str) for key, item in value.items()):
        return None
    lists = {key: item for key, item in value.items() if isinstance(item, list) and item}
    lists = {key: item for key, item in lists.items() if isinstance(item[0], dict)}
    if len(lists) > 1:
        raise InvalidInput(
            f"several lists of records ({format_names(lists)}); save the one to read as its own file"
        )
    if lists:
        return next(iter(lists.values()))
    if any(isinstance(item, dict | list) for item in value.values()):
        raise InvalidInput('no list of records; the JSON should look like [{"name": "Ann"}, {"name": "Bo"}]')
    return None
