"""The mturk crowd's endpoint and its acceptance check. No request leaves the test's own servers."""

from dataclasses import replace

import pytest
import requests
from botocore.exceptions import EndpointConnectionError

from marketplace.invitations import link
from perc_cli import wiring
from service.providers import PermanentProviderError, ProviderError, requester
from service.providers.mturk import MTurkProvider
from service.providers.requester import RequesterClient
from tests.support import faults
from tests.support.parametrize import parametrize_across_databases


@pytest.fixture(autouse=True)
def set_dummy_credentials(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")


def override_settings(context, **changes):
    return replace(context, settings=context.settings.model_copy(update=changes))


@pytest.mark.parametrize(
    ("endpoint", "production", "address"),
    [
        (None, False, "https://mturk-requester-sandbox.us-east-1.amazonaws.com"),
        (None, True, "https://mturk-requester.us-east-1.amazonaws.com"),
        ("http://127.0.0.1:1", True, "http://127.0.0.1:1"),
    ],
)
def test_the_client_can_be_built_and_production_takes_a_setting(
    sqlite_harness, endpoint, production, address
):
    context = override_settings(sqlite_harness.context, mturk_endpoint=endpoint, mturk_production=production)
    assert MTurkProvider(context, None).api.client.meta.endpoint_url == address


def test_when_amazon_fails_the_project_pauses_and_names_the_other_crowds(
    sqlite_harness, example, monkeypatch
):
    monkeypatch.setattr(requester, "_AMAZON_HOSTS", {"127.0.0.1"})  # the test's marketplace stands in
    sqlite_harness.faults.inject_fault("CreateQualificationType", faults.return_server_error)
    project = sqlite_harness.api.create_project(
        example.records, crowd="mturk", strategy="random", budget="5.00"
    )
    project.post("start")
    reason = sqlite_harness.run_until_state(project, "paused")["reason"]
    assert all(word in reason for word in ("closed", "team", "prolific", "simulated"))
    project.post("stop")
    assert sqlite_harness.run_until_state(project)["budget"]["reserved"] == "0.00"


@pytest.mark.parametrize(
    ("endpoint", "is_permanent"),
    [
        ("https://example.execute-api.us-east-1.amazonaws.com", False),
        (requester.AMAZON_SANDBOX, True),
        (requester.AMAZON_PRODUCTION, True),
    ],
)
def test_a_connection_error_is_permanent_only_for_mturks_own_hosts(endpoint, is_permanent):
    error = RequesterClient(endpoint, None)._translate_error(EndpointConnectionError(endpoint_url=endpoint))
    assert isinstance(error, ProviderError)
    assert isinstance(error, PermanentProviderError) == is_permanent


@parametrize_across_databases("has_extensions", [True, False])
def test_records_are_shown_only_after_a_confirmed_acceptance(harness, example, monkeypatch, has_extensions):
    account = wiring.build_marketplace_config(harness.settings).get_account("sandbox")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", account.access_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", account.secret_key)
    if not has_extensions:
        unknown = faults.build_error_response(400, "UnknownOperationException", "Unknown")
        harness.faults.inject_fault("GetAcceptedAssignment", lambda _: unknown, times=10)
    project = harness.api.create_project(example.records, crowd="mturk", strategy="random", budget="5.00")
    project.post("start")
    harness.run_due_steps()
    ann = {"link": link(harness.settings.marketplace_url, account, "AANN", "Ann")}
    worker_client = harness.accept_hit(project, ann)
    assert worker_client.task["pairs"]
    other_worker_url = worker_client.page_url.replace("AANN", "AOTHER")
    if has_extensions:
        assert requests.get(other_worker_url).status_code == 403
    assert "Only submitted work is paid" in requests.get(worker_client.page_url.partition("?")[0]).text
    worker_client.finish_task({})
    assert (
        requests.get(other_worker_url).status_code == requests.get(worker_client.page_url).status_code == 403
    )
