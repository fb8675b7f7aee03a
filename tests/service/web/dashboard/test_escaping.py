"""User-supplied text and media on every tab, at phone width and in dark mode."""

import io

from PIL import Image
from playwright.sync_api import expect

from tests.service.datasets.test_media import build_zip
from tests.service.web.dashboard.driver import open_dashboard, start_project
from tests.support.pages import PHONE, assert_accessible, assert_no_horizontal_scroll

MARKUP = "</script><img src=x onerror=alert(1)> ]]> AT&T {{7*7}} 👩‍👩‍👧"
HEBREW = "שלום עולם (1)"


def assert_shown_as_text(page, *texts):
    for text in texts:
        expect(page.locator("[dir=auto]:visible").filter(has_text=text).last).to_be_visible()
    assert page.locator("body :is(b, img[src=x])").count() == 0
    assert_no_horizontal_scroll(page)


def test_markup_stays_text_and_images_load(shared_harness, browser):
    photo = io.BytesIO()
    Image.new("RGB", (30, 20), "teal").save(photo, "png")
    records = [
        {"id": f"<b>{n}</b>", MARKUP: text, "__proto__": "constructor", "photo": "face.png"}
        for n, text in enumerate([MARKUP, MARKUP, HEBREW + "x" * 300])
    ]
    project = start_project(shared_harness, records, name=MARKUP)
    project.post("workers", name=MARKUP)
    with open_dashboard(browser, shared_harness, viewport=PHONE, color_scheme="dark") as dashboard:
        page = dashboard.page
        page.goto(shared_harness.url)
        assert_shown_as_text(page, MARKUP)
        page.get_by_role("link", name=MARKUP).click()
        dashboard.open_tab("Data")
        dashboard.click_button("Upload media")
        dashboard.choose_file(build_zip({"face.png": photo.getvalue()}), "faces.zip")
        dashboard.submit_dialog("Upload")
        assert_shown_as_text(page, MARKUP, HEBREW, "<b>0</b>", "__proto__", "constructor")
        assert page.locator("td [dir=auto]:dir(rtl)").all_inner_texts() == [records[2][MARKUP]]
        assert_accessible(page)
        dashboard.open_tab("Workers")
        page.get_by_role("group", name="Workers").scroll_into_view_if_needed()
        expect(page.get_by_role("button", name="Manage")).to_be_in_viewport(ratio=1)
        expect(page.locator(".row-name")).to_be_in_viewport(ratio=1)
        for name in (
            "Duplicates",
            "Columns",
            "Review",
            "Quality",
            "Workers",
            "Compare",
            "Settings",
            "Overview",
        ):
            dashboard.open_tab(name)
            assert_shown_as_text(page, MARKUP)

        page.locator(".dots circle").first.hover()
        expect(page.get_by_role("tooltip")).to_contain_text(MARKUP)
        expect(page.get_by_role("tooltip").get_by_role("img")).to_have_js_property("naturalWidth", 30)
        assert_accessible(page)
        page.locator(".dots circle").first.click()
        expect(page.get_by_role("dialog")).to_contain_text("Weakest link")
        assert_shown_as_text(page, MARKUP, "<b>1</b>")
        assert_accessible(page)
        assert page.title() == f"{MARKUP} · PERC"
