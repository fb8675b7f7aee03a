"""Papers, films and songs, with sequels, remakes, and other works of one author or album."""

from operator import itemgetter
from random import Random

from training.domains.common import NameSampler, build_bookkeeping_columns, keep_columns, sample_blank_rate
from training.lexicon import (
    build_phrase_sampler,
    build_sampler,
    load_invented_words,
    sample_digits,
    sample_log_uniform,
)
from training.tables import Column, Domain, Entity

_VENUE_KINDS = ("journal", "booktitle", "institution")
_PARTS = [
    ("Part I", "Part II", "Part III"),
    ("", "2", "3"),
    ("", "II", "III"),
    ("Vol. 1", "Vol. 2", "Vol. 3"),
]


def build_citation_domain(rng: Random) -> Domain:
    # References parsed from many papers vary far more than the export of one database.
    is_parsed = rng.random() < 0.5
    works = _Works(rng, title_length=sample_log_uniform(rng, 4, 10), max_creators=4, is_messy=is_parsed)
    scale = 1 if is_parsed else 0.2

    def build_column(headers: str, key: str, rewording_factor: float = 0) -> Column:
        blank_rate, replacement_rate = rng.choice([0.1, 0.3, 0.6]), rng.choice([0, 0.03, 0.15])
        return Column(
            headers, itemgetter(key), blank_rate * scale, 0.5, rewording_factor, replacement_rate * scale
        )

    columns = [
        Column("title", itemgetter("title"), rng.choice([0, 0.02]), 1.5, 0.5),
        Column("authors|author", works.render_creators, sample_blank_rate(rng) / 5, rewording_factor=0.7),
    ]
    rng.shuffle(columns)
    columns += keep_columns(
        rng,
        (0.9, build_column("year", "year")),
        (0.8, build_column("journal|venue|booktitle", "collection", 2.5)),
        (0.55, build_column("pages", "pages")),
        (0.4, build_column("volume", "position")),
        (0.3, build_column("publisher", "publisher", 1.5)),
        (0.35 * (not is_parsed), build_column("doi", "identifier")),
        (0.4 * is_parsed, Column("address|editor", itemgetter("category"), 0.8, replacement_rate=0.3)),
    )
    if is_parsed and rng.random() < 0.6:  # each kind of venue has a column of its own
        columns = [column for column in columns if not column.headers.startswith("journal")]
        columns += [build_column(kind, kind, 2.5) for kind in _VENUE_KINDS]
    return works.build_domain(columns, large_entity_rate=0.7 if is_parsed else 0.05)


def build_media_domain(rng: Random) -> Domain:
    is_messy = rng.random() < 0.5
    works = _Works(
        rng, sample_log_uniform(rng, 1.7, 4), max_creators=rng.choice([1, 1, 3]), is_messy=is_messy
    )
    merge_rate = rng.choice([0, 0.2, 0.5]) * is_messy

    def render_title(work: Entity) -> str:
        extras = [work["creators"].split("|")[0], work["collection"], work["position"].zfill(3), work["year"]]
        parts = [work["title"], rng.choice(extras) * (rng.random() < merge_rate)]
        return " - ".join(filter(None, rng.sample(parts, 2)))

    def render_length(work: Entity) -> str:
        seconds = int(work["length"]) + rng.choice([0, 0, 1, -1, 3]) * is_messy
        formats = [str(seconds), f"{seconds // 60}:{seconds % 60:02}", f"{seconds}000", f"{seconds / 60:.3f}"]
        return rng.choice(formats) if merge_rate else formats[0]

    columns = [Column("title|title|name", render_title, rng.choice([0, 0, 0.01]), 1.5, 0.6)]
    columns += keep_columns(
        rng,
        (0.8, Column("artist|director", works.render_creators, sample_blank_rate(rng) / 2, 1, 0.5)),
        (0.8, Column("year", itemgetter("year"), sample_blank_rate(rng), 0.3)),
        (0.5, Column("album|studio", itemgetter("collection"), sample_blank_rate(rng), 1, 1)),
        (0.5, Column("length|runtime", render_length, sample_blank_rate(rng), 0.2)),
        (0.3, Column("number|track|episode", itemgetter("position"), sample_blank_rate(rng), 0.1)),
        (0.45, Column("genre|language", itemgetter("category"), 0.05, 0.3, 0, 0.2 * is_messy)),
        (
            0.2,
            Column("rating|votes", itemgetter("rating"), 0.05, 0, 0, rng.choice([0, 0.6]), is_volatile=True),
        ),
        (0.08, Column("isbn", itemgetter("identifier"), sample_blank_rate(rng), 0.1)),
    )
    return works.build_domain(columns + build_bookkeeping_columns(rng, 0.08), large_entity_rate=0.1)


class _Works:
    def __init__(self, rng: Random, title_length: float, max_creators: int, *, is_messy: bool) -> None:
        self._rng, self._max_creators, self._is_messy = rng, max_creators, is_messy
        names = NameSampler(rng)
        self._sample_title = build_phrase_sampler(rng, rng.choice([60, 800, 800]), 8000, title_length)
        self._sample_creator = build_sampler(rng, [names.sample_full() for _ in range(1500)], 40, 1500)
        sample_phrase = build_phrase_sampler(rng, 100, 3000, sample_log_uniform(rng, 2, 5))
        self._sample_collection = build_sampler(rng, [sample_phrase() for _ in range(1000)], 5, 1000)
        self._sample_publisher = build_sampler(rng, [sample_phrase() for _ in range(40)], 5, 40)
        self._sample_category = build_sampler(rng, load_invented_words(), 3, 30)
        self._generic_titles = [self._sample_title().split()[0] for _ in range(4)]
        self._generic_rate, self._year_span = rng.choice([0, 0.01, 0.05]), rng.choice([6, 25, 70])
        self._relations = rng.sample(["sequel", "remake", "collection", "follow-up"], rng.randint(1, 4))
        self._relations += ["follow-up", "follow-up", "version", "version"] * (title_length >= 4)
        self._styles = rng.sample(["{g} {f}", "{f}, {i}.", "{i}. {f}", "{f} {i}"], 4 if is_messy else 1)
        self._separator = rng.choice(["; ", ", "])

    def build_domain(self, columns: list[Column], large_entity_rate: float) -> Domain:
        rng = self._rng
        return Domain(
            columns,
            self._create_work,
            self._create_relatives,
            relative_rate=rng.choice([0.03, 0.1, 0.25, 0.5]),
            typo_rate=sample_log_uniform(rng, *((0.04, 0.3) if self._is_messy else (0.01, 0.15))),
            rewording_rate=sample_log_uniform(rng, *((0.06, 0.35) if self._is_messy else (0.01, 0.1))),
            change_entity=self._shift_year,
            linkage_rate=0.2,
            large_entity_rate=large_entity_rate,
        )

    def render_creators(self, work: Entity) -> str:
        style, names = self._rng.choice(self._styles), (name.split() for name in work["creators"].split("|"))
        return self._separator.join(style.format(g=name[0], i=name[0][0], f=name[-1]) for name in names)

    def _create_work(self) -> Entity:
        rng, page = self._rng, self._rng.randint(1, 900)
        is_generic = rng.random() < self._generic_rate
        venue = dict.fromkeys(_VENUE_KINDS, "") | {rng.choice(_VENUE_KINDS): self._sample_collection()}
        return venue | {
            "title": rng.choice(self._generic_titles) if is_generic else self._sample_title(),
            "creators": "|".join(self._sample_creator() for _ in range(rng.randint(1, self._max_creators))),
            "year": str(2024 - rng.randrange(self._year_span)),
            "collection": self._sample_collection(),
            "publisher": self._sample_publisher(),
            "pages": f"{page}-{page + rng.randint(4, 30)}",
            "position": str(rng.randint(1, 20)),
            "length": str(rng.randint(80, 400)),
            "rating": f"{rng.uniform(2, 9):.1f}",
            "category": self._sample_category(),
            "identifier": f"10.{sample_digits(rng, 4)}/{sample_digits(rng, 6)}",
        }

    def _create_relatives(self, work: Entity) -> list[Entity]:
        rng, relation = self._rng, self._rng.choice(self._relations)

        def derive(*keys: str, **fixed: str) -> Entity:
            return self._create_work() | {key: work[key] for key in keys} | fixed

        if relation == "remake":
            return [derive("title", *["category"] * (rng.random() < 0.5))]
        if relation == "version":  # a report, then a conference paper, then an article
            return [derive("title", "creators", year=str(int(work["year"]) + rng.randint(0, 3)))]
        together = ["creators", "collection", "year", "publisher", "category", *_VENUE_KINDS]
        if relation == "collection":
            return [derive(*together) for _ in range(rng.randint(1, 10))]
        keys = together if rng.random() < 0.45 else ["creators", "category"]
        if relation == "follow-up":
            words = work["title"].split()
            start = rng.randrange(len(words))
            words[start : start + rng.randint(1, 4)] = self._sample_title().split()[: rng.randint(1, 4)]
            return [derive(*keys, title=" ".join(words))]
        has_subtitle = rng.random() < 0.4
        first, *others = (
            f"{work['title']} {part} {self._sample_title().split()[0] * has_subtitle}".strip()
            for part in rng.choice(_PARTS)[: rng.choice([2, 2, 3])]
        )
        work["title"], stem = first, work["identifier"][:-1]
        return [derive(*keys, title=title, identifier=stem + str(rng.randrange(10))) for title in others]

    def _shift_year(self, work: Entity) -> Entity:
        is_shifted = self._is_messy and self._rng.random() < 0.05
        return work | {"year": str(int(work["year"]) + is_shifted * self._rng.choice([-1, 1]))}
