import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perc import InvalidInput
from perc.lineage import NEW, NOT_ENDED, rebuild_id_history, trace
from perc.model.arrays import canonicalize_labels
from tests.perc.helpers import PROPERTY_SETTINGS


def test_the_larger_side_of_a_merge_keeps_its_id():
    entities, next_id, merges, splits, _ = trace([3, 7, 7, 5], [0, 0, 0, 3], next_id=9)
    assert (entities.tolist(), next_id, merges, splits) == ([7, 7, 7, 5], 9, [([3, 7], [7])], [])


def test_the_larger_side_of_a_split_keeps_its_id():
    entities, next_id, merges, splits, _ = trace([4, 4, 4], [0, 1, 1], next_id=9)
    assert (entities.tolist(), next_id, merges, splits) == ([9, 4, 4], 10, [], [([4], [4, 9])])


def test_of_two_equal_entities_the_older_id_survives():
    assert trace([7, 3], [0, 0], next_id=9).entities.tolist() == [3, 3]


def test_appended_records_join_or_start_entities_without_a_change_listed():
    entities, *rest, _ = trace([2, NEW, NEW, NEW, NEW], [0, 0, 0, 3, 3], next_id=5)
    assert (entities.tolist(), rest) == ([2, 2, 2, 5, 5], [6, [], []])


def test_records_that_are_an_entity_again_get_its_id_back():
    merged = trace([3, 7, 7, 5], [0, 0, 0, 0], next_id=9)
    after_split = trace(merged.entities, [0, 1, 1, 3], merged.next_id, merged.past)
    assert (after_split.entities.tolist(), after_split.next_id, after_split.splits) == (
        [3, 7, 7, 5],
        9,
        [([7], [3, 5, 7])],
    )


def test_no_records():
    assert trace([], [], next_id=1)[1:4] == (1, [], [])


def test_a_counter_that_would_reuse_an_id_is_refused():
    with pytest.raises(InvalidInput, match="already in use"):
        trace([4], [0], next_id=4)


@PROPERTY_SETTINGS
@given(st.lists(st.lists(st.integers(0, 5), min_size=8, max_size=8), min_size=2, max_size=6))
def test_ids_are_unique_stable_and_never_reused_for_unrelated_records(clusterings):
    def get_members(entities):
        return {entity: {r for r, e in enumerate(entities) if e == entity} for entity in entities}

    previous, next_id, past, shapes, memberships = [NEW] * 8, 1, {}, [], []
    for round, labels in enumerate([*clusterings, *clusterings]):
        lineage = trace(previous, labels, next_id, past)
        now = lineage.entities.tolist()
        before, after = get_members(previous), get_members(now)
        before.pop(NEW, None)
        listed = {entity for change in lineage.merges + lineage.splits for entity in change.before}

        assert canonicalize_labels(now).tolist() == canonicalize_labels(labels).tolist()
        assert {entity for entity in before if after.get(entity) != before[entity]} == listed
        assert all(after[entity] == own for entity, own in before.items() if own in after.values())
        for entity, own in after.items():
            assert entity >= next_id or own & before.get(entity, set()) or (entity, own) in shapes
        rows = [[NOT_ENDED if value is None else value for value in row] for row in memberships]
        history = rebuild_id_history(np.array(rows, np.int64).reshape(-1, 4))
        assert trace(previous, labels, next_id, history).entities.tolist() == now

        moved = [record for record in range(8) if now[record] != previous[record]]
        memberships = [
            (r, e, since, round if r in moved and not until else until) for r, e, since, until in memberships
        ]
        memberships += [(record, now[record], round, None) for record in moved]
        shapes += after.items()
        previous, next_id, past = now, lineage.next_id, lineage.past
