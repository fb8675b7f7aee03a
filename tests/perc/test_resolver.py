import subprocess
import sys
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest

from perc import Event, InvalidInput, Resolver
from perc.options import STRATEGIES
from perc.simulation.workers import SimulatedCrowd
from tests.perc.helpers import (
    add_votes,
    get_entities,
    make_ids,
    make_resolver,
    make_textless_records,
    run_crowd,
)

each_strategy = pytest.mark.parametrize("strategy", STRATEGIES)
NAMES = {"a": "Ada Lovelace", "b": "Alan Turing", "c": "Grace Hopper", "d": "Edsger Dijkstra"}
PEOPLE = [{"id": record, "name": NAMES[record[0]][int(record[1]) :]} for record in make_ids(4, 4)]


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        ([{"name": "x"}], {}, 'record 1 needs an "id"'),
        (["a"], {}, "must be a mapping"),
        (make_textless_records("aba"), {}, "two records have the id 'a'"),
        (make_textless_records("ab"), {"strategy": "magic"}, "strategy must be one of auto"),
        (make_textless_records("ab"), {"clusterer": "magic"}, "clusterer must be one of scc"),
        (make_textless_records("ab"), {"max_votes": 0}, "max_votes"),
        (make_textless_records("ab"), {"seed": -1}, "seed"),
        (make_textless_records("ab"), {"source": "shop"}, "lacks the source field 'shop'"),
        (make_textless_records("ab"), {"dedupe": ["x"]}, "needs `source`"),
        ([{"id": "a", "shop": "x"}], {"source": "shop", "dedupe": ["y"]}, "dedupe names 'y'"),
        (make_textless_records("ab"), {"pairs": [("a", "z")]}, "no record has the id 'z'"),
        (make_textless_records("ab"), {"pairs": [("a", "a")]}, "two different records"),
        (PEOPLE, {"columns": {"name": "person"}}, "type of the column 'name' must be one of given_name"),
        (PEOPLE, {"columns": ["name"]}, "columns must map"),
        (PEOPLE, {"columns": {"nmae": "text"}}, "columns names 'nmae', but the columns are 'name'"),
        (PEOPLE, {"must_match": ["tax"]}, "must_match names 'tax'"),
        (PEOPLE, {"cannot_differ": 3}, "cannot_differ must be a list"),
        (PEOPLE, {"embeddings": {"photo": [[1.0]]}}, "one row for each of 16 records"),
        (PEOPLE, {"embeddings": {"photo": [["x"]] * 16}}, "rows of numbers"),
        (PEOPLE, {"embeddings": {"photo": [[np.inf]] * 16}}, "infinite"),
        (PEOPLE, {"matcher": "matcher.bin"}, "matcher must be the bytes"),
        (None, {}, "mappings or a DataFrame"),
    ],
)
def test_bad_input_is_refused_with_its_cause(records, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        Resolver(records, **options)


def test_text_is_not_taken_for_an_answer():
    with pytest.raises(InvalidInput, match="True or False"):
        Resolver(make_textless_records("ab")).tell("a", "b", worker="ann", same="no")


@each_strategy
@pytest.mark.parametrize("ids", ["", "a"])
def test_fewer_than_two_records_need_no_question(strategy, ids):
    resolver = Resolver.restore(Resolver(make_textless_records(ids), strategy=strategy).save())
    assert resolver.ask(5) == []
    assert resolver.clusters() == {record: record for record in ids}
    assert (resolver.reliability(), resolver.likelihood()) == ((0, 0), 0)


def test_a_workers_first_opinion_on_a_pair_is_the_only_one_counted():
    resolver = Resolver(make_textless_records("ab"), strategy="perc")
    resolver.tell("a", "b", worker="ann", same=None)
    for same in (True, False, False):
        resolver.tell("b", "a", worker="ann", same=same)
    resolver.tell("a", "b", worker="bob", same=np.False_)
    assert resolver.explain("a", "b").direct.probability == 0.5


def test_a_released_vote_is_asked_again_and_a_retired_one_is_not():
    resolver = Resolver(make_textless_records("ab"), strategy="perc", max_votes=2)
    assert resolver.ask(9) == [("a", "b")] * 2
    assert resolver.ask(9) == []
    resolver.release("a", "b")
    assert resolver.ask(9) == [("a", "b")]
    resolver.retire("a", "b")
    resolver.release("a", "b")
    assert resolver.ask(9) == []


def test_an_imported_pair_is_not_selected_again():
    assert make_resolver("ab", {"ab": (1, 0)}).ask(5) == []


@each_strategy
def test_replaying_the_log_into_a_fresh_resolver_continues_the_run(strategy):
    original, replayed = (Resolver(PEOPLE, strategy=strategy, max_votes=3) for _ in range(2))
    for _ in range(3):
        questions = original.questions(10)
        for question in questions:
            replayed.hand_out(*question)
        for resolver in (original, replayed):
            for number, (left, right, _) in enumerate(questions[2:]):
                resolver.tell(left, right, worker=f"w{number}", same=left[0] == right[0])
            for left, right, _ in questions[:1]:
                resolver.release(left, right)
    assert replayed.clusters() == original.clusters()
    assert replayed.questions(20) == original.questions(20)


@each_strategy
def test_a_restored_resolver_behaves_like_the_one_saved(strategy):
    records = [{**person, "list": int(person["id"][1]) % 2} for person in PEOPLE]
    saved = Resolver(records, strategy=strategy, seed=7, max_votes=3, source="list", dedupe=["0"])
    run_crowd(saved, SimulatedCrowd("noisy"), rounds=2, batch=15)
    saved.ask(5)
    saved.retire("a0", "a1")
    saved.bind("a0", "b0", same=True)
    saved.exclude("sim-02")

    restored = Resolver.restore(saved.save())

    assert restored.clusters() == saved.clusters()
    assert restored.worker_rates() == saved.worker_rates()
    assert restored.questions(20) == saved.questions(20)


def test_damaged_or_newer_saves_are_refused():
    data = Resolver(make_textless_records("ab")).save()
    with pytest.raises(InvalidInput, match="damaged"):
        Resolver.restore(data[:-20])
    newer = BytesIO()
    with ZipFile(newer, "w") as archive:
        archive.writestr("state.json", '{"version": 99}')
    with pytest.raises(InvalidInput, match="format 99"):
        Resolver.restore(newer.getvalue())


def test_appending_keeps_answers_and_open_questions():
    resolver = make_resolver("abc", {"ab": (2, 0)}, max_votes=1)
    pending_questions = resolver.ask(1)
    with pytest.raises(InvalidInput, match="id 'a'"):
        resolver.append(make_textless_records("da"))
    resolver.append([{"id": "d", "note": "a new field"}])

    asked = resolver.ask(10)

    assert get_entities(resolver) == [["a", "b"], ["c"], ["d"]]
    assert not {*pending_questions, ("a", "b")} & set(asked)
    assert any("d" in pair for pair in asked)


def test_an_excluded_workers_answers_are_ignored_until_included_again():
    resolver = make_resolver("abc", {"ab": (1, 0)})
    assert get_entities(resolver) == [["a", "b"], ["c"]]
    resolver.exclude("w0")
    add_votes(resolver, "b", "c", yes=1)
    assert (len(get_entities(resolver)), resolver.likelihood()) == (3, 0)
    resolver.include("w0")
    assert get_entities(resolver) == [["a", "b", "c"]]


def test_expected_pair_errors_rank_a_split_vote_above_a_unanimous_one():
    expected_pair_errors = make_resolver("abcde", {"ab": (3, 2), "cd": (5, 0)}).doubts()
    assert expected_pair_errors == pytest.approx({"a": 0.4, "c": 0.01, "e": 0})


def test_worker_rates_show_who_disagrees_with_the_result():
    resolver = make_resolver("abc", {"ab": (2, 1), "bc": (1, 2)})
    assert resolver.worker_rates() == {"w0": (0, 1), "w1": (0, 0), "w2": (1, 0)}


def test_column_types_are_inferred_unless_set():
    records = [{"id": n, "email": f"user{n}@example.org", "note": f"call {n}"} for n in range(20)]
    resolver = Resolver.restore(Resolver(records, columns={"note": "ignore"}).save())
    assert resolver.get_column_types() == {"email": "email", "note": "ignore"}


@each_strategy
def test_a_model_gets_each_pair_once_and_uses_no_vote_of_people(strategy):
    resolver = Resolver(make_textless_records("abcd"), strategy=strategy, max_votes=1, models=["llm"])
    with pytest.raises(InvalidInput, match="model 'other' is not in the `models` option, which is 'llm'"):
        resolver.ask(1, model="other")
    first = resolver.ask(1, model="llm")
    resolver.release(*first[0], model="llm")
    asked = []
    while pairs := resolver.ask(1, model="llm"):
        assert pairs[0] not in Resolver.restore(resolver.save()).ask(9, model="llm")
        resolver.tell(*pairs[0], worker="llm", same=None)
        asked += pairs
    assert 0 < len(asked) == len(set(asked))
    assert set(resolver.ask(9)) & set(asked)


def test_a_revised_answer_replaces_the_original():
    resolver = make_resolver("abc", {"ab": (1, 0)})
    assert get_entities(resolver) == [["a", "b"], ["c"]]
    with pytest.raises(InvalidInput, match="worker 'w1' has given no answer"):
        resolver.revise_answer("a", "b", worker="w1", same=False)
    resolver.revise_answer("b", "a", worker="w0", same=False)
    resolver.tell("a", "b", worker="w0", same=True)
    for current in (resolver, Resolver.restore(resolver.save())):
        assert len(get_entities(current)) == 3
        assert current.explain("a", "b").direct.answers == [("w0", False, True)]


def test_overruled_answers_are_listed():
    resolver = make_resolver("abc", {"ab": (5, 0), "bc": (5, 0), "ac": (1, 2)})
    assert resolver.get_overruled_answers() == [("a", "c", 1, 2)]
    resolver.bind("a", "c", same=True)
    assert resolver.get_overruled_answers() == []


@pytest.mark.parametrize("bad_event", [Event("answer", "a", "z", "ann", True), Event("merge", "a", "b")])
def test_a_log_with_an_invalid_event_is_rejected_whole(bad_event):
    resolver, events = make_resolver("ab", {}), [Event("answer", "a", "b", "ann", True)]
    with pytest.raises(InvalidInput):
        resolver.replay([*events, bad_event])
    assert len(get_entities(resolver)) == 2
    resolver.replay(events)
    assert len(get_entities(resolver)) == 1


def test_importing_perc_loads_no_strategy():
    loaded = subprocess.check_output(
        [sys.executable, "-c", "import perc, sys; print(*sys.modules)"], text=True
    )
    assert not {"perc.auto", "perc.paper", "scipy", "sklearn", "numba"} & set(loaded.split())
