"""Asks a chat model, and keeps each reply on disk so that the same question is paid for once."""

import os
import ssl
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

import httpx2

from rsta.config.folders import cache_folder
from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject, canonical, digest, shorten

_TRIES, _TIMEOUT, _LONGEST_PAUSE = 4, 120, 60
_BUSY = (408, 429, 500, 502, 503, 504)


@dataclass(frozen=True)
class Chat:
    url: str = field(repr=False)
    model: str
    key: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls) -> "Chat":
        url, model, key = (os.environ.get(f"RSTA_LLM_{name}", "").strip() for name in ("URL", "MODEL", "KEY"))
        if not model or not url.startswith(("http://", "https://")):
            raise ConfigError(
                "Set RSTA_LLM_URL to an OpenAI-compatible endpoint, such as http://localhost:8000/v1, "
                "RSTA_LLM_MODEL to a model of it, and RSTA_LLM_KEY if it needs one."
            )
        return cls(url.rstrip("/").removesuffix("/chat/completions"), model, key)

    def reply(self, messages: Sequence[JsonObject]) -> str:
        request = {"model": self.model, "messages": list(messages)}
        path = cache_folder() / "llm" / digest(canonical([self.url, request]))
        if not path.exists():
            text = self._ask(request)
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch = path.with_suffix(f".{os.getpid()}")
            scratch.write_bytes(text.encode("utf-8", "replace"))
            scratch.replace(path)
        return path.read_bytes().decode()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx2.create_ssl_context()

    def _ask(self, request: JsonObject) -> str:
        headers = {"authorization": f"Bearer {self.key}"} if self.key else {}
        for attempt in range(_TRIES):
            pause = 0.25 * 2**attempt
            try:
                response = httpx2.post(
                    f"{self.url}/chat/completions", json=request, headers=headers, timeout=_TIMEOUT, verify=self._tls
                )
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                trouble = f"cannot be reached ({type(error).__name__})"
            else:
                if response.is_success:
                    return self._text(response)
                said = response.text.replace(self.key, "[secret]") if self.key else response.text
                trouble = f"answered {response.status_code}: {shorten(said, 200)}"
                if response.status_code not in _BUSY:
                    break
                asked = response.headers.get("retry-after", "")
                pause = min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause
            time.sleep(pause if attempt + 1 < _TRIES else 0)
        raise self._failure(trouble)

    def _text(self, response: httpx2.Response) -> str:
        try:
            return str(response.json()["choices"][0]["message"]["content"] or "")
        except (ValueError, LookupError, TypeError):
            raise self._failure("gave no chat completion") from None

    def _failure(self, trouble: str) -> ConfigError:
        host = urlsplit(self.url).hostname
        return ConfigError(f"The chat endpoint at {host} {trouble}. Check the RSTA_LLM_* variables, and run again.")
