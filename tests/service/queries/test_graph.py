"""What the dashboard reads: the graph and lists at any round, search, and comparisons."""

from collections import Counter, defaultdict

import pytest

from perc import comparison
from service.models import RoundDiagnostics
from service.queries import graph as graph_queries
from service.queries import timeline
from service.steps.compare import STRATEGY_TIMEOUT_SECONDS
from tests.support.client import encode_csv


def run_simulated_project(harness, example):
    project = harness.api.create_project(
        example.records,
        example.truth,
        crowd="simulated",
        simulated_crowd="team",
        max_answers=40,
        pairs_per_hit=4,
    )
    project.post("start")
    harness.run_until_state(project)
    return project


def start_clustered_project(harness, records):
    project = harness.api.create_project(records, crowd="team")
    project.post("start")
    harness.run_due_steps()
    return project


def get_drawn_entities(graph):
    return {
        record["id"]: str(entity["entity"]) for entity in graph["entities"] for record in entity["records"]
    }


def list_pair_ids(pairs):
    return [(pair["left"]["id"], pair["right"]["id"]) for pair in pairs]


def test_graph_and_lists_agree_with_the_exports_at_every_round(harness, example):
    project = run_simulated_project(harness, example)
    rounds, answers = project.list_items("rounds"), project.download_csv("answers")
    ids = [record["id"] for record in example.records]
    assert len(rounds) > 2
    asked = set()
    for round in rounds:
        query = {"round": round["number"]}
        graph, clusters, earlier_answers = (
            project.get("/graph", **query),
            project.get_clusters(**query),
            answers[: round["answers"]],
        )
        assert (graph["round"], graph["whole"], get_drawn_entities(graph)) == (round, True, clusters)

        vote_counts = defaultdict(Counter)
        for row in earlier_answers:
            vote_counts[row["left"], row["right"]][row["answer"]] += 1
        edges = {
            (ids[e["left"]], ids[e["right"]]): Counter({"1": e["yes"], "0": e["no"]}) for e in graph["edges"]
        }
        assert edges == vote_counts
        assert set(vote_counts) <= asked  # each was queued in an earlier round

        listed = {
            kind: project.get(f"/graph/{kind}", **query)["items"]
            for kind in ("entities", "answers", "questions")
        }
        sizes = [(str(entity["entity"]), entity["size"]) for entity in listed["entities"]]
        assert dict(sizes) == Counter(clusters.values())
        assert sizes == sorted(sizes, key=lambda entity: -entity[1])
        assert list_pair_ids(listed["answers"]) == [
            (row["left"], row["right"]) for row in reversed(earlier_answers)
        ]
        queued = [(ids[pair["left"]], ids[pair["right"]]) for pair in graph["questions"]]
        assert (
            queued
            == list_pair_ids(listed["questions"])
            == [(q["left"], q["right"]) for q in project.download_csv("questions", **query)]
        )
        asked |= set(queued)

    true_entities = {
        record["id"]: record["truth"] for entity in graph["entities"] for record in entity["records"]
    }
    assert len({(true_entities[id], example.truth[id]) for id in ids}) == len(set(true_entities.values()))
    assert len(set(true_entities.values())) == len(set(example.truth.values()))


def test_an_excluded_workers_votes_are_omitted_from_later_rounds(sqlite_harness, example):
    project = run_simulated_project(sqlite_harness, example)
    last, busiest = project.get()["round"], project.list_items("workers")[0]
    project.patch(f"/workers/{busiest['id']}", excluded=True)
    sqlite_harness.run_due_steps()

    def count_votes(**query):
        return sum(edge["yes"] + edge["no"] for edge in project.get("/graph", **query)["edges"])

    assert (count_votes(round=last["number"]), count_votes()) == (
        last["answers"],
        last["answers"] - busiest["answers"],
    )


def test_a_large_graph_keeps_to_uncertain_entities_or_given_anchors(harness, example, monkeypatch):
    project = run_simulated_project(harness, example)
    for name, limit in {"RECORDS": 20, "ANCHORS": 2, "RECORDS_PER_ENTITY": 3, "QUESTION_PAIRS": 2}.items():
        monkeypatch.setattr(graph_queries, f"MAX_{name}", limit)
    graph, sizes = project.get("/graph"), Counter(project.get_clusters().values())
    assert not graph["whole"]
    with harness.context.read() as session:
        most_uncertain = session.get_one(RoundDiagnostics, project.id).doubts[:2]
    assert {e["entity"] for e in graph["entities"]} == {entity for entity, _ in most_uncertain}
    for entity in graph["entities"]:
        assert (entity["size"], len(entity["records"])) == (
            size := sizes[str(entity["entity"])],
            min(size, 3),
        )

    first = project.get("/graph", round=0, anchors="38,39")
    numbers = {record["number"] for entity in first["entities"] for record in entity["records"]}
    assert {38, 39} <= numbers
    assert len(numbers) <= 20
    assert len(first["questions"]) >= 2
    assert get_drawn_entities(first).items() <= project.get_clusters(round=0).items()

    monkeypatch.setattr(timeline, "MAX_OUTLINE_ROUNDS", 2)
    last = project.get()["round"]["number"]
    assert [round["number"] for round in project.get("/outline")["rounds"]] == [0, last // 2 + 1, last]


def test_search_finds_every_word_in_any_case_and_script(harness):
    names = [
        "ÉCOLE Müller",
        "Иван Петров",
        "100% a_b",
        'say "hi" \\ bye',
        "שלום 😀",
        "line\nbreak",
        "école Smith",
    ]
    project = start_clustered_project(
        harness, [{"id": f"K{n}", "name": name, "town": "Leeds"} for n, name in enumerate(names)]
    )
    searches = {
        "école": [0, 6],
        "leeds MÜLLER": [0],
        "иван": [1],
        "%": [2],
        "_": [2],
        '"hi" \\': [3],
        "😀": [4],
    }
    for text, numbers in (searches | {"k5": [5], "u00": [], "nbr": [], "müller smith": []}).items():
        graph = project.get("/graph", q=text)
        assert graph["anchors"] == numbers, text
        assert {f"K{n}" for n in numbers} <= get_drawn_entities(graph).keys()
        listed = project.get("/graph/entities", q=text)["items"]
        assert {str(e["entity"]) for e in listed} == {get_drawn_entities(graph)[f"K{n}"] for n in numbers}


def test_bad_queries_are_refused_and_a_draft_is_empty(harness):
    project = harness.api.create_project([{"id": "a", "name": "x"}], crowd="team")
    assert (
        project.get("/graph")["entities"]
        == project.get("/outline")["rounds"]
        == project.download_csv("questions")
        == []
    )
    assert project.get("/graph/records", numbers="0,999999999")["items"][0]["fields"] == [["name", "x"]]
    for path, status in {
        "graph?round=3": 404,
        "graph?round=2000000000": 404,
        "questions.csv?round=3": 404,
        "graph?round=99999999999999999999": 422,
        "graph?q=a%00": 422,
        "graph?anchors=1,,2": 422,
        "graph/records?numbers=99999999999999999999": 422,
        "graph/entities?offset=-1": 422,
    }.items():
        assert harness.api.request("GET", f"{project.path}/{path}").status_code == status, path


def test_a_file_is_sampled_without_being_stored(sqlite_harness):
    project = sqlite_harness.api.create_project(crowd="team")
    sample = project.upload(
        "records/sample", encode_csv([{"Key": f"k{n}", "Zip": "02134"} for n in range(9)]), id_column="Key"
    )
    assert (sample["records"], sample["columns"], sample["ids"][0], sample["rows"][0]) == (
        9,
        ["Zip"],
        "k0",
        ["02134"],
    )
    assert project.get()["records"] == 0


def test_strategies_are_compared_in_a_worker_on_a_sample(harness, example):
    project = harness.api.create_project(example.records, crowd="team")
    response = harness.api.request("POST", f"{project.path}/comparison", json={})
    assert (response.status_code, list(response.json()["fields"])) == (409, ["truth"])
    project.upload("truth", [{"id": id, "entity": entity} for id, entity in example.truth.items()])

    asked = project.post(
        "comparison", strategies=["transitive", "random"], crowd="perfect", answers=400, sample=12
    )
    assert (asked["comparison"]["running"], asked["comparison"]["results"]) == ("transitive", [])
    harness.run_due_steps()
    finished = project.get("/comparison")["comparison"]
    assert (finished["running"], finished["progress"]) == (None, 1)
    transitive_points, random_points = (result["points"] for result in finished["results"])
    assert (transitive_points[0]["f1"], transitive_points[-1]["f1"], random_points[-1]["f1"]) == (0, 1, 1)
    assert transitive_points[-1]["answers"] < random_points[-1]["answers"] <= 5 * 12 * 11 / 2
    assert (project.get()["answers"], project.get()["state"]) == (0, "draft")


@pytest.mark.parametrize("cause", ["timeout", "discarded"])
def test_a_comparison_ends_on_timeout_or_deletion(sqlite_harness, example, monkeypatch, cause):
    project = sqlite_harness.api.create_project(example.records, example.truth, crowd="team")
    project.post("comparison", strategies=["random"])
    compare, shares = comparison.compare, []

    def compare_slowly(trial, strategies, seeds, report):
        def report_late(strategy, share):
            shares.append(share)
            sqlite_harness.advance_clock(STRATEGY_TIMEOUT_SECONDS / 2.5)
            if cause == "discarded":
                sqlite_harness.api.call("DELETE", f"{project.path}/comparison")
            report(strategy, share)

        return compare(trial, strategies, seeds, report_late)

    monkeypatch.setattr(comparison, "compare", compare_slowly)
    sqlite_harness.run_due_steps()
    latest = project.get("/comparison")["comparison"]
    if cause == "discarded":
        assert (len(shares), latest) == (1, None)
    else:
        assert (len(shares), latest["running"]) == (3, None)
        assert "did not finish" in latest["results"][0]["error"]
