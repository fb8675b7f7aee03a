import threading
import time
from email.utils import formatdate

import pytest
from werkzeug import Response

from perc import InvalidInput
from perc.llm.batch import MAX_FAILED_BATCHES, BatchResult, run_batch
from perc.llm.client import ModelClient
from perc.llm.prompt import PromptTemplate
from perc.llm.replies import ModelBusy, PermanentModelError, Reply, ReplyLost, RequestRejected
from tests.support.language_model import build_completion, build_error, serve_model

PROMPT = PromptTemplate().build_prompt({"name": "Ann"}, {"name": "Ann"})


@pytest.fixture
def server():
    with serve_model() as server:
        yield server


def send_prompt(server, *faults, api_key="secret-key", timeout=60):
    server.faults.extend(faults)
    with ModelClient(server.url, "small", api_key=api_key, max_output_tokens=50, timeout=timeout) as client:
        return client.send_prompt(PROMPT)


def test_request_is_portable_and_the_reply_is_parsed(server):
    reply = send_prompt(server)

    assert (reply.same, reply.reason, reply.usage.output_tokens) == (True, "The names agree.", 20)
    [(headers, body)] = server.requests
    assert headers["Authorization"] == "Bearer secret-key"
    assert body.keys() == {"model", "messages", "max_completion_tokens", "response_format"}
    assert body["response_format"]["json_schema"]["schema"]["additionalProperties"] is False


def test_openai_environment_variables_are_not_sent(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "from-environment")
    send_prompt(server, api_key=None)
    assert "from-environment" not in str(server.requests[0][0])


def test_there_is_no_default_url():
    with pytest.raises(InvalidInput, match="must start with http"):
        ModelClient("", "small", api_key=None, max_output_tokens=50, timeout=1)


@pytest.mark.parametrize(
    "content", [None, "yes", "[]", '{"answer": "yes"}', '{"reason": "", "answer": "YES!"}', '{"reason": "cut']
)
def test_invalid_content_is_cannot_tell_and_keeps_its_usage(server, content):
    reply = send_prompt(server, build_completion(content))
    assert (reply.same, reply.is_valid, reply.usage.prompt_tokens) == (None, False, 150)


def test_reason_is_one_printable_line_and_bad_usage_is_unknown(server):
    content = '```json\n{"reason": "a\\u0000\\n\\u001b' + "b" * 999 + '", "answer": "no"}\n```'
    reply = send_prompt(server, build_completion(content, usage=(-1, 5)))
    assert (reply.same, reply.reason, reply.usage) == (False, "a " + "b" * 297 + "…", None)


@pytest.mark.parametrize(
    ("fault", "expected_error"),
    [
        ("throttle", ModelBusy),
        (build_error(503), ModelBusy),
        ("drop", ReplyLost),
        (build_error(504), ReplyLost),
        (Response("<html>Sign in</html>"), ReplyLost),
        (build_error(400), RequestRejected),
        (build_error(401, "secret-key is wrong"), PermanentModelError),
        (build_error(429, code="insufficient_quota"), PermanentModelError),
        (build_error(307, Location="/v1/chat/completions"), PermanentModelError),
    ],
)
def test_failures_are_classified_and_never_retried(server, fault, expected_error):
    with pytest.raises(expected_error) as raised:
        send_prompt(server, fault)
    assert len(server.requests) == 1
    assert "secret-key" not in str(raised.value)


def test_timeout_is_a_lost_reply_and_a_refused_connection_is_not():
    with serve_model() as server, pytest.raises(ReplyLost, match="Timeout"):
        send_prompt(server, "hang", timeout=0.2)
    with pytest.raises(ModelBusy, match="cannot connect"):
        send_prompt(server)


def test_retry_after_sets_the_delay(server):
    def get_delay(header):
        result = run_batch(
            [0, 1], lambda _: send_prompt(server, build_error(429, **{"Retry-After": header})), 1
        )
        assert list(result.errors) == [0]
        return result.get_retry_delay(1)

    assert get_delay("17") == 17
    assert 1000 < get_delay(formatdate(time.time() + 2000, usegmt=True)) <= 2000
    assert get_delay("soon") == 1
    with pytest.raises(PermanentModelError, match="86,400 seconds"):
        get_delay("86400")


def test_calls_run_concurrently():
    barrier = threading.Barrier(4, timeout=60)
    result = run_batch(range(8), lambda _: Reply(True, str(barrier.wait())), concurrency=4)
    assert len(result.replies) == 8


def test_persistent_failures_become_permanent():
    lost = BatchResult({}, {0: ReplyLost("no reply")})
    assert [lost.get_retry_delay(count) for count in (1, 2, 3)] == [1, 2, 4]
    with pytest.raises(PermanentModelError, match="no reply"):
        lost.get_retry_delay(MAX_FAILED_BATCHES)

    rejections = dict.fromkeys(range(8), RequestRejected("HTTP 400: no image support"))
    assert BatchResult({8: Reply(True, "")}, rejections).get_retry_delay(0) == 0
    with pytest.raises(PermanentModelError, match="no image support"):
        BatchResult({}, rejections).get_retry_delay(1)
    with pytest.raises(PermanentModelError, match="8 consecutive replies were invalid"):
        BatchResult(dict.fromkeys(range(8), Reply(None, "", is_valid=False)), {}).get_retry_delay(0)
