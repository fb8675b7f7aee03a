"""Measures of a whole table and of each field. They let one network adapt to the table at hand."""

from typing import NamedTuple, Self

import numpy as np

from perc.auto.encoding.profiles import Profiles
from perc.auto.encoding.roles import Role
from perc.auto.encoding.table import EncodedTable
from perc.auto.scoring.field_comparison import FieldComparison
from perc.auto.scoring.pair_features import BACKGROUND_RANK, PairComparison
from perc.auto.scoring.ranking import sum_over_pairs
from perc.model.arrays import FloatArray

# Each rate of a field starts from these values, which are worth `_PRIOR_PAIR_COUNT` pairs.
_PRIOR_RATES = np.array([0.6, 0.75, 0.15, 0.08])
_PRIOR_PAIR_COUNT = 2
_SIMILARITY_RATE = 1  # its index among the rates
_ROLE_GROUPS = (
    (Role.GIVEN_NAME, Role.FAMILY_NAME),
    (Role.ORGANISATION, Role.NAME),
    (Role.TITLE,),
    (Role.ADDRESS, Role.PHONE),
    (Role.BIRTH_DATE, Role.IDENTIFIER, Role.EMAIL),
    (Role.AMOUNT,),
)


class TableStatistics(NamedTuple):
    fields: FloatArray  # a row for each field
    table: FloatArray

    def extend(self, other: Self) -> "TableStatistics":
        return TableStatistics(np.hstack([self.fields, other.fields]), np.append(self.table, other.table))


class TableMeasurements(NamedTuple):
    """What the first pass measured. It holds for any records of the same table."""

    field_names: tuple[str, ...]
    weights: FloatArray  # of the fields, by how well duplicates agree on them
    first_statistics: TableStatistics  # for the first network
    second_statistics: TableStatistics  # for the ensemble
    duplicated_share: float  # of the records, those that have a match


def average_measurements(parts: list[TableMeasurements]) -> TableMeasurements:
    """Return the measurements of a table from those of its shards, which are of equal size."""
    names, weights, first, second, duplicated_shares = zip(*parts, strict=True)
    first_mean, second_mean = (
        TableStatistics(*(np.mean(arrays, axis=0) for arrays in zip(*statistics, strict=True)))
        for statistics in (first, second)
    )
    return TableMeasurements(
        names[0], np.mean(weights, axis=0), first_mean, second_mean, float(np.mean(duplicated_shares))
    )


def compute_field_weights(table: EncodedTable) -> FloatArray:
    """Return a first weight for each field, from its role, its fill and how far it repeats other fields."""
    role_weights = {Role.DESCRIPTION: 0.5, Role.LIST: 0.7, Role.TIMESTAMP: 0.4, Role.MEASURE: 0.6}
    weights = [role_weights.get(field.role, 1.0) for field in table.fields]
    fills = np.count_nonzero(table.value_index, axis=1) / table.record_count
    return np.asarray(weights * fills**0.25 * _compute_originality(table))


def reweigh_fields(weights: FloatArray, refined: TableStatistics) -> FloatArray:
    """Return `weights` scaled by how well likely duplicates agree on each field, per `describe_matches`."""
    reliability = refined.fields[:, _SIMILARITY_RATE].clip(0.05)
    reweighed: FloatArray = weights * reliability / reliability.max()
    return reweighed


def describe_table(profiles: Profiles, weights: FloatArray, comparison: PairComparison) -> TableStatistics:
    """Return what can be measured before any pair has a probability."""
    ranking, features = comparison.ranking, comparison.features
    is_prominent = (features["lift"].clip(0) ** 4) * (ranking.ranks.max(axis=0) < 3)
    prominence = is_prominent / is_prominent.max(initial=1e-9)
    fields = np.array(
        [
            [
                *_describe_field(profiles, index, weight),
                *_measure_rates(field, prominence),
                *_measure_rates(field, features["score"] ** 2)[:2],
            ]
            for index, (weight, field) in enumerate(zip(weights, comparison.fields, strict=True))
        ],
        np.float32,
    )
    best, background = ranking.get_scores_at(0), ranking.get_scores_at(BACKGROUND_RANK)
    clarity = ((best - background) / (1.05 - background)) ** 3
    fills = np.array([np.mean(field.top_values[0] > 0) for field in profiles.groups.fields])
    roles = [field.role for field in profiles.fields]
    subject_roles = {field.role for field in profiles.fields if field.is_subject}
    table = [
        (best @ clarity + 0.8) / (clarity.sum() + 1),  # the score of a typical duplicate
        # Near 0 if records have one partner at most, and higher if they have several.
        ((ranking.get_scores_at(2) - background).sum() + 0.3) / ((best - background).sum() + 1),
        clarity.mean(),
        *np.quantile(best, [0.2, 0.5, 0.9]),
        background.mean(),
        np.log(np.clip(fills.sum(), 1, 12)),
        np.log(min(profiles.group_count, 4000)) / 3,
        *(fills[[role in group for role in roles]].max(initial=0) for group in _ROLE_GROUPS),
        *(not subject_roles.isdisjoint(group) for group in _ROLE_GROUPS[:3]),
    ]
    return TableStatistics(fields, np.array(table, np.float32))


def describe_matches(comparison: PairComparison, probability: FloatArray) -> TableStatistics:
    """Return how the likely duplicates behave and how many there are, as one step of EM would."""
    group_count, endpoints = comparison.group_count, comparison.endpoints
    fields = np.array([_measure_rates(field, probability**2) for field in comparison.fields], np.float32)
    partner_counts = sum_over_pairs(group_count, endpoints, probability)
    duplicated_count, total = partner_counts.clip(max=1).sum(), probability.sum() + 1
    table = [
        np.log((duplicated_count + 1) / (group_count + 10)) / 2,
        ((partner_counts - 1).clip(0, 1).sum() + 0.6) / (duplicated_count + 2),
        np.log1p(partner_counts.mean()),
        (probability @ probability + 0.6) / total,
        (probability @ comparison.features["score"] + 0.7) / total,
    ]
    return TableStatistics(fields, np.array(table, np.float32))


def get_duplicated_share(matches: TableStatistics) -> float:
    """Return the share of records that have a match, from the result of `describe_matches`."""
    return float(np.exp(2 * matches.table[0].astype(np.float64)))


def _measure_rates(field: FieldComparison, pair_weights: FloatArray) -> list[float]:
    """Return the rates of equality, similarity, conflict and differing numbers, then their support."""
    weights, similarity = pair_weights[field.pairs], field.get_feature("similarity")
    number_conflict = np.maximum(field.get_feature("number_conflict"), field.get_feature("code_conflict"))
    outcomes = np.array([field.get_feature("equal"), similarity, similarity < 0.35, number_conflict])
    total = float(weights.sum())
    rates = (outcomes @ weights + _PRIOR_PAIR_COUNT * _PRIOR_RATES) / (total + _PRIOR_PAIR_COUNT)
    return [*rates, min(np.log1p(total), 5) / 5]


def _describe_field(profiles: Profiles, index: int, weight: float) -> list[float]:
    field, values = profiles.fields[index], profiles.groups.fields[index].top_values[0]
    values = values[values > 0]
    counts, filled_count = np.bincount(values, minlength=1), len(values) + 1
    return [
        *(field.role is role for role in Role),
        field.is_subject,
        weight,
        len(values) / profiles.group_count,
        np.count_nonzero(counts) / filled_count,
        counts.max() <= 1,
        np.log(counts.max() + 1) / np.log(filled_count + 1),
        profiles.information[values].sum() / filled_count,
        np.log1p(profiles.values.token_counts[values].sum() / filled_count) / 2,
    ]


def _compute_originality(table: EncodedTable) -> FloatArray:
    """Below 1 for a field that repeats the words of others, as a description repeats a title."""
    sample = table.take_records(np.arange(0, table.record_count, 1 + table.record_count // 2000))
    value_words = sample.build_word_matrix()
    words = [value_words[value_index].tocoo() for value_index in sample.value_index]
    field = np.repeat(np.arange(len(words)), [rows.nnz for rows in words])
    keys = np.concatenate([rows.row.astype(np.int64) * rows.shape[1] + rows.col for rows in words])
    _, inverse_index, repeats = np.unique(keys, return_inverse=True, return_counts=True)
    own_shares = np.bincount(field, 1 / repeats[inverse_index], len(words))
    return np.sqrt((own_shares + 1) / (np.bincount(field, minlength=len(words)) + 1))
