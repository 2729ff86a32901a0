"""Sends plain requests to the sandbox's own servers, with no proxy and nothing slow to import."""

import json
import ssl
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from grovectl.errors import CommandError

JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"


class RequestFailed(CommandError):
    """A request failed. `status` is the HTTP status, or 0 if the server did not answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Server:
    url: str
    trust: ssl.SSLContext
    token: str = ""

    def request(
        self, method: str, path: str, body: object = None, content_type: str = JSON
    ) -> dict[str, Any]:
        reply: dict[str, Any] = json.loads(self._send(method, path, body, content_type, timeout=60))
        return reply

    def apply(self, collection: str, manifest: dict[str, Any]) -> None:
        path = f"{collection}/{manifest['metadata']['name']}?fieldManager=grove-sandbox&force=true"
        self._send("PATCH", path, manifest, APPLY_PATCH, timeout=60)

    def has(self, path: str) -> bool:
        """Return whether the object exists. Unlike `answers`, this raises on any failure but a 404."""
        try:
            self.request("GET", path)
        except RequestFailed as error:
            if error.status != 404:
                raise
            return False
        return True

    def answers(self, path: str) -> bool:
        try:
            self._send("GET", path, None, JSON, timeout=2)
        except RequestFailed:
            return False
        return True

    def _send(self, method: str, path: str, body: object, content_type: str, *, timeout: float) -> bytes:
        address = urlsplit(self.url)
        connection = (
            HTTPSConnection(address.netloc, timeout=timeout, context=self.trust)
            if address.scheme == "https"
            else HTTPConnection(address.netloc, timeout=timeout)
        )
        headers = {"Content-Type": content_type}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        try:
            with closing(connection):
                connection.request(method, path, None if body is None else json.dumps(body), headers)
                reply = connection.getresponse()
                content = reply.read()
        except (OSError, HTTPException) as error:
            raise RequestFailed(f"{method} {self.url}{path}: {error}") from error
        if reply.status >= 300:
            raise RequestFailed(f"{method} {path}: {reply.status} {_explanation(content)}", reply.status)
        return content


def _explanation(content: bytes) -> str:
    try:
        return str(json.loads(content)["message"])
    except (ValueError, KeyError, TypeError):
        return content.decode(errors="replace")
