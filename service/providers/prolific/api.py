"""A client for Prolific's REST API that raises provider errors."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import requests

from service.providers.base import PermanentProviderError, ProviderError


class ProlificNotFoundError(PermanentProviderError):
    """Prolific replied with HTTP 404."""


class ProlificApi:
    def __init__(self, url: str, token: str) -> None:
        self.site, self._token = url.removesuffix("/api/v1"), token

    def call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        """Send one request and return its JSON. The loop retries, after reading back the current state."""
        headers = {"Authorization": f"Token {self._token}"}
        try:
            response = requests.request(
                method, f"{self.site}/api/v1/{path}/", headers=headers, timeout=(5, 30), **options
            )
            if response.ok:
                return dict(response.json())
        except requests.RequestException as error:
            raise ProviderError(f"Prolific is not answering ({type(error).__name__}).") from None
        if response.status_code == 429 or response.status_code >= 500:
            raise ProviderError(f"Prolific is not answering (HTTP {response.status_code}).")
        error_class = ProlificNotFoundError if response.status_code == 404 else PermanentProviderError
        raise error_class(f"Prolific refused (HTTP {response.status_code}): {response.text[:500]}")

    def iterate_items(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        """Yield the results of every page of the list at `path`."""
        for page_number in count(1):
            try:
                page = self.call("GET", path, params={**query, "page": page_number, "page_size": 100})
            except ProlificNotFoundError:
                if page_number == 1:
                    raise
                return  # the list shrank since the last page promised another
            yield from page["results"]
            if not ((page.get("_links") or {}).get("next") or {}).get("href"):
                return

    def build_completion_url(self, code: str) -> str:
        return f"{self.site.replace('//api.', '//app.', 1)}/submissions/complete?cc={code}"
