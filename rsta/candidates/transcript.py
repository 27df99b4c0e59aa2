"""Reads a conversation in OpenAI or Anthropic form into events."""

import json
from collections.abc import Sequence
from dataclasses import replace

from rsta.core.errors import RequestError
from rsta.core.requests import Observed
from rsta.core.state import Event, Speaker, Step, Utterance
from rsta.core.values import Json, JsonObject, flaw, shorten

_SPEAKERS: dict[str, Speaker] = {"user": "principal", "assistant": "agent", "system": "system", "developer": "system"}


def read_messages(messages: Sequence[JsonObject]) -> tuple[list[Event], list[str]]:
    """The events, and warnings about what could not be understood."""
    reader = _Reader()
    for at, message in enumerate(messages):
        reader.read(message, f"messages.{at}")
    return [_unwrapped(e) if isinstance(e, Step) else e for e in reader.events], reader.warnings[:3]


def read_observed(call: Observed) -> Step:
    """Unwraps an MCP tool result, so that an agent can pass on what it received."""
    result, is_error = call.result, call.is_error
    if isinstance(result, dict) and _is_blocks(result.get("content")):
        is_error = is_error or bool(result.get("isError") or result.get("is_error"))
        result = result.get("structuredContent") or result.get("structured_content") or result["content"]
    return _unwrapped(Step(call.object, call.parameters, _result(result), is_error))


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


def _is_blocks(content: Json) -> bool:
    return isinstance(content, list) and any(isinstance(b, dict) and b.get("type") == "text" for b in content)


def _text(content: Json) -> str:
    if isinstance(content, list):
        parts = (block.get("text") if isinstance(block, dict) else block for block in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _result(content: Json) -> Json:
    return _text(content) if _is_blocks(content) else content


class _Reader:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.warnings: list[str] = []
        self._awaiting: list[tuple[Json, int, Step]] = []

    def read(self, message: JsonObject, place: str) -> None:
        role, content = message.get("role"), message.get("content")
        if role in ("tool", "function"):
            self._answer(message.get("tool_call_id"), content, bool(message.get("is_error")), place)
            return
        if not isinstance(role, str) or role not in _SPEAKERS:
            raise RequestError(
                f"`{place}` has the role {shorten(repr(role), 40)}; use user, assistant, tool or system."
            )
        if not isinstance(content, str | list | None):
            raise RequestError(f"`{place}.content` must be text or a list of content blocks.")
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        for block in blocks:
            if block.get("type") == "tool_result":
                self._answer(block.get("tool_use_id"), block.get("content"), bool(block.get("is_error")), place)
        if text := _text(content).strip():
            self.events.append(Utterance(_SPEAKERS[role], text))
        for block in blocks:
            if block.get("type") == "tool_use":
                self._call(block.get("id"), block.get("name"), block.get("input"), place)
        calls = message.get("tool_calls") or ([{"function": old}] if (old := message.get("function_call")) else [])
        for call in calls if isinstance(calls, list) else [None]:
            function = call.get("function", call) if isinstance(call, dict) else None
            if not isinstance(function, dict) or not isinstance(call, dict):
                raise RequestError(f"`{place}.tool_calls` must be a list of {{id, function: {{name, arguments}}}}.")
            self._call(call.get("id"), function.get("name"), function.get("arguments"), place)

    def _call(self, identifier: Json, name: Json, arguments: Json, place: str) -> None:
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
        self._awaiting.append((identifier, len(self.events), step))
        self.events.append(step)

    def _answer(self, identifier: Json, content: Json, is_error: bool, place: str) -> None:
        waiting = next((w for w in self._awaiting if identifier is None or w[0] in (identifier, None)), None)
        if waiting is None:
            self.warnings.append(f"The tool result in {place} answers no earlier call; ignored.")
            return
        self._awaiting.remove(waiting)
        _, position, step = waiting
        self.events[position] = replace(step, result=_result(content), is_error=is_error)
