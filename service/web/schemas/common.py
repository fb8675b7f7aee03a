"""Field types and paging that the whole API shares."""

import re
from collections.abc import Callable, Collection
from typing import Annotated, Any, Generic, TypeVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
)
from sqlalchemy.orm import Session

from service.money import format_cents, parse_cents

Item = TypeVar("Item", bound=BaseModel)


def _parse_amount(amount: object) -> int:
    if not isinstance(amount, str) or not re.fullmatch(AMOUNT_PATTERN, amount):
        raise ValueError('must be a decimal string with at most two places, such as "12.50"')
    return parse_cents(amount)


AMOUNT_PATTERN = r"[0-9]{1,9}(\.[0-9]{1,2})?"
AmountIn = Annotated[
    int, BeforeValidator(_parse_amount), WithJsonSchema({"type": "string", "pattern": f"^{AMOUNT_PATTERN}$"})
]
Amount = Annotated[str, BeforeValidator(format_cents)]
Timestamp = AwareDatetime  # made from seconds since the epoch
Text = Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$")]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
Count = Annotated[int, Field(ge=0, le=2_000_000_000)]


class RequestSchema(BaseModel):
    """Rejects unknown fields, so that a misspelt option does not silently take its default."""

    model_config = ConfigDict(extra="forbid")


class ResponseSchema(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Paging(RequestSchema):
    limit: int = Field(100, ge=1, le=1000)
    offset: Count = 0


class Page(ResponseSchema, Generic[Item]):
    items: list[Item]
    next_offset: int | None = Field(description="Where the next page starts; null on the last.")

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        return f"{params[0].__name__}Page"


def paginate_query(
    session: Session, query: Any, paging: Paging, serialize: Callable[[Any], Any] = lambda row: row
) -> dict[str, Any]:
    """Return one page of `query`, with each row, or its only column, passed through `serialize`."""
    rows = session.execute(query.offset(paging.offset).limit(paging.limit + 1)).all()
    return {
        "items": [serialize(row[0] if len(row) == 1 else row) for row in rows[: paging.limit]],
        "next_offset": paging.offset + paging.limit if len(rows) > paging.limit else None,
    }


def build_choice_validators(names: Collection[str]) -> tuple[AfterValidator, WithJsonSchema]:
    """Return annotations that restrict a string field to `names`."""

    def check_choice(name: str) -> str:
        if name not in names:
            raise ValueError(f"must be one of {', '.join(names)}")
        return name

    return AfterValidator(check_choice), WithJsonSchema({"type": "string", "enum": list(names)})
