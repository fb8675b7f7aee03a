"""Signing in and out, tokens, outages and deleted projects."""

from playwright.sync_api import expect

from tests.service.web.dashboard.driver import DashboardDriver
from tests.support.pages import assert_accessible, open_monitored_page


def sign_in(page, token):
    page.get_by_label("API token").fill(token)
    page.keyboard.press("Enter")


def test_outage_deleted_project_and_revoked_token(sqlite_harness, browser):
    project = sqlite_harness.api.create_project(crowd="team")
    with open_monitored_page(browser, sqlite_harness.url, refusals=[401, 404, 502]) as page:
        dashboard = DashboardDriver(page, sqlite_harness)
        page.goto(sqlite_harness.url + project.path)
        sign_in(page, "wrong")
        expect(page.get_by_role("alert")).to_contain_text("That token is wrong")
        sign_in(page, sqlite_harness.api.token)
        expect(page.get_by_role("heading", name="Test")).to_be_visible()
        page.route("**/api/**", lambda route: route.fulfill(status=502, body="Bad gateway"))
        dashboard.poll_now()
        dashboard.expect_text("The service is not answering.")
        page.unroute("**/api/**")
        dashboard.poll_now()
        expect(page.get_by_text("The service is not answering.")).to_be_hidden()
        dashboard.click_button("Delete draft")
        dashboard.click_button("Delete")
        dashboard.expect_text("No projects yet")
        page.goto(f"{sqlite_harness.url}/no-such-page")
        expect(page.get_by_role("heading")).to_have_text("Page not found")
        page.goto(sqlite_harness.url + project.path)
        dashboard.expect_text("This project was deleted.")

        dashboard.get_link("API").click()
        dashboard.click_button("New token")
        page.keyboard.type("Lookup")
        page.get_by_label("Read-only").check()
        dashboard.click_button("Create")
        expect(page.get_by_label("Token", exact=True)).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_role("row").filter(has_text="Lookup")).to_contain_text("Read-only")
        dashboard.click_button("New token")
        page.keyboard.type("Laptop\n")
        token = page.get_by_label("Token", exact=True).input_value()
        page.keyboard.press("Escape")
        page.request.post(
            f"{sqlite_harness.url}/sign-out", headers={"Origin": sqlite_harness.url}
        )  # another tab
        dashboard.click_button("Sign out")
        expect(page.get_by_label("API token")).to_be_visible()
        assert_accessible(page)
        sign_in(page, token)
        dashboard.get_link("API").click()
        page.get_by_role("row").filter(has_text="Laptop").get_by_role("button").click()
        dashboard.get_dialog().get_by_role("button", name="Revoke").click()
        expect(page.get_by_role("heading", name="Sign in to PERC")).to_be_visible()
