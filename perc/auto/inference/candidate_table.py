"""Records with their candidates and rules: all that inference needs of a table, or of a region of one."""

from typing import NamedTuple

import numpy as np

from perc.auto.scoring.scored_candidates import ScoredCandidates, encode_candidates
from perc.model.arrays import IntArray, expand_runs
from perc.model.inputs import ResolutionInput


class CandidateTable(NamedTuple):
    """Arrays are by index in this table, as are the records and labels of `candidates`."""

    records: IntArray  # each record's index in the whole table, ascending
    candidates: ScoredCandidates
    must_match: list[IntArray]
    cannot_differ: list[IntArray]
    neighbour_counts: IntArray  # by seed cluster, its candidates in the whole table

    @classmethod
    def from_inputs(cls, inputs: ResolutionInput, candidates: ScoredCandidates) -> "CandidateTable":
        return cls(
            np.arange(inputs.record_count),
            candidates,
            list(inputs.must_match.values()),
            list(inputs.cannot_differ.values()),
            _count_neighbours(candidates),
        )

    def select_prefix(self, record_count: int) -> "CandidateTable":
        """Return the table as it was when it had only its first `record_count` records."""
        if record_count == len(self.records):
            return self
        table = self.select_region(self.records[:record_count])
        return table._replace(neighbour_counts=_count_neighbours(table.candidates))

    def select_region(self, records: IntArray) -> "CandidateTable":
        """Return the table of the ascending `records`, which hold whole seed clusters and duplicates."""
        candidates, record_count = self.candidates, len(self.records)
        new_index = np.full(record_count, -1)
        new_index[records] = np.arange(len(records))
        # The keys of one left endpoint are adjacent, so only the region's own are read.
        first_keys = np.append(records, record_count + records) * record_count
        starts, stops = candidates.keys.searchsorted([first_keys, first_keys + record_count])
        run, offset = expand_runs(stops - starts)
        kept = starts[run] + offset
        left, right = run % len(records), new_index[candidates.keys[kept] % record_count]
        kept, left, right = kept[right >= 0], left[right >= 0], right[right >= 0]
        seed_cluster = new_index[candidates.seed_cluster[records]]
        selected = ScoredCandidates(
            new_index[candidates.exact_duplicate_of[records]],
            seed_cluster,
            candidates.content_rank[records].argsort().argsort(),
            candidates.sources[records],
            candidates.is_textless[records],
            encode_candidates(seed_cluster, left, right),
            candidates.log_odds[kept],
            candidates.features.take(kept, axis=1),
            candidates.feature_names,
        )
        return CandidateTable(
            self.records[records],
            selected,
            [codes[records] for codes in self.must_match],
            [codes[records] for codes in self.cannot_differ],
            self.neighbour_counts[records],
        )


def _count_neighbours(candidates: ScoredCandidates) -> IntArray:
    ends = np.concatenate(candidates.get_endpoints(~candidates.is_inside_seed))
    return np.bincount(ends, minlength=len(candidates.seed_cluster))
