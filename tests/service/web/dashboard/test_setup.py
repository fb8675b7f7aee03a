"""The steps from a new project to its result."""

import re

import pytest
from playwright.sync_api import expect

from tests.service.annotation.test_answering_browser import begin_task, expect_current_pair
from tests.service.web.dashboard.driver import group_ids_by_entity
from tests.support.client import RemoteProject
from tests.support.pages import assert_accessible, open_monitored_page

# The names share no letters, so only answers can match them.
ENTITY_BY_NAME = {"Bob": 1, "William": 2, "Peggy": 3, "Richard": 1, "Ted": 2, "Sue": 3}
RECORDS = [{"id": f"r{n}", "name": name, "salary": f"secret-{n}"} for n, name in enumerate(ENTITY_BY_NAME)]


def answer_one_task(worker_page, link):
    frame = begin_task(worker_page, {"link": link})
    pair_count = int(frame.locator("#count").inner_text().split()[-1])
    worker_page.get_by_label("Stop after this one").check()
    for pair_number in range(1, pair_count + 1):
        left, right = frame.get_by_role("cell").all_inner_texts()
        verdict = "Same" if ENTITY_BY_NAME[left] == ENTITY_BY_NAME[right] else "Different"
        frame.get_by_role("button", name=verdict).click()
        if pair_number < pair_count:
            expect_current_pair(worker_page, f"{pair_number + 1} of")
    worker_page.keyboard.press("Space")
    expect(worker_page.get_by_role("heading", level=1)).to_have_text("Your tasks")


@pytest.mark.expected_statuses(422)
def test_team_project_runs_from_upload_to_download(dashboard, page, shared_harness, browser):
    page.goto(shared_harness.url)
    dashboard.click_button("New project")
    page.keyboard.type("Customers\n")
    page.wait_for_url("**/projects/*")
    dashboard.choose_file(b"id,name\na,x\na,y\n")
    expect(page.locator(".notice:visible")).to_contain_text("line 3")
    dashboard.choose_file(RECORDS)
    dashboard.expect_text("The file has 6 records.")
    assert_accessible(page)
    dashboard.click_button("Upload and set up")
    dashboard.click_button("Continue")
    page.get_by_label("Type of salary").select_option("ignore")
    dashboard.click_button("Continue")

    page.get_by_label("Question").fill("One person?")
    page.get_by_label("salary").uncheck()
    preview = page.frame_locator("iframe").get_by_role("main")
    expect(preview).to_contain_text("One person?")
    expect(preview).not_to_contain_text(re.compile("secret|is paid"))
    dashboard.click_button("Continue")
    page.get_by_role("radio", name="Your team").check()
    page.get_by_label("Currency").fill("EUR")
    page.get_by_role("textbox", name="Reward").fill("0.50")
    page.get_by_role("textbox", name="Budget").fill("0.10")
    page.keyboard.press("Tab")
    dashboard.expect_text("The budget does not cover one task of €0.50.")
    page.get_by_role("textbox", name="Budget").fill("20")
    page.get_by_label("Pairs in a task").fill("15")
    page.get_by_text("More options").click()
    page.get_by_label("Strategy").select_option("random")
    page.get_by_label("Answers on one pair").fill("3")
    assert_accessible(page)
    dashboard.click_button("Continue")
    expect(dashboard.get_button("Start project")).to_be_visible()
    expect(page.locator(".quote")).to_contain_text("Up to €20.00")
    dashboard.click_button("Start project")

    dashboard.expect_text("Nobody can answer yet.")
    project = RemoteProject(shared_harness.api, page.url.split("/")[4])
    dashboard.click_button("Go to workers")
    links = []
    for name in ("Ann", "Ben", "Cy"):
        page.get_by_label("Name of the person").fill(name)
        page.keyboard.press("Enter")
        links.append(page.get_by_label("Invitation link").input_value())
        page.keyboard.press("Escape")
    dashboard.open_tab("Overview")

    dashboard.run_steps_and_poll()
    with open_monitored_page(browser, shared_harness.url) as worker_page:
        answer_one_task(worker_page, links[0])
    truth = {record["id"]: ENTITY_BY_NAME[record["name"]] for record in RECORDS}
    assert (
        shared_harness.answer_until_finished(project, [{"link": link} for link in links], truth)["answers"]
        == 45
    )
    status = shared_harness.run_until_state(project)
    dashboard.run_steps_and_poll()
    dashboard.expect_text("The project has finished.")
    expect(page.get_by_label("Figures")).to_contain_text(f"€{status['budget']['spent']} of €20.00")
    expect(page.locator(".hulls circle")).to_have_count(3)
    expect(page.locator(".edges .line")).to_have_count(3)
    assert_accessible(page)

    page.get_by_role("slider").press("Home")
    expect(page.locator(".caption")).to_contain_text("0 answers · €0.00 · 6 entities")
    expect(page.locator(".hulls circle, .edges .line")).to_have_count(0)
    expect(page.locator(".questions .line")).to_have_count(len(project.download_csv("questions", round=0)))
    assert len(group_ids_by_entity(dashboard.download_csv(dashboard.get_link("Download entities")))) == 6
    assert (
        dashboard.download_file(dashboard.get_link("Download entities")).suggested_filename
        == "clusters-round-0.csv"
    )
    page.get_by_label("Next questions").uncheck()
    expect(page.locator(".questions .line")).to_have_count(0)

    result = dashboard.download_csv(dashboard.get_link("Download result"))
    assert group_ids_by_entity(result) == {frozenset((f"r{n}", f"r{n + 3}")) for n in range(3)}
    dashboard.open_tab("Workers")
    expect(page.get_by_role("row").filter(has_text="Ben").get_by_role("cell").nth(1)).to_have_text("15")


def test_steps_report_missing_columns_and_missing_truth(dashboard, page, shared_harness):
    project = shared_harness.api.create_project(RECORDS, crowd="team")
    dashboard.open_project(project, "task")
    for column in ("name", "salary"):
        page.get_by_label(column, exact=True).uncheck()
    dashboard.expect_text("Choose at least one column")
    dashboard.click_button("Continue")
    dashboard.submit_dialog("Keep editing")
    page.get_by_label("name", exact=True).check()
    dashboard.click_button("Continue")

    page.get_by_role("radio", name="Rehearsal").check()
    dashboard.expect_text("It is missing for 6 records.")
    assert project.get()["shown_columns"] == ["name"]
    dashboard.click_button("Upload ground truth")
    dashboard.choose_file([{"id": row["id"], "entity": ENTITY_BY_NAME[row["name"]]} for row in RECORDS])
    dashboard.submit_dialog("Upload")
    expect(page.get_by_text("It is missing for")).to_be_hidden()
