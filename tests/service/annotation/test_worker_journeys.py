"""A colleague's and the owner's whole job, in Chromium."""

import re

from playwright.sync_api import expect

from tests.service.annotation.test_answering import start_team_project
from tests.service.annotation.test_answering_browser import (
    DRAFTS_URL,
    begin_task,
    expect_current_pair,
)
from tests.service.providers.test_prolific import open_session, start_project, start_prolific_harness
from tests.support.pages import (
    DESKTOP,
    PHONE,
    assert_accessible,
    assert_no_horizontal_scroll,
    open_monitored_page,
)


def check_screen(page):
    for viewport in (PHONE, DESKTOP):
        page.set_viewport_size(viewport)
        for frame in page.frames:
            assert_no_horizontal_scroll(frame)
    for frame in page.frames:
        assert_accessible(frame)


def press_and_save(page, key, url=DRAFTS_URL):
    with page.expect_response(url):
        page.keyboard.press(key)


def test_a_colleague_hands_in_part_of_a_task_corrects_an_answer_and_signs_out(
    sqlite_harness, browser, example
):
    options = {"name": "Suppliers", "question": "Are these the same business?", "reward": "0.50"}
    project, ann = start_team_project(
        sqlite_harness, example.records, strategy="auto", pairs_per_hit=10, **options
    )
    with open_monitored_page(browser, sqlite_harness.url) as page:
        frame = begin_task(page, ann)
        expect(frame.get_by_text("Answering as Ann")).to_be_in_viewport()
        for key in "sd":
            press_and_save(page, key)
        expect_current_pair(page, "3 of")
        check_screen(page)
        frame.get_by_role("button", name="Hand in and stop").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Your tasks")
        sqlite_harness.advance_and_run()
        page.reload()
        expect(page.get_by_text("$0.10")).to_be_visible()
        check_screen(page)

        page.get_by_role("link", name="Your answers").click()
        newest = page.get_by_role("article").first
        expect(newest.get_by_role("button", name="Different")).to_have_attribute("aria-pressed", "true")
        newest.get_by_role("button", name="Same").click()
        expect(newest.get_by_role("status")).to_contain_text("Saved")
        check_screen(page)
        assert [row["answer"] for row in project.download_csv("answers")] == ["1", "1"]

        page.get_by_role("link", name="Back").click()
        project.post("stop")
        sqlite_harness.run_until_state(project)
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("main")).to_contain_text("This project has finished")
        expect(page.get_by_role("main")).not_to_contain_text("by itself")
        check_screen(page)
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", name="You are signed out", exact=True)).to_be_visible()
        check_screen(page)


def test_a_colleague_is_told_when_time_runs_out_and_when_no_task_will_come(sqlite_harness, browser):
    project, ann = start_team_project(sqlite_harness)
    with open_monitored_page(browser, sqlite_harness.url) as page:
        page.clock.install()
        begin_task(page, ann)
        press_and_save(page, "d")
        seconds_left = int(page.get_by_role("main").get_attribute("data-seconds-left")) + 1
        page.clock.fast_forward(1000 * seconds_left)
        expect(page.get_by_role("alert")).to_contain_text("The answers that you gave were handed in.")
        expect(page.locator("iframe")).to_be_hidden()
        check_screen(page)
        sqlite_harness.advance_and_run(seconds_left)
        assert project.get()["answers"] == 1

        project.patch(f"/workers/{ann['id']}", status="blocked")
        sqlite_harness.advance_and_run()
        page.get_by_role("button", name="Take the next task").click()
        expect(page.get_by_role("heading", name="No more tasks", exact=True)).to_be_visible()
        expect(page.get_by_role("main")).to_contain_text("This project is giving you no more tasks.")
        project.patch(f"/workers/{ann['id']}", status="revoked")
        sqlite_harness.advance_and_run()
        page.reload()
        expect(page.get_by_role("main")).to_contain_text("You no longer have access")
        sqlite_harness.api.call("DELETE", project.path)
        sqlite_harness.advance_and_run()
        page.get_by_role("link", name="Your tasks").click()
        expect(page.get_by_role("main")).to_contain_text("This project has been deleted.")
        check_screen(page)


def test_the_owner_answers_on_a_draft_and_is_led_back_to_the_result(sqlite_harness, browser, example):
    project = sqlite_harness.api.create_project(example.records[:2], strategy="random")
    answers_url = re.compile("/answer/owner/")
    with open_monitored_page(browser, sqlite_harness.url) as page:
        page.goto(sqlite_harness.url + project.post("answering-session")["url"])
        sqlite_harness.run_due_steps()
        expect(page.get_by_role("table")).to_be_visible()
        check_screen(page)
        press_and_save(page, "s", answers_url)
        expect(page.locator("#count")).to_contain_text("1 answer by you")
        sqlite_harness.advance_and_run()
        expect(page.get_by_role("button", name="See the result")).to_be_visible()
        expect(page.locator("#count")).to_contain_text("1 answer by you · 1 duplicate in 2 records")
        check_screen(page)
        with page.expect_request(f"{sqlite_harness.url}/projects/{project.id}/duplicates"):
            page.get_by_role("button", name="See the result").click()


def test_a_paid_session_is_submitted_before_its_time_runs_out(tmp_path, browser, example):
    with start_prolific_harness(f"sqlite:///{tmp_path}/perc.db", tmp_path) as harness:
        project = start_project(harness, example)
        with open_monitored_page(browser, harness.url, harness.settings.prolific_url) as page:
            page.clock.install()
            page.goto(open_session(harness, "pat")[1])
            expect(page.get_by_text("Only submitted work is paid")).to_be_visible()
            press_and_save(page, "d")
            page.clock.fast_forward(1000 * (harness.get_provider(project).seconds_allowed - 10))
            expect(page.get_by_role("heading", name="Submission received", exact=True)).to_be_visible()
        harness.advance_and_run()
        assert project.get()["answers"] == 1
