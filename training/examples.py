"""Runs the matcher on generated tables, and samples labelled pairs from what it computed."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from perc.auto.encoding.frequencies import count_frequencies
from perc.auto.encoding.grouping import GroupedTable
from perc.auto.encoding.preparation import prepare_records
from perc.auto.encoding.profiles import Profiles
from perc.auto.encoding.table import EncodedTable
from perc.auto.parameters import PARAMETERS
from perc.auto.scoring.network import Prior, stack_features
from perc.auto.scoring.passes import ScoredPass, add_context, score_records, score_seeds
from perc.auto.scoring.statistics import compute_field_weights
from perc.model.columns import TextColumn
from perc.model.executor import TaskRunner
from perc.model.inputs import ResolutionInput
from training.domains import generate_random_table
from training.tables import Table

PAIRS_PER_PASS = 250


class Examples(NamedTuple):
    """Pairs of one pass, with the inputs of the ensemble. Those of the first network are a prefix of each."""

    values: np.ndarray  # a row for each compared field of each pair, ordered by pair
    field_index: np.ndarray  # for each row of `values`, its row in `fields`
    field_counts: np.ndarray  # for each pair, its number of rows in `values`
    pairs: np.ndarray
    first_log_odds: np.ndarray
    labels: np.ndarray  # the share of the record pairs across two groups that match
    weights: np.ndarray
    fields: np.ndarray
    table: np.ndarray  # one row
    first_widths: tuple[int, int, int]  # of `pairs`, `fields` and `table` for the first network


def build_inputs(table: Table) -> ResolutionInput:
    fields = {name: TextColumn(cells) for name, cells in table.columns.items()}
    return ResolutionInput(len(table.entities), fields, np.array(table.sources), None, 1, 0, None)


def sample_examples(seed: int, prior: Prior) -> list[Examples]:
    """Return examples from both passes over the table with this `seed`, as scored by `prior`."""
    _, table = generate_random_table(seed)
    inputs, rng = build_inputs(table), np.random.default_rng(seed)
    prepared = prepare_records(inputs, inputs.runner)
    if len(prepared.compared) < 2:
        return []
    entities = np.array(table.entities)[prepared.compared]
    encoded, sources = prepared.table, inputs.sources[prepared.compared]
    profiles = _build_profiles(encoded, np.arange(len(sources)))
    first = score_records(profiles, sources, compute_field_weights(encoded), prior)
    second = score_seeds(_build_profiles(encoded, first.seed), first.seed, sources, first.measurements, prior)
    return [_sample_pass(scored, entities, rng) for scored in (first, second) if len(scored.log_odds)]


def _build_profiles(table: EncodedTable, group: np.ndarray) -> Profiles:
    groups = GroupedTable(table, group)
    return Profiles(groups, count_frequencies(groups, groups.build_presence_matrix(), TaskRunner()))


def _sample_pass(scored: ScoredPass, entities: np.ndarray, rng: np.random.Generator) -> Examples:
    comparison = scored.comparison
    first_statistics, statistics = scored.measurements.first_statistics, scored.measurements.second_statistics
    shares = csr_array((1 / scored.profiles.groups.sizes[scored.group], (scored.group, entities)))
    labels = shares[comparison.endpoints[0]].multiply(shares[comparison.endpoints[1]]).sum(axis=1)

    # Most candidates are plain. Few of those are kept, and each stands for many.
    probability = expit(scored.first_log_odds.clip(-PARAMETERS.max_log_odds, PARAMETERS.max_log_odds))
    # A mistake between two large groups costs many record pairs.
    stake = scored.profiles.groups.sizes[comparison.endpoints].prod(axis=0).clip(max=1000) ** 0.4
    difficulty = stake * (np.sqrt(abs(labels - probability)) + 0.05 * labels + 0.01)
    inclusion = (difficulty * PAIRS_PER_PASS / difficulty.sum()).clip(max=1)
    is_kept = rng.random(len(labels)) < inclusion
    kept, position = np.flatnonzero(is_kept), is_kept.cumsum() - 1

    rows = [np.flatnonzero(is_kept[field.pairs]) for field in comparison.fields]
    parts = list(zip(comparison.fields, rows, strict=True))
    pair = np.concatenate([position[field.pairs[row]] for field, row in parts])
    order = np.argsort(pair, kind="stable")
    # A weight that depended on the table's labels, and not only on its size, would bias the probabilities.
    table_weight = 1 / (len(entities) + 25) ** 0.8
    return Examples(
        np.vstack([field.features[:, field.value_pair[row]].T for field, row in parts], dtype=np.float16)[
            order
        ],
        np.repeat(np.arange(len(rows)), [*map(len, rows)])[order],
        np.bincount(pair, minlength=len(kept)),
        stack_features(add_context(comparison, scored.first_log_odds), kept),
        scored.first_log_odds[kept],
        labels[kept].astype(np.float32),
        (table_weight * stake[kept] / inclusion[kept]).astype(np.float32),
        statistics.fields,
        statistics.table[None],
        (len(comparison.features), first_statistics.fields.shape[1], len(first_statistics.table)),
    )
