"""Generates any number of people, with the columns of historical_50k."""

from datetime import date, timedelta
from itertools import accumulate
from random import Random
from string import ascii_lowercase, digits

from faker import Faker
from faker.providers.person.en_US import Provider

from perc.examples import Example

BLANK_RATES = {"first_name": 0.02, "surname": 0.02, "dob": 0.15, "birth_place": 0.2}
BLANK_RATES |= {"postcode_fake": 0.2, "gender": 0.2, "occupation": 0.4}
TYPO_RATE = 0.12  # of each filled cell but the gender
RELATIVE_RATE = 0.2  # of people, those who share the previous one's surname, birth place and postcode


def generate_people(count: int, seed: int = 0) -> Example:
    """Return `count` records in random order, one to five for each person."""
    rng, faker = Random(seed), Faker("en_US")
    faker.seed_instance(seed)
    given_names = {"female": list(Provider.first_names_female), "male": list(Provider.first_names_male)}
    stems = [name.lower() for name in Provider.last_names]
    surnames = stems + [rng.choice(stems)[:4] + rng.choice(stems)[-4:] for _ in range(count // 20)]
    surname_weights = list(accumulate(1 / (rank + 30) for rank in range(len(surnames))))
    towns, jobs = [faker.city().lower() for _ in range(2000)], [faker.job().lower() for _ in range(300)]
    rows: list[tuple[int, dict[str, str]]] = []
    person: dict[str, str] = {}
    while len(rows) < count:
        if not person or rng.random() > RELATIVE_RATE:
            letters = rng.choices(ascii_lowercase, k=4)
            person = {
                "surname": rng.choices(surnames, cum_weights=surname_weights)[0],
                "birth_place": towns[int(len(towns) * rng.random() ** 2)],
                "postcode_fake": "{}{}{number} {digit}{}{}".format(
                    *letters, number=rng.randrange(1, 30), digit=rng.randrange(10)
                ),
            }
        gender = rng.choice(["female", "male"])
        person |= {
            "first_name": rng.choice(given_names[gender]).lower(),
            "dob": str(date(1930, 1, 1) + timedelta(rng.randrange(27_000))),
            "gender": gender,
            "occupation": rng.choice(jobs),
        }
        entity = len(rows)
        rows += [(entity, corrupt_record(person, rng)) for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 5]))]
    rows = rng.sample(rows[:count], count)
    return Example(
        [{"id": f"r{index}", **record} for index, (_, record) in enumerate(rows)],
        {f"r{index}": f"e{entity}" for index, (entity, _) in enumerate(rows)},
    )


def corrupt_record(person: dict[str, str], rng: Random) -> dict[str, str]:
    record = {}
    for column, blank_rate in BLANK_RATES.items():
        cell = "" if rng.random() < blank_rate else person[column]
        if cell and column != "gender" and rng.random() < TYPO_RATE:
            index = rng.choice([index for index, character in enumerate(cell) if character.isalnum()])
            replacement = rng.choice(digits if cell[index].isdigit() else ["", *ascii_lowercase])
            cell = cell[:index] + replacement + cell[index + 1 :]
        record[column] = cell
    return record
