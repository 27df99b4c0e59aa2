"""Moments from recorded runs."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rsta.candidates.catalog import Catalog
from rsta.candidates.transcript import read_messages
from rsta.core.precedents import Precedent, Precedents
from rsta.core.state import Event, Step, Utterance
from rsta.core.values import JsonObject
from training.moments import Moment, Next, arguments_of, catalog_of

_SIMULATOR_MARK = re.compile(r"#{3}[A-Z-]+#{3}")
_FAILED_RUN_WEIGHT = 0.7
_CREDIT_BEFORE_A_QUESTION = 0.3
_LEAN, _NO_ENCODER = 0.5, 0.12
_PRECEDENT_COUNTS = (2, 5, 12, 30, 30, 100)
_ONE_SIDED = 0.2
"""A service may have met only one kind of task, many times over. That says little of another kind."""
_INTENT = 300
_MOVES: dict[str, Next] = {"ask": "ask", "refuse": "nothing_fits", "reply": "done"}


def run_moments(source: str, runs: Sequence[JsonObject], weight: float = 1.0, most: int = 10**9) -> Iterator[Moment]:
    """About `most` moments, of whole runs drawn at random.

    Each run is taken in one of the forms that a service meets: with or without the agent's words and the encoder.
    """
    chance, repeats, count = random.Random(runs[0]["id"]), Counter(run["task_id"] for run in runs), 0
    precedents = _precedents_by_service(runs)
    for run in chance.sample(runs, len(runs)):
        if count >= most:
            return
        lean, with_encoder = chance.random() < _LEAN, chance.random() >= _NO_ENCODER
        others = [one for task, one in precedents[run.get("service")] if task != run["task_id"]]
        drawn = tuple(chance.sample(others, min(len(others), chance.choice(_PRECEDENT_COUNTS))))
        if drawn and chance.random() < _ONE_SIDED:
            drawn = drawn[: chance.choice((1, 2))] * chance.choice((5, 20, 60))
        past = Precedents(drawn, drawn, anonymous=chance.random() < 0.3)
        for moment in _moments(source, run, weight * repeats[run["task_id"]] ** -0.4):
            if run["outcome"]["success"] is False:
                if not _is_lookup(moment):
                    continue
                moment = replace(moment, weight=moment.weight * _FAILED_RUN_WEIGHT, succeeded=False)
            events = tuple(e for e in moment.events if not (lean and isinstance(e, Utterance) and e.speaker == "agent"))
            count += 1
            yield replace(moment, events=events, with_encoder=with_encoder, precedents=past)


def _precedents_by_service(runs: Sequence[JsonObject]) -> dict[str | None, list[tuple[str, Precedent]]]:
    found: dict[str | None, list[tuple[str, Precedent]]] = defaultdict(list)
    for run in runs:
        if run["outcome"]["success"] is not False and len(found[run.get("service")]) < 2 * max(_PRECEDENT_COUNTS):
            found[run.get("service")].append((run["task_id"], Precedent.of(read_messages(run["messages"])[0])))
    return found


def _is_lookup(moment: Moment) -> bool:
    """A run fails by what it writes or leaves undone, so its reads are still worth learning from."""
    tools = map(moment.catalog.get, moment.tools)
    return moment.next == "call" and all(tool and tool.effect == "read" for tool in tools)


def _moments(source: str, run: JsonObject, weight: float) -> Iterator[Moment]:
    catalog = catalog_of(run["tools"])
    messages = [m | {"content": _SIMULATOR_MARK.sub("", m.get("content") or "").strip()} for m in run["messages"]]
    steps = [event for event in read_messages(messages)[0] if isinstance(event, Step)]
    made = [0]
    for message in messages:
        made.append(made[-1] + len(message.get("tool_calls") or ()))
    labels = [_label(messages, at, made[at] < len(steps), catalog) for at in range(len(messages) + 1)]
    # Where no call has a sentence beside it, a sentence would give away that no call comes.
    speaks = any(message.get("tool_calls") and message["content"] for message in messages)
    said = [message["content"] if speaks and message["role"] == "assistant" else "" for message in messages]
    shared: dict[Event, Event] = {}  # so that what is worked out about an event is worked out once
    for at, label in enumerate(labels):
        if label is None or not any(message["role"] == "user" for message in messages[:at]):
            continue
        later = steps[made[at] :]
        upcoming = steps[made[at] : next((count for count in made if count > made[at]), made[at])]
        end = next((end for end in range(at, len(labels)) if labels[end] == "done"), len(messages))
        credit = {"call": 1.0, "ask": _CREDIT_BEFORE_A_QUESTION}.get(label)
        yield Moment(
            source,
            run["task_id"],
            catalog,
            tuple(shared.setdefault(event, event) for event in read_messages(messages[:at])[0]),
            label,
            dict.fromkeys((step.object for step in upcoming), credit) if credit else {},
            arguments_of(later),
            weight,
            is_of_a_run=True,
            later=tuple(later),
            due=made[end] - made[at],
            intent=said[at][-_INTENT:] if at < len(messages) else "",
        )


def _label(messages: list[JsonObject], at: int, more_calls: bool, catalog: Catalog) -> Next | None:
    if at == 0:
        return None
    before, message = messages[at - 1], messages[at] if at < len(messages) else None
    if message and message.get("tool_calls"):
        return "call"
    if before["role"] == "assistant" or (before["role"] == "user" and not before["content"]):
        return None
    if message is None:
        # A run that ends on a plea or on a hand-over is over, but not because the task is done.
        return "done" if before["role"] == "tool" or "thank" in before["content"].lower() else None
    if message["role"] != "assistant":
        return "done" if message["role"] == "user" and before["role"] == "tool" else None
    if "move" in message:
        return _MOVES[message["move"]]
    text = message["content"].lower()
    if before["role"] == "tool":
        call = next(m["tool_calls"][-1] for m in reversed(messages[:at]) if m.get("tool_calls"))
        last = catalog.get(call["function"]["name"])
        if not more_calls or "anything else" in text or (last and last.effect != "read" and "?" not in text):
            return "done"
    if "?" in text or (more_calls and "please" in text):
        return "ask"
    return "done" if before["role"] == "tool" else None
