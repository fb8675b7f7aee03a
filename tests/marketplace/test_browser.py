from playwright.sync_api import expect

from tests.marketplace.clients import build_html_question
from tests.support.pages import create_browser_context
from tests.support.parametrize import run_on_sqlite
from tests.upgrade.release import read_examples

pytestmark = run_on_sqlite

KEYBOARD_TASK = """<!doctype html><title>Task</title><h1>NAME</h1>
<form method="post"><input type="hidden" name="assignmentId"><input type="hidden" name="seenFrom"></form>
<script>
  const given = new URLSearchParams(location.search), form = document.forms[0];
  form.action = given.get("turkSubmitTo") + "/mturk/externalSubmit";
  form.assignmentId.value = given.get("assignmentId");
  form.seenFrom.value = origin;
  onkeydown = ({ key }) => {
    if (key === "n") NOTHING_LEFT_EXAMPLE
    if (key === "m") SUBMIT_EXAMPLE
    if (key === "y") form.submit();
  };
</script>"""
SUBMIT_EXAMPLE, NOTHING_LEFT_EXAMPLE = read_examples(
    "marketplace", "js"
)  # as the last release documented them
KEYBOARD_TASK = KEYBOARD_TASK.replace("SUBMIT_EXAMPLE", SUBMIT_EXAMPLE).replace(
    "NOTHING_LEFT_EXAMPLE", NOTHING_LEFT_EXAMPLE
)


def test_worker_completes_a_group_by_keyboard(team, browser, site):
    def create_hit(name):
        return team.create_hit(Question=build_html_question(KEYBOARD_TASK.replace("NAME", name)))

    def answer_task(name, key):
        expect(page.frame_locator("iframe").get_by_role("heading")).to_have_text(name)
        page.frames[-1].wait_for_function("onkeydown && document.hasFocus()")
        page.keyboard.press(key)

    first, second = create_hit("First"), create_hit("Second")
    with create_browser_context(browser) as context:
        page, errors, requested = context.new_page(), [], []
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requested.append(request.url))
        page.goto(team.build_link("AANN"))
        page.get_by_role("button", name="Start").press("Enter")
        expect(page.get_by_role("timer")).to_have_text("10:00")
        answer_task("First", "y")
        answer_task("Second", "n")

        expect(page.get_by_role("heading", name="Waiting for the next task", exact=True)).to_be_visible()
        assert [team.get_status(first), team.get_status(second)] == ["Reviewable", "Assignable"]
        third = create_hit("Third")
        page.get_by_label("Stop after this one").check()
        answer_task("Second", "m")
        expect(page.get_by_role("heading", level=1)).to_have_text("Your tasks")

        page.get_by_role("button", name="Start").click()
        page.get_by_role("button", name="Leave").click()
        expect(page).to_have_url(f"{site}/tasks")

    assert [team.get_status(second), team.get_status(third)] == ["Reviewable", "Assignable"]
    assert "<FreeText>null</FreeText>" in team.list_assignments(first)[0]["Answer"]  # the frame had no origin
    assert errors == []
    assert all(url.startswith(site) for url in requested)
