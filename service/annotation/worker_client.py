"""An HTTP client that takes a HIT as a browser does: accept it, open its page and submit its form."""

import html
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Self

import requests
from requests.cookies import RequestsCookieJar

TIMEOUT_SECONDS = 30


class WorkerClient:
    def __init__(self, service_url: str) -> None:
        """`service_url` replaces the public origin of the answering page."""
        self._service_url = service_url
        self._http = requests.Session()
        self._http.trust_env = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def accept_hit(self, invitation: str, hit_type: str) -> bool:
        """Accept the next HIT of `hit_type` as the worker that `invitation` names. Return False if there is
        none.
        """
        self._http.cookies = _get_cookie_jar(invitation)
        if not self._http.cookies:
            self._send_request("GET", invitation, allow_redirects=False)
        site = invitation.rpartition("/join/")[0]
        page = self._http.post(f"{site}/tasks/{hit_type}/accept", timeout=TIMEOUT_SECONDS)
        if page.status_code != 404:  # the response to a worker without access
            page.raise_for_status()
        frame = re.search(r'<iframe[^>]*\ssrc="[^"]*(/answer/[^"]+)"', page.text)
        if frame is None or "/assignments/" not in page.url:
            return False
        self._assignment_url, self.page_url = page.url, self._service_url + html.unescape(frame[1])
        return True

    def open_task(self) -> list[str]:
        """Lease the HIT's pairs and return their form field names."""
        self.task: dict[str, Any] = self._send_request(
            "GET", self.page_url, headers={"Accept": "application/json"}
        ).json()
        return [pair["field"] for pair in self.task["pairs"]]

    def finish_task(self, verdicts: Mapping[str, str]) -> bool:
        """Submit `verdicts` by field and return True; if it is empty, return the HIT and return False."""
        if verdicts:
            self._send_request(
                "POST", self.task["submit_url"], data={**self.task["submit_fields"], **verdicts}
            )
        else:
            self._send_request(
                "POST", f"{self._assignment_url}/return", data={"discard": "1"}, allow_redirects=False
            )
        return bool(verdicts)

    def _send_request(self, method: str, url: str, **options: Any) -> requests.Response:
        response = self._http.request(method, url, timeout=TIMEOUT_SECONDS, **options)
        response.raise_for_status()
        return response


@lru_cache(maxsize=4096)
def _get_cookie_jar(invitation: str) -> RequestsCookieJar:
    return RequestsCookieJar()
