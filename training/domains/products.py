"""Catalogues with sizes, colours and neighbouring models, and offers for one product in several shops."""

from itertools import product as combine
from operator import itemgetter
from random import Random

from training.domains.common import build_bookkeeping_columns, keep_columns, sample_blank_rate
from training.lexicon import (
    build_phrase_sampler,
    build_sampler,
    load_invented_words,
    sample_digits,
    sample_letters,
    sample_log_uniform,
)
from training.tables import Column, Domain, Entity

_COLOURS = ["Black", "White", "Red", "Blue", "Green", "Silver", "Navy", "Pink"]
_SIZE_SCALES = [
    ["S", "M", "L", "XL", "XS"],
    ["100g", "250g", "500 g", "750g", "1kg", "2 kg", "330ml", "1.5L"],
    ["16GB", "32GB", "64 GB", "256GB", "1TB"],
    ["6", "8", "10", "12", "24"],
    ["Small", "Medium", "Large"],
    ["2006", "2007", "v3.0", "v4.0", "Deluxe", "Upgrade", "Pro"],
]


def build_catalogue_domain(rng: Random) -> Domain:
    """One shop's table: rows are tidy, and most lookalikes are variants."""
    products = _Products(rng, code_rate=rng.choice([0, 0, 0, 0.8]), vocabulary=(20, 2000))
    has_variant_columns = rng.random() < 0.45
    parts = ["brand"] * (rng.random() < 0.6) + ["name", "code"]
    parts += [] if has_variant_columns else ["colour", "size"]
    columns = [
        *keep_columns(rng, (0.35, Column("sku|ean", itemgetter("sku"), sample_blank_rate(rng), 0.1))),
        Column("title|name|product", lambda item: _join(item, parts), rewording_factor=1),
        *[Column(key, itemgetter(key), rng.choice([0, 0, 0.05]), 0.2) for key in ("colour", "size")]
        * has_variant_columns,
        *products.build_optional_columns(description_rate=0.2),
    ]
    return Domain(
        columns + build_bookkeeping_columns(rng, 0.1),
        products.create_product,
        products.create_variants,
        relative_rate=rng.choice([0.03, 0.1, 0.4, 1]),
        typo_rate=sample_log_uniform(rng, 0.01, 0.2),
        rewording_rate=sample_log_uniform(rng, 0.01, 0.12),
        change_entity=products.change_price,
        linkage_rate=0.05,
        large_entity_rate=0.05,
        no_duplicates_rate=0.3,
    )


def build_offer_domain(rng: Random) -> Domain:
    """Several shops describe each product in their own words."""
    products = _Products(rng, code_rate=rng.choice([0.1, 0.3, 0.9, 1]), vocabulary=(300, 8000))
    code_drop_rate, brand_drop_rate = rng.choice([0.03, 0.15, 0.4]), rng.choice([0, 0.1, 0.5])
    sample_padding = build_phrase_sampler(rng, 20, 300, 2.5)
    padding_rate = rng.choice([0.1, 0.3, 0.6])

    def render_title(item: Entity) -> str:
        rates = {"brand": brand_drop_rate, "name": 0, "size": 0.15, "colour": 0.4, "code": code_drop_rate}
        title = _join(item, [key for key, rate in rates.items() if rng.random() >= rate])
        return f"{title} {sample_padding() * (rng.random() < padding_rate)}".strip()

    return Domain(
        [Column("title|name", render_title, rewording_factor=1), *products.build_optional_columns(0.75)],
        products.create_product,
        products.create_variants,
        relative_rate=rng.choice([0.05, 0.15, 0.3, 0.5]),
        typo_rate=sample_log_uniform(rng, 0.01, 0.08),
        rewording_rate=sample_log_uniform(rng, 0.12, 0.6),
        change_entity=products.change_price,
        linkage_rate=0.6,
        large_entity_rate=0.12,
        no_duplicates_rate=0.3,
    )


def _join(item: Entity, keys: list[str]) -> str:
    return " ".join(filter(None, map(item.get, keys)))


class _Products:
    def __init__(self, rng: Random, code_rate: float, vocabulary: tuple[int, int]) -> None:
        self._rng, self._code_rate, self._is_tidy = rng, code_rate, vocabulary[0] < 100
        self._sample_brand = build_sampler(rng, load_invented_words(), 4, 300)
        length = sample_log_uniform(rng, *((1, 3) if self._is_tidy else (1.5, 5)))
        self._sample_line = build_phrase_sampler(rng, *vocabulary, length)
        sample_kind = build_phrase_sampler(rng, 30, 600, 1.6)
        self._sample_kind = build_sampler(rng, [sample_kind() for _ in range(300)], 8, 300)
        self._sample_prose = build_phrase_sampler(rng, 300, 4000, sample_log_uniform(rng, 6, 35))
        self._sizes = rng.choice(_SIZE_SCALES)
        self._size_rate, self._colour_rate = rng.choice([0.3, 1, 1]), rng.choice([0, 0.3, 1])
        self._has_line = rng.random() < (0.6 if self._is_tidy else 1)
        self._price_spread = rng.choice([0, 0, 0.1] if self._is_tidy else [0.05, 0.15, 0.3])
        self._is_sku_structured = rng.random() < 0.5

    def create_product(self) -> Entity:
        rng, kind = self._rng, self._sample_kind()
        code = sample_letters(rng, rng.randint(1, 4)) + sample_digits(rng, rng.randint(2, 4))
        item = {
            "brand": self._sample_brand().title(),
            "name": f"{self._sample_line() * self._has_line} {kind}".strip(),
            "kind": kind,
            "code": (code + sample_letters(rng, rng.randint(0, 2))) * (rng.random() < self._code_rate),
            "size": rng.choice(self._sizes) * (rng.random() < self._size_rate),
            "colour": rng.choice(_COLOURS) * (rng.random() < self._colour_rate),
            "price": f"{int(sample_log_uniform(rng, 3, 900))}.99",
            "prose": self._sample_prose(),
            "stem": sample_digits(rng, 5),
        }
        return self._assign_sku(item)

    def create_variants(self, item: Entity) -> list[Entity]:
        rng = self._rng
        if rng.random() < (0.25 if self._is_tidy else 0.6):
            return [self._create_sibling(item) for _ in range(rng.randint(1, 4))]
        sizes = rng.sample(self._sizes, rng.randint(1, 3 + self._is_tidy * (len(self._sizes) > 3)))
        colours = rng.sample(_COLOURS, rng.randint(1, 3)) if item["colour"] else [""]
        variants = []
        for size, colour in combine(sizes, colours):
            code = item["code"] and item["code"][:-1] + rng.choice([size[:2], colour[:2] or "X"]).upper()
            variant = item | {"size": size, "colour": colour, "code": code}
            if size != item["size"] and not self._is_sku_structured:
                variant["price"] = f"{int(float(item['price']) * rng.uniform(0.5, 2))}.99"
            variants.append(self._assign_sku(variant))
        item["size"] = item["size"] or rng.choice(self._sizes)
        return variants if self._is_tidy else variants[:2]

    def change_price(self, item: Entity) -> Entity:
        factor = self._rng.lognormvariate(0, self._price_spread)
        return item | {"price": f"{float(item['price']) * factor:.2f}"}

    def build_optional_columns(self, description_rate: float) -> list[Column]:
        rng = self._rng
        echo_rate, own_prose_rate = rng.choice([0, 0.5, 1]), 0 if self._is_tidy else rng.choice([0.3, 0.9])

        def render_description(item: Entity) -> str:
            prose = self._sample_prose() if rng.random() < own_prose_rate else item["prose"]
            title = _join(item, ["brand", "name", "code"]) * (rng.random() < echo_rate)
            return f"{title} {' '.join(prose.split()[: rng.choice([3, 10, 60, 60])])}".strip()

        blank_rate = 0.02 if self._is_tidy else rng.choice([0.02, 0.2, 0.5])
        return keep_columns(
            rng,
            (
                description_rate,
                Column("description", render_description, blank_rate, 0.2, 1, is_volatile=True),
            ),
            (0.5, Column("brand|manufacturer", itemgetter("brand"), blank_rate, 0.5)),
            (0.2, Column("category", itemgetter("kind"), blank_rate, 0.1)),
            (0.65, Column("price", itemgetter("price"), blank_rate, 0, is_volatile=True)),
        )

    def _create_sibling(self, item: Entity) -> Entity:
        """Return another model of the same brand and kind."""
        rng, other, words = self._rng, self.create_product(), item["name"].split()
        if not item["code"] or rng.random() < 0.6:
            words[rng.randrange(len(words))] = rng.choice(other["name"].split())
        code = item["code"] and item["code"][: rng.randint(2, 4)] + sample_digits(rng, rng.randint(1, 3))
        shared = {key: item[key] for key in ("brand", "kind", "prose", "size") if rng.random() < 0.8}
        price = f"{int(float(item['price']) * rng.uniform(0.6, 1.7))}.99"
        return other | shared | {"name": " ".join(words), "code": code, "price": price}

    def _assign_sku(self, item: Entity) -> Entity:
        structured = f"{item['stem']}-{item['colour'][:3]}-{item['size']}".upper().replace(" ", "")
        return item | {"sku": structured if self._is_sku_structured else sample_digits(self._rng, 12)}
