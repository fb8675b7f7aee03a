"""boto3's MTurk client, with its exceptions translated to provider errors."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import boto3
import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError
from botocore.exceptions import ConnectionError as BotoConnectionError
from botocore.loaders import Loader

from service.providers.base import PermanentProviderError, ProviderError

AMAZON_SANDBOX = "https://mturk-requester-sandbox.us-east-1.amazonaws.com"
AMAZON_PRODUCTION = "https://mturk-requester.us-east-1.amazonaws.com"
_AMAZON_HOSTS = {urlsplit(url).hostname for url in (AMAZON_SANDBOX, AMAZON_PRODUCTION)}
# Shared by all clients, so that botocore parses its endpoint table and service models once.
_DATA_LOADER = Loader(extra_search_paths=[str(Path(__file__).with_name("botocore_models"))])

CLOSED_MESSAGE = (
    "Amazon closed Mechanical Turk on 2026-09-30, and its endpoint failed ({cause}). Use the crowd team, "
    "prolific or simulated, or set PERC_MTURK_ENDPOINT to another server of the MTurk API."
)


class MTurkRequestError(PermanentProviderError):
    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code

    def has_code(self, code: str) -> bool:
        return self.code.rpartition(".")[2].lower() == code.lower()


class RequesterClient:
    def __init__(self, endpoint: str, keys: tuple[str, str] | None) -> None:
        """If `keys` (access key, secret key) is None, boto3's default credential chain is used."""
        self.endpoint, self.keys = endpoint, keys

    @property
    def client(self) -> Any:
        return _create_client(self.endpoint, self.keys, "mturk")

    def call(self, operation: str, **arguments: Any) -> dict[str, Any]:
        return self._invoke("mturk", operation, arguments)

    def call_extension(self, operation: str, **arguments: Any) -> dict[str, Any]:
        """Call an operation that only PERC's marketplace serves. Other servers raise MTurkRequestError."""
        return self._invoke("perc-marketplace", operation, arguments)

    def _invoke(self, service: str, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return dict(getattr(_create_client(self.endpoint, self.keys, service), operation)(**arguments))
        except (BotoCoreError, ClientError) as error:
            raise self._translate_error(error) from error

    def iterate_items(self, operation: str, key: str, **arguments: Any) -> Iterator[dict[str, Any]]:
        """Yield the items under `key` of every page of `operation`. An empty page need not be the last."""
        while True:
            page = self.call(operation, MaxResults=100, **arguments)
            yield from page.get(key, [])
            if not page.get("NextToken"):
                return
            arguments["NextToken"] = page["NextToken"]

    def _translate_error(self, error: BotoCoreError | ClientError) -> ProviderError:
        response = getattr(error, "response", None) or {}
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        throttled = status == 429 or "Throttl" in response.get("Error", {}).get("Code", "")
        code = response.get("TurkErrorCode", "")
        if urlsplit(self.endpoint).hostname in _AMAZON_HOSTS and not throttled:
            return MTurkRequestError(CLOSED_MESSAGE.format(cause=error), code)
        if throttled or status >= 500 or isinstance(error, BotoConnectionError | HTTPClientError):
            return ProviderError(f"The marketplace is not answering: {error}")
        return MTurkRequestError(f"The marketplace refused: {error}", code)


@cache
def _create_client(endpoint: str, keys: tuple[str, str] | None, service: str) -> Any:
    # The loop retries, with backoff and a record of each attempt, so botocore must not.
    config = Config(
        retries={"total_max_attempts": 1}, connect_timeout=5, read_timeout=30, max_pool_connections=32
    )
    core_session = botocore.session.Session()
    core_session.register_component("data_loader", _DATA_LOADER)
    session = boto3.Session(*(keys or ()), region_name="us-east-1", botocore_session=core_session)
    return session.client(service, endpoint_url=endpoint, config=config)
