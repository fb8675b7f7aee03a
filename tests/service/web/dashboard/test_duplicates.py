"""From a dropped file to a result, and the actions on the Duplicates and Columns tabs."""

import pytest
from playwright.sync_api import expect

from tests.service.web.dashboard.driver import group_ids_by_entity, start_project
from tests.support.client import RemoteProject
from tests.support.pages import assert_accessible


def test_dropped_file_shows_duplicates_before_any_crowd_is_chosen(dashboard, page, shared_harness, example):
    page.goto(shared_harness.url)
    dashboard.choose_file(example.records, "suppliers.csv")
    dashboard.expect_text("The file has 40 records.")
    expect(page.get_by_role("heading", level=1)).to_have_text("suppliers")
    expect(page.get_by_role("columnheader", name="phone")).to_contain_text("Phone")
    dashboard.click_button("Find duplicates")
    dashboard.expect_text("Looking for duplicates")
    project = RemoteProject(shared_harness.api, page.url.split("/")[4])
    status = shared_harness.run_until_state(project)
    dashboard.poll_now()
    dashboard.expect_text(f"{40 - status['round']['entities']} duplicates found")
    entities = group_ids_by_entity(project.download_csv("clusters"))
    expect(page.get_by_role("rowheader")).to_have_count(sum(len(ids) > 1 for ids in entities))
    assert_accessible(page)

    page.get_by_role("button", name="Download Every record").click()
    dashboard.click_button("Download every record")
    page.get_by_label("Matches to include").select_option("0.99")
    page.get_by_label("Add a column").check()
    rows = dashboard.download_csv(dashboard.get_button("Download"))
    assert rows == project.download_csv("clusters", min_confidence=0.99, confidence=True)
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Invite people").click()
    expect(dashboard.get_link("Task")).to_have_attribute("aria-current", "page")
    assert project.get()["crowd"] == "team"
    dashboard.click_button("Back to the result")
    expect(dashboard.get_link("Duplicates")).to_have_attribute("aria-current", "page")
    dashboard.run_steps_and_poll()
    page.get_by_role("button", name="Answer some myself").click()
    expect(page.get_by_role("button", name="Different")).to_be_visible()
    shared_harness.advance_and_run()
    expect(page.get_by_role("table")).to_be_visible()
    page.keyboard.press("d")
    dashboard.expect_text("1 answer by you")
    page.get_by_role("link", name="Back to the result").click()

    # The owner's answer is counted, but the owner is not a team.
    project.patch(crowd="team")
    project.post("start")
    dashboard.open_project(project, "overview")
    dashboard.expect_text("Nobody can answer yet.")
    expect(page.locator(".figure").filter(has_text="Answers").locator("strong")).to_have_text("1")


@pytest.mark.expected_statuses(409)
def test_column_types_and_rules_change_the_result(dashboard, page, shared_harness):
    records = [
        {"id": "a", "name": "Ann Lee", "code": "X1", "born": "1961-03-04"},
        {"id": "b", "name": "Omar Haddad", "code": "X1", "born": "1985-11-20"},
        {"id": "c", "name": "Wei Zhang", "code": "Y7", "born": "1990-01-15"},
    ]
    project = start_project(shared_harness, records, crowd="none")
    dashboard.open_project(project, "columns")
    expect(page.get_by_label("Type of born").locator(":checked")).to_have_text("Date (detected)")
    page.get_by_label("Type of name").select_option("ignore")
    page.get_by_label("Equal values always match: code").check()
    page.get_by_label("Different values never match: born").check()
    dashboard.click_button("Save")
    expect(page.get_by_role("alert")).to_contain_text("'a'")
    assert_accessible(page)
    page.get_by_label("Different values never match: born").uncheck()
    dashboard.click_button("Save")
    dashboard.expect_text("Saved.")
    assert project.get()["column_overrides"] == {"name": "ignore"}

    dashboard.run_steps_and_poll()
    dashboard.open_tab("Duplicates")
    dashboard.expect_text("1 duplicate found")
    expect(page.get_by_role("columnheader", name="name")).to_contain_text("Ignored")
    page.get_by_label("Search records").fill("Zhamg")
    expect(page.locator("mark")).to_have_text("Zhang")
    page.get_by_role("link", name="Entity").click()
    dashboard.click_button("Erase")
    dashboard.submit_dialog("Erase")
    assert [record["id"] for record in project.list_items("records")] == ["a", "b"]
