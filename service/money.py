"""Amounts are integer cents internally, and decimal strings in the API."""

from decimal import Decimal

NANOS_PER_CENT = 10_000_000  # language model calls are accounted in billionths of the currency unit


def parse_cents(amount: str) -> int:
    return int(Decimal(amount) * 100)


def format_cents(cents: int) -> str:
    return f"{Decimal(cents) / 100:.2f}"


def format_price(cents: int, currency: str) -> str:
    """Format `cents` for a message, such as "12.50 USD"."""
    return f"{format_cents(cents)} {currency}"


def format_nanos(nanos: int) -> str:
    return f"{Decimal(nanos) / NANOS_PER_CENT / 100:.9f}"


def round_up_to_cents(nanos: int) -> int:
    return -(-nanos // NANOS_PER_CENT)
