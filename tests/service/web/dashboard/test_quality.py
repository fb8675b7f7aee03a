"""The Quality and Compare tabs."""

from playwright.sync_api import expect

from tests.support.pages import assert_accessible


def test_audit_and_forecast_show_the_api_figures(dashboard, page, shared_harness, simulated_project):
    project = simulated_project
    project.patch(max_answers=200)
    dashboard.open_project(project, "quality")
    dashboard.click_button("New audit")
    dashboard.get_dialog().get_by_label("Answers", exact=True).fill("24")
    dashboard.submit_dialog("Start audit")
    shared_harness.run_until_state(project)
    dashboard.run_steps_and_poll()
    f1 = project.list_items("audits")[0]["quality"]["f1"]
    expect(page.locator(".estimate").last).to_contain_text(f"{f1['low']:.3f} to {f1['high']:.3f}")
    dashboard.click_button("Forecast")
    dashboard.expect_text(project.get("/forecast")["basis"])
    assert_accessible(page)


def test_comparison_validates_and_keeps_its_options(dashboard, page, shared_harness, example):
    project = shared_harness.api.create_project(example.records, example.truth, crowd="team")
    project.post("start")
    dashboard.open_project(project, "compare")
    for checkbox in page.get_by_role("checkbox").all():
        checkbox.uncheck()
    dashboard.click_button("Compare")
    dashboard.expect_text("Choose at least one strategy.")
    for name in ("PERC", "Random"):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_label("Answers for each").fill("100")
    dashboard.click_button("Compare")
    dashboard.expect_text("Running PERC")
    dashboard.run_steps_and_poll()

    page.reload()
    expect(page.locator(".chart path")).to_have_count(2)
    assert len({line.get_attribute("stroke-dasharray") for line in page.locator(".chart path").all()}) == 2
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)
    expect(page.get_by_label("Answers for each")).to_have_value("100")
    assert_accessible(page)
