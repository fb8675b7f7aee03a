"""Authentication and authorisation of the owner's and the workers' routes."""

import re

import pytest
import requests
from sqlalchemy import select

from perc_cli.embedded import build_sign_in_link
from service.annotation import leases
from service.models import ApiToken
from tests.support import faults
from tests.support.client import Client

PUBLIC_ROUTES = {
    "/healthz",
    "/readyz",
    "/sign-in",
    "/sign-out",
    "/static/<path:filename>",
    "/api/docs",
    "/api/docs/static/<path:filename>",
    "/api/v1/openapi.json",
}


def sign_in(harness, token, **form):
    browser = requests.Session()
    browser.headers["Origin"] = harness.url
    browser.reply = browser.post(
        f"{harness.url}/sign-in", data={"token": token, **form}, allow_redirects=False
    )
    return browser


def test_every_route_but_the_public_ones_requires_authentication(sqlite_harness, example):
    project = sqlite_harness.api.create_project(example.records, crowd="team")
    routes = [rule for rule in sqlite_harness.app.url_map.iter_rules() if rule.rule not in PUBLIC_ROUTES]
    assert len(routes) > 30
    for rule in routes:
        path = re.sub(r"<[^>]+>", "1", rule.rule.replace("<id:project_id>", project.id))
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": "perc_sign_in=wrong"}):
                reply = requests.request(
                    method,
                    sqlite_harness.url + path,
                    headers=headers,
                    json={"drafts": {}},
                    allow_redirects=False,
                )
                to_sign_in = reply.headers.get("Location", "").startswith("/sign-in")
                needs_signed_url = rule.rule.startswith("/answer/") and reply.status_code == 404
                assert reply.status_code == 401 or to_sign_in or needs_signed_url, (method, rule.rule)


def test_a_named_token_is_stored_hashed_and_revoking_it_signs_its_browsers_out(harness):
    created = harness.api.call("POST", "/tokens", json={"name": "nightly"})
    script, browser = Client(harness.url, created["token"]), sign_in(harness, created["token"])
    assert script.request("GET", "/projects").ok
    assert browser.get(f"{harness.url}/api/v1/projects").ok
    with harness.context.read() as session:
        assert created["token"] not in str(session.execute(select(ApiToken.__table__)).all())
    harness.api.call("DELETE", f"/tokens/{created['id']}")
    assert script.request("GET", "/projects").status_code == 401
    assert browser.get(f"{harness.url}/api/v1/projects").status_code == 401


@pytest.mark.parametrize("origin", [None, "null", "http://127.0.0.1:1"])
def test_a_cookie_changes_nothing_from_another_page_or_a_workers_frame(sqlite_harness, origin):
    browser, url = sign_in(sqlite_harness, sqlite_harness.api.token), f"{sqlite_harness.url}/api/v1/projects"
    body = {"name": "x", "crowd": "team"}
    assert browser.post(url, json=body, headers={"Origin": origin}).status_code == 403
    assert browser.post(url, json=body).status_code == 201


def test_signing_in_is_throttled_and_never_leads_to_another_site(sqlite_harness):
    reply = sign_in(sqlite_harness, sqlite_harness.api.token, next="//127.0.0.1:1/").reply
    assert reply.headers["Location"] == "/"
    assert all(flag in reply.headers["Set-Cookie"] for flag in ("HttpOnly", "SameSite=Lax"))
    assert [sign_in(sqlite_harness, "guess").reply.status_code for _ in range(11)] == [401] * 10 + [429]
    assert sign_in(sqlite_harness, sqlite_harness.api.token).reply.status_code == 429
    sqlite_harness.advance_clock(301)
    assert sign_in(sqlite_harness, sqlite_harness.api.token).reply.status_code == 303


def test_the_printed_link_signs_in_for_a_day(sqlite_harness):
    link = build_sign_in_link(sqlite_harness.context)
    assert sqlite_harness.api.token not in link
    assert requests.get(link, allow_redirects=False).status_code == 303
    sqlite_harness.advance_clock(25 * 3600)
    assert requests.get(link, allow_redirects=False).status_code == 401


def test_a_worker_reads_only_their_pairs_and_the_chosen_columns_until_revoked(sqlite_harness):
    records = [{"id": f"key{n}", "name": f"shop {n}", "private": f"hidden{n}"} for n in range(30)]
    options = {"crowd": "team", "strategy": "random", "pairs_per_hit": 2, "shown_columns": ["name"]}
    project, other = (sqlite_harness.api.create_project(records, **options) for _ in range(2))
    ann = project.post("workers", name="Ann")
    for each in (project, other):
        each.post("start")
    sqlite_harness.run_due_steps()
    assert sqlite_harness.accept_hit(other, ann) is None
    worker_client = sqlite_harness.accept_hit(project, ann)
    page = requests.get(worker_client.page_url)
    assert 1 < len(set(re.findall(r"shop \d+", page.text))) <= 4
    assert not re.search(r"hidden\d|key\d", page.text)
    assert "sandbox" in page.headers["Content-Security-Policy"]
    assert "allow-same-origin" not in page.headers["Content-Security-Policy"]
    project.patch(f"/workers/{ann['id']}", status="revoked")
    assert not re.search(r"shop \d", requests.get(worker_client.page_url).text)
    assert (
        requests.post(sqlite_harness.url + worker_client.task["drafts_url"], json={"drafts": {}}).status_code
        == 403
    )


def test_a_slots_address_opens_only_a_few_leases_and_is_then_replaced(sqlite_harness, example, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", sqlite_harness.settings.marketplace_access_key)
    monkeypatch.setenv(
        "AWS_SECRET_ACCESS_KEY", sqlite_harness.settings.marketplace_secret_key.get_secret_value()
    )
    project = sqlite_harness.api.create_project(
        example.records, crowd="mturk", strategy="random", budget="9.00"
    )
    project.post("start")
    sqlite_harness.run_due_steps()
    question = next(sqlite_harness.get_provider(project).api.iterate_items("list_hits", "HITs"))["Question"]
    url = re.search("<ExternalURL>(.*)</ExternalURL>", question)[1]

    # A server without the extensions confirms only that somebody has accepted the HIT.
    unknown = faults.build_error_response(400, "UnknownOperationException", "Unknown")
    sqlite_harness.faults.inject_fault("GetAcceptedAssignment", lambda _: unknown, times=12)
    accepted = faults.build_fixed_responder({"HIT": {"HITStatus": "Unassignable"}})
    sqlite_harness.faults.inject_fault("GetHIT", accepted, times=12)

    def fetch_pairs(worker):
        query = {"assignmentId": "A1", "workerId": worker, "turkSubmitTo": sqlite_harness.url}
        return requests.get(url, query, headers={"Accept": "application/json"}).json()["pairs"]

    assert sum(bool(fetch_pairs(f"A{n}")) for n in range(12)) == leases.MAX_LEASES_PER_SLOT
    sqlite_harness.advance_and_run()
    assert [entry["kind"] for entry in project.list_items("ledger")].count("release") == 1


def test_signing_out_twice_redirects_to_the_form_both_times(sqlite_harness):
    browser, url = sign_in(sqlite_harness, sqlite_harness.api.token), f"{sqlite_harness.url}/sign-out"
    assert browser.post(url, headers={"Origin": "null"}).status_code == 403
    for _ in range(2):
        assert browser.post(url, allow_redirects=False).headers["Location"] == "/sign-in"
    assert browser.get(f"{sqlite_harness.url}/api/v1/projects").status_code == 401


def test_a_read_only_token_reads_results_and_changes_nothing(harness, example):
    project = harness.api.create_project(example.records, crowd="team")
    token = harness.api.call("POST", "/tokens", json={"name": "lookup", "read_only": True})["token"]
    reader = Client(harness.url, token)
    for path in ("", "/records", "/clusters.csv"):
        assert reader.request("GET", project.path + path).ok
    assert reader.request("POST", f"{project.path}/match", json={"record": {"name": "x"}}).status_code == 409
    for path in (f"{project.path}/workers", "/tokens"):
        assert reader.request("GET", path).status_code == 403
    for rule in harness.app.url_map.iter_rules():
        path = re.sub(r"<[^>]+>", "1", rule.rule.replace("<id:project_id>", project.id))
        if path.startswith("/api/v1") and not path.endswith(("/match", "/sample")):
            for method in rule.methods - {"GET", "HEAD", "OPTIONS"}:
                assert reader.request(method, path.removeprefix("/api/v1")).status_code == 403, path
    assert sign_in(harness, token).reply.status_code == 401
