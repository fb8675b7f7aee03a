"""From a key press to the next pair on the screen: python -m benchmarks.answering [HITS]."""

import os
import statistics
import sys
import tempfile
import threading
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from perc.examples import generate
from perc_cli import embedded
from tests.support.client import Client
from tests.support.servers import find_program, wait_until

RECORD_COUNT, PAIRS_PER_HIT = 2000, 10
THINK_TIME_MS = 300  # far quicker than a person, so the server has less time to keep up

# Runs in every frame, and logs when a key went down and when a pair had been painted.
TIMING_SCRIPT = """
addEventListener("keydown", (key) => console.debug(`key ${performance.timeOrigin + key.timeStamp}`), true);
const logPaint = () => console.debug(`pair ${performance.timeOrigin + performance.now()}`);
new MutationObserver((changes) => {
  if (changes.some(({ target }) => target.id === "stage" && target.querySelector("table")))
    requestAnimationFrame(() => setTimeout(logPaint));
}).observe(document, { childList: true, subtree: true });
"""


def measure_key_presses(page: Page, invitation: str, hit_count: int) -> dict[str, list[float]]:
    last_timestamps: dict[str, float] = {}

    def record_event(text: str) -> None:
        event, _, timestamp = text.partition(" ")
        if event in ("key", "pair"):
            last_timestamps[event] = float(timestamp)

    def time_key_press(key: str) -> float:
        page.wait_for_timeout(THINK_TIME_MS)
        with page.expect_console_message(lambda message: message.text.startswith("pair ")):
            page.keyboard.press(key)
        return last_timestamps["pair"] - last_timestamps["key"]

    page.on("console", lambda message: record_event(message.text))
    page.add_init_script(TIMING_SCRIPT)
    page.goto(invitation)
    page.get_by_role("button", name="Start").focus()
    time_key_press("Enter")
    within_hit, across_hits = [], []
    for _ in range(hit_count):
        within_hit += [time_key_press("d") for _ in range(PAIRS_PER_HIT - 1)]
        page.keyboard.press("d")
        across_hits.append(time_key_press("Space"))
    return {"Within a HIT": within_hit, "Across HITs, from Space": across_hits}


def main(hit_count: int) -> None:
    with (
        tempfile.TemporaryDirectory() as directory,
        embedded.run_embedded_service(Path(directory), "127.0.0.1", 0, threading.Event()) as context,
        sync_playwright() as playwright,
    ):
        api = Client(context.settings.public_url, context.settings.api_token.get_secret_value())
        project = api.create_project(
            generate(RECORD_COUNT).records, crowd="team", pairs_per_hit=PAIRS_PER_HIT
        )
        worker = project.post("workers", name="Ann")
        project.post("start")
        wait_until(lambda: project.get()["open_hits"], timeout=300, interval=0.5)
        page = playwright.chromium.launch(executable_path=find_program("chromium", "chromium")).new_page()
        timings = measure_key_presses(page, worker["link"], hit_count)
    print("| Key press to next pair | Presses | Median | 95th percentile |\n|---|---|---|---|")
    for name, latencies in timings.items():
        p95 = statistics.quantiles(latencies, n=20, method="inclusive")[-1]
        print(f"| {name} | {len(latencies)} | {statistics.median(latencies):.0f} ms | {p95:.0f} ms |")
    print(f"\nLoad average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main(max(2, int(sys.argv[1])) if sys.argv[1:] else 20)
