"""What must stay out of the log: the fields and patterns under `redact`, and the configuration's own credentials."""

import re
from collections.abc import Iterator
from typing import Annotated, Self
from urllib.parse import unquote

from pydantic import AfterValidator, Field, model_validator

from rsta.config.rules import Names, Section
from rsta.core.values import Json, JsonObject

_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|credential|auth|cookie|(?<![a-z])pat(?![a-z])", re.IGNORECASE)
_IN_TEXT = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_PAIR = re.compile(r"(?<![\w-])([\w-]+)=([^&;\s]+)")
# A plain word or a path under such a name is a setting, and masking it would garble conversations.
_LOOKS_RANDOM = re.compile(r"(?![/.~]|\w+://)(?=.*\d)(?=.*[A-Za-z])\S{8,}|[A-Za-z]{24,}")
_HOLDERS = ("env", "headers", "oauth", "options")


def _regex(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError("in double quotes YAML reads \\b as a backspace; put the pattern in single quotes")
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"this is no regular expression ({error})") from None
    return pattern


class Redact(Section):
    """The `redact:` section: the fields and patterns that are masked in the log."""

    fields: Names | None = None
    """Fields whose values are masked, at any depth and however they are spelt."""
    patterns: list[Annotated[str, Field(min_length=1), AfterValidator(_regex)]] = []
    """Regular expressions whose matches are masked."""
    key: str = Field(default="", repr=False)
    """A secret of 16 random characters or more, so that a short value cannot be guessed from its mask."""

    @model_validator(mode="after")
    def _has_a_key(self) -> Self:
        if (self.fields or self.patterns) and len(self.key) < 16:
            raise ValueError(
                "without a secret, a short value could be guessed from its mask. "
                "Add `key: ${RSTA_REDACT_KEY}`, with 16 random characters or more"
            )
        return self


def secrets_in(document: JsonObject) -> set[str]:
    """`document` is rsta.yaml with its variables filled in."""
    connected = [document.get(name) for name in ("mcpServers", "sources", "signals", "approvals", "delegates")]
    named = [document.get("approvals", {}).get("secret"), *(document.get(n, {}).get("key") for n in ("redact", "llm"))]
    named += _of_notifications(document.get("approvals", {}))
    found = {*filter(None, named), *filter(_LOOKS_RANDOM.fullmatch, _candidates(connected, "", False))}
    return {form for secret in found if len(secret) >= 8 for form in (secret, unquote(secret))}


def _of_notifications(approvals: JsonObject) -> list[str]:
    """An Apprise URL may hold its token in any part, so all of it is secret."""
    slack, notify = approvals.get("slack") or {}, approvals.get("notify") or {}
    routes = notify.values() if isinstance(notify, dict) else [notify]
    urls = (url for route in routes for url in (route if isinstance(route, list) else [route]))
    return [str(secret).strip() for secret in (*urls, slack.get("token", ""), slack.get("signing_secret", ""))]


def _candidates(node: Json, name: str, held: bool) -> Iterator[str]:
    if isinstance(node, dict):
        for key, inner in node.items():
            yield from _candidates(inner, str(key), held or name in _HOLDERS)
    elif isinstance(node, list):
        for before, inner in zip(["", *node], node, strict=False):
            follows_a_flag = name == "args" and str(before).startswith("-")
            yield from _candidates(inner, before if follows_a_flag else "", follows_a_flag)
    elif isinstance(node, str):
        is_secret = held and bool(_SECRET_NAME.search(name))
        yield from [node.strip().rpartition(" ")[2]] * is_secret
        yield from _IN_TEXT.findall(node)
        yield from (value for key, value in _PAIR.findall(node) if is_secret or _SECRET_NAME.search(key))
