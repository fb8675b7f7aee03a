"""Attributes and columns that several domains share."""

from collections.abc import Callable
from datetime import date, timedelta
from itertools import count
from operator import itemgetter
from random import Random
from zlib import crc32

from training.lexicon import (
    LOCALES,
    build_phrase_sampler,
    build_sampler,
    load_family_names,
    load_given_names,
    load_invented_words,
    load_place_names,
    sample_digits,
    sample_letters,
    sample_log_uniform,
)
from training.tables import Column, Entity

_STREET_TYPES = {"Street": "St", "Avenue": "Ave", "Road": "Rd", "Lane": "Ln", "Drive": "Dr", "Close": "Cl"}
_DATE_FORMATS = ["%Y-%m-%d", "%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y%m%d"]
_PHONE_FORMATS = ["({}) {}-{}", "{}-{}-{}", "{}{}{}", "+1 {} {} {}", "{}.{}.{}", "{1}{2}"]
_LEGAL_FORMS = [["Ltd", "Limited"], ["Inc", "Inc.", "Incorporated"], ["LLC", "L.L.C."], ["GmbH"], ["Corp"]]


def sample_blank_rate(rng: Random) -> float:
    return rng.choice([0, 0.01, 0.02, 0.1, 0.2, 0.3, 0.5])


def keep_columns(rng: Random, *options: tuple[float, Column]) -> list[Column]:
    """Return each column with its probability."""
    return [column for probability, column in options if rng.random() < probability]


def build_date_renderer(rng: Random, key: str) -> Callable[[Entity], str]:
    """Return a renderer of the day number at `key`, in one or several formats."""
    formats = rng.sample(_DATE_FORMATS, rng.choice([1, 1, 3]))
    return lambda entity: date.fromordinal(int(entity[key])).strftime(rng.choice(formats))


def build_phone_renderer(rng: Random) -> Callable[[Entity], str]:
    formats = rng.sample(_PHONE_FORMATS, rng.choice([1, 1, 4]))
    return lambda entity: rng.choice(formats).format(*entity["phone"].split())


def build_bookkeeping_columns(rng: Random, rate: float) -> list[Column]:
    """Return columns that describe the row and not its entity. `rate` is how likely each is."""
    row_numbers, key_length = count(1), rng.randint(5, 9)
    sample_status = build_sampler(rng, load_invented_words(), 2, 12)
    sample_remark = build_phrase_sampler(rng, 100, 2000, sample_log_uniform(rng, 2, 12))
    remarks = [sample_remark() for _ in range(round(sample_log_uniform(rng, 5, 300)))]

    def sample_day() -> date:
        return date(2018, 1, 1) + timedelta(rng.randrange(3000))

    def sample_time(_: Entity) -> str:
        return f"{sample_day()} {rng.randrange(24):02}:{rng.randrange(60):02}"

    options = [
        (1.5, "created_at|timestamp|date", sample_time),
        (0.7, "joined|signup_date|date", lambda _: str(sample_day())),
        (1.5, "status|owner|source|type", lambda _: sample_status()),
        (1.0, "notes|comment|c", lambda _: rng.choice(remarks) * (rng.random() < 0.8)),
        (0.7, "row", lambda _: str(next(row_numbers))),
        (0.8, "customer_id|ref|key|c", lambda _: sample_digits(rng, key_length)),
        (0.4, "score|balance|visits", lambda _: f"{sample_log_uniform(rng, 1, 900):.{key_length % 3}f}"),
    ]
    return [
        Column(headers, render, typo_factor=0, is_volatile=True)
        for weight, headers, render in options
        if rng.random() < weight * rate
    ]


def build_sparse_columns(rng: Random, entity: Entity) -> list[Column]:
    """Return the mostly blank columns of a wide table. Each follows one attribute of `entity`."""
    sample_phrase = build_phrase_sampler(rng, 50, 3000, rng.choice([1, 2, 4]))
    samplers = [sample_phrase, sample_phrase, lambda: sample_digits(rng, 2), lambda: sample_digits(rng, 6)]

    def build_column() -> Column:
        key, sample_value = rng.choice(sorted(entity)), rng.choice(samplers)
        pool = [sample_value() for _ in range(round(sample_log_uniform(rng, 2, 400)))]
        return Column(
            rng.choice(["c", "c", "c", "type", "note"]),
            lambda entity: pool[crc32(entity[key].encode()) % len(pool)],
            blank_rate=rng.choice([0.3, 0.6, 0.8, 0.9, 0.97]),
            typo_factor=0.3,
            rewording_factor=1,
            replacement_rate=rng.choice([0, 0.1, 0.5, 1]),
            is_volatile=True,
        )

    return [build_column() for _ in range(round(sample_log_uniform(rng, 2, 22)))]


class NameSampler:
    def __init__(self, rng: Random) -> None:
        self._rng, locale = rng, rng.choice(LOCALES)
        is_small = rng.random() < 0.25
        self._given = {
            sex: build_sampler(rng, load_given_names(locale, sex), *((12, 60) if is_small else (100, 2000)))
            for sex in "MF"
        }
        family_range = (25, 300) if is_small else (400, 20_000)
        self.sample_family = build_sampler(rng, load_family_names(locale), *family_range)

    def sample_given(self, sex: str = "") -> str:
        return self._given[sex or self._rng.choice("MF")]()

    def sample_full(self) -> str:
        return f"{self.sample_given()} {self.sample_family()}"


class OrganisationSampler:
    """Names made of a distinctive part and a trade that many share."""

    def __init__(self, rng: Random, names: NameSampler) -> None:
        self._rng = rng
        self.sample_trade = build_phrase_sampler(rng, 10, 400, rng.choice([1, 1, 1.5, 2]))
        self._heads = rng.choice(
            [
                [names.sample_family],
                [build_phrase_sampler(rng, 200, 9000, 1.3)],
                [names.sample_family, names.sample_full, build_phrase_sampler(rng, 500, 9000, 1.7)],
            ]
        )
        self._trade_rate, self._form_rate = rng.choice([0.5, 0.8, 1, 1]), rng.choice([0, 0, 0.4, 0.8])
        self._form_drop_rate = rng.choice([0.05, 0.3])

    def sample(self) -> Entity:
        rng = self._rng
        return {
            "head": rng.choice(self._heads)(),
            "trade": self.sample_trade() * (rng.random() < self._trade_rate),
            "form": str(rng.randrange(len(_LEGAL_FORMS))) * (rng.random() < self._form_rate),
        }

    def render(self, entity: Entity) -> str:
        rng = self._rng
        has_form = entity["form"] and rng.random() >= self._form_drop_rate
        form = rng.choice(_LEGAL_FORMS[int(entity["form"])]) if has_form else ""
        return " ".join(filter(None, [entity["head"], entity["trade"], form]))


class AddressSampler:
    """A town decides the region, the start of the postcode and the area code."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._sample_city = build_sampler(
            rng, load_place_names(), *rng.choice([(1, 30), (8, 30), (30, 3000)])
        )
        self._sample_street = build_sampler(rng, load_place_names(), 20, 5000)
        self._max_number, self._unit_rate = rng.choice([60, 300, 3000]), rng.choice([0, 0.03, 0.3])
        self._is_postcode_precise, self._postcodes_per_city = rng.random() < 0.25, rng.choice([1, 8, 40])
        self._unit_word, self._has_unit_letters = rng.choice(["Apt", "Flat", "Suite"]), rng.random() < 0.3

    def sample(self, city: str = "") -> Entity:
        rng, city = self._rng, city or self._sample_city()
        code = sum(ord(letter) * 31**index for index, letter in enumerate(city))
        postcode = str(10_000 + code % 89_000 + rng.randrange(self._postcodes_per_city))
        if self._is_postcode_precise:
            postcode = f"{city[:2].upper()}{code % 30} {rng.randrange(10)}{sample_letters(rng, 2)}"
        return {
            "city": city,
            "region": load_invented_words()[code % 9],
            "postcode": postcode,
            "street": f"{self._sample_street()} {rng.choice(list(_STREET_TYPES))}",
            "number": self.sample_number(),
            "unit": self.format_unit(rng.randint(1, 30)) * (rng.random() < self._unit_rate),
            "building": load_invented_words()[rng.randrange(3000)],
            "phone": f"{200 + code % 790} {sample_digits(rng, 3)} {sample_digits(rng, 4)}",
        }

    def sample_number(self) -> str:
        return str(self._rng.randint(1, self._max_number))

    def format_unit(self, index: int) -> str:
        return f"{index // 3 + 1}{'ABC'[index % 3]}" if self._has_unit_letters else str(index)

    def build_street_columns(self, blank_rate: float) -> list[Column]:
        rng = self._rng
        is_unit_first, is_split = rng.random() < 0.3, rng.random() < 0.2
        abbreviation_rate, unit_drop_rate = rng.choice([0, 0.4]), rng.choice([0, 0, 0.1])

        def render_street(entity: Entity) -> str:
            name, kind = entity["street"].split()
            return f"{name} {_STREET_TYPES[kind] if rng.random() < abbreviation_rate else kind}"

        def render_line(entity: Entity) -> str:
            has_unit = entity["unit"] and rng.random() >= unit_drop_rate
            parts = [f"{entity['number']} {render_street(entity)}"]
            parts += [f"{self._unit_word} {entity['unit']}"] * bool(has_unit)
            return ", ".join(parts[::-1] if is_unit_first else parts)

        if not is_split:
            return [Column("address|street", render_line, blank_rate, rewording_factor=0.5)]
        return [
            Column("street_number", itemgetter("number"), blank_rate, 0.4),
            Column("street|address_1", render_street, blank_rate),
            *keep_columns(
                rng,
                (0.6, Column("unit", itemgetter("unit"), blank_rate, 0.1)),
                (0.4, Column("address_2", itemgetter("building"), 0.2)),
            ),
        ]

    def build_area_columns(self) -> list[Column]:
        rng = self._rng
        return keep_columns(
            rng,
            (0.8, Column("city|suburb", itemgetter("city"), sample_blank_rate(rng) / 2, rng.random())),
            (0.25, Column("state", itemgetter("region"), sample_blank_rate(rng) / 2, 0.2)),
            (0.65, Column("zip|postcode", itemgetter("postcode"), sample_blank_rate(rng), rng.random())),
        )
