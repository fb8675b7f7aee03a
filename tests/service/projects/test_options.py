"""Changing a project's options."""


def test_a_write_from_stale_values_is_refused(harness, example):
    project = harness.api.create_project(example.records, crowd="team", budget="50.00")
    loaded = project.get()
    expected = {"budget": loaded["budget"]["total"], "shown_columns": None, "max_votes": loaded["max_votes"]}
    project.patch(budget="10", shown_columns=["name"], expected=expected)

    response = harness.api.request("PATCH", project.path, json={"name": "Other", "expected": expected})
    assert response.status_code == 409
    assert set(response.json()["fields"]) == {"budget", "shown_columns"}
    assert project.get()["name"] == loaded["name"]
    assert project.patch(name="Other")["shown_columns"] == ["name"]


def test_a_project_without_a_crowd_finishes_and_can_take_one_later(harness, example):
    project = harness.api.create_project(example.records)
    project.post("start")
    harness.run_due_steps()
    status = project.get()
    assert (status["state"], status["reason_code"], status["problem"]) == ("finished", "no_crowd", None)
    assert project.list_items("questions") == project.list_items("ledger") == []
    assert project.compute_f1(example.truth) > 0.7
    assert harness.api.request("POST", f"{project.path}/audits", json={}).status_code == 409

    clusters = project.get_clusters()
    assert project.patch(crowd="team", reward="0.10")["state"] == "draft"
    harness.run_due_steps()
    assert project.get_clusters() == clusters
    project.patch(strategy="random")
    worker = project.post("workers", name="Ann")
    assert project.post("start")["price"] == "0.10"
    harness.run_due_steps()
    assert harness.answer_hit(project, worker, example.truth) > 0
    assert harness.api.request("PATCH", project.path, json={"crowd": "none"}).status_code == 409


PEOPLE = [
    {"id": "a", "name": "Ann Lee", "tax_id": "111", "born": "1961-04-02", "email": "ann@example.com"},
    {"id": "b", "name": "Mrs Smith", "tax_id": "111", "born": "", "email": "smith@example.com"},
    {"id": "c", "name": "Ann Lee", "tax_id": "", "born": "1990-01-01", "email": "ann@example.com"},
]


def test_column_types_are_inferred_at_upload_and_can_be_overridden(sqlite_harness):
    project = sqlite_harness.api.create_project(PEOPLE)
    assert project.get()["column_types"]["email"] == "email"
    project.post("start")
    status = project.patch(columns={"email": "ignore"})
    assert (status["column_types"]["email"], status["column_overrides"]) == ("ignore", {"email": "ignore"})
    sqlite_harness.run_due_steps()
    assert project.get()["column_types"] == status["column_types"]
    for body in ({"columns": {"age": "date"}}, {"columns": {"name": "colour"}}, {"must_match": ["age"]}):
        assert sqlite_harness.api.request("PATCH", project.path, json=body).status_code == 422


def test_rules_hold_and_contradictions_name_their_records(harness):
    project = harness.api.create_project(PEOPLE)
    project.post("start")
    harness.run_due_steps()
    project.patch(must_match=["tax_id"], cannot_differ=["born"])
    harness.run_due_steps()
    clusters = project.get_clusters()
    assert clusters["a"] == clusters["b"] != clusters["c"]

    for method, path, body, expected in [
        ("PATCH", "", {"must_match": ["email"]}, ["a", "c"]),
        ("POST", "/overrides", {"kind": "never_merge", "records": ["a", "b"]}, ["a", "b"]),
        (
            "POST",
            "/records",
            {"records": [{"id": "c", "tax_id": "111"}], "on_conflict": "update"},
            ["a", "b", "c"],
        ),
    ]:
        response = harness.api.request(method, project.path + path, json=body)
        assert (response.status_code, response.json()["records"]) == (409, expected)
    assert project.get()["up_to_date"]


def test_a_crowd_of_people_cannot_start_with_no_column_shown(sqlite_harness):
    project = sqlite_harness.api.create_project(PEOPLE, crowd="team", shown_columns=[])
    response = sqlite_harness.api.request("POST", f"{project.path}/start")
    assert (response.status_code, list(response.json()["fields"])) == (409, ["shown_columns"])
    project.patch(shown_columns=["name"])
    project.post("start")
    assert sqlite_harness.api.request("PATCH", project.path, json={"shown_columns": []}).status_code == 422


def test_source_column_takes_no_rule_and_its_type_has_no_effect(sqlite_harness):
    project = sqlite_harness.api.create_project(PEOPLE, source_column="email", columns={"email": "ignore"})
    project.post("start")
    sqlite_harness.run_due_steps()
    assert project.get()["state"] == "finished"
    assert (
        sqlite_harness.api.request("PATCH", project.path, json={"must_match": ["email"]}).status_code == 422
    )
