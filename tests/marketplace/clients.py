"""A requester with an unmodified boto3 client, and a worker with a cookie jar."""

import html
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

import boto3
import botocore.config
import pytest
import requests
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError

from marketplace import invitations
from marketplace.config import Account

SANDBOX = Account("sandbox", "SANDBOXKEY", "sandbox-secret", charges_fees=True, balance_cents=100_00)
TEAM = Account("team", "TEAMKEY", "team-secret", charges_fees=False, balance_cents=None)

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
HIT_TYPE = {
    "Title": "Compare two things",
    "Description": "Say whether they are the same.",
    "Reward": "0.50",
    "AssignmentDurationInSeconds": 600,
}
DAY_SECONDS = 24 * 3600


@dataclass
class Clock:
    now: float

    def __call__(self):
        return self.now


def build_external_question(url="http://127.0.0.1/task?slot=7"):
    return (
        f'<ExternalQuestion xmlns="{SCHEMAS}/2006-07-14/ExternalQuestion.xsd">'
        f"<ExternalURL>{escape(url)}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>"
    )


def build_html_question(page):
    return (
        f'<HTMLQuestion xmlns="{SCHEMAS}/2011-11-11/HTMLQuestion.xsd">'
        f"<HTMLContent><![CDATA[{page}]]></HTMLContent><FrameHeight>0</FrameHeight></HTMLQuestion>"
    )


@contextmanager
def raises_api_error(code, match=None):
    with pytest.raises(ClientError, match=match) as caught:
        yield
    assert get_error_code(caught.value) == code


def get_error_code(error):
    code = error.response.get("TurkErrorCode") or error.response["Error"]["Code"]
    return code.removeprefix("AWS.MechanicalTurk.")


def run_concurrently(*actions):
    """Run `actions` in parallel threads and return each one's result, or its API error code."""
    barrier = threading.Barrier(len(actions))

    def run(action):
        barrier.wait()
        try:
            return action()
        except ClientError as error:
            return get_error_code(error)

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


class RequesterClient:
    def __init__(self, site, account, path="/api"):
        self.site, self.account = site, account
        self.api = boto3.client(
            "mturk",
            endpoint_url=site + path,
            region_name="us-east-1",
            aws_access_key_id=account.access_key,
            aws_secret_access_key=account.secret_key,
            config=botocore.config.Config(retries={"total_max_attempts": 1}, parameter_validation=False),
        )

    def call_extension(self, operation, **parameters):
        headers = {"X-Amz-Target": f"PercMarketplace.{operation}"}
        request = AWSRequest("POST", f"{self.site}/api", headers, json.dumps(parameters).encode())
        credentials = Credentials(self.account.access_key, self.account.secret_key)
        SigV4Auth(credentials, "mturk-requester", "us-east-1").add_auth(request)
        return requests.post(request.url, request.data, headers=dict(request.headers)).json()

    def create_hit(self, **overrides):
        defaults = HIT_TYPE | {"Question": build_external_question(), "LifetimeInSeconds": 3600}
        return self.api.create_hit(**defaults | overrides)["HIT"]

    def get_hit(self, hit):
        return self.api.get_hit(HITId=hit["HITId"])["HIT"]

    def get_status(self, hit):
        return self.get_hit(hit)["HITStatus"]

    def list_assignments(self, hit, **filters):
        return self.api.list_assignments_for_hit(HITId=hit["HITId"], **filters)["Assignments"]

    def list_reviewable_ids(self, **filters):
        return [hit["HITId"] for hit in self.api.list_reviewable_hits(**filters)["HITs"]]

    def get_balance(self):
        response = self.api.get_account_balance()
        return response["AvailableBalance"], response["OnHoldBalance"]

    def create_qualification(self, name="Members", **options):
        response = self.api.create_qualification_type(
            Name=name, Description="Ours", QualificationTypeStatus="Active", **options
        )
        return response["QualificationType"]["QualificationTypeId"]

    def grant_qualification(self, qualification, worker_id, **options):
        self.api.associate_qualification_with_worker(
            QualificationTypeId=qualification, WorkerId=worker_id, **options
        )

    def build_link(self, worker_id, name="Ann", **qualifications):
        return invitations.link(self.site, self.account, worker_id, name, **qualifications)

    def invite(self, worker_id="AANN", **qualifications):
        worker = WorkerClient(self.site)
        worker.http_session.get(self.build_link(worker_id, **qualifications)).raise_for_status()
        return worker


def require_qualification(qualification, **overrides):
    requirement = {
        "QualificationTypeId": qualification,
        "Comparator": "Exists",
        "ActionsGuarded": "DiscoverPreviewAndAccept",
    }
    return {"QualificationRequirements": [requirement | overrides]}


def get_frame_url(page):
    (source,) = re.findall(r'<iframe src="([^"]+)"', page.text)
    return html.unescape(source)


def get_frame_arguments(page):
    return dict(parse_qsl(urlsplit(get_frame_url(page)).query))


class WorkerClient:
    def __init__(self, site):
        self.site = site
        self.http_session = requests.Session()

    def get(self, path):
        return self.http_session.get(self.site + path)

    def post_accept(self, hit, **options):
        return self.http_session.post(f"{self.site}/tasks/{hit['HITTypeId']}/accept", **options)

    def accept(self, hit):
        """Return the accepted assignment's id, or None if the site redirects to the waiting page."""
        page = self.post_accept(hit)
        page.raise_for_status()
        return None if page.url.endswith("/waiting") else get_frame_arguments(page)["assignmentId"]

    def return_assignment(self, assignment_id, **options):
        return self.http_session.post(f"{self.site}/assignments/{assignment_id}/return", **options)

    def submit(self, assignment_id, path="/mturk/externalSubmit", **fields):
        return requests.post(self.site + path, {"assignmentId": assignment_id} | (fields or {"same": "yes"}))

    def complete(self, hit):
        assignment_id = self.accept(hit)
        self.submit(assignment_id).raise_for_status()
        return assignment_id
