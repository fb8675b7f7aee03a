"""Splits personal names into parts, and recognises nicknames."""

import re
from functools import cache
from importlib import import_module
from typing import NamedTuple

from nameparser import Lexicon
from nicknames import NickNamer

from perc.auto.encoding.tokens import fold_spelling, split_words

_GENERATIONS = {"jr": "jr", "jnr": "jr", "junior": "jr", "sr": "sr", "snr": "sr", "senior": "sr"} | {
    numeral: numeral for numeral in ("ii", "iii", "iv")
}
_SEX_BY_TITLE = dict.fromkeys(["mr", "sir", "master", "herr"], "m") | dict.fromkeys(
    ["mrs", "ms", "miss", "frau"], "f"
)
_GIVEN_NAME_LOCALES = ("en", "de_DE", "fr_FR", "es_ES", "it_IT", "pt_BR", "nl_NL", "pl_PL", "en_IN", "tr_TR")
_EXPANDED_UMLAUT = re.compile(r"(?<=[aou])e(?=.)")


class PersonName(NamedTuple):
    given: str = ""
    middle: str = ""
    family: str = ""
    generation: str = ""
    sex: str = ""  # as a title such as Mrs implies


class _Affixes(NamedTuple):
    titles: frozenset[str]
    credentials: frozenset[str]
    particles: frozenset[str]


def parse_full_name(cell: str) -> PersonName:
    """Parse "Dr. Ada M. King Jr" or "King, Ada M.". A single word is taken for the given name."""
    before_comma, _, after_comma = cell.partition(",")
    if not all(map(_is_suffix, _split_name(after_comma))):
        name, family = parse_given_name(after_comma), parse_family_name(before_comma)
        return name._replace(family=family.family, generation=family.generation or name.generation)
    name = parse_given_name(cell)
    words = name.middle.split()
    start = len(words) - 1
    while start > 0 and words[start - 1] in _load_affixes().particles:
        start -= 1
    return name._replace(middle=" ".join(words[:start]), family=" ".join(words[start:]))


def parse_given_name(cell: str) -> PersonName:
    """Parse a given name. Any further words are middle names."""
    words, sex = _split_name(cell), ""
    while words and (words[0] in _SEX_BY_TITLE or (len(words) > 1 and words[0] in _load_affixes().titles)):
        sex, words = _SEX_BY_TITLE.get(words[0], sex), words[1:]
    words, generation = _strip_suffixes(words)
    given, _, middle = _contract_umlauts(" ".join(words)).partition(" ")
    return PersonName(given, middle, "", generation, sex)


def parse_middle_name(cell: str) -> PersonName:
    return PersonName(middle=" ".join(_split_name(cell)))


def parse_family_name(cell: str) -> PersonName:
    words, generation = _strip_suffixes(_split_name(cell))
    return PersonName(family=_contract_umlauts(" ".join(words)), generation=generation)


def parse_generation(cell: str) -> PersonName:
    return PersonName(generation=_GENERATIONS.get(fold_spelling(cell).strip("."), ""))


def starts_with_given_name(cell: str) -> bool:
    """Whether the word in the position of a given name is a known one."""
    return parse_full_name(cell).given in _load_given_names()


@cache
def load_formal_names() -> dict[str, frozenset[str]]:
    """Map each known given name to the formal names that it can stand for, itself included."""
    formal_names: dict[str, set[str]] = {}
    for formal_name, nicknames in NickNamer().nickname_lookup.items():
        for name in map(_contract_umlauts, [formal_name, *nicknames]):
            formal_names.setdefault(name, {name}).add(_contract_umlauts(formal_name))
    return {name: frozenset(names) for name, names in formal_names.items()}


@cache
def _load_given_names() -> frozenset[str]:
    providers = (import_module(f"faker.providers.person.{locale}").Provider for locale in _GIVEN_NAME_LOCALES)
    names = (
        _contract_umlauts(fold_spelling(name)) for provider in providers for name in provider.first_names
    )
    return frozenset(names).union(load_formal_names())


def _split_name(cell: str) -> list[str]:
    return split_words(fold_spelling(cell))


def _contract_umlauts(text: str) -> str:
    """Jäger folds to "jager", so Jaeger must too."""
    return _EXPANDED_UMLAUT.sub("", text)


def _strip_suffixes(words: list[str]) -> tuple[list[str], str]:
    """Return `words` without trailing generations and credentials, and the generation found."""
    generation = ""
    # A credential such as MA is also a family name, so two words must remain.
    while len(words) > 1 and (words[-1] in _GENERATIONS or (len(words) > 2 and _is_suffix(words[-1]))):
        generation, words = _GENERATIONS.get(words[-1], generation), words[:-1]
    return words, generation


def _is_suffix(word: str) -> bool:
    return word in _GENERATIONS or word in _load_affixes().credentials


@cache
def _load_affixes() -> _Affixes:
    """Only nameparser's word lists are used: its parser would take 20 seconds on 50,000 names."""
    lexicon = Lexicon.default()

    def load_words(*kinds: str) -> frozenset[str]:
        return frozenset(fold_spelling(word) for kind in kinds for word in lexicon.words(kind=kind))

    names = load_words("name") | load_formal_names().keys()
    return _Affixes(
        frozenset(word for word in load_words("salutation", "academic") - names if len(word) > 1),
        frozenset(word for word in load_words("credential") - names if len(word) > 1) | {"md"},
        load_words("particle"),
    )
