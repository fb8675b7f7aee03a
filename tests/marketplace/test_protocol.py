import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import requests
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from sqlalchemy import text

from marketplace.config import Config
from perc_db import Database
from tests.marketplace.clients import (
    SANDBOX,
    TEAM,
    RequesterClient,
    build_external_question,
    build_html_question,
    raises_api_error,
)

TARGET = "MTurkRequesterServiceV20170117."


def build_signed_request(site, operation="ListHITs", body=b"{}", **headers):
    request = AWSRequest("POST", f"{site}/api", {"X-Amz-Target": TARGET + operation} | headers, body)
    signer = SigV4Auth(Credentials(SANDBOX.access_key, SANDBOX.secret_key), "mturk-requester", "us-east-1")
    signer.add_auth(request)
    return {"url": request.url, "headers": dict(request.headers), "data": body}


def send_request(request):
    response = requests.post(**request)
    return response.status_code, response.json().get("__type")


def test_api_responds_at_each_path(start_server):
    for site in (start_server(), start_server(mount="")):
        for path in ("", "/", "/api", "/api/"):
            assert RequesterClient(site, SANDBOX, path).get_balance() == ("100.00", "0.00")
        assert requests.get(f"{site}/healthz").ok


def test_wrong_keys_are_refused(site):
    with raises_api_error("UnrecognizedClientException"):
        RequesterClient(site, replace(SANDBOX, access_key="NOBODY")).get_balance()
    with raises_api_error("InvalidSignatureException"):
        RequesterClient(site, replace(SANDBOX, secret_key=TEAM.secret_key)).get_balance()


def test_signature_covers_body_target_and_timestamp(site, monkeypatch):
    request = build_signed_request(site)
    assert send_request(request) == (200, None)
    assert send_request(request | {"headers": {}}) == (403, "MissingAuthenticationTokenException")
    assert send_request(request | {"headers": {"Authorization": "Bearer x"}}) == (
        400,
        "IncompleteSignatureException",
    )

    other_body = {"data": b'{"MaxResults": 1}'}
    changed = [
        request | other_body,
        request | {"headers": request["headers"] | {"X-Amz-Target": TARGET + "GetAccountBalance"}},
        build_signed_request(site, **{"X-Amz-Content-SHA256": "UNSIGNED-PAYLOAD"}) | other_body,
    ]
    monkeypatch.setattr(
        "botocore.auth.get_current_datetime", lambda: datetime.now(UTC) - timedelta(minutes=16)
    )
    for bad in [*changed, build_signed_request(site)]:
        assert send_request(bad) == (400, "InvalidSignatureException")


def test_bad_parameters_are_named_and_nothing_is_stored(requester):
    for name, value in [
        ("Title", "x" * 129),
        ("Title", "nul\x00"),
        ("Description", "x" * 2001),
        ("Keywords", "x" * 1001),
        ("RequesterAnnotation", "x" * 256),
        ("Reward", "0.001"),
        ("Reward", "-1"),
        ("Reward", "1\n"),
        ("LifetimeInSeconds", 29),
        ("AssignmentDurationInSeconds", 31_536_001),
        ("AutoApprovalDelayInSeconds", 2_592_001),
        ("MaxAssignments", 0),
        ("MaxAssignments", "1"),
        ("UniqueRequestToken", "x" * 65),
        ("QualificationRequirements", [{"QualificationTypeId": "Q", "Comparator": "Exists"}] * 11),
        ("QualificationRequirements", [{"QualificationTypeId": "Q", "Comparator": "Resembles"}]),
        ("Question", build_html_question("é" * 33_000)),
    ]:
        with raises_api_error("InvalidParameterValue", name):
            requester.create_hit(**{name: value})
    for name, value in [("MaxResults", 101), ("NextToken", "made up")]:
        with raises_api_error("InvalidParameterValue", name):
            requester.api.list_hits(**{name: value})
    with raises_api_error("InvalidParameterValue", "HITId"):
        requester.api.get_hit(HITId="lowercase")
    with raises_api_error("InvalidParameterValue", "RequesterFeedback"):
        requester.api.approve_assignment(AssignmentId="A1", RequesterFeedback="bell\x07")
    with raises_api_error("InvalidParameterValue", "at most"):
        requester.create_hit(Reward="9" * 5000)
    assert requester.api.list_hits()["HITs"] == []


def test_bad_questions_are_refused(requester):
    for code, question in [
        ("XMLParseError", "<ExternalQuestion"),
        ("XMLParseError", '<!DOCTYPE q [<!ENTITY e "x">]>' + build_external_question()),
        ("XMLParseError", build_external_question().replace("<FrameHeight>0", "<FrameHeight>tall")),
        ("InvalidParameterValue", build_external_question("javascript:void(0)")),
        ("InvalidParameterValue", build_external_question("//127.0.0.1/task")),
        ("InvalidParameterValue", build_external_question("http://[broken")),
        ("ParameterValidationError", build_html_question("🙂")),
        ("NotSupported", "<QuestionForm/>"),
    ]:
        with raises_api_error(code):
            requester.create_hit(Question=question)


def test_a_malformed_body_is_the_callers_error(site):
    for body in [b"{", b"[]", b"\xff", b'{"Colour": 1}', b'{"NextToken": "\\ud800"}', b"[" * 10_000]:
        assert send_request(build_signed_request(site, body=body)) == (400, "RequestError")
    oversized_body = json.dumps({"NextToken": "x" * 2**20}).encode()
    assert send_request(build_signed_request(site, body=oversized_body)) == (400, "RequestError")
    assert send_request(build_signed_request(site, "MakeTea")) == (400, "UnknownOperationException")


def test_unsupported_features_raise_not_supported(requester):
    with raises_api_error("NotSupported", "NotifyWorkers"):
        requester.api.notify_workers(Subject="Hi", MessageText="Hello", WorkerIds=["AANN"])
    with raises_api_error("NotSupported", "HITReviewPolicy"):
        requester.create_hit(HITReviewPolicy={"PolicyName": "SimplePlurality/2011-09-01"})


def test_errors_raise_the_modelled_exceptions(requester, database_url):
    with pytest.raises(requester.api.exceptions.RequestError, match=r"does not exist\. \(\d{13}\)"):
        requester.api.get_hit(HITId="MISSING")
    database = Database(database_url)
    with database.write() as session:
        session.execute(text("DROP TABLE market_funds"))
    database.close()
    with pytest.raises(requester.api.exceptions.ServiceFault):
        requester.get_balance()


def test_state_survives_a_restart_with_rotated_keys(requester, start_server):
    hit = requester.create_hit(MaxAssignments=2, UniqueRequestToken="once")
    submitted = requester.invite("AANN").complete(hit)
    in_progress = requester.invite("ABOB").accept(hit)
    before = requester.get_hit(hit), requester.list_assignments(hit), requester.get_balance()

    rotated = replace(SANDBOX, access_key="NEWKEY", secret_key="new-secret")
    restarted = RequesterClient(start_server(rotated), rotated)
    assert (restarted.get_hit(hit), restarted.list_assignments(hit), restarted.get_balance()) == before
    with raises_api_error("HitAlreadyExists"):
        restarted.create_hit(UniqueRequestToken="once")
    assert restarted.invite("ABOB").complete(hit) == in_progress
    assert {row["AssignmentId"] for row in restarted.list_assignments(hit)} == {submitted, in_progress}


def test_config_requires_unique_non_empty_keys():
    with pytest.raises(ValueError, match="secret key"):
        Config("sqlite://", (replace(SANDBOX, secret_key=""),))
    with pytest.raises(ValueError, match="same name or access key"):
        Config("sqlite://", (SANDBOX, replace(TEAM, access_key=SANDBOX.access_key)))
