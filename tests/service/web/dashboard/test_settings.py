"""The Settings tab: forms follow the server and guard unsaved input."""

import pytest
from playwright.sync_api import expect


@pytest.mark.expected_statuses(409)
def test_form_merges_changes_made_elsewhere(dashboard, page, team_project):
    project = team_project
    columns = project.get()["columns"]
    dashboard.open_project(project, "settings")
    budget_input = page.get_by_role("textbox", name="Budget")
    page.get_by_role("checkbox", name=columns[0], exact=True).uncheck()

    project.patch(budget="50.00", shown_columns=columns[:-1])
    dashboard.poll_now()
    expect(budget_input).to_have_value("50.00")
    dashboard.click_button("Save")
    dashboard.expect_text("Saved.")
    assert project.get()["shown_columns"] == columns[1:-1]

    budget_input.fill("20")
    project.patch(budget="5.00")
    dashboard.click_button("Save")
    dashboard.expect_text("This was changed elsewhere to “5.00”.")
    assert project.get()["budget"]["total"] == "5.00"
    dashboard.click_button("Save")
    expect(budget_input).to_have_value("20.00")
    assert project.get()["budget"]["total"] == "20.00"

    def change_budget_first(route):
        if route.request.method == "PATCH":
            project.patch(budget="7.00")
        route.fallback()

    # This change lands after the form's own check, so only the server can detect it.
    budget_input.fill("30")
    page.route(f"**/api/v1{project.path}", change_budget_first)
    with page.expect_response(lambda response: response.status == 409):
        dashboard.click_button("Save")
    dashboard.expect_text("This was changed elsewhere to “7.00”.")
    assert project.get()["budget"]["total"] == "7.00"
    page.unroute_all()
    dashboard.click_button("Save")
    expect(budget_input).to_have_value("30.00")


def test_leaving_asks_about_unsaved_input(dashboard, page, team_project):
    dashboard.open_project(team_project, "workers")
    dashboard.open_tab("Settings")
    instructions = page.get_by_role("textbox", name="Instructions")
    instructions.fill("Branches differ.")

    with page.expect_event("dialog") as unload_prompt:
        page.evaluate("setTimeout(() => location.reload())")
    unload_prompt.value.dismiss()
    page.go_back()
    dashboard.submit_dialog("Keep editing")
    expect(instructions).to_have_value("Branches differ.")
    assert page.url.endswith("/settings")

    dashboard.get_link("Workers").click()
    dashboard.submit_dialog("Save changes")
    expect(dashboard.get_link("Workers")).to_have_attribute("aria-current", "page")
    dashboard.open_tab("Settings")
    instructions.fill("A draft.")
    dashboard.get_link("Workers").click()
    dashboard.submit_dialog("Discard")
    expect(dashboard.get_link("Workers")).to_have_attribute("aria-current", "page")
    assert team_project.get()["instructions"] == "Branches differ."
