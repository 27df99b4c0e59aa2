"""A signal behind an HTTP endpoint. No error here quotes the URL or a header, which may hold a secret."""

import json
import re
import time
from urllib.parse import quote

import httpx2

from rsta.core.errors import RstaError
from rsta.core.values import JsonObject, flaw
from rsta.sources.signals.lookups import WORKERS, BadRowError

MAX_BYTES = 1 << 20
_MAX_REDIRECTS = 3
_ABOUT_THE_KEY = (400, 409, 410, 414, 422)
# Servers and proxies resolve these even when they are percent-encoded.
_LEAVES_THE_PATH = re.compile(r"(?:\A|[/\\])(?:\.{0,2})(?:[/\\;]|\Z)")


class Endpoint:
    """Looks up a signal's rows over HTTP."""

    def __init__(self, url: str, headers: dict[str, str], timeout: float) -> None:
        self._url, self._timeout = url, timeout
        self._key_in_path = "{key}" in url.partition("?")[0]
        sent = httpx2.Headers({"Accept": "application/json"})
        sent.update(headers)
        sent["Accept-Encoding"] = "identity"  # so that the limit on size holds for what is parsed
        limits = httpx2.Limits(max_connections=WORKERS, max_keepalive_connections=WORKERS)
        self._client = httpx2.Client(headers=sent, timeout=timeout, limits=limits, follow_redirects=False)

    def lookup(self, key: str) -> JsonObject | None:
        if not key or (self._key_in_path and _LEAVES_THE_PATH.search(key)):
            raise BadRowError("a key is empty, or would change the URL's path.")
        try:
            body = self._get(httpx2.URL(self._url.replace("{key}", quote(key, safe=""))))
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise RstaError(f"the request failed ({type(error).__name__}).") from None
        if body is None:
            return None
        try:
            row = json.loads(body)
        except (ValueError, RecursionError):
            raise BadRowError("the answer is not JSON.") from None
        if not isinstance(row, dict) or flaw(row):
            raise BadRowError("the answer is not a JSON object of finite values.")
        return row

    def _get(self, url: httpx2.URL) -> bytes | None:
        # The client's timeout is for each read, which a server that trickles would never exceed.
        deadline = time.monotonic() + 2 * self._timeout
        for _ in range(_MAX_REDIRECTS + 1):
            with self._client.stream("GET", url) as response:
                body = bytearray()
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) > MAX_BYTES:
                        raise BadRowError(f"the answer is over {MAX_BYTES:,} bytes.")
                    if time.monotonic() > deadline:
                        raise RstaError("the answer came too slowly.")
            status = response.status_code
            if status in (200, 404):
                return bytes(body) if status == 200 else None
            if response.next_request is None:
                raise (BadRowError if status in _ABOUT_THE_KEY else RstaError)(f"the endpoint answered {status}.")
            target = response.next_request.url
            if (target.scheme, target.host, target.port) != (url.scheme, url.host, url.port):
                raise RstaError("the endpoint redirects to another scheme, host or port. Put that URL in rsta.yaml.")
            url = target
        raise RstaError(f"the endpoint redirects more than {_MAX_REDIRECTS} times.")

    def close(self) -> None:
        self._client.close()
