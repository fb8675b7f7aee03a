"""Separates an organisation's name from its legal form."""

import re

from cleanco.termdata import terms_by_type

from perc.auto.encoding.tokens import fold_spelling, tokenize_text

_DOTTED_ABBREVIATION = re.compile(r"(?<=\b[a-z])\.(?=[a-z]\b)")
_SYNONYMS = {"limited": "ltd", "incorporated": "inc", "corporation": "corp", "company": "co"}
# These come before or after the name, with no space.
_EAST_ASIAN_FORMS = {
    "kk": ["株式会社", "(株)", "주식회사", "(주)"],
    "yk": ["有限会社", "(有)", "유한회사"],
    "gk": ["合同会社"],
    "ltd": ["股份有限公司", "有限责任公司", "有限公司"],
}
_EAST_ASIAN_PATTERNS = {
    form: re.compile("|".join(" *".join(map(re.escape, spelling)) for spelling in spellings))
    for form, spellings in _EAST_ASIAN_FORMS.items()
}


def _tokenize_name(text: str) -> list[str]:
    return [_SYNONYMS.get(word, word) for word in tokenize_text(_DOTTED_ABBREVIATION.sub("", text))]


_LEGAL_FORMS = frozenset(
    tuple(_tokenize_name(fold_spelling(term))) for terms in terms_by_type.values() for term in terms
)
_LAST_WORDS = frozenset(word for form in _LEGAL_FORMS for word in form[-1:])
_MAX_FORM_LENGTH = max(map(len, _LEGAL_FORMS))


def split_legal_form(cell: str) -> tuple[str, str]:
    """Return the normalised name and legal form: ("acme tools", "ltd") for "Acme Tools Limited"."""
    text, forms = fold_spelling(cell), []
    if not text.isascii():
        for form, pattern in _EAST_ASIAN_PATTERNS.items():
            text, count = pattern.subn(" ", text)
            forms += [form] * count
    words = _tokenize_name(text.strip())
    while length := _measure_legal_form(words):
        words, forms = words[:-length], [*words[-length:], *forms]
    return " ".join(words), " ".join(forms)


def _measure_legal_form(words: list[str]) -> int:
    """Return how many of the last `words` are a legal form. At least one word remains as the name."""
    if not words or words[-1] not in _LAST_WORDS:
        return 0
    lengths = range(min(_MAX_FORM_LENGTH, len(words) - 1), 0, -1)
    return next((length for length in lengths if tuple(words[-length:]) in _LEGAL_FORMS), 0)
