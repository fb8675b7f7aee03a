"""Which values each group of records holds. A group is one record, or one seed cluster."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from perc.auto.encoding.table import EncodedTable
from perc.model.arrays import FloatArray, IndexArray, IntArray, expand_runs

MAX_GROUP_VALUES = 3  # the commonest values of a field stand for the group


class FieldValues(NamedTuple):
    """The first three arrays have an entry for each distinct value of each group."""

    group: IndexArray
    value: IndexArray
    share: FloatArray  # of the group's filled cells, those that hold the value
    top_values: IndexArray  # a row for each rank and a column for each group; 0 pads it


class GroupedTable:
    def __init__(self, table: EncodedTable, group: IntArray) -> None:
        """`group` numbers each record's group from 0."""
        self.table, self.sizes = table, np.bincount(group)
        self.group_count = len(self.sizes)
        self.fields = [self._collect_values(value_index, group) for value_index in table.value_index]

    def build_share_matrix(self, weights: FloatArray) -> csr_array:
        """Return a matrix of groups by values: the shares, times their fields' `weights`."""
        fields = self.fields
        shares = [field.share * weight for field, weight in zip(fields, weights.tolist(), strict=True)]
        groups, values = [field.group for field in fields], [field.value for field in fields]
        return csr_array(
            (np.concatenate(shares), (np.concatenate(groups), np.concatenate(values))),
            shape=(self.group_count, len(self.table.value_hashes)),
        )

    def count_values(self) -> FloatArray:
        """Return for each value the number of groups that hold it."""
        values = np.concatenate([field.value for field in self.fields])
        return np.bincount(values, minlength=len(self.table.value_hashes)).astype(np.float32)

    def build_presence_matrix(self) -> csr_array:
        """Return a matrix of groups by tokens: 1 if all of a group has the token, less if part does."""
        presence = self.build_share_matrix(np.ones(len(self.fields))) @ self.table.build_word_matrix()
        np.sqrt(presence.data.clip(max=1), out=presence.data)
        return presence

    def _collect_values(self, value_index: IndexArray, group: IntArray) -> FieldValues:
        filled = np.flatnonzero(value_index)
        keys, counts = np.unique(
            group[filled].astype(np.int64) << 32 | value_index[filled], return_counts=True
        )
        groups, values = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        shares = (counts / np.bincount(groups, counts)[groups]).astype(np.float32)
        _, rank = expand_runs(np.bincount(groups))
        ranked = values
        if rank.any():
            # Among a group's equally frequent values, one that other records also have is less often a typo.
            table_counts = np.bincount(value_index)[values].clip(max=255)
            tie_break = self.table.value_hashes[values].astype(np.uint8)
            priority = counts.clip(max=65_535) << 16 | table_counts << 8 | tie_break
            ranked = values[np.argsort((keys >> 32 << 32) - priority, kind="stable")]
        is_top = rank < MAX_GROUP_VALUES
        top_values = np.zeros((min(rank.max(initial=0) + 1, MAX_GROUP_VALUES), self.group_count), np.int32)
        top_values[rank[is_top], groups[is_top]] = ranked[is_top]
        return FieldValues(groups, values, shares, top_values)
