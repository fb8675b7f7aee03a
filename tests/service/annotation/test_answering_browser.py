"""People at the answering page, in Chromium."""

import io
import re
import wave

import requests
from PIL import Image
from playwright.sync_api import expect
from werkzeug import Response

from tests.service.annotation.test_answering import RECORDS, start_team_project
from tests.service.datasets.test_media import build_zip
from tests.service.providers.test_prolific import open_session, start_prolific_harness
from tests.support.pages import PHONE, assert_accessible, assert_no_horizontal_scroll, open_monitored_page
from tests.support.servers import serve_wsgi

DRAFTS_URL = re.compile("/answer/drafts/")
RECORD_VIDEO_SCRIPT = """async () => {
  const canvas = document.createElement("canvas"), recorder = new MediaRecorder(canvas.captureStream());
  const painting = setInterval(() => canvas.getContext("2d").fillRect(0, 0, 9, 9), 20);
  const chunks = [];
  const isPlayable = (blob) => new Promise((done) => Object.assign(document.createElement("video"), {
    onloadeddata: () => done(true), onerror: () => done(false), src: URL.createObjectURL(blob),
  }));
  recorder.start(200);
  recorder.addEventListener("dataavailable", (event) => chunks.push(event.data));
  let data;
  do {  // on a busy machine, the first chunks can hold no frame
    await new Promise((done) => (recorder.ondataavailable = done));
    data = new Blob(chunks, { type: "video/webm" });
  } while (!(await isPlayable(data)));
  clearInterval(painting);
  return [...new Uint8Array(await data.arrayBuffer())];
}"""


def begin_task(page, worker):
    page.goto(worker["link"])
    page.get_by_role("button", name="Start").press("Enter")
    return expect_current_pair(page, "1 of")


def expect_current_pair(page, count):
    """Wait until the frame shows this pair and has the keyboard."""
    expect(page.frame_locator("iframe").locator("#count")).to_contain_text(count)
    frame = page.frames[-1]
    expect(frame.get_by_role("table")).to_be_visible()
    while not frame.evaluate("document.hasFocus()"):
        page.wait_for_timeout(20)
    return frame


def get_shown_ids(frame):
    return frozenset(name.replace("Shop ", "key-") for name in frame.get_by_role("cell").all_inner_texts())


def collect_answers(harness, project):
    harness.advance_and_run()
    rows = project.download_csv("answers")
    answers = {frozenset((row["left"], row["right"])): row["answer"] for row in rows}
    assert len(answers) == len(rows)
    return answers


def test_answers_by_keyboard_survive_going_back_a_reload_and_a_double_submit(sqlite_harness, browser):
    project, ann = start_team_project(sqlite_harness, shown_columns=["name"], instructions="Branches differ.")
    expected = {}

    def answer(key, value):
        expected[get_shown_ids(frame)] = value
        with page.expect_response(DRAFTS_URL):
            page.keyboard.press(key)

    with open_monitored_page(browser, sqlite_harness.url, refusals=[404, 410]) as page:
        sent_requests = []
        page.on("request", lambda request: sent_requests.append(request))
        frame = begin_task(page, ann)
        assert "secret-" not in frame.content()
        assert_accessible(frame)
        page.keyboard.press("i")
        expect(frame.get_by_role("dialog")).to_contain_text("Branches differ.")
        page.keyboard.press("s")  # not an answer while the instructions cover the pair
        page.keyboard.press("Escape")

        expected[get_shown_ids(frame)] = "1"
        with page.expect_response(DRAFTS_URL):
            for _ in range(4):
                page.keyboard.down("s")  # held, so it repeats
        page.keyboard.up("s")
        expect(frame.get_by_role("status")).to_contain_text("Same. Pair 2 of 3.")
        second = get_shown_ids(frame)
        page.reload()
        frame = expect_current_pair(page, "2 of 3")
        assert get_shown_ids(frame) == second
        answer("3", "unsure")

        # The last answer can be taken back, which calls off the submit.
        page.keyboard.type("s")
        page.keyboard.press("ArrowLeft")
        page.wait_for_timeout(2200)
        expect(frame.get_by_role("button", name="Same")).to_have_attribute("aria-pressed", "true")
        answer("d", "0")
        frame = expect_current_pair(page, "1 of 3")  # the next HIT, by itself
        submit = next(request for request in sent_requests if request.url.endswith("externalSubmit"))
        assert requests.post(submit.url, submit.post_data_json).ok

        for _ in range(3):
            answer("d", "0")
        page.keyboard.press("Space")
        expect_current_pair(page, "1 of 3")

        sqlite_harness.advance_and_run(3600)
        page.keyboard.press("s")
        expect(frame.get_by_role("heading", level=2)).to_contain_text("has ended")
        expect(frame.get_by_role("button", name="Same")).to_have_count(0)

    assert collect_answers(sqlite_harness, project) == expected
    assert all(float(row["seconds"]) > 0 for row in project.download_csv("answers"))
    edges = {frozenset((edge["left"], edge["right"])): edge["yes"] for edge in project.list_items("edges")}
    assert {pair for pair, yes in edges.items() if yes} == {
        pair for pair in expected if expected[pair] == "1"
    }


def test_preview_uses_placeholders_and_submit_works_without_saved_drafts(sqlite_harness, browser):
    project, ann = start_team_project(sqlite_harness, shown_columns=["name"], pairs_per_hit=2)
    with open_monitored_page(browser, sqlite_harness.url, refusals=[503]) as page:
        page.goto(ann["link"])
        page.get_by_role("link", name="Preview").click()
        preview_frame = page.frame_locator("iframe")
        expect(preview_frame.get_by_role("table")).to_contain_text("Bakery")
        for _ in range(2):
            preview_frame.get_by_role("button", name="Same").click()
        expect(preview_frame.get_by_role("button", name="Start again")).to_be_visible()

        page.route(
            DRAFTS_URL, lambda route: route.fulfill(status=503, headers={"Access-Control-Allow-Origin": "*"})
        )
        page.add_init_script("window.name = ''")  # as on MTurk, so the page posts its own form
        frame = begin_task(page, ann)
        first = get_shown_ids(frame)
        frame.get_by_role("button", name="Different").dblclick()
        expect(frame.get_by_role("alert")).to_contain_text("Reconnecting")
        second = get_shown_ids(expect_current_pair(page, "2 of 2"))
        frame.get_by_role("button", name="Same").click()  # the page then submits by itself
        frame = expect_current_pair(page, "1 of 2")

        project.patch(f"/workers/{ann['id']}", status="revoked")
        page.goto(frame.url)
        expect(page.get_by_role("heading", level=2)).to_have_text(
            "You no longer have access to this project."
        )
    assert collect_answers(sqlite_harness, project) == {first: "0", second: "1"}


def test_markup_is_escaped_and_only_real_differences_are_marked(sqlite_harness, browser):
    markup = "</script><script>alert(1)</script><img src=x onerror=alert(1)> ]]> AT&T {{7*7}} 👩‍👩‍👧"
    rows = {
        markup: (markup, markup, set()),
        "name": ("Smith, Ann", "ANN SMITH", set()),
        "shop": ("Harbour Bakery", "Harbor Bakery & Tea Room", {"u", "Tea Room"}),
        "model": ("Sony PS-LX350", "Sony PSLX350 black", {"black"}),
        "date": ("1/12/2020", "11/2/2020", {"1/12", "11/2"}),
        "phone": ("555-0142", "555-0143", {"2", "3"}),
        "mobile": ("503.599.5736", "(503) 599-5736", set()),
        "price": ("1.50", "150", {"."}),
        "arabic": ("مطعم الشرق", "مطعم الشروق", {"و"}),
        "fax": ("", "555-0100", set()),
        "notes": ("word " * 15_000 + "x" * 300, "word " * 15_000, {"x" * 300}),
    }
    records = [{"id": n, "empty": ""} | {name: row[n] for name, row in rows.items()} for n in range(2)]
    _, ann = start_team_project(sqlite_harness, records, question=markup, instructions=markup, max_answers=1)
    with open_monitored_page(browser, sqlite_harness.url, viewport=PHONE, color_scheme="dark") as page:
        frame = begin_task(page, ann)
        expect(frame.get_by_role("heading", level=1)).to_have_text(markup)
        expect(frame.locator("tbody bdi")).to_have_text(list(rows))
        for row, (left, right, marks) in zip(frame.locator("tbody tr").all(), rows.values(), strict=True):
            assert set(row.locator(".text").all_text_contents()) == {left, right} - {""}
            assert set(row.locator("mark").all_text_contents()) == marks
        expect(frame.locator(".text", has_text="مطعم").first).to_have_css("direction", "rtl")
        assert frame.locator("img, script").count() == 2  # the task and the page's own script
        frame.get_by_role("button", name="Show all").click()
        expect(frame.locator(".collapsed")).to_have_count(0)
        assert_no_horizontal_scroll(frame)
        assert_no_horizontal_scroll(page)


def test_media_renders_from_uploads_and_urls(sqlite_harness, browser):
    image_file, audio_file = io.BytesIO(), io.BytesIO()
    Image.new("RGB", (40, 30), "teal").save(image_file, "png")
    with wave.open(audio_file, "wb") as writer:
        writer.setparams((1, 1, 8000, 0, "NONE", ""))
        writer.writeframes(b"\x80" * 80_000)
    media_requests = []

    def serve_image(environ, start_response):
        media_requests.append((environ["PATH_INFO"], environ["HTTP_USER_AGENT"], environ.get("HTTP_REFERER")))
        data = b"not a picture" if "torn" in environ["PATH_INFO"] else image_file.getvalue()
        return Response(data, mimetype="image/png")(environ, start_response)

    with serve_wsgi(serve_image) as site, open_monitored_page(browser, sqlite_harness.url, site) as page:
        cells = {"photo": "private.png", "voice": "a.wav", "film": "a.webm", "scan": f"{site}/torn.png"}
        records = [{"id": n, "logo": f"{site}/{n}.png", **cells} for n in range(12)]
        project, ann = start_team_project(sqlite_harness, records)
        files = {"private.png": image_file.getvalue(), "a.wav": audio_file.getvalue()}
        project.upload("media", build_zip(files | {"a.webm": bytes(page.evaluate(RECORD_VIDEO_SCRIPT))}))
        frame = begin_task(page, ann)
        expect(frame.get_by_text("This image could not be loaded.")).to_have_count(2)
        for image in frame.locator("img").all():
            expect(image).to_have_js_property("naturalWidth", 40)
        expect(frame.locator("video").first).to_have_js_property("videoWidth", 300)
        assert frame.locator("img").count() == 4
        assert "private.png" not in frame.content()
        assert_accessible(frame)

        # The next pair's images have been asked for, and none beyond.
        pairs = requests.get(frame.url, headers={"Accept": "application/json"}).json()["pairs"]
        logos = {pair[side][0]["url"] for pair in pairs[:2] for side in ("left", "right")}
        assert {site + path for path, _, _ in media_requests} == logos | {cells["scan"]}

        page.keyboard.type("pp")
        expect(frame.locator("audio").first).to_have_js_property("paused", True)
        expect(frame.locator("audio").last).to_have_js_property("paused", False)
        page.keyboard.type("z+")
        expect(frame.get_by_role("dialog").locator("img").last).to_have_css("scale", "1.5")
        page.keyboard.press("s")
        expect(frame.get_by_role("dialog")).to_have_count(0)
        expect_current_pair(page, "2 of 3")
    assert all("Chrome" in agent and referrer is None for _, agent, referrer in media_requests)


def test_an_empty_hit_waits_for_pairs_and_is_returned_when_none_will_come(sqlite_harness, browser):
    project, ann = start_team_project(sqlite_harness, max_votes=2, max_answers=30)
    project.post("workers", name="Bob")  # each pair waits for his opinion too
    truth = {record["id"]: record["id"] for record in RECORDS}

    def exhaust_pairs(without=()):
        while sqlite_harness.answer_hit(project, ann, truth):
            sqlite_harness.advance_and_run(without=without)

    with open_monitored_page(browser, sqlite_harness.url) as page:
        exhaust_pairs(without=["decide"])
        page.goto(ann["link"])
        page.get_by_role("button", name="Start").click()
        expect(page.frame_locator("iframe").get_by_role("status")).to_contain_text("Finding the next pair")
        sqlite_harness.run_due_steps()
        expect_current_pair(page, "1 of")
        page.get_by_role("button", name="Leave").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Your tasks")
        sqlite_harness.advance_and_run()  # requeues the pairs that she left

        exhaust_pairs()
        with page.expect_request(re.compile("/return$"), timeout=15_000):  # before the page's own timeout
            with page.expect_response(re.compile("/answer/")):
                page.get_by_role("button", name="Start").click()
            sqlite_harness.run_due_steps()
        expect(page.get_by_role("heading", name="Waiting for the next task", exact=True)).to_be_visible()

        project.patch(max_answers=50)
        with page.expect_response(re.compile("/answer/")):
            sqlite_harness.run_due_steps()
        sqlite_harness.run_due_steps()  # the queued pairs may all be Bob's, so that hers need another round
        expect_current_pair(page, "1 of")
        expect(page.get_by_text("Waiting for the next task")).to_have_count(0)


def test_a_session_grows_and_does_not_finish_until_every_answer_is_saved(tmp_path, browser):
    with start_prolific_harness(f"sqlite:///{tmp_path}/perc.db", tmp_path) as harness:
        options = {"budget": "5.00", "strategy": "random", "max_votes": 1, "pairs_per_hit": 8}
        project = harness.api.create_project(RECORDS, crowd="prolific", shown_columns=["name"], **options)
        project.post("start?confirm=true")
        harness.run_due_steps()
        session, url = open_session(harness, "pat")
        with open_monitored_page(browser, harness.url, harness.settings.prolific_url, refusals=[503]) as page:
            page.goto(url)
            expected = {}
            for number in range(1, 9):
                expect(page.get_by_role("status")).to_contain_text(f"Pair {number} of 8")
                expected[get_shown_ids(page)] = "0"
                if number == 8:
                    page.route(DRAFTS_URL, lambda route: route.fulfill(status=503))
                page.keyboard.press("d")
            page.keyboard.press("Enter")
            expect(page.get_by_role("alert")).to_contain_text("not saved yet")
            page.wait_for_timeout(1800)
            assert page.url == url
            page.unroute(DRAFTS_URL)
            page.wait_for_url(re.compile("complete"))
        harness.prolific.end_session(session)
        assert collect_answers(harness, project) == expected
