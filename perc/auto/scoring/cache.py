"""A fit as bytes, valid only for the records and the model that produced it."""

import hashlib
import json
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from perc.auto.blocking.index import CandidateIndex
from perc.auto.encoding.frequencies import Frequencies, FrequencyTable
from perc.auto.encoding.roles import Role
from perc.auto.encoding.schema import Schema
from perc.auto.scoring.fitted_model import FittedModel
from perc.auto.scoring.fitting import MatcherFit
from perc.auto.scoring.scored_candidates import ScoredCandidates
from perc.auto.scoring.statistics import TableMeasurements, TableStatistics
from perc.model.inputs import ResolutionInput

_MODEL_FILES = ("parameters.py", "encoding/*.py", "blocking/*.py", "scoring/*.py", "scoring/*.npz")
_DIGEST_SIZE = hashlib.sha256().digest_size
_ALIGNMENT = 8
# Unlike pickle, the format can create nothing but these.
_CLASSES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        *(MatcherFit, ScoredCandidates, FittedModel, Schema, TableMeasurements, TableStatistics),
        *(Frequencies, FrequencyTable, CandidateIndex),
    )
}


def dump_fit(fit: MatcherFit, inputs: ResolutionInput) -> bytes:
    """Return a digest, a line of JSON and the arrays' buffers. They hold column names, but no cell."""
    buffers: list[bytes | memoryview] = []

    def describe(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            offset = sum(map(len, buffers))
            buffers.extend([item.reshape(-1).view(np.uint8).data, bytes(-item.nbytes % _ALIGNMENT)])
            return {"array": [item.shape, item.dtype.str, offset]}
        if isinstance(item, Role):
            return {"role": item.name}
        if isinstance(item, dict):
            return {"dict": [*map(describe, item.items())]}
        if type(item).__name__ in _CLASSES:
            values = (
                item if isinstance(item, tuple) else [getattr(item, field.name) for field in fields(item)]
            )
            return {type(item).__name__: [*map(describe, values)]}
        return {"tuple": [*map(describe, item)]} if isinstance(item, tuple) else item

    header = json.dumps(describe(fit)).encode()
    parts = [header + b" " * (-(len(header) + 1) % _ALIGNMENT) + b"\n", *buffers]
    return b"".join([_compute_digest(parts, inputs), *parts])


def load_fit(data: bytes, inputs: ResolutionInput) -> MatcherFit | None:
    """Return the fit in `data`, or None if it is damaged, or from other records or another model.

    Its arrays are read-only views of `data`.
    """
    if data[:_DIGEST_SIZE] != _compute_digest([memoryview(data)[_DIGEST_SIZE:]], inputs):
        return None
    start = data.find(b"\n", _DIGEST_SIZE) + 1
    builders = {
        "array": lambda shape, dtype, offset: np.frombuffer(
            data, dtype, int(np.prod(shape)), start + offset
        ).reshape(shape),
        "dict": lambda *items: dict(items),
        "tuple": lambda *items: items,
        **_CLASSES,
    }

    def build(description: dict[str, Any]) -> Any:
        [(kind, content)] = description.items()
        return Role[content] if kind == "role" else builders[kind](*content)

    fit: MatcherFit = json.loads(data[_DIGEST_SIZE:start], object_hook=build)
    return fit


@cache
def compute_model_hash() -> bytes:
    """Hash the matcher's weights and source, so that no change to a constant can leave a cache valid."""
    package = Path(__file__).parents[1]
    paths = sorted(path for pattern in _MODEL_FILES for path in package.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


def _compute_digest(payload: list[bytes | memoryview], inputs: ResolutionInput) -> bytes:
    digest = hashlib.sha256(compute_model_hash())
    for part in payload:
        digest.update(part)
    digest.update(inputs.sources.tobytes())
    digest.update(json.dumps([sorted(inputs.column_types.items()), list(inputs.fields)]).encode())
    for cells in inputs.fields.values():
        cells.update_digest(digest)
    for name, vectors in inputs.embeddings.items():
        digest.update(json.dumps(name).encode() + vectors.tobytes())
    return digest.digest()
