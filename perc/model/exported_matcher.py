"""The format of `Resolver.export_matcher`: JSON with column types and weights, and no record text."""

import json
from typing import NamedTuple, Self

from perc.errors import InvalidInput
from perc.model.column_types import ColumnType

FORMAT_VERSION = 1
_MAX_WEIGHT = 1e4


class ExportedMatcher(NamedTuple):
    column_types: dict[str, ColumnType]  # so that the next table gets the same features
    weights: dict[str, float]  # the correction to the prior log-odds, by feature name

    def serialize(self) -> bytes:
        return json.dumps({"version": FORMAT_VERSION, **self._asdict()}, sort_keys=True).encode()

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """Invert `serialize`. Raise InvalidInput if `data` is damaged or has another format version."""
        try:
            stored = json.loads(data)
            version = stored["version"]
            if version == FORMAT_VERSION:
                column_types = {name: ColumnType(value) for name, value in stored["column_types"].items()}
                weights = {name: float(value) for name, value in stored["weights"].items()}
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InvalidInput("the matcher was not exported by PERC, or is damaged") from error
        if version != FORMAT_VERSION:
            raise InvalidInput(f"matcher has format version {version!r}; expected {FORMAT_VERSION}")
        for name, weight in weights.items():
            if not abs(weight) <= _MAX_WEIGHT:  # also true of NaN
                raise InvalidInput(f"matcher has an invalid weight for {name!r}: {weight}")
        return cls(column_types, weights)
