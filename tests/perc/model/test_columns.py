import hashlib
import pickle

import pytest

from perc import Resolver
from perc.model.columns import TextColumn
from perc.model.inputs import find_unchanged_records

CELLS = ["Zoë", "", "Ann", "Zoë", "李"]


def compute_digest(column):
    digest = hashlib.sha256()
    column.update_digest(digest)
    return digest.digest()


def test_a_column_behaves_as_a_sequence():
    column = TextColumn(CELLS)
    assert (list(column), column[-1], column[1:3]) == (CELLS, "李", ["", "Ann"])
    assert column.take([4, 0]) == ["李", "Zoë"]
    distinct_cells, cell_index = column.factorize()
    assert (distinct_cells, cell_index.tolist()) == (["Zoë", "", "Ann", "李"], [0, 1, 2, 0, 3])
    with pytest.raises(IndexError):
        column[5]


def test_a_slice_is_pickled_and_hashed_without_the_other_cells():
    part = TextColumn(CELLS * 1000)[2:4]
    assert len(data := pickle.dumps(part)) < 1000
    assert pickle.loads(data) == ["Ann", "Zoë"]
    assert compute_digest(part) == compute_digest(TextColumn(["Ann", "Zoë"]))
    assert compute_digest(part) != compute_digest(TextColumn(["An", "nZoë"]))
    assert compute_digest(TextColumn()) != compute_digest(TextColumn.create_blank(1))


def test_a_lone_surrogate_is_escaped():
    assert TextColumn(["a\udc80", ""]) == ["a\\udc80", ""]


def test_row_versions_identify_the_unchanged_records():
    resolver = Resolver([{"id": id, "name": id, "city": "Oslo"} for id in "abcd"])
    before = resolver.inputs
    resolver.delete_records(["a"])
    resolver.upsert_records([{"id": "a", "name": "a"}, {"id": "b", "name": "b"}, {"id": "c", "city": "Rome"}])
    assert resolver.inputs.fields == {"name": list("bcda"), "city": ["Oslo", "Rome", "Oslo", ""]}
    assert find_unchanged_records(before, resolver.inputs).tolist() == [1, -1, 3, -1]
