"""Keeps an upstream's credentials out of its own error messages, which often echo them."""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from rsta.config.upstreams import Upstream
from rsta.core.replies import Reply
from rsta.core.values import Json

_MASK = "[secret]"
_SHORTEST = 6
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|credential|auth|dsn|(?<![a-z])pat(?![a-z])", re.IGNORECASE)
_OPEN_HEADER = re.compile(r"accept.*|content-.*|user-agent|.*version", re.IGNORECASE)
_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")


class Secrets:
    """The credentials of one upstream, to be masked in what it answers."""

    def __init__(
        self, settings: Upstream, url: str | None, env: Mapping[str, str] | None = None, args: list[str] | None = None
    ) -> None:
        env, args = env or {}, args or []
        headers = [value.strip() for name, value in settings.headers.items() if not _OPEN_HEADER.fullmatch(name)]
        found = [*headers, *(value.rpartition(" ")[2] for value in headers)]
        found += [pair.partition("=")[2] for value in headers for pair in value.split(";")]
        found += [value for name, value in env.items() if _SECRET_NAME.search(name)]
        for argument, following in zip(args, [*args[1:], ""], strict=False):
            flag, joined, value = argument.partition("=")
            if (joined or flag.startswith("-")) and _SECRET_NAME.search(flag):
                found.append(value if joined else following)
        found += [password for text in (url or "", *env.values(), *args) for password in _PASSWORD.findall(text)]
        found += [pair.partition("=")[2] for pair in urlsplit(url or "").query.split("&")]
        found += [settings.oauth.client_secret] if settings.oauth else []
        self._configured = {*found, *map(unquote, found)}
        self.tokens: deque[str] = deque(maxlen=4)

    def hidden_in(self, reply: Reply) -> Reply:
        """A result that is no error stays as it is."""
        if reply.status == "ran":
            return reply
        known = sorted((s for s in (*self._configured, *self.tokens) if len(s) >= _SHORTEST), key=len, reverse=True)
        content = [_masked(block, known) if block["type"] in ("text", "resource") else block for block in reply.content]
        return replace(reply, content=content, structured=_masked(reply.structured, known))


def _masked(value: Json, secrets: list[str]) -> Json:
    if isinstance(value, dict):
        return {key: inner if key in ("type", "blob") else _masked(inner, secrets) for key, inner in value.items()}
    if isinstance(value, list):
        return [_masked(inner, secrets) for inner in value]
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, _MASK)
    return value
