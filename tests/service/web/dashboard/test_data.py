"""The Data tab: uploads and downloads."""

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.service.web.dashboard.driver import start_project
from tests.support.pages import assert_accessible


def read_sheet(download):
    with download.path().open("rb") as file:
        return [[str(cell or "") for cell in row] for row in openpyxl.load_workbook(file).active.values]


def test_appended_records_and_answers_reach_the_merged_download(dashboard, page, team_project, example):
    project = team_project
    dashboard.open_project(project, "data")
    dashboard.click_button("Add records")
    dashboard.choose_file([{"id": "new", "Company": "Zyx Quarry", "CITY": "Leeds"}])
    page.get_by_label("Column for Company").select_option("name")
    dashboard.submit_dialog("Upload")
    dashboard.click_button("Add records")
    dashboard.choose_file([{"name": "Quill Press", "city": "York"}])
    dashboard.expect_text("every row is added as a new record")
    dashboard.submit_dialog("Upload")
    assert project.get()["records"] == len(example.records) + 2
    dashboard.click_button("Upload answers")
    dashboard.choose_file(
        [{"left": "new", "right": example.records[0]["id"], "worker": "Dee", "answer": "0"}]
    )
    dashboard.submit_dialog("Upload")
    dashboard.expect_text("Imported 1 answer from 1 person.")
    dashboard.run_steps_and_poll()

    dashboard.click_button("Download merged rows")
    name_rule = dashboard.get_dialog().get_by_label("name", exact=True)
    name_rule.select_option("newest")
    expect(page.get_by_label("Newest by the date in")).to_have_value("")
    name_rule.select_option("longest")
    merged = dashboard.download_csv(dashboard.get_dialog().get_by_role("button", name="Download"))
    assert merged == project.download_csv("merged", rules='{"name": "longest"}')
    assert merged != project.download_csv("merged")
    assert [(row["name"], row["city"]) for row in merged if row["ids"] == "new"] == [("Zyx Quarry", "Leeds")]
    page.reload()
    dashboard.click_button("Download merged rows")
    expect(name_rule).to_have_value("longest")
    page.get_by_label("Format").select_option("xlsx")
    workbook = dashboard.download_file(dashboard.get_dialog().get_by_role("button", name="Download"))
    assert read_sheet(workbook) == [list(merged[0]), *(list(row.values()) for row in merged)]
    assert read_sheet(dashboard.download_file(dashboard.get_link("Answers as Excel")))[1].count("Dee") == 2


@pytest.mark.expected_statuses(422)
def test_preview_keeps_the_mapping_and_shows_the_changes(dashboard, page, shared_harness):
    stored_rows = [
        {"id": "1", "name": "Café Nord", "city": "Lyon"},
        {"id": "2", "name": "Ost", "city": "Bonn"},
    ]
    project = start_project(shared_harness, stored_rows, crowd="none")
    dashboard.open_project(project, "data")
    dashboard.click_button("Add records")
    lines = ["# exported on Monday", "Nr,Firma,city", "1,Café Nord,Lyon", "2,Ost,Köln", "3,Süd,Graz"]
    dashboard.choose_file("\n".join(lines).encode("cp1252"))
    expect(page.locator(".upload-preview .notice")).to_be_visible()
    page.get_by_label("Encoding").select_option("cp1252")
    expect(page.get_by_label("The file’s first rows")).to_contain_text("Süd")
    expect(page.get_by_label("Skipped lines")).to_contain_text("exported on Monday")
    page.get_by_label("Column for Firma").select_option("name")

    page.get_by_label("Id column").fill("Nr")
    page.keyboard.press("Enter")
    dashboard.expect_text("1 new, 1 changed, 1 unchanged")
    expect(page.get_by_label("Column for Firma")).to_have_value("name")
    assert project.get()["records"] == 2
    assert_accessible(page)
    # This click blurs an edited input, which reloads the preview. It must still upload.
    page.get_by_label("Header row").fill("2")
    dashboard.submit_dialog("Upload")
    assert [list(record["fields"].values()) for record in project.list_items("records")] == [
        ["Café Nord", "Lyon"],
        ["Ost", "Köln"],
        ["Süd", "Graz"],
    ]

    dashboard.click_button("Edit the unnamed table")
    dashboard.get_dialog().get_by_label("Name").fill("shops")
    dashboard.submit_dialog("Save")
    dashboard.click_button("Erase shops")
    dashboard.submit_dialog("Erase")
    assert project.list_items("records") == []


@pytest.mark.expected_statuses(422)
def test_lookup_finds_a_stored_record_and_the_matcher_is_reused(dashboard, page, team_project, example):
    record = example.records[0]
    dashboard.open_project(team_project, "data")
    for column in ("name", "address", "phone"):
        page.get_by_role("textbox", name=column).fill(record[column])
    dashboard.click_button("Look up")
    first_match = page.get_by_role("group", name="Matches").get_by_role("link").first
    expect(first_match).to_have_text(f"Entity {team_project.get_clusters()[record['id']]}")
    expect(page.get_by_role("group", name="Matches")).not_to_contain_text("under 1%")

    matcher = dashboard.download_file(dashboard.get_button("Download matcher")).path().read_bytes()
    dashboard.click_button("Upload matcher")
    dashboard.choose_file(b"id,name")
    dashboard.click_button("Upload")
    expect(page.get_by_role("alert").last).to_contain_text("not exported by PERC")
    dashboard.choose_file(matcher, "matcher.json")
    dashboard.submit_dialog("Upload")
    assert team_project.get()["has_matcher"]
    dashboard.click_button("Remove the matcher")
    dashboard.expect_text("What another project learned")
    assert not team_project.get()["has_matcher"]
