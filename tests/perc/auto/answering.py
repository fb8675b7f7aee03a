"""Tables with known entities, and workers who answer questions about them."""

import random
from functools import cache

import numpy as np

from perc.examples import generate
from perc.metrics import pairwise
from tests.perc.auto.tables import build_resolver, build_rows, create_person


@cache
def build_contacts(person_count=120, duplicate_count=30):
    """Return (rows, entities). Row `person_count + i` repeats row `i`, without its phone."""
    people = build_rows(create_person, person_count)
    duplicates = [person | {"phone": ""} for person in people[:duplicate_count]]
    return people + duplicates, [*range(person_count), *range(duplicate_count)]


@cache
def build_households(household_count=200):
    """Return (rows, households). Each has two people with one surname, address and phone."""
    people = build_rows(create_person, 2 * household_count)
    rows = [
        people[index - index % 2] | {"first_name": person["first_name"], "born": person["born"]}
        for index, person in enumerate(people)
    ]
    return rows, [index // 2 for index in range(len(rows))]


@cache
def build_directory(record_count, seed):
    """Return (rows, entities, cached features) of a table that the text leaves uncertain."""
    example = generate(record_count, seed=seed)
    rows = [{key: value for key, value in record.items() if key != "id"} for record in example.records]
    entities = np.unique([example.truth[record["id"]] for record in example.records], return_inverse=True)[1]
    return rows, entities, build_resolver(rows).features()


@cache
def get_contact_features():
    return build_resolver(build_contacts()[0]).features()


def build_contact_resolver(**options):
    return build_resolver(build_contacts()[0], features=get_contact_features(), **options)


def answer_questions(resolver, decide, count, *, model=None, worker_count=1):
    """Answer up to `count` questions with `decide(left_index, right_index)`. Return the pairs asked."""
    asked = []
    while len(asked) < count and (
        pairs := resolver.ask(min(max(25, len(asked) // 3), count - len(asked)), model=model)
    ):
        for left, right in pairs:
            worker = model or f"w{(asked.count((left, right)) + int(left)) % worker_count}"
            resolver.tell(left, right, worker=worker, same=decide(int(left), int(right)))
            asked.append((left, right))
    return asked


def create_oracle(entities, error_rate=0.0):
    rng = random.Random(0)
    return lambda left, right: (entities[left] == entities[right]) != (rng.random() < error_rate)


def compute_f1(resolver, entities):
    return pairwise(resolver.labels(), np.array(entities)).f1


def get_probability(resolver, left, right):
    probabilities = resolver.beliefs()
    return probabilities.probability[
        (probabilities.left == int(left)) & (probabilities.right == int(right))
    ].item()


def is_together(resolver, left, right):
    labels = resolver.labels()
    return labels[left] == labels[right]
