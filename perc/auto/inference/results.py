"""Converts estimates to what a strategy reports: labels, match probabilities and expected errors."""

from functools import cached_property

import numpy as np
from scipy.special import expit

from perc.auto.inference.estimate import Estimate
from perc.auto.inference.linkage import EXCLUDED_LOG_ODDS, replace_exclusions
from perc.model.arrays import (
    BoolArray,
    ClusterMembers,
    FloatArray,
    IntArray,
    canonicalize_labels,
    encode_pairs,
    expand_runs,
    sum_by_key,
)
from perc.model.inputs import Labels
from perc.model.sorting import sort_distinct
from perc.model.strategy import MatchProbabilities

# Past both of these, large blocks of pairs are subsampled.
MAX_REPORTED_PAIRS = 2_000_000
MAX_REPORTED_PAIRS_PER_RECORD = 5
MIN_REPORTED_PROBABILITY = 0.003


class EstimateReport:
    """The results of one estimate, by index in its own table."""

    def __init__(self, estimate: Estimate) -> None:
        self.estimate, self._clustering = estimate, estimate.clustering
        self._representative = estimate.clustering.candidates.exact_duplicate_of
        self._cluster_of_record = estimate.clustering.labels[self._representative]
        self.labels = canonicalize_labels(self._cluster_of_record)

    @cached_property
    def cut_errors(self) -> FloatArray:
        """The expected number of wrong record pairs across each cut."""
        return self._clustering.cuts.pair_count * self._clustering.cuts.error_probability

    def compute_probabilities(self, records: IntArray | None) -> MatchProbabilities:
        """Return the pairs within clusters, across uncertain cuts and with answers, that touch `records`."""
        answered, record_count = self.estimate.answers.answered, len(self.labels)
        is_selected = np.full(record_count, records is None)
        is_cluster_selected = is_selected.copy()
        if records is not None:
            is_selected[records] = is_cluster_selected[self._cluster_of_record[records]] = True
        left, right = self._list_block_pairs(is_cluster_selected)
        left, right = np.append(left, answered.left), np.append(right, answered.right)
        is_kept = (left != right) & (is_selected[left] | is_selected[right])
        keys = sort_distinct(encode_pairs(left[is_kept], right[is_kept], record_count))
        left, right = np.divmod(keys, record_count)
        representatives = self._representative[[left, right]]
        log_odds = self._clustering.compute_pair_log_odds(*representatives)
        candidate = self._clustering.candidates.find_candidates(*representatives)
        scored = np.flatnonzero(candidate >= 0)  # an audit should sample these even if they are excluded
        log_odds[scored] = replace_exclusions(log_odds[scored], self.estimate.log_odds[candidate[scored]])
        return MatchProbabilities(left, right, expit(log_odds.clip(-9, 9)))

    def _list_block_pairs(self, is_cluster_selected: BoolArray) -> tuple[IntArray, IntArray]:
        """Return evenly spaced pairs of each block with a selected cluster: all of them if it is small."""
        blocks, limit, members = self._blocks
        left, right = blocks[:, is_cluster_selected[blocks].any(axis=0)]
        block_sizes = members.sizes[left] * members.sizes[right]
        kept_counts = block_sizes.clip(max=limit)
        block, offset = expand_runs(kept_counts)
        offset = (offset * (block_sizes / kept_counts)[block]).astype(np.int64)
        row, column = np.divmod(offset, members.sizes[right[block]])
        return members.get_records(left[block], row), members.get_records(right[block], column)

    @cached_property
    def _blocks(self) -> tuple[IntArray, int, ClusterMembers]:
        """The two clusters of each block of reported pairs, the most pairs of one, and their members."""
        cuts, members = self._clustering.cuts, ClusterMembers(self._cluster_of_record)
        is_uncertain = (cuts.error_probability > MIN_REPORTED_PROBABILITY) | self._find_plausible_exclusions()
        is_uncertain &= cuts.is_outer
        clusters = np.flatnonzero(members.sizes > 1)
        blocks = np.array([np.append(clusters, side[is_uncertain]) for side in (cuts.smaller, cuts.cluster)])
        block_sizes = members.sizes[blocks].prod(axis=0)
        limit = int(block_sizes.max(initial=1))
        max_total = max(MAX_REPORTED_PAIRS, MAX_REPORTED_PAIRS_PER_RECORD * len(self.labels))
        while limit > 1 and block_sizes.clip(max=limit).sum() > max_total:
            limit //= 2
        return blocks, limit, members

    def _find_plausible_exclusions(self) -> BoolArray:
        """Return a mask of the cuts that an exclusion keeps apart although a plausible candidate crosses."""
        clustering = self._clustering
        is_excluded: BoolArray = clustering.cuts.text_log_odds == EXCLUDED_LOG_ODDS
        if is_excluded.any():
            is_plausible = expit(self.estimate.log_odds) > 5 * MIN_REPORTED_PROBABILITY
            left, right = (ends[is_plausible] for ends in clustering.candidates.get_endpoints())
            is_excluded &= np.isin(
                np.arange(len(is_excluded)), clustering.cut_index.find_outer_cuts(left, right)
            )
        return is_excluded


class TableResult:
    """The results of the `whole` table, replaced within `region`, which may also hold later records."""

    def __init__(self, whole: EstimateReport, region: EstimateReport | None = None) -> None:
        self._whole, self._region = whole, region
        self.estimate = (region or whole).estimate  # the one that has seen every answer
        self.table_estimate = whole.estimate
        self.labels: Labels = np.append(
            whole.labels, self.estimate.records[self.estimate.records >= len(whole.labels)]
        )
        self._is_in_region = np.zeros(len(self.labels), bool)
        if region is not None:
            records = region.estimate.records
            self.labels[records], self._is_in_region[records] = records[region.labels], True

    def compute_probabilities(self, records: IntArray | None = None) -> MatchProbabilities:
        """Return the scored pairs that have a record among `records`, or else all of them."""
        earlier = None if records is None else records[records < len(self._whole.labels)]
        scored = self._whole.compute_probabilities(earlier)
        if self._region is None:
            return scored
        members = self._region.estimate.records
        selected = None if records is None else members.searchsorted(records[self._is_in_region[records]])
        left, right, probability = self._region.compute_probabilities(selected)
        is_replaced = self._is_in_region[scored.left] & self._is_in_region[scored.right]
        return scored.take(~is_replaced).concatenate(
            MatchProbabilities(members[left], members[right], probability)
        )

    def compute_expected_pair_errors(self) -> FloatArray:
        """Return, by label, the expected number of wrong record pairs across the cuts of each cluster."""
        total = np.zeros(len(self.labels))
        for report in filter(None, (self._whole, self._region)):
            cuts, records, errors = (
                report.estimate.clustering.cuts,
                report.estimate.records,
                report.cut_errors,
            )
            if report is self._whole:
                errors = errors * ~(self._is_in_region[cuts.smaller] & self._is_in_region[cuts.cluster])
            by_record = sum_by_key(cuts.cluster, errors, len(records))
            by_record += sum_by_key(cuts.smaller, errors * cuts.is_outer, len(records))
            total += sum_by_key(self.labels[records], by_record, len(total))
        return total
