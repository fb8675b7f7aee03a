"""What the answering page is told, and what it says when it cannot be opened."""

import json

import requests

AS_JSON = {"Accept": "application/json"}
RECORDS = [{"id": f"key-{n}", "name": f"Shop {n}", "salary": f"secret-{n}"} for n in range(8)]


def start_team_project(harness, records=RECORDS, **options):
    """A running team project, and its one member."""
    options = {"strategy": "random", "max_votes": 1, "pairs_per_hit": 3, **options}
    project = harness.api.create_project(records, crowd="team", **options)
    ann = project.post("workers", name="Ann")
    project.post("start")
    harness.run_due_steps()
    return project, ann


def test_only_the_chosen_columns_of_ones_own_pairs_are_sent(sqlite_harness):
    project, ann = start_team_project(sqlite_harness, shown_columns=["name"])
    worker_client = sqlite_harness.accept_hit(project, ann)
    first, *others = worker_client.task["pairs"]
    drafts_url = sqlite_harness.url + worker_client.task["drafts_url"]
    body = {"drafts": {first["field"]: {"answer": "same", "seconds": 2}}, "unanswered_only": True}
    saved = requests.post(drafts_url, json.dumps(body), headers={"Content-Type": "text/plain"})
    assert saved.json()["pairs"] == others

    page = requests.get(worker_client.page_url)
    leased_names = {pair[side][0] for pair in worker_client.task["pairs"] for side in ("left", "right")}
    assert {record["name"] for record in RECORDS if record["name"] in page.text} == leased_names
    assert not any(word in page.text + saved.text for word in ("key-0", "key-1", "secret-", "salary"))
    assert "Shop" not in requests.get(worker_client.page_url.partition("?")[0]).text

    for bad in (b"\xff", b"[]", b'{"drafts": {"x": {"answer": "same", "seconds": NaN}}}'):
        assert requests.post(drafts_url, bad).status_code == 422


def test_the_owners_preview_works_on_a_draft_and_expires(harness):
    empty = harness.api.create_project(crowd="team")
    assert requests.get(empty.get("/preview")["url"], headers=AS_JSON).json()["pairs"]

    project = harness.api.create_project(RECORDS, crowd="team", shown_columns=["name"])
    url = project.get("/preview")["url"]
    task = requests.get(url, headers=AS_JSON).json()
    names = {name for pair in task["pairs"] for name in pair["left"] + pair["right"]}
    assert len(names & {record["name"] for record in RECORDS}) == len(names) == 6
    assert (task["preview"], task["submit_url"], task["drafts_url"]) == (True, None, None)
    harness.advance_clock(16 * 60)
    assert "expired" in requests.get(url).text


def test_page_errors_are_rendered_as_html(sqlite_harness):
    project, ann = start_team_project(sqlite_harness)
    url = sqlite_harness.accept_hit(project, ann).page_url

    def fetch_error_page(page_url):
        response = requests.get(page_url)
        assert response.headers["Content-Type"].startswith("text/html")
        assert not response.ok
        return response.text

    assert "address is not valid" in fetch_error_page(url.replace("/answer/", "/answer/x"))
    assert "address is incomplete" in fetch_error_page(url.replace("workerId", "worker"))
    sqlite_harness.api.call("DELETE", project.path)
    assert "project was deleted" in fetch_error_page(url)
