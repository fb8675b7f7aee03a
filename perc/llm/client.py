"""One HTTP call to a chat completions endpoint."""

import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from ssl import SSLContext
from typing import Self

import httpx2
import openai

from perc.errors import InvalidInput
from perc.llm.prompt import Prompt, Verdict
from perc.llm.replies import (
    ModelBusy,
    ModelError,
    PermanentModelError,
    Reply,
    ReplyLost,
    RequestRejected,
    parse_reply,
    shorten_to_line,
)

CONNECT_TIMEOUT = 10
BUSY_STATUSES = (409, 429, 503, 529)
REJECTED_STATUSES = (400, 413, 422)


class ModelClient:
    """Thread-safe. It never retries: a retry may be billed again, so the caller must account for it."""

    def __init__(
        self, url: str, name: str, *, api_key: str | None, max_output_tokens: int, timeout: float
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise InvalidInput("the model's URL must start with http:// or https://")
        self._name, self._api_key, self._max_output_tokens = name, api_key, max_output_tokens
        self._client = openai.OpenAI(
            base_url=url,
            # These are explicit so that OPENAI_* credentials in the environment never reach `url`.
            api_key=api_key or "unused",
            default_headers=dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit),
            max_retries=0,
            timeout=httpx2.Timeout(timeout, connect=CONNECT_TIMEOUT),
            # A redirect would send records to another address. On a reused connection that the server
            # has closed, a request that was never sent would look like a lost reply.
            http_client=httpx2.Client(
                follow_redirects=False,
                limits=httpx2.Limits(max_keepalive_connections=0),
                verify=_get_ssl_context(),
            ),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def send_prompt(self, prompt: Prompt) -> Reply:
        """Return the reply, or raise a `ModelError`."""
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._name,
                messages=prompt.messages,
                max_completion_tokens=self._max_output_tokens,
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "verdict", "strict": True, "schema": Verdict.model_json_schema()},
                },
            )
        except openai.APIStatusError as error:
            raise self._classify_status_error(error) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise ModelBusy(f"cannot connect to the endpoint: {cause}") from None
            raise ReplyLost(f"no reply arrived ({type(cause).__name__})") from None
        return parse_reply(response.content)

    def _classify_status_error(self, error: openai.APIStatusError) -> ModelError:
        status = error.status_code
        detail = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        if self._api_key:
            detail = detail.replace(self._api_key, "[API key]")
        message = shorten_to_line(f"HTTP {status}: {detail}")
        if status in BUSY_STATUSES and error.code != "insufficient_quota":
            return ModelBusy(message, _parse_retry_after(error.response.headers))
        if status in REJECTED_STATUSES:
            return RequestRejected(message)
        if status == 408 or status >= 500:
            return ReplyLost(message)
        return PermanentModelError(message)


@cache
def _get_ssl_context() -> SSLContext:
    """Parsing the CA certificates costs more than a request, and each step creates a client."""
    return httpx2.create_ssl_context()


def _parse_retry_after(headers: Mapping[str, str]) -> float:
    """Return seconds. The standard header holds seconds or an HTTP date."""
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0
