"""Speaks A2A 1.0 to a delegate, over JSON-RPC: reads its card, and sends it one message."""

import json
import secrets
import time
from collections.abc import Mapping
from typing import NamedTuple

import httpx2

from rsta.core.hand_offs import Failure
from rsta.core.requests import MAX_TEXT
from rsta.core.state import Step
from rsta.core.values import Json, JsonObject, compact, flaw
from rsta.sources.upstreams.web import trust

_CARD_SECONDS = 5
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class AgentError(Exception):
    """An exchange with a delegate failed.

    The message completes "The delegate ...", and quotes no setting.
    """

    def __init__(self, failure: Failure, message: str) -> None:
        super().__init__(message)
        self.failure: Failure = failure


class AgentCard(NamedTuple):
    """The skills and address that a delegate's card declares."""

    skills: list[str]
    url: str | None


def card_in(document: Json) -> AgentCard:
    """The skills and address in an agent card. Raises AgentError if it is none."""
    try:
        skills = [str(name) for skill in document["skills"] for name in (skill["id"], *skill.get("tags", ()))]
        ways = (way for way in document.get("supportedInterfaces", ()) if way.get("protocolBinding") == "JSONRPC")
        return AgentCard(skills, next((str(way["url"]) for way in ways), None))
    except _MALFORMED:
        raise AgentError("garbled", "has no agent card with `skills` there") from None


def fetch_card(address: str, headers: Mapping[str, str]) -> AgentCard:
    """A card must not send the delegate's credentials to another host."""
    url = httpx2.URL(address)
    card = card_in(
        _exchange(url if url.path != "/" else url.join(".well-known/agent-card.json"), headers, None, _CARD_SECONDS)
    )
    if card.url and not card.url.startswith(f"{url.scheme}://{url.netloc.decode()}/"):
        return card._replace(url=None)
    return card


def send(url: str, headers: Mapping[str, str], text: str, data: JsonObject, seconds: float) -> Json:
    """Its first data part, or else its text."""
    message = {"messageId": secrets.token_hex(16), "role": "ROLE_USER", "parts": [{"text": text}, {"data": data}]}
    call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
    reply = _exchange(httpx2.URL(url), headers, call, seconds)
    try:
        answer = _answer_in(reply["result"])
    except _MALFORMED:
        answer = None
    if answer in (None, "") or flaw(answer):
        raise AgentError("garbled", "gave neither a message nor a completed task")
    return whole_numbers(answer)


def _answer_in(result: JsonObject) -> Json:
    if "message" in result:
        parts = result["message"]["parts"]
    elif (task := result["task"])["status"]["state"] == "TASK_STATE_COMPLETED":
        holders = task.get("artifacts") or [task["status"]["message"]]
        parts = [part for holder in holders for part in holder["parts"]]
    else:
        return None
    text = Step("", {}, "\n".join(part["text"] for part in parts if "text" in part).strip()).content
    return next((part["data"] for part in parts if "data" in part), text)


def whole_numbers(value: Json) -> Json:
    """A2A carries every number as a double."""
    if isinstance(value, dict):
        return {key: whole_numbers(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [whole_numbers(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _exchange(url: httpx2.URL, headers: Mapping[str, str], body: Json, seconds: float) -> Json:
    method, content = ("GET", None) if body is None else ("POST", compact(body))
    sent, deadline = {"content-type": "application/json", "A2A-Version": "1.0", **headers}, time.monotonic() + seconds
    received = bytearray()
    try:
        with httpx2.stream(method, url, content=content, headers=sent, timeout=seconds, verify=trust()) as response:
            if not response.is_success:
                raise AgentError("unreachable", f"answered with the status {response.status_code}")
            for chunk in response.iter_bytes():
                received += chunk
                if time.monotonic() > deadline:
                    raise AgentError("unreachable", "did not answer in time")
                if len(received) > 2 * MAX_TEXT:
                    raise AgentError("garbled", f"gave a reply of over {2 * MAX_TEXT:,} bytes")
        return json.loads(received)
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeEncodeError):
        raise AgentError("unreachable", "cannot be reached") from None
    except (ValueError, RecursionError):
        raise AgentError("garbled", "gave a reply that is no JSON") from None
