"""The notices above the tabs."""

from playwright.sync_api import expect
from sqlalchemy import update

from service.models import EmbeddingRun, Round
from tests.support.pages import assert_accessible


def test_photo_target_and_recluster_notices_lead_to_their_actions(
    dashboard, page, shared_harness, team_project
):
    project = team_project
    project.patch(target_f1=0.999)
    shared_harness.advance_and_run()
    photo_counts = {"project_id": project.id, "image_count": 40, "embedded_count": 9, "failed_count": 1}
    with shared_harness.context.write() as session:
        session.merge(EmbeddingRun(is_pending=True, **photo_counts))
        session.execute(update(Round).filter_by(project_id=project.id).values(engine_version=0))
    dashboard.open_project(project, "duplicates")
    dashboard.expect_text("Analysing photos: 10 of 40.")
    dashboard.expect_text("No audit can show an F1 above 0.99. Lower the target.")
    assert_accessible(page)

    with shared_harness.context.write() as session:
        session.merge(EmbeddingRun(is_pending=False, **photo_counts))
    dashboard.poll_now()
    dashboard.expect_text("1 photo is damaged or too large")
    dashboard.click_button("Recluster")
    expect(dashboard.get_link("Review")).to_have_attribute("aria-current", "page")
    dashboard.run_steps_and_poll()
    assert not project.get()["engine_outdated"]

    dashboard.open_tab("Duplicates")
    dashboard.get_link("See the target").click()
    page.get_by_label("Target F1").fill("0.9")
    dashboard.click_button("Save")
    expect(page.get_by_text("No audit can show")).to_have_count(0)
    assert project.get()["target_f1"] == 0.9


def test_a_large_file_is_imported_in_the_background(dashboard, page, shared_harness, example):
    page.add_init_script("Object.defineProperty(File.prototype, 'size', { value: 2 ** 25 })")
    project = shared_harness.api.create_project()
    dashboard.open_project(project)
    dashboard.choose_file(example.records, "large.csv")
    dashboard.expect_text("The file has 40 records.")
    dashboard.click_button("Find duplicates")
    dashboard.expect_text("Importing large.csv.")
    assert project.get()["records"] == 0
    shared_harness.run_due_steps()
    dashboard.expect_text("Looking for duplicates")

    def add_progress(route):
        progress = {"stage": "Comparing records", "fraction": 0.4, "seconds_left": 185}
        route.fulfill(json=project.get() | {"progress": progress})

    page.route(f"**/api/v1{project.path}", add_progress)
    dashboard.expect_text("Comparing records: 40%, about 3 minutes left.")
    page.unroute_all(behavior="wait")
    shared_harness.run_until_state(project)

    dashboard.open_tab("Data")
    dashboard.click_button("Add records")
    dashboard.choose_file([{"id": "new", "unknown": "x"}], "other.csv")
    dashboard.expect_text("The file has 1 record")
    dashboard.submit_dialog("Upload")
    shared_harness.run_due_steps()
    dashboard.expect_text("other.csv was not imported. The file shares no column")
    assert_accessible(page)
