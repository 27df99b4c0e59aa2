"""A span, and what it says by the conventions of GenAI, OpenInference and Vercel's AI SDK."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property

from rsta.candidates.message_forms import CallPart, ResultPart, SpokenPart, bare_result, parts_of
from rsta.core.requests import MAX_TEXT
from rsta.core.shapes import first, objects, parsed, under
from rsta.core.values import Json, JsonObject, flaw

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
_ROLE_OF = {"principal": "user", "agent": "assistant", "system": "system"}
_TOOL_NAME = ("gen_ai.tool.name", "ai.toolCall.name")
_AGENT_OPERATIONS = ("invoke_agent", "invoke_workflow")
_VERDICTS = {"true": True, "pass": True, "success": True, "false": False, "fail": False, "failure": False}


@dataclass(frozen=True)
class Span:
    """One span of a trace, read for the messages and calls that it records."""

    trace: str
    id: str
    parent: str
    name: str
    start: int
    end: int
    failed: bool
    attributes: JsonObject
    events: list[JsonObject]
    """The attributes of each."""

    def get(self, *names: str) -> Json:
        return first(self.attributes, *names)

    @cached_property
    def kind(self) -> str:
        """`tool`, `agent`, or `other`, which takes in calls of a model."""
        operation, kind = self.get("gen_ai.operation.name"), str(self.get("openinference.span.kind")).upper()
        if operation == "execute_tool" or kind == "TOOL" or (not operation and self.get(*_TOOL_NAME)):
            return "tool"
        return "agent" if operation in _AGENT_OPERATIONS or kind in ("AGENT", "CHAIN") else "other"

    @property
    def tool(self) -> str:
        return str(self.get(*_TOOL_NAME, "tool.name") or self.name.removeprefix("execute_tool "))

    @property
    def call_id(self) -> Json:
        return self.get("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")

    @property
    def is_final_answer(self) -> bool:
        """smolagents speaks to the user through a tool."""
        return self.tool == "final_answer" and "sanitize_inputs_outputs" in str(self.get("input.value"))

    def arguments(self) -> Json:
        """Of a tool's span, without what the framework has wrapped them in."""
        given = self.get("gen_ai.tool.call.arguments", "ai.toolCall.args", "ai.toolCall.input", "input.value")
        given = _python_literal(parsed(given))
        if under(given, "type") == "tool_call" and isinstance(given.get("args"), dict):
            return given["args"]
        if isinstance(under(given, "args"), list) and isinstance(given.get("kwargs"), dict):
            return self._by_name(given["args"], given["kwargs"])
        return given

    def _by_name(self, positional: list[Json], named: JsonObject) -> Json:
        """smolagents records a Python call. Without the parameters' names, positional values stay a list."""
        if len(positional) == 1 and isinstance(positional[0], dict) and not named:
            return positional[0]
        schema = parsed(self.get("tool.parameters"))
        names = under(schema, "properties") or schema
        names = list(names) if isinstance(names, dict) else []
        return dict(zip(names, positional, strict=False)) | named if len(positional) <= len(names) else positional

    def result(self) -> tuple[Json, bool]:
        """Of a tool's span: what it returned, if that was recorded, and whether it failed."""
        given = self.get("gen_ai.tool.call.result", "output.value")
        if isinstance(encoded := self.get("ai.toolCall.result", "ai.toolCall.output"), str):
            given = encoded
            with suppress(ValueError):  # Vercel writes even a text as JSON
                given = json.loads(encoded) if encoded.startswith('"') else encoded
        bare, failed = bare_result(whole := parsed(given))
        return given if bare is whole else bare, failed or self.failed

    @cached_property
    def inputs(self) -> list[JsonObject]:
        if prompt := objects(parsed(self.get("ai.prompt.messages"))):
            return [message for given in prompt for message in _in_chat_form(given)]
        return self._messages("input", "gen_ai.prompt")

    @cached_property
    def outputs(self) -> list[JsonObject]:
        text, calls = self.get("ai.response.text"), objects(parsed(self.get("ai.response.toolCalls")))
        if text or calls:
            return list(_in_chat_form({"role": "assistant", "content": text, "tool_calls": calls}))
        return self._messages("output", "gen_ai.completion")

    def _messages(self, side: str, older_name: str) -> list[JsonObject]:
        """In OpenAI's form, with text alone as content, but for a tool's result."""
        holders = (self.attributes, *self.events)
        if found := next(filter(None, (holder.get(f"gen_ai.{side}.messages") for holder in holders)), None):
            return [
                message for given in objects(parsed(found)) for message in _in_chat_form({"role": "assistant"} | given)
            ]
        flat = _listed(self.attributes, f"llm.{side}_messages") or _listed(self.attributes, older_name)
        return [_from_flat({key.removeprefix("message."): value for key, value in one.items()}) for one in flat]

    def definitions(self) -> list[Json]:
        """The tools that the model was offered."""
        found = objects(parsed(self.get("gen_ai.tool.definitions")))
        if isinstance(offered := parsed(self.get("ai.prompt.tools")), list):
            found += objects([parsed(tool) for tool in offered])
        for tool in _listed(self.attributes, "llm.tools"):
            schema = parsed(tool.get("tool.json_schema"))
            if under(schema, "name") or under(schema, "function"):
                found.append(schema)
            elif name := tool.get("tool.name"):
                found.append({"name": name, "description": tool.get("tool.description"), "parameters": schema})
        return found

    def success(self) -> bool | None:
        """From an evaluation that is named so."""
        keys = ("name", "score.label", "score.value")
        results = [[event.get(f"gen_ai.evaluation.{key}") for key in keys] for event in self.events]
        for one in _listed(self.attributes, "evaluations"):
            results.append([one.get(f"evaluation.{key}") for key in ("name", "label", "score")])
        for name, label, score in reversed(results):
            if name == "success":
                return _VERDICTS.get(str(label).lower(), score >= 0.5 if isinstance(score, int | float) else None)
        return None


def _listed(flat: JsonObject, prefix: str) -> list[JsonObject]:
    """The list that was flattened to `prefix.0.key`, `prefix.1.key` and so on."""
    entries: dict[int, JsonObject] = {}
    for name, value in flat.items():
        if name.startswith(f"{prefix}."):
            number, _, key = name[len(prefix) + 1 :].partition(".")
            if number.isdecimal() and len(number) < 10:
                entries.setdefault(int(number), {})[key] = value
    return [entries[number] for number in sorted(entries)]


def _role(given: Json) -> str:
    return _ROLES.get(str(given), str(given))


def _in_chat_form(message: JsonObject) -> Iterator[JsonObject]:
    """Raises RequestError if it is no message."""
    parts = list(parts_of(message, "a span's message"))
    for result in (part for part in parts if isinstance(part, ResultPart)):
        yield {"role": "tool", "tool_call_id": result.id, "content": result.result, "is_error": result.is_error}
    spoken = [part for part in parts if isinstance(part, SpokenPart)]
    calls = [asdict(part) for part in parts if isinstance(part, CallPart)]
    if spoken or calls:
        role = _ROLE_OF[spoken[0].speaker] if spoken else "assistant"
        yield {"role": role, "content": "\n".join(part.text for part in spoken), "tool_calls": calls}


def _python_literal(value: Json) -> Json:
    """LangChain records a tool's arguments as Python prints them."""
    if isinstance(value, str) and value.startswith("{'") and len(value) <= MAX_TEXT:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return value if flaw(found := ast.literal_eval(value)) else found
    return value


def _from_flat(message: JsonObject) -> JsonObject:
    texts = (str(part.get("message_content.text") or "") for part in _listed(message, "contents"))
    calls = [{key.rpartition(".")[2]: value for key, value in call.items()} for call in _listed(message, "tool_calls")]
    return {
        "role": _role(message.get("role", "assistant")),
        "content": str(message.get("content") or "\n".join(texts)),
        "tool_calls": calls,
        "tool_call_id": message.get("tool_call_id"),
    }
