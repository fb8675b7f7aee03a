"""Moves many integers, or many bytes, with few Python objects and copies."""

from functools import partial
from io import BytesIO
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, Text, cast, func, insert, select
from sqlalchemy.orm import Session

PART_BYTES = 1 << 22


def fetch_integers(session: Session, query: Select[*tuple[Any, ...]]) -> NDArray[np.int64]:
    """Return the rows of `query`, whose columns are non-null integers, as a matrix in no particular order."""
    rows = query.subquery()
    # One scan feeds all the aggregates, so they list the rows in the same order.
    texts = session.execute(select(*(func.aggregate_strings(cast(column, Text), " ") for column in rows.c)))
    return np.column_stack([np.fromstring(text or "", np.int64, sep=" ") for text in texts.one()])


def store_parts(session: Session, model: type[Any], file: IO[bytes], **keys: object) -> None:
    """Insert `file` as rows of `model` with `keys`, a `part` number from 0 and its `data`."""
    for part, data in enumerate(iter(partial(file.read, PART_BYTES), b"")):
        session.connection().execute(insert(model), keys | {"part": part, "data": data})


def load_parts(session: Session, parts: Select[int, bytes]) -> bytes:
    """Join the rows that `store_parts` inserted. Each is read alone, since drivers buffer a result."""
    part, data = parts.selected_columns
    content = BytesIO()
    for number in session.scalars(parts.with_only_columns(part).order_by(part)).all():
        content.write(session.scalar(parts.with_only_columns(data).where(part == number)) or b"")
    return content.getvalue()
