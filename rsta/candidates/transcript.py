"""Reads a conversation into events, for serving and for import. A call is read, refused or warned of: never dropped."""

import json
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from rsta.candidates.message_forms import CallPart, ResultPart, SpokenPart, bare_result, has_role, parts_of
from rsta.core.errors import RequestError
from rsta.core.requests import Observed
from rsta.core.state import Event, Step, Utterance
from rsta.core.values import Json, JsonObject, flaw, shorten

_WARNINGS_SHOWN = 3


def read_messages(messages: Sequence[JsonObject]) -> tuple[list[Event], list[str]]:
    """The events, and warnings about what could not be understood."""
    reader = _Reader(messages)
    warnings = reader.warnings[:_WARNINGS_SHOWN]
    if more := len(reader.warnings) - len(warnings):
        warnings.append(f"{more} more parts of `messages` could not be read either.")
    return [_unwrapped(e) if isinstance(e, Step) else e for e in reader.events], warnings


def call_positions(messages: Sequence[JsonObject]) -> list[tuple[int, int]]:
    """For each call: how many events came before the agent chose it, and its own position among the events.

    Words in the same turn as a call give it away ("let me look that order up"), so they do not count as before.
    """
    return _Reader(messages).positions


def read_observed(call: Observed) -> Step:
    """Unwraps an MCP tool result, so that an agent can pass on what it received."""
    result, failed = bare_result(call.result)
    return _unwrapped(Step(call.object, call.parameters, result, call.is_error or failed))


def _unwrapped(step: Step) -> Step:
    """A call of the gateway stands for the call that it carried. Clients put their own prefix on a tool's name."""
    object, parameters = step.parameters.get("object"), step.parameters.get("parameters") or {}
    if not (
        step.object.endswith(("run_read", "run_action")) and isinstance(object, str) and isinstance(parameters, dict)
    ):
        return step
    run, result = step.content, step.result
    if isinstance(run, str) and (start := run.rfind('{"status":"')) >= 0:
        run, result = Step("", {}, run[start:]).content, run[:start].strip()
    if not isinstance(run, dict) or "trajectory_id" not in run:
        return Step(object, parameters, step.result, step.is_error)
    return Step(object, parameters, run.get("result", result), step.is_error or run.get("status") != "ran")


class _Reader:
    def __init__(self, messages: Sequence[JsonObject]) -> None:
        self.events: list[Event] = []
        self.warnings: list[str] = []
        self.positions: list[tuple[int, int]] = []
        self._awaited = _AwaitedCalls()
        self._turn_start = 0
        for at, message in enumerate(messages):
            self._read(message, f"messages.{at}")

    def _read(self, message: JsonObject, place: str) -> None:
        if has_role(message):
            self._turn_start = len(self.events)
        spoken: list[SpokenPart] = []
        for part in parts_of(message, place):
            if isinstance(part, SpokenPart):
                spoken.append(part)
            elif isinstance(part, ResultPart):
                self._answer(part, place)
            elif isinstance(part, CallPart):
                self._say(spoken)
                spoken = []
                self._call(part, place)
            else:
                self.warnings.append(f"The {shorten(part.kind, 60)!r} in {place} is of no known form; ignored.")
        self._say(spoken)

    def _say(self, spoken: Sequence[SpokenPart]) -> None:
        if text := "\n".join(part.text for part in spoken).strip():
            self.events.append(Utterance(spoken[0].speaker, text))
            if spoken[0].speaker != "agent":
                self._turn_start = len(self.events)

    def _call(self, call: CallPart, place: str) -> None:
        name, arguments = call.name, call.arguments
        if not isinstance(name, str) or not name:
            raise RequestError(f"`{place}` has a tool call without a name; add it.")
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments or "{}")
            except (ValueError, RecursionError):
                arguments = False
        # Models do emit broken arguments, and the conversation goes on, so this is no reason to refuse it.
        if arguments is not None and (not isinstance(arguments, dict) or flaw(arguments)):
            self.warnings.append(f"The arguments of {shorten(name, 60)} in {place} are not a JSON object; ignored.")
            arguments = None
        step = Step(name, arguments or {})
        self._awaited.add(call.id, len(self.events), step)
        self.positions.append((self._turn_start, len(self.events)))
        self.events.append(step)
        self._turn_start = len(self.events)

    def _answer(self, result: ResultPart, place: str) -> None:
        if (found := self._awaited.take(result.id, result.name)) is None:
            self.warnings.append(f"The tool result in {place} answers no earlier call; ignored.")
            return
        position, step = found
        self.events[position] = replace(step, result=result.result, is_error=result.is_error)


class _AwaitedCalls:
    """The calls without a result yet. Finding one takes the same time however many there are."""

    def __init__(self) -> None:
        self._steps: dict[int, Step] = {}
        self._queues: dict[tuple[str, ...], deque[int]] = defaultdict(deque)

    def add(self, id: Json, position: int, step: Step) -> None:
        self._steps[position] = step
        own = [("no id", step.object), ("no id",)] if id is None else [("id", str(id))]
        for key in (*own, ("any", step.object), ("any",)):
            self._queues[key].append(position)

    def take(self, id: Json, name: Json) -> tuple[int, Step] | None:
        """The oldest call with this id. Where either side has none: the oldest of this name, else of any."""
        keys: list[tuple[str, ...]] = [("any", str(name)), ("any",)]
        if id is not None:
            keys = [("id", str(id)), ("no id", str(name)), ("no id",)]
        for key in keys:
            queue = self._queues[key]
            while queue:
                if (position := queue.popleft()) in self._steps:
                    return position, self._steps.pop(position)
        return None
