"""Generates a table and its truth from a domain's description of its entities.

Each table draws its own size, share of duplicates and level of noise. Its entities have relatives (spouses,
branches, sizes, sequels), so that being alike is not enough to be the same.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from training.lexicon import sample_log_uniform
from training.noise import mistype, restyle, reword

Entity = dict[str, str]


@dataclass
class Column:
    headers: str  # alternatives, separated by "|"
    render: Callable[[Entity], str]  # may choose a format at random
    blank_rate: float = 0.0
    typo_factor: float = 1.0  # times the table's rate
    rewording_factor: float = 0.0
    replacement_rate: float = 0.0  # by another entity's value
    is_volatile: bool = False  # it differs between the rows of one entity, so it does not define the entity


@dataclass
class Domain:
    columns: list[Column]
    create_entity: Callable[[], Entity]
    create_relatives: Callable[[Entity], list[Entity]]
    relative_rate: float  # the share of entities that bring relatives
    typo_rate: float
    rewording_rate: float = 0.0
    change_entity: Callable[[Entity], Entity] = dict  # between two of its rows, as by a move
    linkage_rate: float = 0.15  # the probability that the table is two clean lists
    large_entity_rate: float = 0.2  # the probability that entities have many rows
    no_duplicates_rate: float = 0.17


class Table(NamedTuple):
    columns: dict[str, list[str]]
    sources: list[int]  # -1 unless the table is two clean lists
    entities: list[int]


def generate_table(rng: Random, domain: Domain, row_count: int) -> Table:
    is_linkage = rng.random() < domain.linkage_rate
    sample_sources = (
        _build_linkage_sampler(rng) if is_linkage else _build_copy_sampler(rng, domain, row_count)
    )
    writer = _RowWriter(rng, domain, is_linkage=is_linkage)
    rows, sources, entities = [], [], []
    entity_indexes: dict[tuple[str, ...], int] = {}
    while len(rows) < row_count:
        entity = domain.create_entity()
        relatives = domain.create_relatives(entity) if rng.random() < domain.relative_rate else []
        for member in [entity, *relatives]:
            identity = _render_identity(rng, domain, member)
            if identity in entity_indexes:  # the columns cannot tell it from an earlier entity
                if rng.random() < 0.02:  # a tiny domain may have run out of entities
                    row_count -= 1
                continue
            entity_indexes[identity] = len(entity_indexes)
            own_sources = sample_sources()
            rows += writer.write_rows(member, own_sources)
            sources += own_sources
            entities += [entity_indexes[identity]] * len(own_sources)
    headers = [rng.choice(column.headers.split("|")) for column in domain.columns]
    if rng.random() < 0.2:
        headers = ["c"] * len(headers)
    headers = [header + str(index) * (headers.count(header) > 1) for index, header in enumerate(headers)]
    return Table(dict(zip(headers, map(list, zip(*rows, strict=True)), strict=True)), sources, entities)


class _RowWriter:
    """Enters entities as rows, with the habits of the table's sources."""

    def __init__(self, rng: Random, domain: Domain, *, is_linkage: bool) -> None:
        self._rng, self._domain = rng, domain
        self._others: dict[int, Entity] = {}
        omission_rate = rng.choice([0, 0, 0, 0.15, 0.4])
        # Each source fills its own choice of the optional columns, and pads them with its own stock words.
        self._styles = [
            [
                None if column.blank_rate and rng.random() < omission_rate else self._render_other(column)
                for column in domain.columns
            ]
            for _ in range(2 if is_linkage else rng.randint(1, 8))
        ]
        self._copying_rate = rng.choice([0, 0, 0.3, 0.8])  # a row is copied, errors and all, from another
        self._restyling_rate = rng.choice([0.02, 0.1, 0.3])
        self._is_first_clean = rng.random() < 0.5
        self._exact_copy_rate = rng.choice([0, 0, 0.1, 0.3])

    def write_rows(self, entity: Entity, sources: list[int]) -> list[list[str]]:
        rng, columns = self._rng, self._domain.columns
        rows: list[list[str]] = []
        versions = [entity]
        for source in sources:
            if rows:
                versions.append(self._domain.change_entity(rng.choice(versions)))
            cells = [column.render(versions[-1]) for column in columns]
            carelessness = 0.3 + 0.7 * rng.expovariate(1)
            if not rows and self._is_first_clean:
                carelessness = 0
            elif rows and rng.random() < self._copying_rate + self._exact_copy_rate:
                copied = zip(columns, rng.choice(rows), cells, strict=True)
                cells = [new if column.is_volatile else old or new for column, old, new in copied]
                carelessness *= rng.random() >= self._exact_copy_rate
            style = self._styles[source] if source >= 0 else rng.choice(self._styles)
            entries = zip(columns, cells, style, strict=True)
            rows.append([self._enter_cell(*entry, carelessness) for entry in entries])
        return rows

    def _enter_cell(self, column: Column, cell: str, stock: str | None, carelessness: float) -> str:
        rng, domain = self._rng, self._domain
        if stock is None or not cell or rng.random() < column.blank_rate:
            return ""
        if rng.random() < column.replacement_rate * carelessness:
            cell = self._render_other(column)
        if rate := min(0.8, domain.rewording_rate * column.rewording_factor * carelessness):
            cell = reword(
                rng, cell, rate, lambda: stock if rng.random() < 0.6 else self._render_other(column)
            )
        typo_rate = min(0.6, domain.typo_rate * column.typo_factor * carelessness)
        while rng.random() < typo_rate:
            cell, typo_rate = mistype(rng, cell), typo_rate * 0.7
        return restyle(rng, cell) if column.typo_factor and rng.random() < self._restyling_rate else cell

    def _render_other(self, column: Column) -> str:
        index = self._rng.randrange(150)
        if index not in self._others:
            self._others[index] = self._domain.create_entity()
        return column.render(self._others[index])


def _render_identity(rng: Random, domain: Domain, entity: Entity) -> tuple[str, ...]:
    """Return the entity's stable cells in one fixed format."""
    seed = rng.getrandbits(64)
    rng.seed(0)
    identity = tuple(column.render(entity) for column in domain.columns if not column.is_volatile)
    rng.seed(seed)
    return identity


def _build_copy_sampler(rng: Random, domain: Domain, row_count: int) -> Callable[[], list[int]]:
    share, mean, tail = (
        sample_log_uniform(rng, 0.02, 1),
        sample_log_uniform(rng, 1, 20),
        rng.uniform(0.6, 1.5),
    )
    few_rows = [
        lambda: 1 + (rng.random() < share),
        lambda: 1 + (rng.random() < share) * (1 + int(rng.expovariate(1))),
        lambda: 1 + (rng.random() < share**0.5) * rng.randint(1, 4),
        lambda: 1 + (rng.random() < share) * (1 + int(rng.expovariate(1 / mean))),
    ]
    many_rows = [
        lambda: 1 + int(rng.expovariate(1 / mean)),
        lambda: 1 + int(rng.uniform(0, 2 * mean)),
        lambda: int(rng.paretovariate(tail) * max(1, mean / 4)),
        lambda: int(rng.paretovariate(tail * 0.7)),
    ]
    if rng.random() < domain.no_duplicates_rate:
        return lambda: [-1]
    sample_count = rng.choice(many_rows if rng.random() < domain.large_entity_rate else few_rows)
    return lambda: [-1] * min(sample_count(), max(2, row_count // 4))


def _build_linkage_sampler(rng: Random) -> Callable[[], list[int]]:
    overlap = rng.choice([0, 0.05, 0.15, 0.3, 0.5, 0.8, 0.95, 1, 1])
    second_share, repeat_rate = rng.uniform(0.1, 0.9), rng.choice([0, 0.02, 0.15])

    def sample_sources() -> list[int]:
        present = [0, 1] if rng.random() < overlap else [int(rng.random() < second_share)]
        return present + present[-1:] * (rng.random() < repeat_rate)

    return sample_sources
