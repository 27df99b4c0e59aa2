"""Asks a chat model, and keeps each reply on disk so that the same question is paid for once."""

import json
import os
import re
import secrets
import shutil
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from urllib.parse import urlsplit, urlunsplit

import httpx2

from rsta.config.folders import cache_folder
from rsta.config.principal import Llm
from rsta.core.errors import ConfigError
from rsta.core.values import Json, JsonObject, canonical, compact, digest, shorten

_LONGEST_PAUSE, _LONGEST_REPLY = 60, 4_000_000
_BUSY = (408, 429, 500, 502, 503, 504, 529)
_USAGE = ("prompt_tokens", "completion_tokens")
_REFUSED = (400, 422, 501)
_FORMATS = ("json_schema", "json_object", "text")
"""The ways to ask for JSON of a given shape, strictest first."""
_NAMES_THE_FORMAT = re.compile(r"response_format|json_schema|json_object|structured output", re.IGNORECASE)


class _FormatRefusedError(ConfigError):
    """The endpoint may take the request with a plainer `response_format`."""


@dataclass(frozen=True)
class Chat:
    """A client of one chat model, with a cache of its replies."""

    url: str = field(repr=False)
    model: str
    key: str = field(default="", repr=False)
    timeout: float = 120
    tries: int = 4
    folder: str = ""
    """A folder of the cache that can be erased by itself."""
    refused_formats: set[str] = field(default_factory=set, repr=False, compare=False)
    """Those that the endpoint refused where it then took a plainer one."""

    @classmethod
    def of(cls, settings: Llm) -> "Chat":
        return cls(_base(settings.url), settings.model, settings.key, settings.timeout, settings.retries + 1)

    @classmethod
    def for_an_agent(cls, configured: Callable[[], Llm | None], *, named: bool) -> "Chat":
        """By the `llm:` section, unless RSTA_LLM_URL is set and no configuration was `named`.

        Nobody waits for an agent on the bench, so it is more patient than a slate unless the section says otherwise.
        """
        url, model, key = (os.environ.get(f"RSTA_LLM_{name}", "").strip() for name in ("URL", "MODEL", "KEY"))
        if (named or not url) and (settings := configured()):
            chat, given = cls.of(settings), settings.model_fields_set
            timeout = chat.timeout if "timeout" in given else cls.timeout
            return replace(chat, timeout=timeout, tries=chat.tries if "retries" in given else cls.tries)
        if not model or not url.startswith(("http://", "https://")):
            raise ConfigError(
                "No chat model is named. Give rsta.yaml a section such as `llm: {url: http://localhost:8000/v1, "
                "model: NAME}`. Or: Set RSTA_LLM_URL, RSTA_LLM_MODEL and, if it needs one, RSTA_LLM_KEY."
            )
        return cls(_base(url), model, key)

    def reply(
        self,
        messages: Sequence[JsonObject],
        options: JsonObject | None = None,
        *,
        keep: Callable[[str], bool] = lambda text: True,
        cached_only: bool = False,
    ) -> str:
        request = {"model": self.model, "messages": list(messages), **(options or {})}
        path = cache_folder() / "llm" / self.folder / digest(canonical([self.url, request]))
        with suppress(OSError):
            return path.read_bytes().decode()
        if cached_only:
            raise self._failure("has just failed")
        content = self._ask_in_a_known_format(request).encode("utf-8", "replace")
        if keep(content.decode()):
            with suppress(OSError):  # a reply is worth having without the cache
                path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                scratch = path.with_suffix(f".{secrets.token_hex(4)}")
                scratch.write_bytes(content)
                scratch.replace(path)
        return content.decode()

    def act(self, messages: Sequence[JsonObject], tools: Sequence[JsonObject]) -> tuple[JsonObject, dict[str, int]]:
        """The assistant's next message, with any `tool_calls`; and its `prompt_tokens` and `completion_tokens`."""
        message, usage = json.loads(self.reply(messages, {"tools": list(tools)}))
        return message, usage

    def _ask_in_a_known_format(self, request: JsonObject) -> str:
        if request.get("response_format", {}).get("type") != "json_schema":
            return self._ask(request)
        refused = set(self.refused_formats)
        while True:  # The plainest way sends no `response_format`, so it is never refused as one.
            format = next(format for format in _FORMATS if format not in refused)
            try:
                text = self._ask(_in_format(request, format))
            except _FormatRefusedError:
                refused.add(format)
            else:
                self.refused_formats.update(refused)
                return text

    def _ask(self, request: JsonObject) -> str:
        for attempt in range(self.tries):
            pause = 0.25 * 2**attempt
            try:
                response, body = self._post(request)
            except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
                trouble = f"cannot be reached ({type(error).__name__})"
            else:
                if response.is_success:
                    return self._text(body, whole="tools" in request)
                said = body.replace(self.key, "[secret]") if self.key else body
                trouble = f"answered {response.status_code}: {shorten(said, 200)}"
                blames_format = response.status_code in (404, 500) and _NAMES_THE_FORMAT.search(body)
                if "response_format" in request and (response.status_code in _REFUSED or blames_format):
                    raise _FormatRefusedError(*self._failure(trouble).args)
                if response.status_code not in _BUSY:
                    break
                asked = response.headers.get("retry-after", "")
                pause = min(int(asked[:9]), _LONGEST_PAUSE, self.timeout) if asked.isdecimal() else pause
            time.sleep(pause if attempt + 1 < self.tries else 0)
        raise self._failure(trouble)

    def _post(self, request: JsonObject) -> tuple[httpx2.Response, str]:
        """The client's own timeout is for each read, so a trickle would never meet it."""
        headers = {"authorization": f"Bearer {self.key}"} if self.key else {}
        base = urlsplit(self.url)
        if self.key and "api-version=" in base.query:  # Azure takes a key in a header of its own.
            headers["api-key"] = self.key
        url = urlunsplit(base._replace(path=f"{base.path}/chat/completions"))
        deadline, body = time.monotonic() + self.timeout, bytearray()
        with httpx2.stream("POST", url, json=request, headers=headers, timeout=self.timeout, verify=_tls()) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > _LONGEST_REPLY:
                    raise self._failure("gave a reply of over 4 MB")
        return response, body.decode("utf-8", "replace")

    def _text(self, body: str, *, whole: bool) -> str:
        try:
            completion = json.loads(body)
            if whole:
                return compact(_turn_in(completion))
            return _answer_in(completion["choices"][0]["message"]["content"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._failure("gave no chat completion") from None

    def _failure(self, trouble: str) -> ConfigError:
        host = urlsplit(self.url).hostname
        return ConfigError(f"The chat endpoint at {host} {trouble}. Check its address, model and key, and run again.")


def schema_in_words(schema: JsonObject) -> str:
    """For an endpoint that refuses or ignores `response_format`."""
    return f"Answer with one JSON object that fits this JSON Schema: {compact(schema)}"


def _base(url: str) -> str:
    parts = urlsplit(url)
    return urlunsplit(parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions")))


def _in_format(request: JsonObject, format: str) -> JsonObject:
    if format == "json_schema":
        return request
    first, *rest = request["messages"]
    wanted = schema_in_words(request["response_format"]["json_schema"]["schema"])
    plainer = {key: value for key, value in request.items() if key != "response_format"}
    plainer["messages"] = [first | {"content": f"{first['content']} {wanted}"}, *rest]
    return plainer if format == "text" else plainer | {"response_format": {"type": format}}


def _turn_in(completion: JsonObject) -> tuple[JsonObject, JsonObject]:
    """The message in the form that every endpoint takes back, and the tokens if they were counted."""
    given, usage = completion["choices"][0]["message"], completion.get("usage") or {}
    message: JsonObject = {"role": "assistant", "content": _answer_in(given.get("content"))}
    for number, call in enumerate(given.get("tool_calls") or ()):
        # Some endpoints give no id, or the arguments as an object.
        arguments = call["function"].get("arguments") or "{}"
        text = arguments if isinstance(arguments, str) else compact(arguments)
        own = {"id": call.get("id") or f"call_{number}", "type": "function"}
        function = {"name": str(call["function"]["name"]), "arguments": text}
        message.setdefault("tool_calls", []).append(call | own | {"function": function})
    return message, {name: usage[name] for name in _USAGE if isinstance(usage.get(name), int)}


def _answer_in(content: Json) -> str:
    """The text of a message, without the reasoning that some models put before it."""
    if isinstance(content, list):
        parts = [part if isinstance(part, dict) else {"text": part} for part in content]
        content = "".join(part.get("text", "") for part in parts if part.get("type", "text") in ("text", "output_text"))
    text = compact(content) if isinstance(content, dict) else str(content or "")
    for tag in ("think", "thinking"):
        thought, closed, answer = text.partition(f"</{tag}>")
        opened = thought.lstrip().startswith(f"<{tag}>")
        # Some chat templates write the opening tag themselves. Inside JSON the tag is only text.
        if opened or (closed and not thought.lstrip().startswith(("{", "[", "```"))):
            return answer.lstrip()
    return text


def erase_replies(folder: str) -> None:
    """Deletes the cached replies in one folder."""
    shutil.rmtree(cache_folder() / "llm" / folder, ignore_errors=True)


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
