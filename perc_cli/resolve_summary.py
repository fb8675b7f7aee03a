"""The summary that `perc resolve` prints to standard error."""

from collections import Counter
from collections.abc import Iterator, Mapping

from perc.errors import quote_text
from perc.tables import Records

UNCERTAIN_BELOW = 0.9

_MAX_SKIPPED_ROWS = 8
_MAX_COLUMNS = 30


def describe_reading(tables: Mapping[str, Records]) -> Iterator[str]:
    """Yield a line for each row that was skipped, and for each table with padded rows."""
    for name, table in tables.items():
        for line, reason, text in table.skipped_rows[:_MAX_SKIPPED_ROWS]:
            yield f"{name}: skipped line {line} ({reason.replace('_', ' ')}): {quote_text(text)}"
        if (extra_count := len(table.skipped_rows) - _MAX_SKIPPED_ROWS) > 0:
            yield f"{name}: skipped {_format_count(extra_count, 'more line', 'more lines')}"
        if table.padded_row_count:
            row_count = _format_count(table.padded_row_count, "short row", "short rows")
            yield f"{name}: filled {row_count} with blank cells"


def describe_column_types(column_types: Mapping[str, str]) -> str:
    """Return the types in the syntax of `--column`."""
    assignments = [f"{column}={column_type}" for column, column_type in column_types.items()]
    if len(assignments) > _MAX_COLUMNS:
        assignments[_MAX_COLUMNS:] = [f"and {len(assignments) - _MAX_COLUMNS:,} more"]
    return f"Column types: {', '.join(assignments) or 'none'}"


def describe_result(entities: Mapping[str, str], confidences: Mapping[str, float]) -> Iterator[str]:
    """Yield the entity count, and how many entities have a record with confidence below `UNCERTAIN_BELOW`."""
    sizes = Counter(entities.values())
    uncertain_entities = {entity for id, entity in entities.items() if confidences[id] < UNCERTAIN_BELOW}
    merged_entities = {entity for entity, size in sizes.items() if size > 1}
    uncertain_merge_count = len(uncertain_entities & merged_entities)
    yield (
        f"{_format_count(len(entities), 'record', 'records')}, "
        f"{_format_count(len(sizes), 'entity', 'entities')}. "
        f"Merged entities: {len(merged_entities):,}, of which {uncertain_merge_count:,} uncertain "
        f"(confidence below {UNCERTAIN_BELOW})."
    )
    if unmerged_count := len(uncertain_entities - merged_entities):
        yield f"{_format_count(unmerged_count, 'unmerged record', 'unmerged records')} may have a duplicate."
    if uncertain_entities:
        yield "--confidence shows which, and --ask 20 asks you about them."
    if uncertain_merge_count:
        yield f"--min-confidence {UNCERTAIN_BELOW} undoes the uncertain merges."


def _format_count(count: int, singular: str, plural: str) -> str:
    return f"{count:,} {singular if count == 1 else plural}"
