"""The dashboard in Chromium, from an action to the painted result. Memory is the server's."""

from collections import defaultdict
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.features.measurement import REPEAT_COUNT, Meter
from tests.support.client import RemoteProject
from tests.support.pages import open_monitored_page
from tests.support.servers import find_program

# `waitForPaint(test)` resolves to the time of the first frame after `test` passes.
TIMING_SCRIPT = """
window.$ = (selector) => document.querySelector(selector);
window.waitForPaint = (test) => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error(`timeout waiting for ${test}`)), 60_000);
  new MutationObserver((_, observer) => {
    if (!test()) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }).observe(document, { childList: true, characterData: true, subtree: true });
});
window.timeAction = async (action, test) => {
  const startTime = performance.now(), done = waitForPaint(test);
  action();
  return (await done) - startTime;
};
window.setInput = (control, value) => Object.assign(control, { value }).dispatchEvent(new Event("input"));
window.loaded = waitForPaint(() => $(".dots circle") && $(".list li"));
"""
ACTIONS = {
    "Load, with an empty cache": "loaded",
    "Explain the largest entity": "timeAction(() => $('.list li button').click(), () => $('dialog table'))",
    "Slider": """{
        $("dialog").close();
        const before = $(".caption").textContent, slider = $("[type=range]");
        timeAction(() => setInput(slider, slider.max >> 1), () => $(".caption").textContent !== before);
    }""",
    "Search, after its pause": """
        timeAction(() => setInput($('[type=search]'), 'zzyzx'), () => $('.overlay .empty'))""",
    "Review list": """
        timeAction(() => $('[href$=review]').click(), () => $('.review-queue :is(table, .empty)'))""",
}


def measure_actions(meter: Meter, project: RemoteProject) -> None:
    milliseconds = defaultdict(list)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_program("chromium", "chromium"))
        for _ in range(REPEAT_COUNT):
            with open_monitored_page(browser, project.client.url) as page:
                _open_dashboard(page, project)
                for feature, action in ACTIONS.items():
                    milliseconds[feature].append(page.evaluate(action))
    for feature, samples in milliseconds.items():
        meter.record_measurement(f"Dashboard: {feature[0].lower()}{feature[1:]}", median(samples) / 1000)


def _open_dashboard(page: Page, project: RemoteProject) -> None:
    api = project.client
    page.request.post(f"{api.url}/sign-in", form={"token": api.token}, headers={"Origin": api.url})
    page.add_init_script(TIMING_SCRIPT)
    page.goto(api.url + project.path, wait_until="commit")
