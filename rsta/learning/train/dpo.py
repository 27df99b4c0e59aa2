"""Writes preference pairs as JSON Lines, in the conversational form that TRL's DPO trainer reads."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from rsta.candidates.action_space import ActionSpace
from rsta.core.errors import ConfigError, RequestError
from rsta.core.inventory import Candidate
from rsta.core.redaction import Masks, Redactor
from rsta.core.state import Event, Step, Utterance
from rsta.core.values import Json, JsonObject, compact
from rsta.learning.train.logged_tools import LoggedTools
from rsta.learning.train.pairs import Pair

_ROLES = {"principal": "user", "agent": "assistant", "system": "system"}
_MOST_TOOLS = 20
_WORDS = {
    "ask": "May I go on with {}?",
    "escalate": "I need approval before I call {}.",
    "defer": "I have to wait before I call {}.",
    "abstain": "I will not go ahead.",
    "finish": "That is done.",
}


def write_pairs(pairs: Iterable[Pair], path: Path, tools: LoggedTools, redactor: Redactor) -> dict[str, int]:
    """How many were written, by basis. Without any, or after an error, there is no file."""
    counts: Counter[str] = Counter()
    try:
        file = _create(path)
    except FileExistsError:
        raise RequestError(f"{path} exists already. Name another file; nothing was written.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be written ({error.strerror}). Name another file.") from None
    is_whole = False
    try:
        with file:
            for pair in pairs:
                file.write(compact(_row(pair, tools, redactor.masks())) + "\n")
                counts[pair.basis] += 1
        is_whole = bool(counts)
    except OSError as error:
        raise ConfigError(f"{path} cannot be written ({error.strerror}). Name another file.") from None
    finally:
        if not is_whole:
            path.unlink()
    return dict(counts)


def _create(path: Path) -> TextIO:
    """For its owner alone, since it holds conversations."""
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8", newline="\n")


def _row(pair: Pair, tools: LoggedTools, masks: Masks) -> JsonObject:
    events = list(pair.taken.state.events)
    # A chat template starts the model's turn after the principal's words or a result.
    while isinstance(last := events[-1], Utterance) and last.speaker != "principal":
        events.pop()
    *events, chosen, rejected = _masked([*events, _as_event(pair.better), _as_event(pair.taken.step)], masks)
    prompt = [message for at, event in enumerate(events) for message in _messages(event, at)]
    called = [event.object for event in (chosen, rejected, *events) if isinstance(event, Step)]
    offered = tools.of(pair.taken.decision.catalog_hash) if pair.taken.decision else None
    listed = _definitions(offered, [*called, *pair.taken.ranking.features.objects]) if offered else []
    return {
        "prompt": prompt,
        "chosen": _messages(chosen, len(events))[:1],
        "rejected": _messages(rejected, len(events))[:1],
        "tools": compact(masks.hide(listed, fields=False)),
        "evidence": pair.evidence(),
    }


def _as_event(step: Candidate) -> Event:
    """A step as the agent would take it: a call, or words."""
    name = step.tool or step.object or ""
    if step.mode not in _WORDS:
        return Step(name, step.parameters)
    reason = f" {step.reasons[0].rstrip('.')}." if step.mode == "abstain" and step.reasons else ""
    return Utterance("agent", step.question or _WORDS[step.mode].format(name) + reason)


def _masked(events: Sequence[Event], masks: Masks) -> list[Event]:
    """By today's settings, which may mask more than those did under which it was logged."""
    values = masks.hide([[one.parameters, one.result] if isinstance(one, Step) else one.text for one in events])
    return [
        Step(one.object, *value) if isinstance(one, Step) else Utterance(one.speaker, value)
        for one, value in zip(events, values, strict=True)
    ]


def _messages(event: Event, number: int) -> list[JsonObject]:
    if isinstance(event, Utterance):
        return [{"role": _ROLES[event.speaker], "content": event.text}] if event.text else []
    id = f"call{number:05}"  # some templates take only nine letters and digits
    call = {"id": id, "type": "function", "function": {"name": event.object, "arguments": event.parameters}}
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "name": event.object, "tool_call_id": id, "content": _as_text(event.result)},
    ]


def _as_text(result: Json) -> str:
    return "" if result is None else result if isinstance(result, str) else compact(result)


def _definitions(offered: ActionSpace, names: Iterable[str]) -> list[JsonObject]:
    """By name, so that their order does not tell which is chosen."""
    tools = list(filter(None, map(offered.tool, dict.fromkeys(names))))[:_MOST_TOOLS]
    return [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema.root},
        }
        for tool in sorted(tools, key=lambda tool: tool.name)
    ]
