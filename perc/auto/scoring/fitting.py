"""Fits the matcher to a table, and scores its candidates."""

from typing import NamedTuple

import numpy as np

from perc.auto.blocking.index import CandidateIndex, build_term_vectors
from perc.auto.blocking.sharding import assign_shards
from perc.auto.encoding.frequencies import count_frequencies
from perc.auto.encoding.grouping import GroupedTable
from perc.auto.encoding.preparation import PreparedRecords, prepare_records
from perc.auto.encoding.table import EncodedTable
from perc.auto.scoring.fitted_model import FittedModel
from perc.auto.scoring.learned_features import MAX_LEARNED_FIELDS, choose_fields
from perc.auto.scoring.scored_candidates import ScoredCandidates, encode_candidates
from perc.auto.scoring.shards import PassInput, ShardPairs, score_record_shard, score_seed_shard
from perc.auto.scoring.statistics import TableMeasurements, average_measurements, compute_field_weights
from perc.auto.scoring.vectors import add_vector_evidence
from perc.model.arrays import IntArray, canonicalize_labels, group_by_key
from perc.model.blas import limit_blas_threads
from perc.model.executor import TaskRunner
from perc.model.inputs import Labels, ResolutionInput
from perc.model.sorting import argsort_integers


class MatcherFit(NamedTuple):
    candidates: ScoredCandidates
    model: FittedModel | None  # None if no record has text to compare
    staleness: float = 0.0  # the share of the table that has changed since it was fitted
    appended_count: int = 0  # trailing records that inference's baseline excludes


class _FirstPass(NamedTuple):
    seed: IntArray  # for each compared record, its seed cluster, numbered from 0
    inside_pairs: list[ShardPairs]
    measurements: TableMeasurements
    learned_fields: set[str]


def fit_matcher(inputs: ResolutionInput) -> MatcherFit:
    """Return the candidate pairs of `inputs`, each with its log-odds of a match before any answer."""
    with limit_blas_threads():
        candidates, model = _score_text(inputs)
    for name, vectors in inputs.embeddings.items():
        candidates = add_vector_evidence(candidates, name, vectors)
    inputs.runner.narrow(1, 1, "Comparing groups").report(1)
    return MatcherFit(candidates, model)


def _score_text(inputs: ResolutionInput) -> tuple[ScoredCandidates, FittedModel | None]:
    runner, seed_cluster = inputs.runner, np.arange(inputs.record_count)
    prepared = prepare_records(inputs, runner.narrow(0, 0.2, "Reading records"))
    if not prepared.table.fields:
        no_pairs = ShardPairs(np.empty((2, 0), np.int64), np.empty(0), {})
        return _assemble(inputs, prepared, seed_cluster, [no_pairs]), None
    records = prepared.compared
    sources = inputs.sources[records]
    first = _run_first_pass(prepared.table, sources, runner.narrow(0.2, 0.65, "Comparing records"))
    seed_cluster[records] = inputs.record_count + first.seed
    seed_cluster = canonicalize_labels(seed_cluster)
    labels = np.empty(first.seed.max() + 1, np.int64)
    labels[first.seed] = seed_cluster[records]
    between_pairs, model = _run_second_pass(
        prepared, sources, first, labels, runner.narrow(0.65, 0.99, "Comparing groups")
    )
    return _assemble(inputs, prepared, seed_cluster, between_pairs + first.inside_pairs), model


def _run_first_pass(table: EncodedTable, sources: IntArray, runner: TaskRunner) -> _FirstPass:
    group = np.arange(table.record_count)
    groups, weights = GroupedTable(table, group), compute_field_weights(table)
    presence = groups.build_presence_matrix()
    frequencies = count_frequencies(groups, presence, runner.narrow(0, 0.02))
    shards = _list_records(assign_shards(groups, presence, runner.narrow(0.02, 0.15)))
    del groups, presence

    # Which fields matter most is known only after the pass, so it keeps the features of more.
    inputs = PassInput(
        table, group, sources, frequencies, choose_fields(table, weights, 3 * MAX_LEARNED_FIELDS)
    )
    results = [*runner.narrow(0.15, 1).map(score_record_shard, (inputs, weights), shards)]
    heads = np.empty(table.record_count, np.int64)
    heads[np.concatenate(shards)] = np.concatenate([result.seed_heads for result in results])
    importance = np.mean([result.field_importance for result in results], axis=0)
    is_kept = [field.name in inputs.learned_fields for field in table.fields]
    learned_fields = choose_fields(table, np.where(is_kept, importance, -1), MAX_LEARNED_FIELDS)
    return _FirstPass(
        np.unique(heads, return_inverse=True)[1],
        [result.inside_pairs for result in results],
        average_measurements([result.measurements for result in results]),
        learned_fields,
    )


def _run_second_pass(
    prepared: PreparedRecords, sources: IntArray, first: _FirstPass, labels: IntArray, runner: TaskRunner
) -> tuple[list[ShardPairs], FittedModel]:
    """`labels` has the label of each seed cluster, under which it is indexed."""
    table, groups = prepared.table, GroupedTable(prepared.table, first.seed)
    presence = groups.build_presence_matrix()
    frequencies = count_frequencies(groups, presence, runner.narrow(0, 0.02))
    shards = _list_records(assign_shards(groups, presence, runner.narrow(0.02, 0.15))[first.seed])
    del groups
    index = CandidateIndex.build(
        build_term_vectors(table, presence, frequencies, runner.narrow(0.15, 0.2)), labels
    )
    del presence
    inputs = PassInput(table, first.seed, sources, frequencies, first.learned_fields)
    pairs = [*runner.narrow(0.2, 1).map(score_seed_shard, (inputs, first.measurements), shards)]
    return pairs, FittedModel(prepared.schema, first.measurements, frequencies, index)


def _list_records(shard: IntArray) -> list[IntArray]:
    return [records for _, records in group_by_key(shard, np.arange(len(shard)))]


def _assemble(
    inputs: ResolutionInput, prepared: PreparedRecords, seed_cluster: Labels, parts: list[ShardPairs]
) -> ScoredCandidates:
    """Join `parts` on the features of the first. Each feature is removed from them, to bound the memory."""
    keys = np.concatenate(
        [encode_candidates(seed_cluster, *prepared.compared[part.endpoints]) for part in parts]
    )
    log_odds = np.concatenate([part.log_odds for part in parts], dtype=np.float32)
    order = argsort_integers(keys)
    feature_names = tuple(parts[0].features)
    features = np.empty((len(feature_names), len(order)), np.float16)
    for row, name in zip(features, feature_names, strict=True):
        row[:] = np.concatenate([part.features.pop(name) for part in parts])[order]
    return ScoredCandidates(
        prepared.exact_duplicate_of,
        seed_cluster,
        prepared.content_rank,
        inputs.sources,
        prepared.is_textless,
        keys[order],
        log_odds[order],
        features,
        feature_names,
    )
