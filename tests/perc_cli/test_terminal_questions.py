from pathlib import Path

import pytest

from tests.perc_cli.resolve_command import get_entities, parse_csv, run_resolve, write_example, write_records


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_example("shops.csv", 150)


def read_log():
    return [
        (row["left"], row["right"], row["answer"]) for row in parse_csv(Path("shops.answers.csv").read_text())
    ]


def test_a_session_resumes_without_repeating_a_question():
    result = run_resolve("shops.csv --ask 5", "y\nmaybe\nNO\nu\nq\n")
    assert len(parse_csv(result.stdout)) == 150
    assert [answer for _, _, answer in read_log()] == ["yes", "no", "unsure"]

    entities = get_entities("shops.csv --ask 2", "n\nn\nn\n")
    assert len({frozenset(row[:2]) for row in read_log()}) == len(read_log()) == 5
    assert get_entities("shops.csv --ask 0") == entities


@pytest.mark.parametrize("reply", ["y", "n"])
def test_the_result_agrees_with_every_answer(reply):
    entities = get_entities("shops.csv --ask 6", f"{reply}\n" * 6)
    assert [entities[left] == entities[right] for left, right, _ in read_log()] == [reply == "y"] * 6


def test_going_back_replaces_an_answer():
    entities = get_entities("shops.csv --ask 2", "y\nb\nn\n")
    (left, right, _), corrected = read_log()
    assert corrected == (left, right, "no")
    for result in (entities, get_entities("shops.csv --ask 0")):
        assert result[left] != result[right]


def test_answers_about_changed_records_are_ignored(example):
    run_resolve("shops.csv --ask 1", "y\n")
    [(left, right, _)] = read_log()
    changed = dict.fromkeys(example.records[0], "") | {"id": left, "name": "Unrelated Quarry"}
    write_records("shops.csv", [changed if record["id"] == left else record for record in example.records])
    result = run_resolve("shops.csv --ask 0")
    assert "Ignored 1 of the answers" in result.stderr
    entities = {row["id"]: row["entity"] for row in parse_csv(result.stdout)}
    assert entities[left] != entities[right]


def test_cells_are_shown_as_plain_text(example):
    write_records("shops.csv", [record | {"note": "[red]\x1b]0;x\x07"} for record in example.records])
    shown = run_resolve("shops.csv --ask 1", "q\n").stderr
    assert "[red]?]0;x?" in shown
    assert not Path("shops.answers.csv").exists()


def test_an_unrelated_file_is_not_appended_to():
    Path("notes.csv").write_text("a,b\n")
    result = run_resolve("shops.csv --ask 1 --ask-file notes.csv", "y\n", exit_code=2)
    assert "was not written by --ask" in result.stderr
    assert Path("notes.csv").read_text() == "a,b\n"
