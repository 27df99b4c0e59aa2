"""Fetches an OpenAPI document into a file, so that rsta starts without its host and serves what was reviewed."""

import re
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin, urlsplit

import httpx2

from rsta.core.errors import ConfigError
from rsta.core.files.documents import read_document
from rsta.core.values import Json
from rsta.frontends.cli.starter.inputs import StarterInput, read_input
from rsta.sources.openapi import is_openapi

_SECONDS, _MOST_BYTES = 60, 128 << 20


def is_address(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def download(address: str, folder: Path, taken: set[Path]) -> tuple[StarterInput, bytes]:
    """The source as it will be once the bytes are written to its path, which is in `folder` and not `taken`."""
    # Its login, path and query may hold a secret.
    host = re.sub(
        r"[^\w.-]", "", re.split(r"[/?#]", address.partition("//")[2])[0].rpartition("@")[2].partition(":")[0]
    )
    body, final = _fetch(address, host)
    with TemporaryDirectory() as scratch:
        (copy := Path(scratch, "openapi")).write_bytes(body)
        try:
            document = read_document(copy)
        except ConfigError:
            document = None
        if not is_openapi(document) or not isinstance(source := read_input(copy), StarterInput):
            raise ConfigError(
                f"The address at {host} gives no OpenAPI document. Name the JSON or YAML itself, often /openapi.json. "
                "An MCP server's address belongs under `mcpServers`."
            )
    suffix = "json" if body.lstrip().startswith(b"{") else "yaml"
    paths = (folder / f"openapi{f'-{number}' if number > 1 else ''}.{suffix}" for number in range(1, len(taken) + 2))
    path = next(path for path in paths if path.resolve() not in taken)
    return replace(source, path=path, base_url=_base_url(document, final)), body


def _fetch(address: str, host: str) -> tuple[bytes, str]:
    """The body, and the address that gave it after any redirects."""
    deadline, body = time.monotonic() + _SECONDS, bytearray()
    remedy = "Check the address, or download the document and name the file."
    try:
        with httpx2.stream("GET", address, follow_redirects=True, timeout=_SECONDS) as response:
            if not response.is_success:
                raise ConfigError(f"{host} answered with HTTP {response.status_code}. {remedy}")
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MOST_BYTES or time.monotonic() > deadline:
                    raise ConfigError(
                        f"{host} sends more than {_MOST_BYTES >> 20} MiB, or for over {_SECONDS} s. {remedy}"
                    )
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise ConfigError(f"{host} cannot be reached ({type(error).__name__}). {remedy}") from None
    return bytes(body), str(response.url.copy_with(userinfo=b"", query=None, fragment=None))


def _base_url(document: Json, address: str) -> str | None:
    """The first server that the document names. By default that is the host which served it."""
    match document:
        case {"servers": [{"url": str(url)}, *_]}:
            named = url
        case {"host": str(host)}:
            named = f"{urlsplit(address).scheme}://{host}{document.get('basePath', '')}"
        case _:
            named = str(document.get("basePath", "/"))
    try:
        found = urljoin(address, named).rstrip("/")
    except ValueError:
        return None
    return found if is_address(found) and not re.search(r"[@?]", found) else None
