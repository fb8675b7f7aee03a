"""The types that decide how the values of a column are compared."""

from enum import StrEnum


class ColumnType(StrEnum):
    GIVEN_NAME = "given_name"
    FAMILY_NAME = "family_name"
    FULL_NAME = "full_name"
    ORGANISATION = "organisation"
    ADDRESS = "address"
    POSTCODE = "postcode"
    PHONE = "phone"
    EMAIL = "email"
    DATE = "date"
    IDENTIFIER = "identifier"
    QUANTITY = "quantity"
    CATEGORY = "category"
    TEXT = "text"
    IGNORE = "ignore"  # bookkeeping that carries no evidence of identity
