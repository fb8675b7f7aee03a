"""Describes candidate pairs by numbers that mean the same in any table."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from perc.auto.encoding.profiles import Profiles
from perc.auto.encoding.tokens import TokenKind
from perc.auto.scoring.field_comparison import FieldComparison, compare_fields
from perc.auto.scoring.ranking import PairRanking, sort_sides, sum_over_pairs
from perc.model.arrays import BoolArray, FloatArray, IntArray
from perc.model.sparse import (
    compute_row_products,
    intersect_rows,
    normalize_rows,
    replace_values,
    scale_columns,
    sum_rows,
)

Features = dict[str, FloatArray]

BACKGROUND_RANK = 8  # a neighbour this far down the list shows how alike strangers can be


class PairComparison(NamedTuple):
    group_count: int
    endpoints: IntArray  # a row for each side and a column for each pair
    fields: list[FieldComparison]
    features: Features
    ranking: PairRanking  # by the feature "score"


def compare_pairs(
    profiles: Profiles,
    weights: FloatArray,
    vectors: tuple[csr_array, csr_array],
    endpoints: IntArray,
    has_clean_source: BoolArray,
) -> PairComparison:
    """Compare the pairs of groups in `endpoints`.

    `weights` has one for each field, and `vectors` is `profiles.build_vectors(weights)`. `has_clean_source`
    marks the groups that come from a table declared free of duplicates.
    """
    (left, right), (words, trigrams) = endpoints, vectors
    fields, is_swapped = compare_fields(profiles, left, right)
    features = _summarise_fields(profiles, weights, fields, endpoints)
    features |= _compare_words(profiles, words, left, right)
    features["trigrams"] = compute_row_products(trigrams, left, right)
    features["score"] = score = (features["trigrams"] + features["field_similarity"]) / 2
    ranking = PairRanking(profiles.group_count, endpoints, score)
    features |= _compare_with_competitors(ranking, endpoints, score)
    features["is_swapped"] = is_swapped.astype(np.float32)
    features["is_linkage"] = is_linkage = (has_clean_source[left] & has_clean_source[right]).astype(
        np.float32
    )
    features["min_linkage_lead"] = is_linkage * np.tanh(8 * features["min_lead"])
    features["max_linkage_lead"] = is_linkage * np.tanh(8 * features["max_lead"])
    features["min_size"], features["max_size"] = sort_sides(
        np.log(profiles.groups.sizes.clip(max=60))[endpoints]
    )
    features = {name: values.astype(np.float32) for name, values in features.items()}
    return PairComparison(profiles.group_count, endpoints, fields, features, ranking)


def _summarise_fields(
    profiles: Profiles, weights: FloatArray, fields: list[FieldComparison], endpoints: IntArray
) -> Features:
    sums = np.zeros((10, endpoints.shape[1]), np.float32)
    visible, similar, conflict, agreement, own_agreement, own_conflict, minority, *maxima = sums
    max_agreement, max_conflict, max_own_agreement = maxima
    for weight, field in zip(weights.tolist(), fields, strict=True):
        pairs, similarity = field.pairs, field.get_feature("similarity")
        min_information = field.get_feature("min_information")
        information = weight * (min_information + field.get_feature("max_information") + 0.002) / 2
        rare_agreement = weight * similarity**2 * min_information
        disagreement = information * (1 - similarity) ** 2
        # Agreement says little where the other candidates agree too, as on a town and its postcode.
        usual = _average_over_competitors(profiles.group_count, endpoints[:, pairs], similarity**2)
        visible[pairs] += information
        similar[pairs] += information * similarity
        conflict[pairs] += disagreement
        agreement[pairs] += rare_agreement
        own_agreement[pairs] += rare_agreement * (1 - usual) ** 2
        own_conflict[pairs] += disagreement * usual
        minority[pairs] += rare_agreement * field.is_minority
        max_agreement[pairs] = np.maximum(max_agreement[pairs], rare_agreement)
        max_conflict[pairs] = np.maximum(max_conflict[pairs], disagreement)
        max_own_agreement[pairs] = np.maximum(max_own_agreement[pairs], rare_agreement * (1 - usual) ** 2)
    return {
        "field_similarity": similar / (visible + 0.1),
        "conflict_share": conflict / (visible + 0.1),
        "conflict": np.log(conflict + 0.05),
        "max_conflict": max_conflict,
        "agreement": np.log(agreement + 0.1),
        "further_agreement": np.log((agreement - max_agreement).clip(0) + 0.1),
        "own_agreement": np.log(own_agreement + 0.05),
        "max_own_agreement": max_own_agreement,
        "own_conflict": np.sqrt(own_conflict.clip(0)),
        "minority_agreement": minority / (agreement + 0.1),
        "visible_information": np.log(visible + 0.1),
    }


def _average_over_competitors(group_count: int, endpoints: IntArray, values: FloatArray) -> FloatArray:
    """Return for each pair the mean of `values` over the other pairs of its two groups, shrunk toward 0."""
    totals = sum_over_pairs(group_count, endpoints, values).astype(np.float32)
    counts = np.bincount(endpoints.ravel(), minlength=group_count).astype(np.float32)
    left, right = endpoints
    mean: FloatArray = (totals[left] + totals[right] - 2 * values) / (counts[left] + counts[right] - 1)
    return mean


def _compare_words(profiles: Profiles, words: csr_array, left: IntArray, right: IntArray) -> Features:
    is_code = (profiles.vocabulary.kinds == TokenKind.CODE).astype(np.float32)
    containment, (cosine, code_product) = np.empty((2, 2, len(left)), np.float32)
    for part, *sides in intersect_rows(words, left, right):
        containment[:, part] = [sum_rows(replace_values(side, side.data**2)) for side in sides]
        products = replace_values(sides[0], sides[0].data * sides[1].data)
        cosine[part], code_product[part] = sum_rows(products), products @ is_code
    min_containment, max_containment = sort_sides(containment)

    codes = scale_columns(words, is_code).copy()
    codes.eliminate_zeros()
    has_code = np.diff(codes.indptr) > 0
    coded = np.flatnonzero(has_code[left] & has_code[right])
    code_trigrams = normalize_rows(scale_columns(codes @ profiles.vocabulary.trigrams, profiles.trigram_idf))
    code_similarity = np.zeros(len(left))
    code_similarity[coded] = compute_row_products(code_trigrams, left[coded], right[coded]) - 0.5
    return {
        "words": cosine,
        "min_containment": min_containment,
        "max_containment": max_containment,
        "code_similarity": code_similarity,
        "shared_codes": np.sqrt(code_product),
    }


def _compare_with_competitors(ranking: PairRanking, endpoints: IntArray, score: FloatArray) -> Features:
    best = ranking.get_scores_at(0)
    background = ranking.get_scores_at(BACKGROUND_RANK)[endpoints].mean(axis=0)
    closeness = (score / best[endpoints].clip(1e-6)) ** 8
    peer_counts = np.bincount(endpoints.ravel(), closeness.ravel(), len(best)).clip(max=15)
    min_lead, max_lead = sort_sides(ranking.compute_leads())
    min_rank, max_rank = sort_sides(np.log1p(ranking.ranks.clip(max=30)))
    min_peer_count, max_peer_count = sort_sides(np.log1p(peer_counts)[endpoints])
    return {
        "background": background,
        "lift": ((score - background) / (1.05 - background)).clip(-0.5),
        "min_peer_count": min_peer_count,
        "max_peer_count": max_peer_count,
        "min_lead": min_lead,
        "max_lead": max_lead,
        "min_rank": min_rank,
        "max_rank": max_rank,
    }
