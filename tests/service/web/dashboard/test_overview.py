"""The Overview tab and the project controls."""

import re
from itertools import combinations

from playwright.sync_api import expect

from tests.service.web.dashboard.driver import group_ids_by_entity, start_project
from tests.support.pages import assert_accessible

GET_POSITIONS = "dots => dots.map((dot) => [dot.__data__.id, [dot.cx.baseVal.value, dot.cy.baseVal.value]])"
GET_BOXES = "labels => labels.map((label) => label.getBoundingClientRect().toJSON())"


def test_updates_preserve_keyboard_focus_and_layout(dashboard, page, shared_harness, example):
    project = start_project(shared_harness, example.records, budget="0.40", reward="0.20", pairs_per_hit=3)
    worker = project.post("workers", name="Ann")
    dashboard.open_project(project)

    def submit_hit(expected_answer_count):
        shared_harness.answer_hit(project, worker, example.truth)
        shared_harness.advance_and_run()
        dashboard.run_steps_and_poll()
        expect(page.locator(".caption")).to_contain_text(f"{expected_answer_count} answers")

    dashboard.focus_by_keyboard(dashboard.get_button("Pause"))
    page.keyboard.press("Enter")
    dashboard.expect_text("Paused by the owner.")
    page.keyboard.press("Enter")
    expect(dashboard.get_button("Pause")).to_be_focused()
    shared_harness.advance_and_run()

    # A round that changes no entity must move neither the focus nor any dot.
    dashboard.focus_by_keyboard(page.locator(".list li button").first)
    focused_element = page.evaluate_handle("document.activeElement")
    positions = page.locator(".dots circle").evaluate_all(GET_POSITIONS)
    largest_entity = max(group_ids_by_entity(project.download_csv("clusters")), key=len)
    project.post("overrides", kind="merge", records=sorted(largest_entity))
    dashboard.run_steps_and_poll()
    expect(page.locator(".caption")).to_contain_text("Round 1 of 1")
    assert dict(page.locator(".dots circle").evaluate_all(GET_POSITIONS)) == dict(positions)
    assert focused_element.evaluate("control => control === document.activeElement")

    page.keyboard.press("Enter")
    dashboard.focus_by_keyboard(dashboard.get_dialog().get_by_role("checkbox").first)
    page.keyboard.press("Space")
    submit_hit(3)
    expect(page.locator("dialog :checked")).to_be_focused()
    page.keyboard.press("Escape")

    submit_hit(6)
    shared_harness.run_until_state(project)
    dashboard.run_steps_and_poll()
    dashboard.focus_by_keyboard(dashboard.get_button("Raise the limit"), "Shift+Tab")
    page.keyboard.press("Enter")
    page.keyboard.press("Control+a")
    page.keyboard.type("1.00\n")
    expect(page.get_by_label("Figures")).to_contain_text("$0.40 of $1.00")
    expect(dashboard.get_button("Pause")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)

    dashboard.focus_by_keyboard(dashboard.get_link("Workers"))
    page.keyboard.press("Enter")
    dashboard.focus_by_keyboard(dashboard.get_button("Manage Ann"))
    page.keyboard.press("Enter")
    dashboard.focus_by_keyboard(page.get_by_label("Access"))
    for key in ("B", "Tab", "Space"):
        page.keyboard.press(key)
    dashboard.focus_by_keyboard(dashboard.get_button("Save"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("row").filter(has_text="Ann")).to_contain_text(re.compile("Blocked.*Left out"))
    expect(dashboard.get_button("Manage Ann")).to_be_focused()
    assert_accessible(page)


def test_graph_labels_are_legible_and_entity_urls_open(dashboard, page, team_project):
    entity = team_project.get("/graph/entities")["items"][0]["entity"]
    dashboard.open_project(team_project, f"overview?entity={entity}")
    expect(page.get_by_role("dialog", name=f"Entity {entity}")).to_contain_text("Weakest link")
    page.keyboard.press("Escape")

    expect(page.locator(".labels text").nth(5)).to_be_visible()
    boxes = page.locator(".labels text").evaluate_all(GET_BOXES)
    assert min(box["height"] for box in boxes) >= 12
    for first, second in combinations(boxes, 2):
        overlap_width = min(first["right"], second["right"]) - max(first["left"], second["left"])
        overlap_height = min(first["bottom"], second["bottom"]) - max(first["top"], second["top"])
        assert min(overlap_width, overlap_height) < 4
