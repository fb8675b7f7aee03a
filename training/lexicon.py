"""Words and names for generated tables. Each table draws pools of its own size and skew."""

from bisect import bisect
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from itertools import accumulate
from math import exp, log
from random import Random
from string import ascii_uppercase, digits

from nicknames import NickNamer

Sampler = Callable[[], str]

_ONSETS = "b br c ch cl d f g gr h j k l m n p pr r s sh st t th tr v w".split()  # noqa: SIM905
_RHYMES = "a al an ar at e el en er es et i ic in ing is o on or ou u um un y".split()  # noqa: SIM905
_PLACE_ENDINGS = "ton ford ham wood field ley bury worth dale stead croft by ville burg".split()  # noqa: SIM905
LOCALES = ["en_US"] * 8 + ["en_GB", "de_DE", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pl_PL", "ru_RU"]


def sample_log_uniform(rng: Random, low: float, high: float) -> float:
    return exp(rng.uniform(log(low), log(high)))


def sample_digits(rng: Random, count: int) -> str:
    return rng.choice(digits[1:]) + "".join(rng.choices(digits, k=count - 1))


def sample_letters(rng: Random, count: int) -> str:
    return "".join(rng.choices(ascii_uppercase, k=count))


def build_sampler(rng: Random, items: Sequence[str], low: int, high: int) -> Sampler:
    """Return a sampler that follows Zipf's law over `low` to `high` of `items`."""
    pool = rng.sample(items, min(len(items), round(sample_log_uniform(rng, low, high))))
    slope = rng.choice([0, 0.5, 0.8, 1.0])
    shares = list(accumulate((rank + 3) ** -slope for rank in range(len(pool))))
    return lambda: pool[bisect(shares, rng.random() * shares[-1])]


def build_phrase_sampler(rng: Random, low: int, high: int, length: float) -> Sampler:
    """Return a sampler of phrases of about `length` words from a vocabulary of `low` to `high`."""
    sample_word = build_sampler(rng, rng.choice([load_english_words, load_invented_words])(), low, high)
    sample_connective = build_sampler(rng, ["of", "for", "in", "with", "a", "on", "to", "by", "from"], 9, 9)

    def sample_phrase() -> str:
        count = max(1, round(length * rng.uniform(0.55, 1.45)))
        words = (
            sample_connective() if length > 4 and index % 2 and rng.random() < 0.35 else sample_word()
            for index in range(count)
        )
        return " ".join(words).title()

    return sample_phrase


@cache
def load_invented_words() -> list[str]:
    rng = Random(0)
    lengths = (rng.choice([1, 2, 2, 2, 3, 3]) for _ in range(30_000))
    words = ("".join(rng.choice(_ONSETS) + rng.choice(_RHYMES) for _ in range(n)) for n in lengths)
    return list(dict.fromkeys(words))


@cache
def load_english_words() -> list[str]:
    provider = import_module("faker.providers.lorem.en_US").Provider
    words = {word for words in provider.parts_of_speech.values() for word in words if word.isalpha()}
    return sorted(word.lower() for word in words.union(provider.word_list) if len(word) > 2)


@cache
def load_place_names() -> list[str]:
    stems = [word for word in load_invented_words() if len(word) < 6][:400]
    return sorted({(stem + ending).title() for stem in stems for ending in _PLACE_ENDINGS})


@cache
def load_given_names(locale: str, sex: str) -> list[str]:
    provider = import_module(f"faker.providers.person.{locale}").Provider
    return sorted(set(provider.first_names_male if sex == "M" else provider.first_names_female))


@cache
def load_family_names(locale: str) -> list[str]:
    """Return the locale's family names, and invented ones to make up a long tail."""
    names = set(import_module(f"faker.providers.person.{locale}").Provider.last_names)
    invented = [word.title() for word in load_invented_words()[:3000] if len(word) > 3]
    return sorted(names if locale == "ru_RU" else names.union(invented, load_place_names()[::4]))


@cache
def load_nicknames() -> dict[str, list[str]]:
    return {name: sorted(nicknames) for name, nicknames in NickNamer().nickname_lookup.items()}
