"""Validates a resolver's options, and combines them with its records into a `ResolutionInput`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from perc.errors import InvalidInput, format_names, quote_text
from perc.model.column_types import ColumnType
from perc.model.columns import TextColumn
from perc.model.embeddings import Embeddings
from perc.model.executor import TaskRunner
from perc.model.exported_matcher import ExportedMatcher
from perc.model.inputs import ResolutionInput
from perc.model.records import RecordStore
from perc.model.rules import encode_rule_column
from perc.options import CLUSTERERS, COLUMN_TYPES, STRATEGIES, check_choice


@dataclass
class ResolverOptions:
    """The options of `Resolver` that are saved as JSON. The constructor validates and normalises them."""

    strategy: str
    clusterer: str | None
    seed: int
    max_votes: int
    source: str | None
    pairs: Iterable[tuple[str, str]] | None
    dedupe: Iterable[str]
    columns: Mapping[str, str]
    must_match: Iterable[str]
    cannot_differ: Iterable[str]
    models: Iterable[str]

    def __post_init__(self) -> None:
        check_choice("strategy", self.strategy, STRATEGIES)
        if self.clusterer is not None:
            check_choice("clusterer", self.clusterer, CLUSTERERS)
        self.seed = parse_integer("seed", self.seed, minimum=0)
        self.max_votes = parse_integer("max_votes", self.max_votes, minimum=1)
        for name in ("dedupe", "must_match", "cannot_differ", "models"):
            setattr(self, name, _parse_names(name, getattr(self, name)))
        if self.dedupe and self.source is None:
            raise InvalidInput("dedupe names values of the source field, so it needs `source`")
        if self.source == "id":
            raise InvalidInput('source must name a field other than "id"')
        if not isinstance(self.columns, Mapping):
            raise InvalidInput(
                f"columns must map column names to types, not be a {type(self.columns).__name__}"
            )
        self.columns = {str(column): str(name) for column, name in self.columns.items()}
        for column, name in self.columns.items():
            check_choice(f"the type of the column {quote_text(column)}", name, COLUMN_TYPES)
        if self.pairs is not None:
            self.pairs = list(self.pairs)

    def check_names(self, records: RecordStore) -> None:
        """Raise InvalidInput if an option names a column or a source that `records` lack."""
        sources, fields = records.factorize_sources()[0], records.get_fields()
        for source in self.dedupe:
            if source not in sources:
                raise InvalidInput(f"dedupe names {source!r}, but no record has that source")
        for option in ("columns", "must_match", "cannot_differ"):
            if records.ids and (unknown := [name for name in getattr(self, option) if name not in fields]):
                raise InvalidInput(
                    f"{option} names {format_names(unknown)}, "
                    f"but the columns are {format_names(fields) or 'none'}"
                )

    def build_inputs(
        self, records: RecordStore, embeddings: Embeddings, matcher: bytes | None, runner: TaskRunner
    ) -> ResolutionInput:
        fields, blank_column = records.get_fields(), TextColumn.create_blank(len(records.ids))
        codes = {
            column: encode_rule_column(fields.setdefault(column, blank_column))
            for column in dict.fromkeys([*self.must_match, *self.cannot_differ])
        }
        column_types = {column: ColumnType(name) for column, name in self.columns.items()}
        if matcher is not None:
            exported_types = ExportedMatcher.parse(matcher).column_types
            column_types = {
                name: exported_types[name] for name in fields if name in exported_types
            } | column_types
        return ResolutionInput(
            record_count=len(records.ids),
            fields=fields,
            sources=records.get_source_codes(self.dedupe),
            pairs=None if self.pairs is None else frozenset(records.get_pair(*pair) for pair in self.pairs),
            max_votes=self.max_votes,
            seed=self.seed,
            clusterer=self.clusterer,
            column_types=column_types,
            must_match={column: codes[column] for column in self.must_match},
            cannot_differ={column: codes[column] for column in self.cannot_differ},
            models=frozenset(self.models),
            embeddings=embeddings,
            matcher=matcher,
            record_ids=records.ids,
            row_versions=records.row_versions,
            runner=runner,
        )


def parse_integer(name: str, value: object, *, minimum: int) -> int:
    if not isinstance(value, Integral) or int(value) < minimum:
        raise InvalidInput(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def parse_probability(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InvalidInput(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)


def parse_same(same: object) -> bool:
    # Text is rejected, since "no" is truthy.
    if not isinstance(same, Real | np.bool_) or same not in (0, 1):
        raise InvalidInput(f"same must be True or False, not {same!r}")
    return bool(same)


def _parse_names(option: str, names: Any) -> list[str]:
    if not isinstance(names, Iterable | None):
        raise InvalidInput(f"{option} must be a list of names, not {names!r}")
    return (
        [names] if isinstance(names, str) else list(dict.fromkeys(map(str, () if names is None else names)))
    )
