import secrets
from typing import Annotated, Any, ClassVar, Literal

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Integer, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, mapped_column

from perc_db import NAMING_CONVENTION

Cents = Annotated[int, mapped_column(BigInteger)]
Timestamp = float  # seconds since the epoch
Serial = Annotated[int, mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)]
ProjectId = Annotated[str, mapped_column(ForeignKey("projects.id"))]
ProjectKey = Annotated[str, mapped_column(ForeignKey("projects.id"), primary_key=True)]


def generate_id() -> str:
    return secrets.token_hex(10)


class Base(DeclarativeBase):
    metadata = MetaData(naming_convention=NAMING_CONVENTION)
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        Literal: Text,
        list[str]: JSON(none_as_null=True),
        list[Any]: JSON,
        dict[str, Any]: JSON,
    }
