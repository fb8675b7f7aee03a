"""The pretrained networks that turn features into the log-odds of a match. `training/` builds the weights.

A network embeds each compared field, sums the embeddings of a pair, and reads the sum beside the pair's own
features. The sum lets a table have any columns, and the layers after it let dependent columns count once.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from perc.auto.scoring.field_comparison import FieldComparison
from perc.auto.scoring.pair_features import Features
from perc.auto.scoring.statistics import TableStatistics
from perc.model.arrays import BoolArray, FloatArray, IntArray, compact_indexes
from perc.model.executor import split_range

Tensor = Any  # a NumPy array when serving, and a PyTorch tensor when training
Weights = Mapping[str, Tensor]

PRIOR_PATH = Path(__file__).with_name("prior.npz")
_ROWS_PER_CHUNK = 1024  # keeps the activations in the CPU cache


class Prior(NamedTuple):
    first: Weights  # sees a pair and the table
    # These also see the first's estimates for the surrounding pairs and the whole table. On a table unlike
    # any that it has seen, each errs in a way of its own, so their log-odds are averaged.
    ensemble: Sequence[Weights]


def embed_fields(weights: Weights, values: Tensor, field: Tensor, table: Tensor) -> Tensor:
    """Return an embedding for each row of value features, given the statistics of its field and table."""
    context = field @ weights["field"] + table @ weights["field_table"] + weights["field_bias"]
    hidden = _activate(values @ weights["value"], context)
    return _activate(hidden @ weights["embedding"], weights["embedding_bias"])


def read_pairs(weights: Weights, pooled: Tensor, pair: Tensor, table: Tensor) -> Tensor:
    """Return the log-odds for each row of summed field embeddings and pair features."""
    context = table @ weights["pair_table"] + weights["pair_bias"]
    hidden = (pooled / (1 + pooled / 4)) @ weights["pooled"]
    hidden += pair @ weights["pair"]
    hidden = _activate(_activate(hidden, context) @ weights["hidden"], weights["hidden_bias"])
    return hidden @ weights["output"] + weights["output_bias"]


def _activate(product: Tensor, bias: Tensor) -> Tensor:
    """Add `bias` in place, and rectify. NumPy clips three times as fast if it is given both bounds."""
    product += bias
    return product.clip(0, np.inf)


def predict_log_odds(
    networks: Sequence[Weights],
    fields: list[FieldComparison],
    features: Features,
    statistics: TableStatistics,
    is_selected: BoolArray,
) -> FloatArray:
    """Return the mean log-odds of `networks` for the pairs that `is_selected` marks, in order."""
    selected = np.flatnonzero(is_selected)
    log_odds = np.zeros(len(selected), np.float32)
    if not all(networks):  # as before the first round of training
        return log_odds
    values, incidence = _select_values(fields, is_selected)
    pairs = stack_features(features, selected)
    embeddings = np.empty((incidence.shape[1], len(networks[0]["embedding_bias"])), np.float32)
    parts = np.split(embeddings, np.cumsum([*map(len, values)])[:-1])
    for weights in networks:
        for part, own_values, field in zip(parts, values, statistics.fields, strict=True):
            for rows in split_range(len(part), _ROWS_PER_CHUNK):
                part[rows] = embed_fields(weights, own_values[rows], field, statistics.table)
        pooled = incidence @ embeddings
        for rows in split_range(len(selected), _ROWS_PER_CHUNK):
            log_odds[rows] += read_pairs(weights, pooled[rows], pairs[rows], statistics.table)
    return log_odds / len(networks)


def stack_features(features: Features, pairs: IntArray) -> FloatArray:
    """Return the `features` of these `pairs` as a matrix with a row for each pair."""
    return np.array([values[pairs] for values in features.values()]).T


@cache
def load_prior() -> Prior:
    """Read the networks from arrays named "INDEX.LAYER". Index 0 is the first network."""
    networks: defaultdict[str, dict[str, FloatArray]] = defaultdict(dict)
    with np.load(PRIOR_PATH) as archive:
        for key, array in archive.items():
            index, layer = key.split(".")
            networks[index][layer] = array.astype(np.float32)
    first, *ensemble = networks.values()
    return Prior(first, ensemble)


def _select_values(
    fields: list[FieldComparison], is_selected: BoolArray
) -> tuple[list[FloatArray], csr_array]:
    """Return for each field the features of the selected pairs' values, and which pair has which row."""
    position, values, pairs, rows, row_count = is_selected.cumsum() - 1, [], [], [], 0
    for field in fields:
        own_pairs, value_pair, features, _ = field.select_pairs(is_selected)
        if len(own_pairs) < len(field.pairs):
            used, new_index = compact_indexes(value_pair, features.shape[1])
            features, value_pair = features.take(used, axis=1), new_index.astype(np.int64)
        values.append(features.T)
        pairs.append(position[own_pairs])
        rows.append(row_count + value_pair)
        row_count += features.shape[1]
    entries = np.concatenate(pairs).astype(np.int32), np.concatenate(rows).astype(np.int32)
    shape = np.count_nonzero(is_selected), row_count
    return values, csr_array((np.ones(len(entries[0]), np.float32), entries), shape=shape)
