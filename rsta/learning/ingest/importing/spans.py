"""Spans from OTLP JSON, and what the GenAI and OpenInference conventions say in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from rsta.core.values import Json, JsonObject
from rsta.learning.ingest.importing.shapes import first, objects, parsed, under

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
_AGENT_OPERATIONS = ("invoke_agent", "invoke_workflow")
_VERDICTS = {"true": True, "pass": True, "success": True, "false": False, "fail": False, "failure": False}


@dataclass(frozen=True)
class Span:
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
        if operation == "execute_tool" or kind == "TOOL" or (not operation and self.get("gen_ai.tool.name")):
            return "tool"
        return "agent" if operation in _AGENT_OPERATIONS or kind in ("AGENT", "CHAIN") else "other"

    @property
    def tool(self) -> str:
        return str(self.get("gen_ai.tool.name", "tool.name") or self.name.removeprefix("execute_tool "))

    @cached_property
    def inputs(self) -> list[JsonObject]:
        return self._messages("input", "gen_ai.prompt")

    @cached_property
    def outputs(self) -> list[JsonObject]:
        return self._messages("output", "gen_ai.completion")

    def _messages(self, side: str, older_name: str) -> list[JsonObject]:
        """In OpenAI's form, with text alone as content, but for a tool's result."""
        holders = (self.attributes, *self.events)
        if found := next(filter(None, (holder.get(f"gen_ai.{side}.messages") for holder in holders)), None):
            return [message for given in objects(parsed(found)) for message in _from_parts(given)]
        flat = _listed(self.attributes, f"llm.{side}_messages") or _listed(self.attributes, older_name)
        return [_from_flat({key.removeprefix("message."): value for key, value in one.items()}) for one in flat]

    def definitions(self) -> list[Json]:
        """The tools that the model was offered."""
        found = objects(parsed(self.get("gen_ai.tool.definitions")))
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


def is_export(record: Json) -> bool:
    return first(record, "resourceSpans", "resource_spans", "batches") is not None


def spans_of(export: JsonObject) -> Iterator[Span]:
    """Raises ValueError or TypeError where a number is none."""
    for resource in objects(first(export, "resourceSpans", "resource_spans", "batches")):
        for scope in objects(first(resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans")):
            for span in objects(scope.get("spans")):
                attributes = _attributes(span.get("attributes"))
                start = int(first(span, "startTimeUnixNano", "start_time_unix_nano") or 0)
                yield Span(
                    trace=str(first(span, "traceId", "trace_id")),
                    id=str(first(span, "spanId", "span_id")),
                    parent=str(first(span, "parentSpanId", "parent_span_id") or ""),
                    name=str(span.get("name") or ""),
                    start=start,
                    end=int(first(span, "endTimeUnixNano", "end_time_unix_nano") or start),
                    failed=under(span, "status", "code") in (2, "STATUS_CODE_ERROR") or "error.type" in attributes,
                    attributes=attributes,
                    events=[_attributes(event.get("attributes")) for event in objects(span.get("events"))],
                )


def _attributes(pairs: Json) -> JsonObject:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in objects(pairs)}


def _value(tagged: Json) -> Json:
    if not isinstance(tagged, dict) or not tagged:
        return tagged or None
    tag, value = next(iter(tagged.items()))
    if tag.startswith("array"):
        return [_value(one) for one in objects(under(value, "values"))]
    if tag.startswith("kvlist"):
        return _attributes(under(value, "values"))
    return int(value) if tag.startswith("int") else value


def _listed(flat: JsonObject, prefix: str) -> list[JsonObject]:
    """The list that was flattened to `prefix.0.key`, `prefix.1.key` and so on."""
    entries: dict[int, JsonObject] = {}
    for name, value in flat.items():
        if name.startswith(f"{prefix}."):
            number, _, key = name[len(prefix) + 1 :].partition(".")
            if number.isdecimal():
                entries.setdefault(int(number), {})[key] = value
    return [entries[number] for number in sorted(entries)]


def _role(given: Json) -> str:
    return _ROLES.get(str(given), str(given))


def _from_parts(message: JsonObject) -> Iterator[JsonObject]:
    parts = objects(message.get("parts"))
    for part in (part for part in parts if part.get("type") == "tool_call_response"):
        yield {"role": "tool", "tool_call_id": part.get("id"), "content": first(part, "response", "result")}
    text = "\n".join(str(part.get("content") or "") for part in parts if part.get("type") == "text")
    calls = [part for part in parts if part.get("type") == "tool_call"]
    if text or calls:
        yield {"role": _role(message.get("role")), "content": text, "tool_calls": calls}


def _from_flat(message: JsonObject) -> JsonObject:
    texts = (str(part.get("message_content.text") or "") for part in _listed(message, "contents"))
    calls = [{key.rpartition(".")[2]: value for key, value in call.items()} for call in _listed(message, "tool_calls")]
    return {
        "role": _role(message.get("role", "assistant")),
        "content": str(message.get("content") or "\n".join(texts)),
        "tool_calls": calls,
        "tool_call_id": message.get("tool_call_id"),
    }
