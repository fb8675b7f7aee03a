"""A whole Prolific project, with Chromium as the participants, while the service is killed."""

import subprocess

from playwright.sync_api import expect

from perc.examples import generate
from tests.support.deployment import PERC, run_embedded
from tests.support.pages import create_browser_context
from tests.support.prolific import TOKEN, FakeProlific
from tests.support.servers import serve_wsgi, wait_until

PUBLIC, PAIRS = "https://perc.example", 7


def test_the_invariants_hold_for_a_browser_on_a_service_that_is_killed(browser, tmp_path):
    prolific, directory = FakeProlific(), tmp_path / "data"
    settings = {"PERC_PROLIFIC_TOKEN": TOKEN, "PERC_PUBLIC_URL": PUBLIC}
    with (
        serve_wsgi(prolific.app) as url,
        run_embedded(directory, PERC_PROLIFIC_URL=url, **settings) as service,
        create_browser_context(browser) as context,
    ):
        page = context.new_page()

        def restart_service():
            service.kill_and_restart()
            service.wait_until_serving(f"{service.api.url}/healthz")

        def answer_pairs(numbers):
            for number in numbers:
                expect(page.locator("#count")).to_contain_text(f"{number} of")
                with page.expect_response("**/answer/drafts/*"):
                    page.keyboard.press("d")

        options = {"strategy": "random", "max_votes": 1, "pairs_per_hit": PAIRS, "budget": "1.80"}
        project = service.api.create_project(generate(30).records, crowd="prolific", **options)
        prolific.inject_fault("update_study", 504, times=2, after_applying=True)
        project.post("start?confirm=true")
        for participant in ("ann", "bob", "cai"):
            _, address = wait_until(lambda: prolific.start_session(participant))  # noqa: B023
            page.goto(address.replace(PUBLIC, service.api.url))
            answer_pairs(range(1, 4))
            if participant == "ann":
                restart_service()
                page.reload()
            answer_pairs(range(4, PAIRS + 1))
            page.keyboard.press("Enter")
            page.get_by_text("Submission received").wait_for()
            if participant == "bob":
                prolific.inject_fault("approve_submission", 504, after_applying=True)
                wait_until(lambda: len(prolific.payments) == 2)
                restart_service()

        status = project.wait_for_state("finished")
        assert status["budget"] == {"total": "1.80", "spent": "1.71", "reserved": "0.00", "remaining": "0.09"}
        assert (status["answers"], prolific.compute_charged_cents()) == (3 * PAIRS, 171)
        assert (list(prolific.payments.values()), prolific.study["total_available_places"]) == ([1] * 3, 3)
        subprocess.run([PERC, "reconcile", "--data-dir", directory], env=service.environment, check=True)
