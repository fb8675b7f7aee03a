"""Splits a cell into tokens that keep what tells things apart: signs, decimals, units and ordinals."""

import re
import unicodedata
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii
from numpy.typing import NDArray

MAX_TOKENS = 60  # the start of a long text says what it is about
_MAX_CHARACTERS = 20 * MAX_TOKENS

_STOP_WORDS = frozenset(["the", "and"])
_NUMBER_WORDS = {
    word: str(number)
    for number, words in enumerate(
        [
            *("one first", "two second ii", "three third iii", "four fourth iv", "five fifth"),
            *("six sixth vi", "seven seventh vii", "eight eighth viii", "nine ninth ix", "ten tenth"),
        ],
        start=1,
    )
    for word in words.split()
}
# Each unit as a multiple of its base unit, so that 0.5 kg equals 500 g.
_UNITS = {
    spelling: (base, factor)
    for base, factor, spellings in [
        *(("g", 1, "g gr gram grams"), ("g", 1000, "kg kilo"), ("mg", 1, "mg")),
        *(("ml", 1, "ml"), ("ml", 10, "cl"), ("ml", 1000, "l ltr litre liter litres liters")),
        *(("oz", 1, "oz ounce"), ("oz", 16, "lb lbs"), ("mm", 1, "mm"), ("mm", 10, "cm")),
        *(("mb", 1, "mb"), ("gb", 1, "gb"), ("gb", 1000, "tb"), ("pk", 1, "pk pack ct count pcs")),
    ]
    for spelling in spellings.split()
}
_QUANTITY = re.compile(rf"(?<![\w.-])(\d{{1,9}}(?:[.,]\d{{1,3}})?)[ -]?({'|'.join(_UNITS)})\b")
_ORDINAL_SUFFIX = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
# I, V and X are numerals only after a word that numbers something.
_SINGLE_NUMERAL = re.compile(r"\b(part|pt|vol|volume|book|chapter|episode|phase|type|mark|mk)\.? ([ivx])\b")
_SEPARATOR_IN_CODE = re.compile(r"[-/](?:(?<=\d.)(?=\w)|(?<=\w.)(?=[a-z]*\d))|(?<=\d),(?=\d{3}\b)")
_LETTER = r"[^\s\x00-\x2f\x3a-\x60\x7b-\x7f]"  # after folding, anything but ASCII punctuation
_TOKEN = re.compile(
    rf"(?:(?<!\S)-(?=\d))?{_LETTER}+(?:(?<=\d)\.\d{_LETTER}*)*(?:(?<=[a-z])(?:\+\+?|#|-$)(?!{_LETTER}))?"
)


class TokenKind(IntEnum):
    WORD = 0
    NUMBER = 1
    CODE = 2  # letters and digits, as in a model number
    MARK = 3  # a single letter, a clothing size, or a name with a symbol such as C#


# A later pattern overrides an earlier one.
_KIND_PATTERNS = {
    TokenKind.CODE: r"\pN",
    TokenKind.MARK: r"^(?:[a-zA-Z]|xx?s|x{1,3}l|.*[+#-])$",
    TokenKind.NUMBER: r"^-?[\pN.]+(?:g|mg|ml|oz|mm|mb|gb|pk)?$",
}


class _FoldingTable(dict[int, str]):
    """A table for `str.translate`, filled as characters are met."""

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        category, script = unicodedata.category(character), unicodedata.name(character, " ").split(" ")[0]
        if category == "Cf" or script == "COMBINING":
            folded = ""
        elif script == "CJK":  # written without spaces
            folded = f" {character} "
        elif category[0] in "LM" and script not in ("LATIN", "GREEK", "CYRILLIC"):
            folded = character  # transliteration would conflate distinct names in these scripts
        elif category[0] in "LNP" or script == "MINUS":
            folded = anyascii(character).lower()
        else:
            folded = " "
        self[code_point] = folded
        return folded


_FOLDING_TABLE = _FoldingTable({code_point: chr(code_point) for code_point in range(128)})


def fold_spelling(cell: str) -> str:
    """Return `cell` in lower case without accents, with Greek and Cyrillic transliterated."""
    text = cell[:_MAX_CHARACTERS]
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).casefold().translate(_FOLDING_TABLE)
    return text.lower().replace("'", "").strip()


def split_words(text: str) -> list[str]:
    """Return the tokens of folded `text`, without rewriting any."""
    if text.isalnum():
        return [text]
    return (text.split() if text.replace(" ", "").isalnum() else _TOKEN.findall(text))[:MAX_TOKENS]


def tokenize_text(text: str) -> list[str]:
    """Return the tokens of folded `text`, with codes, units and ordinals in one spelling."""
    if not text.replace(" ", "").isalpha():
        text = _QUANTITY.sub(_convert_quantity, _ORDINAL_SUFFIX.sub("", text))
        text = _SEPARATOR_IN_CODE.sub("", text)
    if " " in text:
        text = _SINGLE_NUMERAL.sub(_convert_numeral, text)
    words = split_words(text)
    return [_NUMBER_WORDS.get(word, word) for word in words if word not in _STOP_WORDS] or words


def classify_tokens(tokens: pa.Array) -> NDArray[np.int8]:
    kinds = np.full(len(tokens), TokenKind.WORD, np.int8)
    for kind, pattern in _KIND_PATTERNS.items():
        kinds[np.asarray(pc.match_substring_regex(tokens, pattern))] = kind
    return kinds


def _convert_quantity(match: re.Match[str]) -> str:
    base, factor = _UNITS[match[2]]
    return f"{float(match[1].replace(',', '.')) * factor:.10g}{base}"


def _convert_numeral(match: re.Match[str]) -> str:
    return f"{match[1]} { {'i': 1, 'v': 5, 'x': 10}[match[2]] }"
