"""Moments from recorded runs."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rsta.candidates.catalog import Catalog
from rsta.candidates.transcript import read_messages
from rsta.core.state import Utterance
from rsta.core.values import Json, JsonObject
from training.moments import Accepted, Moment, Next, catalog_of, one_in, read_lines

_SIMULATOR_MARK = re.compile(r"#{3}[A-Z-]+#{3}")
_FAILED_RUN_WEIGHT = 0.7
_CREDIT_BEFORE_A_QUESTION = 0.3

_Calls = list[tuple[str, JsonObject]]


def run_moments(path: Path) -> Iterator[Moment]:
    """Each moment as recorded, without the agent's words, and without the encoder: the service meets all three."""
    source = path.name.split(".")[0]
    runs = list(read_lines(path))
    repeats = Counter(run["task_id"] for run in runs)
    for run in runs:
        for number, moment in enumerate(_moments(source, run, repeats[run["task_id"]] ** -0.4)):
            if not run["outcome"]["success"]:
                if _is_lookup(moment):
                    yield replace(moment, weight=moment.weight * _FAILED_RUN_WEIGHT, succeeded=False)
                continue
            lean = tuple(e for e in moment.events if not (isinstance(e, Utterance) and e.speaker == "agent"))
            forms = [moment.events] if lean == moment.events else [moment.events, lean]
            yield from (replace(moment, events=form, weight=moment.weight / len(forms)) for form in forms)
            if one_in(2, run["id"], number):
                form = forms[one_in(2, number, run["id"]) % len(forms)]
                yield replace(moment, events=form, with_encoder=False)


def _is_lookup(moment: Moment) -> bool:
    """A run fails by what it writes or leaves undone, so its reads are still worth learning from."""
    tools = map(moment.catalog.get, moment.tools)
    return moment.next == "call" and all(tool and tool.effect == "read" for tool in tools)


def _calls(message: JsonObject) -> _Calls:
    return [(c["function"]["name"], json.loads(c["function"]["arguments"])) for c in message.get("tool_calls") or []]


def _moments(source: str, run: JsonObject, weight: float) -> Iterator[Moment]:
    catalog = catalog_of(run["tools"])
    messages = [m | {"content": _SIMULATOR_MARK.sub("", m.get("content") or "").strip()} for m in run["messages"]]
    calls = [_calls(message) for message in messages]
    for at in range(1, len(messages) + 1):
        upcoming = [made for made in calls[at:] if made]
        label = _label(messages, at, bool(upcoming), catalog)
        if label is None or not any(message["role"] == "user" for message in messages[:at]):
            continue
        tools = {name: 1.0 for name, _ in upcoming[0]} if upcoming and label != "done" else {}
        yield Moment(
            source,
            run["task_id"],
            catalog,
            tuple(read_messages(messages[:at])[0]),
            label,
            {name: share * (1 if label == "call" else _CREDIT_BEFORE_A_QUESTION) for name, share in tools.items()},
            _next_arguments(upcoming),
            weight,
        )


def _label(messages: list[JsonObject], at: int, more_calls: bool, catalog: Catalog) -> Next | None:
    before, message = messages[at - 1], messages[at] if at < len(messages) else None
    if before["role"] == "assistant" or (before["role"] == "user" and not before["content"]):
        return None
    if message is None:
        # A run that ends on a plea or on a hand-over is over, but not because the task is done.
        return "done" if before["role"] == "tool" or "thank" in before["content"].lower() else None
    if message["role"] != "assistant":
        return "done" if message["role"] == "user" and before["role"] == "tool" else None
    if message.get("tool_calls"):
        return "call"
    text = message["content"].lower()
    if before["role"] == "tool":
        last = catalog.get(next(_calls(m)[-1][0] for m in reversed(messages[:at]) if m.get("tool_calls")))
        if last and last.effect != "read" and (not more_calls or "anything else" in text):
            return "done"
    return "ask" if "?" in text or (more_calls and "please" in text) else None


def _next_arguments(upcoming: list[_Calls]) -> dict[str, Accepted]:
    arguments: dict[str, Accepted] = {}
    for made in upcoming:
        fresh = {name for name, _ in made} - arguments.keys()
        for name, given in made:
            if name in fresh:
                accepted: dict[str, list[Json]] = arguments.setdefault(name, {})
                for parameter, value in given.items():
                    accepted.setdefault(parameter, []).append(value)
    return arguments
