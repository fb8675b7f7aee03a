"""What every page must hold to in a browser: no errors, no other hosts, no serious axe-core finding."""

from contextlib import contextmanager

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

TIMEOUT_MS = 120_000
DESKTOP = {"width": 1360, "height": 900}
PHONE = {"width": 390, "height": 844}


def create_browser_context(browser, **options):
    """Like `browser.new_context`, with timeouts that a busy machine does not reach."""
    context = browser.new_context(**options)
    context.set_default_timeout(TIMEOUT_MS)
    expect.set_options(timeout=TIMEOUT_MS)
    return context


@contextmanager
def open_monitored_page(browser, *origins, refusals=(), **options):
    """A page in a browser profile of its own, which may reach only these origins.

    On leaving, fails if it logged an error or tried another host. Chromium logs every failed request, so
    `refusals` lists the HTTP statuses that the test provokes on purpose. `options` go to `new_context`.
    """
    errors = []
    expected_statuses = tuple(f"status of {status} " for status in refusals)

    allowed_prefixes = (*(f"{origin}/" for origin in origins), "blob:", "data:")

    def record_console_error(message):
        if message.type == "error" and not any(status in message.text for status in expected_statuses):
            errors.append(f"{message.text} ({message.location['url']})")

    def record_foreign_request(request):  # the `browser` fixture resolves no host but 127.0.0.1
        if not request.url.startswith(allowed_prefixes):
            errors.append(f"request to {request.url}")

    with create_browser_context(browser, **{"viewport": DESKTOP, **options}) as context:
        context.on("console", record_console_error)
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on("request", record_foreign_request)
        yield context.new_page()
    assert not errors, "\n".join(errors)


def assert_accessible(page):
    """Run axe-core on a page or on one frame. Frames inside it are not entered."""
    page.evaluate(AXE_SCRIPT)
    found = page.evaluate("axe.run({ resultTypes: ['violations'], iframes: false, preload: false })")
    serious = [
        f"{violation['id']}: {node['html']}\n{node['failureSummary']}"
        for violation in found["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not serious, "\n".join(serious)


def assert_no_horizontal_scroll(page):
    """The page does not scroll sideways."""
    assert page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth") <= 0
