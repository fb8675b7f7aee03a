"""The named features whose weights inference learns from the answers."""

from collections.abc import Iterator

import numpy as np

from perc.auto.encoding.table import EncodedTable
from perc.auto.scoring.passes import ScoredPass
from perc.model.arrays import BoolArray, FloatArray

MAX_LEARNED_FIELDS = 14


def measure_field_importance(scored: ScoredPass) -> FloatArray:
    profiles = scored.profiles
    information = [profiles.information[field.top_values[0]].mean() for field in profiles.groups.fields]
    importance: FloatArray = scored.measurements.weights * np.array(information)
    return importance


def choose_fields(table: EncodedTable, importance: FloatArray, limit: int) -> set[str]:
    """Return the names of the `limit` fields with the highest `importance`."""
    return {table.fields[index].name for index in np.argsort(-importance, kind="stable")[:limit]}


def list_features(
    scored: ScoredPass, field_names: set[str], is_kept: BoolArray
) -> Iterator[tuple[str, FloatArray]]:
    """Yield each feature's name and its values for the pairs that `is_kept` marks."""
    kept, position = np.flatnonzero(is_kept), is_kept.cumsum() - 1
    for name, values in scored.comparison.features.items():
        if name != "is_seed_pass":
            yield name, values[kept].astype(np.float16)
    for name, field in zip(scored.measurements.field_names, scored.comparison.fields, strict=True):
        if name not in field_names:
            continue
        field = field.select_pairs(is_kept)
        similarity, values = field.get_feature("similarity"), np.zeros((2, len(kept)), np.float16)
        has_other_mark = np.maximum(field.get_feature("number_conflict"), field.get_feature("mark_conflict"))
        values[0, position[field.pairs]] = similarity**2 * field.get_feature("min_information")
        values[1, position[field.pairs]] = np.maximum(1 - similarity, 0.7 * has_other_mark)
        yield from zip((f"agreement:{name}", f"conflict:{name}"), values, strict=True)
