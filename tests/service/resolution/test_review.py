"""Decisions on whole entities, the review queue, and the answers that a result overrules."""

import random
from collections import defaultdict

import numpy as np

from perc.examples import generate
from perc.model.snapshot import load_snapshot
from perc.model.strategy import MatchProbabilities
from service.resolution import engine_cache, review


def create_clustered_project(harness, records, **options):
    project = harness.api.create_project(records, crowd="team", max_answers=0, **options)
    project.post("start")
    harness.run_until_state(project)
    return project


def get_entities(project):
    members = defaultdict(set)
    for record_id, entity in project.get_clusters().items():
        members[entity].add(record_id)
    return set(map(frozenset, members.values()))


def import_answers(project, *answers):
    project.upload(
        "answers", [dict(zip(("left", "right", "worker", "answer"), row, strict=True)) for row in answers]
    )


def create_answered_project(harness):
    """Entities {a1, a2, a3}, {b1, b2} and {c1}. Answers disagree on a3, and on whether c1 belongs with b."""
    ids = ("a1", "a2", "a3", "b1", "b2", "c1")
    project = harness.api.create_project([{"id": id} for id in ids], crowd="team", strategy="perc")
    votes = {("a1", "a2"): "111111", ("a2", "a3"): "11100", ("b1", "b2"): "111111", ("b2", "c1"): "11000"}
    import_answers(project, *((*pair, f"w{n}", vote) for pair in votes for n, vote in enumerate(votes[pair])))
    harness.run_due_steps()
    assert get_entities(project) == {frozenset(ids[:3]), frozenset(ids[3:5]), frozenset(ids[5:])}
    return project


def summarize_queue(project):
    def list_ids(side):
        return [record["id"] for record in side["records"]]

    page = project.get("/review")
    assert page["total"] == len(page["items"])
    return {
        item["suspect"]["kind"]: sorted([list_ids(item), list_ids(item["suspect"])]) for item in page["items"]
    }


def test_a_decision_changes_exactly_the_entities_that_it_names(harness):
    project, rng = create_clustered_project(harness, generate(80, seed=5).records), random.Random(0)
    undecided = sorted(map(sorted, get_entities(project)), key=len)
    for kind in ("merge", "remove", "confirm", "merge", "never_merge"):
        before, first, second = get_entities(project), undecided.pop(), undecided.pop()
        named = {"merge": [rng.choice(first), rng.choice(second)], "never_merge": first[:2]}.get(
            kind, first[-1:]
        )
        project.post("overrides", kind=kind, records=named)
        if kind != "merge":
            harness.restart_process()  # a rebuilt engine must agree with a cached one
        harness.run_due_steps()
        removed, added = before - get_entities(project), get_entities(project) - before
        expected = {
            "merge": {frozenset(first + second)},
            "remove": {frozenset(first[:-1]), frozenset(first[-1:])},
            "confirm": set(),
        }
        assert added == expected.get(kind, added)
        assert removed == {"merge": {frozenset(first), frozenset(second)}, "confirm": set()}.get(
            kind, {frozenset(first)}
        )


def test_a_merge_and_a_confirmation_hold_against_later_answers(sqlite_harness):
    project = create_answered_project(sqlite_harness)
    project.post("overrides", kind="confirm", records=["c1"])
    project.post("overrides", kind="merge", records=["a1", "b1"])
    against = [("a1", "a3", "0"), ("a2", "a3", "0"), ("b1", "b2", "0"), ("b2", "c1", "1")]
    import_answers(
        project, *((left, right, f"new{n}", vote) for left, right, vote in against for n in range(9))
    )
    sqlite_harness.run_due_steps()
    assert get_entities(project) == {frozenset(["a1", "a2", "a3", "b1", "b2"]), frozenset(["c1"])}


def test_a_merge_respects_a_removal_that_no_round_shows_yet(sqlite_harness):
    project = create_answered_project(sqlite_harness)
    project.post("overrides", kind="remove", records=["a3"])
    project.post("overrides", kind="merge", records=["a1", "c1"])
    sqlite_harness.run_due_steps()
    assert {frozenset(["a1", "a2", "c1"]), frozenset(["a3"])} <= get_entities(project)


def test_a_handled_item_leaves_the_queue_at_once_and_returns_when_undone(harness):
    project = create_answered_project(harness)
    member, neighbour = [["a1", "a2", "a3"], ["a3"]], summarize_queue(project)["neighbour"]
    assert summarize_queue(project) == {"member": member, "neighbour": neighbour}
    assert [sorted(side) for side in neighbour] == [["b1", "b2"], ["c1"]]

    confirmation = project.post("overrides", kind="confirm", records=["c1"])
    assert summarize_queue(project) == {"member": member}
    project.post("overrides", kind="remove", records=["a3"])
    assert summarize_queue(project) == {}
    harness.run_due_steps()
    assert summarize_queue(project) == {}

    harness.api.call("DELETE", f"{project.path}/overrides/{confirmation['id']}")
    harness.run_due_steps()
    assert summarize_queue(project) == {"neighbour": neighbour}


def test_an_item_names_the_likelier_error_and_shared_suspects_are_listed_once():
    entities = np.array([1, 1, 1, 2, 3, 4])
    pairs = [(0, 1, 0.99), (1, 2, 0.8), (2, 3, 0.1), (4, 5, 0.4), (0, 5, 0.01)]
    probabilities = MatchProbabilities(*map(np.array, zip(*pairs, strict=True)))
    items = review.select_review_items(entities, probabilities, {1: 0.7, 2: 0.3, 3: 0.5, 4: 0.4})
    assert [item[:4] for item in items] == [(1, 0.7, 2, 1), (3, 0.5, 5, 4), (2, 0.3, 2, 1)]
    assert np.allclose([item.probability for item in items], [0.8, 0.4, 0.1])


def test_overruled_answers_are_counted_and_listed(harness):
    project = create_answered_project(harness)
    assert (project.get()["overruled_answers"], project.list_items("overruled-answers")) == (0, [])
    # Six people each say that a1 is a2 and that a1 is c1, so two who separate a2 from c1 are outvoted.
    import_answers(
        project,
        *(("a1", "c1", f"w{n}", "1") for n in range(6)),
        ("a2", "c1", "w0", "0"),
        ("a2", "c1", "w1", "0"),
        ("a2", "c1", "w2", "1"),
    )
    harness.run_due_steps()
    [pair] = project.list_items("overruled-answers")
    assert [pair[key] for key in ("left", "right", "yes", "no", "together")] == ["a2", "c1", 1, 2, True]
    assert project.get()["overruled_answers"] == 2


def test_invited_workers_are_trusted_and_others_are_not(sqlite_harness, example):
    project = sqlite_harness.api.create_project(example.records, crowd="team", strategy="random")
    ann = project.post("workers", name="Ann")
    import_answers(project, ("r1", "r2", "Ann", "1"), ("r1", "r2", "A stranger", "1"))
    context = sqlite_harness.context
    saved = engine_cache.acquire_engine(context, context.get_project(project.id)).resolver.save()
    assert [event.worker for event in load_snapshot(saved).events if event.kind == "trust"] == [ann["id"]]
