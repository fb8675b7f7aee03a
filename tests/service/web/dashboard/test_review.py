"""Decisions, and the Review tab."""

import pytest
from playwright.sync_api import expect

from tests.support.pages import assert_accessible


@pytest.mark.expected_statuses(409)
def test_decisions_apply_conflict_and_undo(dashboard, page, simulated_project):
    project = simulated_project
    largest_entity = project.get("/graph/entities")["items"][0]["entity"]
    first_id, second_id = (r["id"] for r in project.get("/graph/records", entity=largest_entity)["items"][:2])
    dashboard.open_project(project)
    page.locator(f".list [data-key='{largest_entity}'] button").click()
    page.get_by_label(f"Select {first_id}", exact=True).check()
    dashboard.click_button("Split off")
    dashboard.submit_dialog("Split off")
    dashboard.expect_text("The result is being updated")
    dashboard.run_steps_and_poll()
    dashboard.expect_text("The project has finished.")
    clusters = project.get_clusters()
    assert clusters[first_id] != clusters[second_id]

    page.get_by_label("Search records").fill(second_id)
    expect(page.locator(".scope")).to_be_visible()
    page.locator(f".list [data-key='{clusters[second_id]}'] button").click()
    dashboard.click_button("Merge with…")
    page.keyboard.type(first_id)
    page.locator(f"dialog [data-key='{clusters[first_id]}'] button").click()
    dashboard.expect_text("Different, by your decision")
    dashboard.click_button("Merge")
    page.keyboard.press("Enter")
    expect(dashboard.get_dialog().get_by_role("alert")).to_contain_text("contradicts earlier decisions")

    dashboard.open_project(project, "review")
    dashboard.click_button("Undo")
    dashboard.expect_text("Undone")
    assert_accessible(page)
    page.get_by_label("Merges and splits").get_by_role("link").first.click()
    expect(dashboard.get_dialog().get_by_role("table")).to_be_visible()


def test_queue_is_worked_to_empty_by_keyboard(dashboard, page, team_project):
    project = team_project
    queue = page.get_by_role("region", name="Review queue")

    def press_and_wait(key):
        page.keyboard.press(key)
        expect(queue.locator("[aria-busy]")).to_have_count(0)

    first_item, second_item = project.get("/review")["items"][:2]
    dashboard.open_project(project, "review")
    shown_entity = queue.get_by_role("link").first
    expect(shown_entity).to_have_text(f"Entity {first_item['entity']}")
    assert_accessible(page)
    press_and_wait("s")
    assert len(project.list_items("overrides")) == 1
    press_and_wait("u")
    dashboard.expect_text("Undoing")
    dashboard.run_steps_and_poll()
    expect(shown_entity).to_have_text(f"Entity {first_item['entity']}")
    assert project.list_items("overrides")[0]["undone_at"]
    press_and_wait("n")
    expect(shown_entity).to_have_text(f"Entity {second_item['entity']}")

    for _ in range(project.get()["records"]):
        if not queue.get_by_role("table").count():
            break
        press_and_wait("s")
    if project.get("/review")["total"]:
        press_and_wait("r")
        press_and_wait("s")
    dashboard.expect_text("Nothing left to review")
    assert project.get("/review")["total"] == 0
