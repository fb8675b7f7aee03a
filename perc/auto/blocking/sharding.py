"""Splits a large table into shards of equal size, keeping similar records together.

Each shard is then blocked and scored on its own. Similarity here is by whole words, which is cheap: two
groups are linked if they share a word, or a pair of words, that few others have. Typos are corrected first.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from perc.auto.blocking.spelling import correct_spelling
from perc.auto.encoding.grouping import GroupedTable
from perc.auto.encoding.hashing import PREFIX_MASKS, HashArray, mix_bits, read_prefixes
from perc.auto.encoding.roles import Role
from perc.auto.parameters import PARAMETERS
from perc.model.arrays import FloatArray, IndexArray, IntArray, encode_pairs, expand_runs, find_components
from perc.model.executor import TaskRunner, split_range
from perc.model.sorting import argsort_integers, sort_distinct
from perc.model.sparse import compute_row_products, normalize_rows, scale_columns

_GROUPS_PER_CHUNK = 100_000  # below 2**17, to fit in a sort key


def assign_shards(groups: GroupedTable, presence: csr_array, runner: TaskRunner) -> IntArray:
    """Return each group's shard, numbered from 0. `presence` is `groups.build_presence_matrix()`."""
    group_count = groups.group_count
    if group_count <= PARAMETERS.max_shard_size:
        return np.zeros(group_count, np.int64)
    # An even number keeps two workers busy to the end.
    shard_count = 2 * -(-group_count // (2 * PARAMETERS.max_shard_size))
    vectors, frequencies = _build_word_vectors(groups.table.tokens, presence, runner.narrow(0, 0.1))
    ranges = split_range(group_count, _GROUPS_PER_CHUNK)
    key_words = np.vstack([*runner.narrow(0.1, 0.2).map(_list_key_words, (vectors, frequencies), ranges)])
    partitions = [(index, len(ranges) + 1) for index in range(len(ranges) + 1)]
    links = runner.narrow(0.2, 0.9).map(_link_groups, (vectors, key_words), partitions)
    left, right, similarity = map(np.concatenate, zip(*links, strict=True))
    del vectors, key_words
    order = np.argsort(similarity.view(np.uint16), kind="stable")  # a radix sort of positive half floats
    left, right, similarity = left[order], right[order], similarity[order]
    del order

    levels = _merge_groups(group_count, left, right, similarity, group_count // shard_count // 4)
    order = np.lexsort(np.array([*levels, _hash_initials(groups).astype(np.int32)[levels[-1]]]))
    shard = np.empty(group_count, np.int64)
    shard[order] = np.arange(group_count) * shard_count // group_count
    return shard


def _build_word_vectors(
    tokens: pa.Array, presence: csr_array, runner: TaskRunner
) -> tuple[csr_array, IntArray]:
    """Return each group's TF-IDF vector with its typos corrected, and the number of groups with each word."""
    corrected = correct_spelling(tokens, np.bincount(presence.indices, minlength=len(tokens)), runner)
    shares = csr_array(
        (presence.data**2, corrected.astype(np.int32)[presence.indices], presence.indptr.copy()),
        presence.shape,
    )
    shares.sum_duplicates()
    frequencies = np.bincount(shares.indices, minlength=len(tokens))
    weights = np.log(shares.shape[0] / frequencies.clip(1))
    weights[frequencies == 1] *= PARAMETERS.unique_word_weight
    shares.data.clip(max=1, out=shares.data)
    return normalize_rows(scale_columns(shares, weights)), frequencies


def _list_key_words(shared: tuple[csr_array, IntArray], rows: slice) -> IndexArray:
    """Return a row for each group: its heaviest words that another has, rarest first, then at least one 0."""
    vectors, frequencies = shared
    entries = vectors[rows].tocoo()
    is_shared = frequencies[entries.col] > 1
    group, word = entries.row[is_shared].astype(np.int64), entries.col[is_shared]
    weight_deficit = (1000 * (1 - entries.data[is_shared])).astype(np.int64)
    word = word[argsort_integers(group * 1024 + weight_deficit)]
    _, rank = expand_runs(np.bincount(group))
    group, word, rank = (array[rank < PARAMETERS.linking_word_count] for array in (group, word, rank))
    words = np.zeros((entries.shape[0], PARAMETERS.linking_word_count + 1), np.int32)
    # Every group orders two words alike, so that they form one key.
    rarity = frequencies[word].clip(max=2**15 - 1)
    words[group, rank] = np.sort(group << 46 | rarity << 31 | word) & 2**31 - 1
    return words


def _link_groups(
    shared: tuple[csr_array, IndexArray], partition: tuple[int, int]
) -> tuple[IndexArray, IndexArray, NDArray[np.float16]]:
    """Return similar pairs of groups, from the blocking keys whose rarer word is in this `partition`."""
    (vectors, key_words), (index, partition_count) = shared, partition
    is_own = (np.arange(vectors.shape[1]) % partition_count == index) & (np.arange(vectors.shape[1]) > 0)
    group, position = np.nonzero(is_own[key_words])
    # A key is a word with a later one, or with the padding.
    entry, offset = expand_runs(np.count_nonzero(key_words[group], axis=1) - position)
    group, position = group[entry], position[entry]
    keys = key_words[group, position].astype(np.int64) * vectors.shape[1]
    keys += key_words[group, position + offset + 1]
    order = argsort_integers(keys)
    group, block = group[order], np.cumsum(np.diff(keys[order], prepend=-1) > 0)
    is_selective = np.bincount(block)[block] <= PARAMETERS.max_linking_block_size
    group, block = group[is_selective], block[is_selective]
    pairs = np.concatenate(
        [
            encode_pairs(group[:-distance], group[distance:], len(key_words))[
                block[:-distance] == block[distance:]
            ]
            for distance in range(1, PARAMETERS.linking_window + 1)
        ]
    )
    left, right = np.divmod(sort_distinct(pairs), len(key_words))
    similarity = compute_row_products(vectors, left, right)
    kept = np.flatnonzero(similarity > PARAMETERS.min_linking_similarity)
    return left[kept].astype(np.int32), right[kept].astype(np.int32), similarity[kept].astype(np.float16)


def _merge_groups(
    group_count: int, left: IndexArray, right: IndexArray, similarity: FloatArray, max_size: int
) -> list[IndexArray]:
    """Return each group's cluster after each round of Borůvka's algorithm, on links sorted by `similarity`.

    A round also joins all links above its threshold, unless a cluster would then exceed `max_size`.
    """
    labels, levels = np.arange(group_count, dtype=np.int32), []
    for threshold in PARAMETERS.linking_thresholds:
        best = np.full(group_count, -1, np.int32)
        for side in (left, right):
            np.maximum.at(best, side, np.arange(len(side), dtype=np.int32))
        is_joined = np.zeros(len(left), bool)
        is_joined[best[best >= 0]] = True
        for links in (is_joined | (similarity > threshold), is_joined):
            new_labels = find_components(group_count, left[links], right[links]).astype(np.int32)
            if np.bincount(new_labels[labels]).max() <= max_size:
                break
        labels, left, right = new_labels[labels], new_labels[left], new_labels[right]
        is_crossing = left != right
        left, right, similarity = left[is_crossing], right[is_crossing], similarity[is_crossing]
        levels.append(labels)
    return levels


def _hash_initials(groups: GroupedTable) -> HashArray:
    """Return a hash of the first letters of each group's name, which most typos leave intact."""
    table = groups.table
    preference = [(field.is_subject, field.role is Role.FAMILY_NAME) for field in table.fields]
    values = groups.fields[preference.index(max(preference))].top_values[0]
    first_tokens = table.value_tokens.values.to_numpy()[table.value_tokens.offsets.to_numpy()[values]]
    initials = read_prefixes(table.tokens)[0][first_tokens] & PREFIX_MASKS[3]
    return mix_bits(np.where(values > 0, initials, np.arange(len(values), dtype=np.uint64)))
