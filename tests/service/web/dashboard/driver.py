"""A page object for the dashboard."""

import csv
import io
from collections import defaultdict
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.client import encode_csv
from tests.support.pages import open_monitored_page

MAX_TAB_PRESSES = 80


class DashboardDriver:
    def __init__(self, page, harness):
        self.page, self.harness = page, harness

    def open_project(self, project, tab=""):
        self.page.goto(f"{self.harness.url}{project.path}/{tab}".rstrip("/"))
        expect(self.page.get_by_role("heading", level=1)).not_to_be_empty()
        self.wait_until_loaded()

    def open_tab(self, name):
        link = self.get_link(name)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        self.wait_until_loaded()

    def wait_until_loaded(self):
        expect(self.page.locator(".loading:visible")).to_have_count(0)

    def get_dialog(self):
        return self.page.get_by_role("dialog").last

    def get_button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def get_link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def click_button(self, name):
        self.get_button(name).click()

    def expect_text(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def choose_file(self, content, name="upload.csv"):
        """Select a file whose `content` is bytes, or rows to encode as CSV."""
        buffer = content if isinstance(content, bytes) else encode_csv(content)
        file = {"name": name, "mimeType": "text/plain", "buffer": buffer}
        self.page.locator("[type=file]").last.set_input_files(file)

    def submit_dialog(self, label):
        self.get_dialog().get_by_role("button", name=label, exact=True).click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def download_file(self, control):
        with self.page.expect_download() as download:
            control.click()
        return download.value

    def download_csv(self, control):
        return list(csv.DictReader(io.StringIO(self.download_file(control).path().read_text())))

    def poll_now(self):
        """Trigger a poll without waiting for its timer."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def run_steps_and_poll(self):
        self.harness.advance_and_run(2)
        self.poll_now()

    def focus_by_keyboard(self, control, key="Tab"):
        expect(control).to_be_visible()
        for _ in range(MAX_TAB_PRESSES):
            if control.evaluate("control => control === document.activeElement"):
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"{MAX_TAB_PRESSES} presses of {key} did not focus {control}")


@contextmanager
def open_dashboard(browser, harness, **options):
    """Yield a signed-in driver. `options` go to `open_monitored_page`."""
    with open_monitored_page(browser, harness.url, reduced_motion="reduce", **options) as page:
        credentials, headers = {"token": harness.api.token}, {"Origin": harness.url}
        page.request.post(f"{harness.url}/sign-in", form=credentials, headers=headers)
        yield DashboardDriver(page, harness)


def start_project(harness, records, **options):
    """Create and start a project, and run its first round."""
    project = harness.api.create_project(records, **{"crowd": "team", **options})
    project.post("start")
    harness.run_due_steps()
    return project


def group_ids_by_entity(rows):
    ids_by_entity = defaultdict(set)
    for row in rows:
        ids_by_entity[row["entity"]].add(row["id"])
    return set(map(frozenset, ids_by_entity.values()))
