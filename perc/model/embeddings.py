"""Validates the caller's vectors, and keeps them aligned with the records."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perc.errors import InvalidInput, quote_text
from perc.model.records import RecordStore

Embeddings = dict[str, NDArray[np.float32]]
"""By column, one row per record. An all-zero row means that the record has no vector."""


def parse_embeddings(embeddings: Mapping[str, ArrayLike] | None, record_count: int) -> Embeddings:
    """Return float32 copies of `embeddings`. A row that contains NaN becomes all zeros."""
    if not isinstance(embeddings, Mapping | None):
        raise InvalidInput(
            f"embeddings must map column names to arrays, not be a {type(embeddings).__name__}"
        )
    parsed = {}
    for column, values in (embeddings or {}).items():
        subject = f"the embeddings of {quote_text(str(column))}"
        try:
            vectors = np.array(values, np.float32)
        except (TypeError, ValueError) as error:
            raise InvalidInput(f"{subject} must be rows of numbers, all of one length") from error
        if vectors.ndim != 2 or len(vectors) != record_count or not vectors.shape[1]:
            raise InvalidInput(
                f"{subject} need one row for each of {record_count} records, not shape {vectors.shape}"
            )
        if np.isinf(vectors).any():
            raise InvalidInput(f"{subject} contain an infinite value")
        vectors[np.isnan(vectors).any(axis=1)] = 0
        parsed[str(column)] = vectors
    return parsed


def upsert_embeddings(
    embeddings: Embeddings, updates: Embeddings, ids: Sequence[str], old: RecordStore, new: RecordStore
) -> Embeddings:
    """Return `embeddings` aligned with the store `new`. `updates` has one row for each of `ids`.

    Without an update, a record has no vector if it is new or its cell in that column has changed.
    """
    if not embeddings and not updates:
        return {}
    indices = [new.get_index(record_id) for record_id in ids]
    result = {}
    for column, template in (updates | embeddings).items():
        vectors = result[column] = np.zeros((len(new.ids), template.shape[1]), np.float32)
        vectors[: len(old.ids)] = embeddings.get(column, 0)
        if column in updates:
            if updates[column].shape[1] != template.shape[1]:
                raise InvalidInput(
                    f"the embeddings of {quote_text(column)} have {template.shape[1]} dimensions, "
                    f"not {updates[column].shape[1]}"
                )
            vectors[indices] = updates[column]
        elif column in old.columns:
            before, after = old.columns[column], new.columns[column]
            vectors[[index for index in indices if index < len(before) and before[index] != after[index]]] = 0
    return result
