"""Rewrites a cell as space-separated tokens, so that two spellings of one value are equal."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import phonenumbers

from perc.auto.encoding.dates import parse_date
from perc.auto.encoding.roles import DATE_ROLES, QUANTITY_ROLES, Role
from perc.auto.encoding.tokens import split_words, tokenize_text

_ADDRESS_ABBREVIATIONS = {
    spelling: spellings.split()[0]
    for spellings in [
        *("st street str saint strasse", "ave avenue av", "rd road", "blvd boulevard bd", "ln lane"),
        *("dr drive", "ct court", "pl place", "sq square", "ter terrace", "cres crescent", "cir circle"),
        *("hwy highway", "pkwy parkway", "n north", "s south", "e east", "w west", "ne northeast"),
        *("nw northwest", "se southeast", "sw southwest", "fl floor", "bldg building", "mt mount"),
        "apt apartment flat unit suite ste room rm",
    ]
    for spelling in spellings.split()
}
_JOINED_STREET = re.compile(r"(?<=[a-z]{3})str(?:asse)?\b")
_ZIP_PLUS_FOUR = re.compile(r"\d{5}-\d{4}")
_NON_DIGIT = re.compile(r"\D")
_PHONE_EXTENSION = re.compile(r"(?<=\d)\W*(?:x|ext)\W*(?=\d+$)")
_PLACEHOLDER_EMAIL = re.compile(r"(?:no-?(?:e?mail|reply|ne)?|n/?a|unknown|null|test|x+)@")
_URL_PREFIX = re.compile(r"^(?:https?://)?(?:www\.|(?:dx\.)?doi\.org/|doi: ?)?")
_AMOUNT = re.compile(
    r"(?P<sign>[-(]?) ?(?:[$]|[a-z]{3} )? ?(?P<inner_sign>-?)(?P<digits>\.?\d[\d., ]{0,24})(?<! )"
    r"(?P<trailing_sign>-?)\)? ?(?:[$%]|[a-z]{1,4})?"
)
_DECIMAL_COMMA = re.compile(r"[\d. ]*,\d\d?")


def get_normaliser(role: Role, *, day_first: bool = False) -> Callable[[str], str]:
    """Return the function that maps folded text of this `role` to its value. "" is no value."""
    if role in DATE_ROLES:
        return partial(_normalise_date, day_first=day_first, keep_time=role is Role.TIMESTAMP)
    return _NORMALISERS.get(role, _normalise_text)


def parse_amount(text: str) -> float | None:
    """Parse folded `text` such as "$1,250.00", "1.250,00 eur" or "(250)". Returns None if it is no number."""
    match = _AMOUNT.fullmatch(text)
    if match is None:
        return None
    digits = match["digits"]
    if _DECIMAL_COMMA.fullmatch(digits):
        digits = digits.replace(".", "").replace(",", ".")
    try:
        amount = float(digits.replace(",", "").replace(" ", ""))
    except ValueError:
        return None
    return -amount if match["sign"] or match["inner_sign"] or match["trailing_sign"] else amount


def _normalise_text(text: str) -> str:
    return " ".join(tokenize_text(text))


def _normalise_address(text: str) -> str:
    # A hyphen or slash separates a flat's number from the building's, so it must not join them into a code.
    text = _JOINED_STREET.sub(" st", text).replace("#", " apt ").replace("/", " ").replace("-", " ")
    return " ".join(_ADDRESS_ABBREVIATIONS.get(word, word) for word in tokenize_text(text))


def _normalise_code(text: str) -> str:
    code = "".join(split_words(_URL_PREFIX.sub("", text).removesuffix(".0"))).replace(".", "")
    is_filler = len(code) > 4 and len(set(code)) == 1
    return "" if is_filler else code.lstrip("0")


def _normalise_postcode(text: str) -> str:
    return _normalise_code(text[:5] if _ZIP_PLUS_FOUR.fullmatch(text) else text)


def _normalise_phone(text: str) -> str:
    """Return the national number, followed by any extension as a second token."""
    number, *extension = _PHONE_EXTENSION.split(text.removesuffix(".0"))
    digits = _NON_DIGIT.sub("", number)
    if number.startswith(("+", "00", "(+")):
        with suppress(phonenumbers.NumberParseException):
            digits = str(phonenumbers.parse("+" + digits.lstrip("0")).national_number)
    return " ".join([digits.lstrip("0"), *extension]) if len(set(digits)) > 1 else ""


def _normalise_email(text: str) -> str:
    """Return the mailbox and the domain as two tokens."""
    mailbox, _, domain = text.removeprefix("mailto:").partition("@")
    parts = ("".join(split_words(part)) for part in (mailbox.partition("+")[0], domain))
    return "" if _PLACEHOLDER_EMAIL.match(text) else " ".join(filter(None, parts))


def _normalise_url(text: str) -> str:
    return " ".join(split_words(_URL_PREFIX.sub("", text)))


def _normalise_date(text: str, *, day_first: bool, keep_time: bool) -> str:
    parsed = parse_date(text, day_first=day_first)
    if parsed is None:
        return _normalise_text(text)
    if parsed.date in ("19000101", "00010101", "00000000", "99991231", "18991230"):  # defaults of databases
        return ""
    return f"{parsed.date} {parsed.time}".strip() if keep_time else parsed.date


def _normalise_year(text: str) -> str:
    match = re.search(r"(?<!\d)\d{4}(?!\d)", text)
    return match[0] if match else _normalise_text(text)


def _normalise_amount(text: str) -> str:
    amount = parse_amount(text)
    return _normalise_text(text) if amount is None else f"{amount:.15g}"


def _normalise_sex(text: str) -> str:
    return {"woman": "f", "w": "f", "u": ""}.get(text, text[:1].strip())


_NORMALISERS = {
    Role.ADDRESS: _normalise_address,
    Role.UNIT: _normalise_address,
    Role.POSTCODE: _normalise_postcode,
    Role.PHONE: _normalise_phone,
    Role.EMAIL: _normalise_email,
    Role.URL: _normalise_url,
    Role.YEAR: _normalise_year,
    Role.IDENTIFIER: _normalise_code,
    Role.CODE: _normalise_code,
    **dict.fromkeys(QUANTITY_ROLES, _normalise_amount),
    Role.SEX: _normalise_sex,
}
