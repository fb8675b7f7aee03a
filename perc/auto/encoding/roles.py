"""Roles refine the public column types: a birth date and an order date are weighed differently."""

from enum import Enum, auto

from perc.model.column_types import ColumnType


class Role(Enum):
    GIVEN_NAME = auto()
    MIDDLE_NAME = auto()
    FAMILY_NAME = auto()
    GENERATION = auto()  # Jr, Sr, III
    FULL_NAME = auto()
    SEX = auto()
    ORGANISATION = auto()
    LEGAL_FORM = auto()
    NAME = auto()  # of something that is not evidently a person or an organisation
    TITLE = auto()  # the name of a product or a work
    ADDRESS = auto()
    UNIT = auto()  # a house or apartment number in a column of its own
    POSTCODE = auto()
    LOCALITY = auto()
    PHONE = auto()
    EMAIL = auto()
    URL = auto()
    BIRTH_DATE = auto()
    DATE = auto()
    YEAR = auto()
    TIMESTAMP = auto()
    IDENTIFIER = auto()  # issued to the real-world thing: a tax number, an ISBN, a SKU
    CODE = auto()  # an identifier that may belong to the row instead
    AMOUNT = auto()  # of a transaction
    MEASURE = auto()
    VARIANT = auto()  # size, colour, edition
    CATEGORY = auto()
    TEXT = auto()
    LIST = auto()  # of authors or tags
    DESCRIPTION = auto()
    COORDINATE = auto()
    IGNORE = auto()


# The first role of a type is the one that a user's override selects.
ROLES_BY_TYPE = {
    ColumnType.GIVEN_NAME: (Role.GIVEN_NAME, Role.MIDDLE_NAME),
    ColumnType.FAMILY_NAME: (Role.FAMILY_NAME,),
    ColumnType.FULL_NAME: (Role.FULL_NAME,),
    ColumnType.ORGANISATION: (Role.ORGANISATION,),
    ColumnType.ADDRESS: (Role.ADDRESS, Role.UNIT),
    ColumnType.POSTCODE: (Role.POSTCODE,),
    ColumnType.PHONE: (Role.PHONE,),
    ColumnType.EMAIL: (Role.EMAIL,),
    ColumnType.DATE: (Role.DATE, Role.BIRTH_DATE, Role.YEAR, Role.TIMESTAMP),
    ColumnType.IDENTIFIER: (Role.IDENTIFIER, Role.CODE, Role.URL),
    ColumnType.QUANTITY: (Role.MEASURE, Role.AMOUNT, Role.COORDINATE),
    ColumnType.CATEGORY: (
        *(Role.CATEGORY, Role.VARIANT, Role.LOCALITY),
        *(Role.SEX, Role.GENERATION, Role.LEGAL_FORM),
    ),
    ColumnType.TEXT: (Role.TEXT, Role.NAME, Role.TITLE, Role.LIST, Role.DESCRIPTION),
    ColumnType.IGNORE: (Role.IGNORE,),
}
TYPE_BY_ROLE = {role: column_type for column_type, roles in ROLES_BY_TYPE.items() for role in roles}

DATE_ROLES = frozenset([Role.BIRTH_DATE, Role.DATE, Role.TIMESTAMP])
QUANTITY_ROLES = frozenset([Role.AMOUNT, Role.MEASURE, Role.COORDINATE])
# A column with one of these roles can name what a record is about.
SUBJECT_ROLES = frozenset(
    [Role.GIVEN_NAME, Role.FAMILY_NAME, Role.FULL_NAME, Role.ORGANISATION, Role.NAME, Role.TITLE]
)
