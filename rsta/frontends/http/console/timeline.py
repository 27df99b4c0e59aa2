"""A trajectory as things that happened, in order."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from rsta.core.approvals import call_key
from rsta.core.hand_offs import Handed
from rsta.core.state import Step, Utterance
from rsta.core.values import Json, compact
from rsta.store.approval_decisions import decisions_on
from rsta.store.approvals import requests_in
from rsta.store.browsing import Listed
from rsta.store.calls import calls_of
from rsta.store.hand_offs import hand_offs_of
from rsta.store.log import Log


class TimelineEntry(NamedTuple):
    """One thing that happened in a trajectory, and when."""

    at: float
    kind: Literal["said", "reported", "call", "request", "decision", "handed off", "handed back", "slate", "outcome"]
    """A `reported` call is the agent's word; a `call` came to the gateway."""
    what: Any
    by: str | None = None
    """For a call under a hand-off, the delegates who had it."""


def happenings(log: Log, listed: Listed) -> list[TimelineEntry]:
    """What was said, called, decided and handed off."""
    state = log.trajectory(listed.id, listed.caller_id).state
    calls = calls_of(log.database, listed.id, time.time())
    requests = requests_in(log.database, listed.id, time.time())
    witnessed = {call.step for call in calls}
    entries = [
        TimelineEntry(at, "said" if isinstance(event, Utterance) else "reported", event)
        for at, event in zip(state.times, state.events, strict=True)
        if event not in witnessed and (isinstance(event, Step) or event.text)
    ]
    entries += [TimelineEntry(call.created_at, "call", call) for call in calls]
    entries += [TimelineEntry(one.created_at, "request", one) for one in requests]
    for decisions in decisions_on(log.database, [one.id for one in requests]).values():
        entries += [TimelineEntry(one.decided_at, "decision", one) for one in decisions]
    hand_offs = [replace(one, status=one.status_at(time.time())) for one in hand_offs_of(log.database, listed.id)]
    entries = [entry._replace(by=_made_by(entry, hand_offs)) for entry in entries]
    entries += [TimelineEntry(one.created_at, "handed off", one) for one in hand_offs]
    entries += [TimelineEntry(one.until, "handed back", one) for one in hand_offs if one.status != "open"]
    return sorted(entries, key=lambda entry: entry.at)


def _made_by(entry: TimelineEntry, hand_offs: Sequence[Handed]) -> str | None:
    if entry.kind not in ("call", "reported") or not hand_offs:
        return None
    key = call_key(entry.what.object, entry.what.parameters)
    during = (one for one in reversed(hand_offs) if one.created_at <= entry.at <= one.until)
    return next((" or ".join(one.delegate.members) for one in during if key in one.made), None)


def sources_of(value: Json, path: Sequence[TimelineEntry]) -> list[str]:
    """Where the value had appeared before the agent used it. Empty if nowhere."""
    parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else None
    if parts is not None:
        each = [sources_of(part, path) for part in parts[:50]]
        return list(dict.fromkeys(source for found in each for source in found)) if all(each) else []
    text = value if isinstance(value, str) else compact(value).removesuffix(".0")
    zeros = "" if isinstance(value, str) else "0*" if "." in text else r"(?:\.0+)?"
    pattern = re.compile(rf"(?<![\w-])(?<!\d\.){re.escape(text[:1_000])}{zeros}(?![\w-]|\.\d)", re.IGNORECASE)
    found = []
    for _, kind, what, _ in path if text else ():
        step = what.step if kind == "call" else what
        if kind == "said" and what.speaker == "principal":
            found += ["The principal's words, as the agent relayed them"] * _holds(pattern, what.text)
        elif isinstance(step, Step) and not step.failed and _holds(pattern, step.result):
            found.append(
                f"The result of {step.object}, {'seen by rsta' if kind == 'call' else 'as the agent reported it'}"
            )
    return list(dict.fromkeys(found))[:3]


def _holds(pattern: re.Pattern[str], value: Json) -> bool:
    text = (value if isinstance(value, str) else compact(value))[:100_000]
    return bool(pattern.search(text) or pattern.search(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)))
