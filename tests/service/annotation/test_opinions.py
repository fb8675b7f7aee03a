def test_a_yes_or_no_replaces_a_stored_cannot_tell(harness):
    project = harness.api.create_project([{"id": "x"}, {"id": "y"}], crowd="team", strategy="perc")
    imported_counts = [
        project.upload("answers", f"left,right,worker,answer\nx,y,ann,{answer}\n".encode())["imported"]
        for answer in ("unsure", "unsure", "yes", "yes", "unsure")
    ]
    harness.run_due_steps()
    assert imported_counts == [1, 0, 1, 0, 0]
    assert [row["answer"] for row in project.download_csv("answers")] == ["1"]
    assert len({row["entity"] for row in project.download_csv("clusters")}) == 1
