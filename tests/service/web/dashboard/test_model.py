"""Setting up a language model, against a local endpoint."""

from playwright.sync_api import expect

from tests.service.web.dashboard.driver import open_dashboard, start_project
from tests.support.harness import start_harness
from tests.support.language_model import parse_records, serve_model
from tests.support.pages import assert_accessible


def test_model_is_asked_only_after_the_cost_is_confirmed(browser, tmp_path, example):
    with (
        serve_model() as server,
        start_harness(f"sqlite:///{tmp_path}/perc.db", tmp_path, model_url=server.url) as harness,
        open_dashboard(browser, harness) as dashboard,
    ):
        page = dashboard.page
        server.reason = "<b>The names</b> differ."
        project = start_project(harness, example.records, crowd="none")
        dashboard.open_project(project)
        page.get_by_role("button", name="Ask a model").click()
        inputs = {"Model name": "small", "Answer limit": "5", "Input price": "2.5", "Output price": "10"}
        for label, value in (inputs | {"Budget": "3"}).items():
            page.get_by_label(label).fill(value)
        page.get_by_role("checkbox", name="phone").uncheck()
        assert_accessible(page)
        dashboard.submit_dialog("See the cost")
        expect(page.locator(".quote")).to_contain_text("For up to 5 answers from small.")
        dashboard.expect_text("Starting sends these columns to 127.0.0.1")
        harness.advance_and_run()
        assert not server.requests

        dashboard.click_button("Start project")
        expect(dashboard.get_link("Duplicates")).to_be_visible()
        status = harness.run_until_state(project)
        dashboard.poll_now()
        dashboard.expect_text(f"small has given {status['model_status']['answers']} answer")
        sent_records = [record for _, body in server.requests for record in parse_records(body)]
        assert sent_records
        assert not any("phone" in record for record in sent_records)
        dashboard.open_tab("Overview")
        dashboard.click_button("Answers")
        page.locator(".list li button").filter(has_text="small").first.click()
        dashboard.expect_text(server.reason)
