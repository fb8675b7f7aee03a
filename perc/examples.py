"""Generates a synthetic business directory with realistic errors, and its ground truth.

Each business has one or more noisy records. Some businesses are hard negatives: branches of a chain,
relatives in one trade, and neighbours in one building.
"""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple, TypeVar

from perc.errors import InvalidInput

_PREFIXES = """
    Ab Ald Ash Bar Bel Black Bran Brook Cal Car Chad Cor Dal Del Dun East El Fair Fen Fitz Gal Gar
    Glen Hal Har Hol Ing Jan Kal Ken Kirk Lan Lind Mac Mar Mon Nak Nor Oak Ok Pat Pem Quin Ram Red
    Ros San Shel Stan Tan Thorn Ul Val Ver Wal West Whit Yam York Zim
""".split()  # noqa: SIM905
_INFIXES = "a an ar e el en er i il in ing o ol om or u".split()  # noqa: SIM905
_SUFFIXES = """
    berg bury by cott dale den do field ford gan ham hurst kin land ley low man mer mont more nelli
    quez rick ridge sen shaw ski son stead ston ton vic well wick win wood worth zawa
""".split()  # noqa: SIM905
_TRADES = [
    ("Auto Repair", "Garage"),
    ("Bakery", "Bread & Cakes"),
    ("Books", "Bookshop"),
    ("Coffee House", "Café"),
    ("Construction", "Builders"),
    ("Dental Care", "Dentistry"),
    ("Dry Cleaning", "Cleaners"),
    ("Electrical Services", "Electric"),
    ("Family Medicine", "Clinic"),
    ("Fitness Center", "Gym"),
    ("Flowers", "Florist"),
    ("Grocery", "Market"),
    ("Hair Studio", "Salon"),
    ("Hardware", "Tools & Supply"),
    ("Insurance Agency", "Ins."),
    ("Law Office", "Attorneys"),
    ("Landscaping", "Lawn & Garden"),
    ("Pharmacy", "Drug Store"),
    ("Pizzeria", "Pizza"),
    ("Plumbing & Heating", "Plumbers"),
    ("Real Estate", "Realty"),
    ("Restaurant", "Kitchen"),
    ("Tax & Accounting", "CPA"),
    ("Veterinary Hospital", "Animal Clinic"),
]
_GIVEN_NAMES = """
    Aisha Ana Ben Carlos Chloé Dana Elena Farid Grace Hana Ivan James José Kofi Lena Maria Mei Noah
    Omar Priya Rosa Sam Tariq Uma Victor Wei Yusuf Zoë
""".split()  # noqa: SIM905
_ROADS = [("Street", "St"), ("Avenue", "Ave"), ("Road", "Rd"), ("Boulevard", "Blvd"), ("Lane", "Ln")]
_LEGAL_FORMS = ["Inc", "Inc.", "LLC", "Ltd", "& Co", "Company"]
_PHONE_FORMS = ["({}) 555-{}", "{}-555-{}", "{}555{}", "+1 {} 555 {}"]
_MAX_ENTITY_SIZE = 15
# How often each column is left blank, and how often it is mistyped.
_ERROR_RATES = {
    "name": (0.0, 0.3),
    "contact": (0.45, 0.1),
    "address": (0.2, 0.25),
    "city": (0.15, 0.1),
    "postcode": (0.35, 0.07),
    "phone": (0.45, 0.07),
}

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Example:
    records: list[dict[str, str]]
    truth: dict[str, str]


def generate(count: int, seed: int = 0) -> Example:
    """Return `count` records in random order. The same `count` and `seed` give the same example."""
    if count < 1:
        raise InvalidInput(f"an example needs at least one record, not {count}")
    random = Random(seed)
    generator = _BusinessGenerator(random, count)
    entries: list[tuple[str, _Business]] = []
    entity_count = 0
    while len(entries) < count:
        business = generator.create_business()
        entity_count += 1
        for _ in range(min(int(random.paretovariate(1.25)), _MAX_ENTITY_SIZE, count - len(entries))):
            if random.random() < 0.1:
                business = generator.relocate_business(business)
            entries.append((f"e{entity_count}", business))
    random.shuffle(entries)
    return Example(
        records=[
            {"id": f"r{number}", **_generate_record(business, random)}
            for number, (_, business) in enumerate(entries, 1)
        ],
        truth={f"r{number}": entity for number, (entity, _) in enumerate(entries, 1)},
    )


class _Town(NamedTuple):
    name: str
    area_code: int
    postcode: int


class _Address(NamedTuple):
    number: int
    street: str
    road: tuple[str, str]
    town: _Town


class _Business(NamedTuple):
    brand: str
    trade: tuple[str, str]
    owner: tuple[str, str]
    address: _Address
    phone: str


class _BusinessGenerator:
    """Its vocabulary grows with `count`, so that chance agreement stays rare at any size."""

    def __init__(self, random: Random, count: int) -> None:
        self._random = random
        self._surnames = [self._generate_name() for _ in range(50 + count // 3)]
        self._streets = [self._generate_name() for _ in range(20 + count // 25)]
        self._towns = [
            _Town(self._generate_name(), random.randrange(201, 990), random.randrange(1_000, 99_000))
            for _ in range(5 + count // 250)
        ]
        self._businesses: list[_Business] = []

    def create_business(self) -> _Business:
        random = self._random
        surname = self._sample_skewed(self._surnames)
        business = _Business(
            brand=surname
            if random.random() < 0.6
            else f"{self._sample_skewed(self._streets)} {self._generate_name()}",
            trade=random.choice(_TRADES),
            owner=(random.choice(_GIVEN_NAMES), surname),
            address=self._generate_address(self._sample_skewed(self._towns)),
            phone=self._generate_phone(),
        )
        if self._businesses and random.random() < 0.4:
            business = self._create_hard_negative(business, random.choice(self._businesses))
        self._businesses.append(business)
        return business

    def relocate_business(self, business: _Business) -> _Business:
        phone = business.phone if self._random.random() < 0.7 else self._generate_phone()
        return business._replace(address=self._generate_address(business.address.town), phone=phone)

    def _create_hard_negative(self, new: _Business, other: _Business) -> _Business:
        nearby = self._generate_address(other.address.town)
        match self._random.choice(["branch", "relative", "neighbour"]):
            case "branch":
                owner = self._random.choice([new.owner, other.owner])
                return new._replace(brand=other.brand, trade=other.trade, owner=owner, address=nearby)
            case "relative":
                given, surname = new.owner[0], other.owner[1]
                brand = f"{given} {surname}"
                return new._replace(brand=brand, trade=other.trade, owner=(given, surname), address=nearby)
            case _:
                return new._replace(address=other.address)

    def _generate_address(self, town: _Town) -> _Address:
        number = int(10 ** self._random.uniform(0.5, 3.7))
        return _Address(number, self._sample_skewed(self._streets), self._random.choice(_ROADS), town)

    def _generate_phone(self) -> str:
        return f"{self._random.randrange(10_000):04}"

    def _generate_name(self) -> str:
        choice = self._random.choice
        return (
            choice(_PREFIXES) + (choice(_INFIXES) if self._random.random() < 0.6 else "") + choice(_SUFFIXES)
        )

    def _sample_skewed(self, items: list[_Item]) -> _Item:
        """Return a random item; earlier items are more probable."""
        return items[int(len(items) * self._random.random() ** 1.5)]


def _generate_record(business: _Business, random: Random) -> dict[str, str]:
    """Return one record of `business`, with random formatting, blanks and typos."""
    uniform = random.random
    address, town = business.address, business.address.town
    name = f"{business.brand} {business.trade[uniform() < 0.3]}" if uniform() < 0.9 else business.brand
    if uniform() < 0.25:
        name += " " + random.choice(_LEGAL_FORMS)
    given, surname = business.owner
    street = f"{address.street} {address.road[uniform() < 0.5]}"
    fields = {
        "name": name,
        "contact": random.choice([f"{given} {surname}", f"{given[0]}. {surname}", f"{surname}, {given}"]),
        "address": f"{address.number} {street}" if uniform() < 0.9 else street,
        "city": town.name,
        "postcode": f"{town.postcode + len(address.street):05}",
        "phone": random.choice(_PHONE_FORMS).format(town.area_code, business.phone),
    }
    for column, (blank_rate, typo_rate) in _ERROR_RATES.items():
        sample = uniform()
        if sample < blank_rate:
            fields[column] = "" if uniform() < 0.9 else "N/A"
        elif sample < blank_rate + typo_rate:
            fields[column] = _add_typo(fields[column], random)
    if uniform() < 0.04:
        first, second = random.choice([("name", "contact"), ("address", "city")])
        fields[first], fields[second] = fields[second], fields[first]
    if uniform() < 0.12:
        return {column: text.upper() for column, text in fields.items()}
    return fields


def _add_typo(text: str, random: Random) -> str:
    index = random.randrange(len(text) - 1)
    current, following = text[index], text[index + 1]
    replacement = random.choice("0123456789" if current.isdigit() else "aeilnorst")
    return (
        text[:index]
        + random.choice(
            [following, following + current, current + current + following, replacement + following]
        )
        + text[index + 2 :]
    )
