"""The Workers tab: names, links and payments."""

import pytest
from playwright.sync_api import expect

from tests.support.pages import assert_accessible


@pytest.mark.expected_statuses(422)
def test_owner_renames_relinks_and_totals_what_is_owed(
    dashboard, page, shared_harness, team_project, example
):
    project = team_project
    ann, ben = (project.post("workers", name=name) for name in ("Ann", "Ben"))
    shared_harness.advance_and_run()
    assert shared_harness.answer_hit(project, ann, example.truth) > 0
    shared_harness.advance_and_run()
    dashboard.open_project(project, "workers")
    expect(page.get_by_text("Waiting for")).to_contain_text("Ben (")
    amount_owed = project.get("/payments")["total"]
    assert float(amount_owed) > 0
    dashboard.expect_text(f"You owe ${amount_owed}")
    payments = dashboard.download_csv(dashboard.get_link("Payments as CSV"))
    assert [row["earned"] for row in payments if row["name"] == "Ann"] == [amount_owed]
    assert_accessible(page)

    dashboard.click_button("Manage Ben")
    name_input = dashboard.get_dialog().get_by_label("Name")
    name_input.fill("Ann")
    dashboard.click_button("Save")
    expect(name_input).to_have_attribute("aria-invalid", "true")
    name_input.fill("Benjamin")
    dashboard.submit_dialog("Save")
    dashboard.click_button("Link for Benjamin")
    dashboard.click_button("Replace the link")
    dashboard.expect_text("The old link no longer works.")
    new_link = next(worker["link"] for worker in project.list_items("workers") if worker["id"] == ben["id"])
    assert new_link != ben["link"]
    expect(page.get_by_label("Invitation link")).to_have_value(new_link)
