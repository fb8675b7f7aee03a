"""The records and options that a strategy receives. Records are identified by zero-based index."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import overload

import numpy as np
from numpy.typing import NDArray

from perc.model.column_types import ColumnType
from perc.model.columns import TextColumn
from perc.model.executor import TaskRunner

Pair = tuple[int, int]
"""Two record indices, the smaller first."""

Labels = NDArray[np.int64]
"""For each record, the smallest record index in its cluster."""

ANY_SOURCE = -1  # the source code of a record that may match any other
NO_VALUE = -1  # the rule code of a blank or placeholder cell


def sort_pair(left: int, right: int) -> Pair:
    return (left, right) if left < right else (right, left)


@overload
def sources_can_match(left: int, right: int) -> bool: ...
@overload
def sources_can_match(left: NDArray[np.int64] | int, right: NDArray[np.int64]) -> NDArray[np.bool_]: ...
def sources_can_match(
    left: NDArray[np.int64] | int, right: NDArray[np.int64] | int
) -> NDArray[np.bool_] | bool:
    """Apply the same-source rule to source codes: two records of one duplicate-free source never match."""
    return (left != right) | (left == ANY_SOURCE)


@dataclass(frozen=True)
class ResolutionInput:
    record_count: int
    fields: dict[str, TextColumn]  # by column, without the id and source columns; a blank cell is ""
    sources: NDArray[np.int64]  # one code per record; see `sources_can_match`
    pairs: frozenset[Pair] | None  # if not None, the only pairs that may be asked
    max_votes: int
    seed: int
    clusterer: str | None
    column_types: dict[str, ColumnType] = field(default_factory=dict)  # overrides of the inferred types
    # Both rules map a column to one code for each record: equal for equal values, NO_VALUE for a blank.
    must_match: dict[str, NDArray[np.int64]] = field(default_factory=dict)  # equal codes: one entity
    cannot_differ: dict[str, NDArray[np.int64]] = field(default_factory=dict)  # unequal: never one entity
    models: frozenset[str] = frozenset()  # the workers that are language models
    # By column, one row per record. An all-zero row means that the record has no vector.
    embeddings: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    matcher: bytes | None = None  # from `Resolver.export_matcher`
    record_ids: Sequence[str] = ()  # stable keys: indices shift when a record is deleted
    # One distinct number per record, replaced by an unused one whenever any of its cells changes.
    row_versions: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    runner: TaskRunner = field(default_factory=TaskRunner, compare=False)  # no result depends on it

    def is_askable(self, pair: Pair) -> bool:
        """Return whether `sources`, `pairs` and the rules leave `pair` open to a question."""
        left, right = pair
        return (
            bool(sources_can_match(self.sources[left], self.sources[right]))
            and (self.pairs is None or pair in self.pairs)
            and not any(NO_VALUE != codes[left] == codes[right] for codes in self.must_match.values())
            and not any(
                NO_VALUE != codes[left] != codes[right] != NO_VALUE for codes in self.cannot_differ.values()
            )
        )


def find_unchanged_records(old: ResolutionInput, new: ResolutionInput) -> NDArray[np.int64]:
    """Return for each record of `new` its index in `old`, or -1 if it was added or updated since."""
    index_by_version = np.full(max(old.row_versions.max(initial=0), new.row_versions.max(initial=0)) + 1, -1)
    index_by_version[old.row_versions] = np.arange(old.record_count)
    return index_by_version[new.row_versions]
