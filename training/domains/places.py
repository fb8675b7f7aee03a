"""Businesses and sites with branches and neighbours, and plain lists of addresses."""

from operator import itemgetter
from random import Random

from training.domains.common import (
    AddressSampler,
    NameSampler,
    OrganisationSampler,
    build_bookkeeping_columns,
    build_phone_renderer,
    keep_columns,
    sample_blank_rate,
)
from training.lexicon import (
    build_phrase_sampler,
    build_sampler,
    load_invented_words,
    load_place_names,
    sample_digits,
    sample_letters,
    sample_log_uniform,
)
from training.tables import Column, Domain, Entity

_ADDRESS_KEYS = ("city", "region", "postcode", "street", "number", "building")


def build_business_domain(rng: Random) -> Domain:
    names, addresses = NameSampler(rng), AddressSampler(rng)
    organisations = OrganisationSampler(rng, names)
    sample_category = build_sampler(rng, load_invented_words(), 3, 80)
    relations = rng.sample(["branch", "branch", "site", "neighbour", "sister", "tenant"], rng.randint(1, 5))
    # Lists merged from several sources name one site in very different ways.
    is_messy = rng.random() < 0.45
    relations += ["operator", "operator"] * (rng.random() < (0.8 if is_messy else 0.2))
    alias_rate = rng.choice([0, 0.1, 0.3]) * is_messy
    phone_change_rate, address_change_rate = (
        rng.choice([0, 0.05, 0.25]),
        rng.choice([0, 0.02, 0.06]) * is_messy,
    )
    agencies = [organisations.sample()["head"] + " " + organisations.sample_trade() for _ in range(25)]

    def create_business(**fixed: str) -> Entity:
        business = organisations.sample() | addresses.sample(fixed.get("city", ""))
        business |= {
            "contact": names.sample_full(),
            "category": sample_category(),
            "operator": "",
            "prefix": "",
            "site": "",
        }
        business |= {"tax_id": sample_digits(rng, 9), "agency": rng.choice(agencies)} | fixed
        return {"website": f"{business['head']}{business['trade']}.com".lower().replace(" ", "")} | business

    def create_relatives(business: Entity) -> list[Entity]:
        relation = rng.choice(relations)
        if relation == "operator":  # its sites carry its name, and often the details of its head office
            business["operator"] = business["agency"] = f"{business['head']} {organisations.sample_trade()}"
            business |= {"head": organisations.sample()["head"], "site": ""}
            office = [key for key in ("phone", "contact", "website", "category") if rng.random() < 0.6]
            fixed = {key: business[key] for key in ("operator", "agency", "city", *office)}
            return [create_business(**fixed) for _ in range(rng.randint(1, 12))]
        if relation == "tenant":
            return [create_business(site=business["head"], **{key: business[key] for key in _ADDRESS_KEYS})]
        chain = ["head", "trade", "form", "website", "category", "agency"]
        keys = {
            "branch": chain + ["city"] * (rng.random() < 0.4),
            "site": [*chain, "city", *["phone", "contact"] * (rng.random() < 0.2)],
            "neighbour": _ADDRESS_KEYS[: rng.choice([4, 6])],
            "sister": ["head", *["city"] * (rng.random() < 0.5)],
        }[relation]
        fixed = {key: business[key] for key in keys}
        relatives = [create_business(**fixed) for _ in range(min(15, int(rng.paretovariate(1.1))))]
        if relation == "site":
            is_numbered = rng.random() < 0.3
            for number, site in enumerate([business, *relatives], start=1):
                site["site"] = f"#{number}" if is_numbered else rng.choice([site["building"], site["street"]])
        return relatives

    def change_business(business: Entity) -> Entity:
        business = business | {"prefix": business["agency"] * (rng.random() < alias_rate)}
        other = create_business(city=business["city"])
        if rng.random() < alias_rate / 3:
            business |= {key: other[key] for key in rng.choice([["trade"], ["trade"], ["head", "trade"]])}
        if rng.random() < phone_change_rate:
            business["phone"] = rng.choice([other["phone"], business["phone"][:-2] + sample_digits(rng, 2)])
        if rng.random() < address_change_rate:
            near_number = str(int(business["number"]) + rng.choice([2, 4, 10]))
            business |= rng.choice([{"number": near_number}, {key: other[key] for key in _ADDRESS_KEYS[2:]}])
        return business | {
            key: other[key] for key in ("contact", "category") if rng.random() < 0.4 * is_messy
        }

    def render_name(business: Entity) -> str:
        prefix = business["prefix"] or business["operator"] * (rng.random() < 0.8)
        return f"{prefix} {organisations.render(business)} {business['site']}".strip()

    columns = [Column("name|company|business_name", render_name, rewording_factor=1)]
    if rng.random() < 0.8:
        columns += addresses.build_street_columns(sample_blank_rate(rng) / 3)
    if rng.random() < 0.85:
        columns += addresses.build_area_columns()
    columns += keep_columns(
        rng,
        (0.6, Column("phone", build_phone_renderer(rng), sample_blank_rate(rng), 0.4)),
        (0.3, Column("website", itemgetter("website"), sample_blank_rate(rng), 0.2)),
        (0.15, Column("email", lambda business: "info@" + business["website"], sample_blank_rate(rng), 0.2)),
        (
            0.25 + 0.3 * is_messy,
            Column("contact|director", itemgetter("contact"), rng.choice([0.1, 0.5, 0.8]), 0.5),
        ),
        (0.35, Column("type|cuisine", itemgetter("category"), sample_blank_rate(rng), 0.1)),
        (0.1, Column("vat_number", itemgetter("tax_id"), sample_blank_rate(rng), 0.1)),
        (0.3 * is_messy, Column("agency", itemgetter("agency"), 0.6, 0.3, 0.5)),
    )
    return Domain(
        columns + build_bookkeeping_columns(rng, rng.choice([0, 0.2, 0.5])),
        create_business,
        create_relatives,
        relative_rate=rng.choice([0.01, 0.03, 0.08, 0.15, 0.3]),
        typo_rate=sample_log_uniform(rng, 0.01, 0.3),
        rewording_rate=sample_log_uniform(rng, *((0.1, 0.45) if is_messy else (0.01, 0.15))),
        change_entity=change_business,
        large_entity_rate=0.35 if is_messy else 0.1,
    )


def build_register_domain(rng: Random) -> Domain:
    """Stations, schools or models: names repeat, and the measurements beside them tell rows apart."""
    sample_head = rng.choice(
        [build_sampler(rng, load_place_names(), 30, 3000), build_phrase_sampler(rng, 20, 900, 2)]
    )
    sample_kind, sample_region = (build_sampler(rng, load_invented_words(), 3, 50) for _ in range(2))
    scales = [sample_log_uniform(rng, 3, 5000) for _ in range(rng.choice([0, 1, 2, 4, 7]))]
    code_length, has_coordinates = rng.choice([3, 4]), rng.random() < 0.5 or not scales

    def create_entry(**fixed: str) -> Entity:
        entry = {
            f"m{index}": f"{rng.gauss(scale, scale / 4):.{index % 2}f}" for index, scale in enumerate(scales)
        }
        entry |= {"lat": f"{rng.uniform(30, 50):.5f}", "lng": f"{rng.uniform(-120, -70):.5f}"}
        entry |= {
            "head": sample_head(),
            "kind": sample_kind() * (rng.random() < 0.7),
            "region": sample_region(),
        }
        return (
            entry | {"code": sample_letters(rng, code_length), "year": str(rng.randint(2005, 2020))} | fixed
        )

    def create_relatives(entry: Entity) -> list[Entity]:
        keys = ["head", *(key for key in entry if key not in ("code", "lat", "lng") and rng.random() < 0.4)]
        return [create_entry(**{key: entry[key] for key in keys}) for _ in range(rng.randint(1, 4))]

    def measure_again(entry: Entity) -> Entity:
        return entry | {key: f"{float(entry[key]) + rng.gauss(0, 0.002):.4f}" for key in ("lat", "lng")}

    columns = [Column("name|name|title", lambda entry: f"{entry['head']} {entry['kind']}".strip(), 0, 1, 1)]
    columns += keep_columns(
        rng,
        (0.35, Column("code|c", itemgetter("code"), rng.choice([0, 0, 0.2]), 0.1)),
        (0.35, Column("city", itemgetter("head"), 0.01)),
        (0.6, Column("state|origin", itemgetter("region"), 0.01, 0.2)),
        (0.3, Column("year", itemgetter("year"), 0.01, 0.1)),
    )
    columns += [Column(key, itemgetter(key), typo_factor=0) for key in ("lat", "lng")] * has_coordinates
    columns += [Column("c", itemgetter(f"m{index}"), 0.02, 0.1) for index in range(len(scales))]
    return Domain(
        columns,
        create_entry,
        create_relatives,
        relative_rate=rng.choice([0.03, 0.15, 0.5]),
        typo_rate=sample_log_uniform(rng, 0.02, 0.2),
        rewording_rate=sample_log_uniform(rng, 0.02, 0.3),
        change_entity=rng.choice([dict, measure_again]),
        large_entity_rate=0.03,
        no_duplicates_rate=0.4,
    )


def build_address_domain(rng: Random) -> Domain:
    addresses, max_units = AddressSampler(rng), rng.choice([2, 6, 30])

    def create_relatives(address: Entity) -> list[Entity]:
        count = rng.randint(1, max_units)
        if rng.random() < 0.35:
            return [address | {"number": addresses.sample_number()} for _ in range(count)]
        first = rng.choice([1, 1, 11, 101])
        address["unit"] = addresses.format_unit(first)
        return [address | {"unit": addresses.format_unit(first + 1 + index)} for index in range(count)]

    return Domain(
        addresses.build_street_columns(0)
        + addresses.build_area_columns()
        + build_bookkeeping_columns(rng, 0.1),
        addresses.sample,
        create_relatives,
        relative_rate=rng.choice([0.02, 0.1, 0.4, 1]),
        typo_rate=sample_log_uniform(rng, 0.01, 0.15),
        rewording_rate=sample_log_uniform(rng, 0.01, 0.2),
        large_entity_rate=0.1,
        no_duplicates_rate=0.3,
    )
