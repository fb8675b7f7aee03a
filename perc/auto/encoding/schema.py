"""Turns columns into fields: the typed, normalised values that records are compared on."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from perc.auto.encoding import names
from perc.auto.encoding.dates import is_day_first
from perc.auto.encoding.hashing import hash_strings, mix_bits
from perc.auto.encoding.normalisers import get_normaliser
from perc.auto.encoding.organisations import split_legal_form
from perc.auto.encoding.roles import DATE_ROLES, Role
from perc.auto.encoding.tokens import fold_spelling
from perc.auto.encoding.type_inference import SAMPLE_SIZE, find_subject, infer_roles, sample_columns
from perc.model.arrays import IndexArray, IntArray
from perc.model.cells import find_readable
from perc.model.column_types import ColumnType
from perc.model.columns import TextColumn, build_text_array
from perc.model.executor import TaskRunner

Columns = Mapping[str, TextColumn]

NO_GENERATION = "none"  # the father of a Jr often has no suffix, so its absence is a value

# In order of precedence: a full name only fills in what the separate columns leave blank.
_NAME_PARSERS: dict[Role, Callable[[str], names.PersonName]] = {
    Role.GIVEN_NAME: names.parse_given_name,
    Role.MIDDLE_NAME: names.parse_middle_name,
    Role.FAMILY_NAME: names.parse_family_name,
    Role.GENERATION: names.parse_generation,
    Role.FULL_NAME: names.parse_full_name,
}
_NAME_PART_ROLES = (Role.GIVEN_NAME, Role.MIDDLE_NAME, Role.FAMILY_NAME, Role.GENERATION, Role.SEX)


class Field(NamedTuple):
    name: str
    role: Role
    is_subject: bool  # part of the table's first name or title, which usually says what a record is


class ExtractedField(NamedTuple):
    field: Field
    values: pa.Array  # strings of space-separated tokens
    value_index: IndexArray  # for each record, its entry in `values`

    @classmethod
    def build(cls, field: Field, values: Sequence[str], value_index: IntArray) -> Self:
        return cls(field, build_text_array(values), value_index.astype(np.int32))


@dataclass(frozen=True)
class Schema:
    """What was inferred about a table's columns. It can extract fields from any other rows of that table."""

    roles: dict[str, Role]
    subject: str | None  # the column that says what a record is
    day_first: tuple[str, ...]  # the date columns in which 03/04 is the third of April
    person_columns: tuple[str, ...]  # the columns that together hold the first personal name

    @classmethod
    def fit(cls, columns: Columns, overrides: Mapping[str, ColumnType], runner: TaskRunner) -> Self:
        samples = sample_columns(columns, runner)
        roles = infer_roles(samples, overrides)
        dates = (name for name, role in roles.items() if role in DATE_ROLES)
        day_first = tuple(name for name in dates if is_day_first(samples[name].texts))
        return cls(
            roles, find_subject(roles, samples), day_first, tuple(_find_person_columns(columns, roles))
        )

    def extract_fields(self, columns: Columns, rows: IntArray) -> Iterator[ExtractedField]:
        """Yield the fields of these `rows` of `columns`, which must hold every column that is not ignored."""
        if self.person_columns:
            yield from self._extract_name_parts(columns, rows)
        for name, role in self.roles.items():
            if role is Role.IGNORE or name in self.person_columns:
                continue
            cells, index = _read_distinct_cells(columns[name], rows)
            # A name outside `person_columns` is someone else's.
            field = Field(name, Role.FULL_NAME if role in _NAME_PARSERS else role, name == self.subject)
            if role is Role.ORGANISATION:
                bare_names, forms = zip(*map(split_legal_form, cells), strict=True)
                yield ExtractedField.build(field, bare_names, index)
                yield ExtractedField.build(Field(f"{name}.legal_form", Role.LEGAL_FORM, False), forms, index)
            else:
                normalise = get_normaliser(role, day_first=name in self.day_first)
                yield ExtractedField.build(field, [normalise(fold_spelling(cell)) for cell in cells], index)

    def _extract_name_parts(self, columns: Columns, rows: IntArray) -> Iterator[ExtractedField]:
        """Yield one field for each part of the name, from whichever column has it in each row."""
        codes = defaultdict(count(2).__next__, {"": 0, NO_GENERATION: 1})
        parts = np.zeros((len(rows), len(_NAME_PART_ROLES)), np.int32)
        for name in self.person_columns:
            is_full, unread = self.roles[name] is Role.FULL_NAME, np.arange(len(rows))
            if is_full:  # two words add nothing to a given and a family name
                is_long = pc.count_substring(columns[name].take(rows).array, " ").to_numpy() > 1
                unread = np.flatnonzero(is_long | (parts[:, 0] == 0) | (parts[:, 2] == 0))
            cells, index = _read_distinct_cells(columns[name], rows[unread])
            words = chain.from_iterable(map(_NAME_PARSERS[self.roles[name]], cells))
            parsed = np.fromiter(map(codes.__getitem__, words), np.int32).reshape(-1, parts.shape[1])[index]
            known = parts[unread]
            if is_full:  # a word that is already there may be in the other position
                parsed[:, :3][(parsed[:, :3] == known[:, :1]) | (parsed[:, :3] == known[:, 2:3])] = 0
            parts[unread] = np.where(known == 0, parsed, known)
        generation = parts[:, _NAME_PART_ROLES.index(Role.GENERATION)]
        generation[(generation == 0) & (parts[:, 2] != 0)] = codes[NO_GENERATION]
        strings = build_text_array(list(codes))
        for role, part in zip(_NAME_PART_ROLES, parts.T, strict=True):
            field = Field(f"name.{role.name.lower()}", role, self.subject in self.person_columns)
            encoded = pa.array(part).dictionary_encode()
            yield ExtractedField(field, strings.take(encoded.dictionary), encoded.indices.to_numpy())


def _read_distinct_cells(cells: TextColumn, rows: IntArray) -> tuple[list[str], IntArray]:
    encoded = cells.take(rows).array.dictionary_encode()
    readable = pc.if_else(find_readable(encoded.dictionary), encoded.dictionary, "")
    return TextColumn(readable).tolist(), encoded.indices.to_numpy()


def _find_person_columns(columns: Columns, roles: dict[str, Role]) -> list[str]:
    """Return the first column of each part of a name, then the full names that are the same person's."""
    by_role = {role: [name for name in roles if roles[name] is role] for role in _NAME_PARSERS}
    full_names = by_role.pop(Role.FULL_NAME)
    if not by_role[Role.GIVEN_NAME] and not by_role[Role.FAMILY_NAME]:
        return [*by_role[Role.GENERATION][:1], *full_names[:1]] if full_names else []
    parts = [found[0] for found in by_role.values() if found]
    anchor = columns[(by_role[Role.FAMILY_NAME] or by_role[Role.GIVEN_NAME])[0]]

    def is_same_person(cells: TextColumn) -> bool:
        filled = np.flatnonzero(pc.binary_length(cells.array).to_numpy())
        hashes = hash_strings(cells.array) + mix_bits(hash_strings(anchor.array))
        sample = filled[np.argsort(hashes[filled])[: 10 * SAMPLE_SIZE]]
        rows = [*zip(anchor.take(sample), cells.take(sample), strict=True)]
        return 2 * sum(part.casefold() in full.casefold() for part, full in rows) > len(rows)

    return parts + [name for name in full_names if is_same_person(columns[name])]
