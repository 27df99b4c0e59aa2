"""Splits a message into words, calls and results, whichever API or framework wrote it.

The forms: OpenAI's Chat Completions and Responses, Anthropic, Gemini, Bedrock's Converse, LangChain,
Vercel's AI SDK (for models and for the UI), and OpenTelemetry's GenAI conventions.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from rsta.core.errors import RequestError
from rsta.core.shapes import first, objects, parsed, under
from rsta.core.state import Speaker
from rsta.core.values import Json, JsonObject, shorten


@dataclass(frozen=True)
class SpokenPart:
    """Words in a message, and who said them."""

    speaker: Speaker
    text: str


@dataclass(frozen=True)
class CallPart:
    """A tool call in a message."""

    id: Json
    name: Json
    arguments: Json
    """As given: an object, JSON text, or something broken."""


@dataclass(frozen=True)
class ResultPart:
    """A tool's result in a message."""

    id: Json
    name: Json
    result: Json
    is_error: bool


@dataclass(frozen=True)
class UnknownPart:
    """A part of a message that is in no known form.

    It may be a call, so whoever sent it is told.
    """

    kind: str


MessagePart: TypeAlias = SpokenPart | CallPart | ResultPart | UnknownPart

_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("user", "human"), "principal"),
    **dict.fromkeys(("assistant", "ai", "model"), "agent"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_RESULT_ROLES = ("tool", "function")
_LANGCHAIN_CLASS = re.compile(r"(human|ai|system|tool|function|chat)(?:message(?:chunk)?)?", re.IGNORECASE)
_CALL_ID = ("call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id")
_NAME = ("name", "toolName", "tool_name")
_ARGUMENTS = ("arguments", "input", "args")
_CALL_LISTS = ("tool_calls", "toolCalls", "invalid_tool_calls")
_TEXT_KINDS = ("text", "input_text", "output_text")
# Gemini and Bedrock name a block's kind by its one key, and not by a `type`.
_CALL_KEYS = ("functionCall", "function_call", "toolUse", "executableCode", "executable_code")
_RESULT_KEYS = ("functionResponse", "function_response", "toolResult", "codeExecutionResult", "code_execution_result")
_CALL_KINDS = ("tool_use", "tool-call", "_call", "program")
_RESULT_KINDS = ("tool_result", "tool-result", "tool-error", "tool_call_response", "_output")
_NEITHER_WORDS_NOR_CALL = re.compile(
    "image|audio|video|file|document|data|blob|uri|source|search_result|citation|refusal|reasoning|thinking|thought"
    "|step-start|cache|guard|approval|compaction|mcp_list_tools|additional_tools|container_upload",
    re.IGNORECASE,
)


def is_message(value: Json) -> bool:
    """Whether it is a message or a Responses item, as opposed to a record that holds some."""
    return isinstance(value, dict) and (has_role(value) or _kind(value).endswith(("_call", "_output", "reasoning")))


def has_role(message: JsonObject) -> bool:
    """A Responses item for a call or for reasoning has none: it belongs to the turn of the message before it."""
    return _plain(message).get("role") is not None


def parts_of(given: JsonObject, place: str) -> Iterator[MessagePart]:
    """Raises RequestError, naming `place`, if it is no message in any form."""
    message = _plain(given)
    role = message.get("role")
    if role is None and _kind(message) not in ("", "message"):
        yield from _block_parts(message, None)
    elif role in _RESULT_ROLES:
        yield from _tool_message(message)
    elif isinstance(role, str) and role in _SPEAKERS:
        content = message.get("parts") or message.get("content")
        if not isinstance(content, str | list | None):
            raise RequestError(f"`{place}.content` must be text or a list of content blocks.")
        blocks = content if isinstance(content, list) else [content]
        inside = [part for block in blocks for part in _block_parts(block, _SPEAKERS[role])]
        # LangChain lists each call beside the content, which may hold it too.
        known = {str(part.id) for part in inside if isinstance(part, CallPart) and part.id is not None}
        beside = _listed_calls(message, place)
        yield from inside
        yield from (part for part in beside if not (isinstance(part, CallPart) and str(part.id) in known))
    else:
        raise RequestError(f"`{place}` has the role {shorten(repr(role), 40)}; use user, assistant, tool or system.")


def bare_result(value: Json) -> tuple[Json, bool]:
    """What a tool returned, without the wrappers of MCP and LangChain; and whether one of them marks an error."""
    if not isinstance(value, dict):
        return _joined(value), False
    if _has_text_blocks(value.get("content")) and "tool_call_id" not in value:
        result = value.get("structuredContent") or value.get("structured_content") or _joined(value["content"])
        return result, _marks_error(value)
    if (message := _plain(value)).get("role") == "tool" and "tool_call_id" in message:
        return _joined(message.get("content")), _marks_error(message)
    return value, False


def _kind(block: JsonObject) -> str:
    kind = block.get("type")
    return kind if isinstance(kind, str) else ""


def _plain(message: JsonObject) -> JsonObject:
    """With a `role` where the form implies one, and outside LangChain's two envelopes."""
    if message.get("role") is not None:
        return message
    kind, fields = _kind(message), message.get("data", message)
    if kind == "constructor" and isinstance(path := message.get("id"), list) and path:
        kind, fields = str(path[-1]), message.get("kwargs")
    if (named := _LANGCHAIN_CLASS.fullmatch(kind)) and isinstance(fields, dict) and "content" in fields:
        return fields | {"role": fields.get("role") or named[1].lower()}
    if not kind and isinstance(message.get("parts"), list) and "kind" not in message:
        return message | {"role": "user"}  # Gemini's default
    return message


def _tool_message(message: JsonObject) -> Iterator[MessagePart]:
    """Either the message is one result, or it holds blocks that each are one."""
    blocks = objects(message.get("parts") or message.get("content"))
    if "tool_call_id" not in message and any(_is_result(one) or "approval" in _kind(one) for one in blocks):
        for block in blocks:
            yield from _block_parts(block, None)
        return
    result, failed = bare_result(message.get("content", message.get("parts")))
    id = first(message, "tool_call_id", "toolCallId")
    yield ResultPart(id, first(message, *_NAME), result, failed or _marks_error(message))


def _listed_calls(message: JsonObject, place: str) -> Iterator[MessagePart]:
    """The calls that stand beside a message's content."""
    # LangChain keeps the provider's own form apart, which counts only where it has not been parsed.
    holder = message if any(map(message.get, _CALL_LISTS)) else message | _provider_fields(message)
    for key in _CALL_LISTS:
        calls = holder.get(key) or []
        if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
            raise RequestError(f"`{place}.{key}` must be a list of {{id, function: {{name, arguments}}}}.")
        for call in calls:
            inner = first(call, "function", "custom") or call
            arguments = first(inner, *_ARGUMENTS)
            arguments = _free_text(arguments) if call.get("custom") else arguments
            yield CallPart(first(call, "id", *_CALL_ID), first(inner, *_NAME), arguments)
    if (older := holder.get("function_call")) and not holder.get("tool_calls"):
        yield CallPart(None, under(older, "name"), under(older, "arguments"))
    for invocation in () if message.get("parts") else objects(message.get("toolInvocations")):
        yield from _invocation(invocation, invocation.get("toolName"))
    for key in sorted(message.keys() - {*_CALL_LISTS, "function_call", "toolInvocations", "tool_call_chunks"}):
        if "call" in key.lower() and isinstance(message[key], list | dict) and message[key]:
            yield UnknownPart(key)


def _provider_fields(message: JsonObject) -> JsonObject:
    return {
        key: found for key in ("tool_calls", "function_call") if (found := under(message, "additional_kwargs", key))
    }


def _is_result(block: JsonObject) -> bool:
    return _kind(block).endswith(_RESULT_KINDS) or isinstance(first(block, *_RESULT_KEYS), dict)


def _block_parts(block: Json, speaker: Speaker | None) -> Iterator[MessagePart]:
    """`speaker` is None where text is nobody's words."""
    block = {"text": block} if isinstance(block, str) else block
    if not isinstance(block, dict):
        return
    kind, text = _kind(block), first(block, "text", "content")
    if _is_result(block):
        yield _result(first(block, *_RESULT_KEYS) or block)
    elif isinstance(inner := first(block, *_CALL_KEYS), dict):
        is_code = "code" in inner and "name" not in inner
        yield CallPart(None, "code_execution", inner) if is_code else _call(inner)
    elif kind == "tool-invocation":
        yield from _invocation(block.get("toolInvocation"), under(block, "toolInvocation", "toolName"))
    elif "toolCallId" in block and "state" in block:
        yield from _invocation(block, block.get("toolName") or kind.removeprefix("tool-"))
    elif kind.endswith(_CALL_KINDS):
        yield from _typed_call(block, kind)
    elif kind in ("", *_TEXT_KINDS) and isinstance(text, str):
        if speaker and not block.get("thought"):
            yield SpokenPart(speaker, text)
    elif kind not in _TEXT_KINDS:
        name = kind or ", ".join(key for key, value in block.items() if value is not None)
        if name and not _NEITHER_WORDS_NOR_CALL.search(name):
            yield UnknownPart(name)


def _call(fields: JsonObject) -> CallPart:
    return CallPart(first(fields, *_CALL_ID), first(fields, *_NAME), first(fields, *_ARGUMENTS))


def _typed_call(block: JsonObject, kind: str) -> Iterator[MessagePart]:
    call = _call(block)
    if kind == "custom_tool_call":
        call = CallPart(call.id, call.name, _free_text(call.arguments))
    elif call.name is None and not kind.endswith(("function_call", "tool_call", "tool-call", "tool_use", "mcp_call")):
        # One of the Responses API's own tools, such as `web_search_call`.
        given = {key: block[key] for key in ("queries", "code") if block.get(key)}
        call = CallPart(call.id, kind.removesuffix("_call"), first(block, "arguments", "action", "operation") or given)
    yield call
    # A call that the provider ran holds its own result.
    result = first(block, "error", "output", "outputs", "results")
    if result is not None or block.get("status") == "failed":
        yield ResultPart(call.id, call.name, _joined(result), bool(block.get("error")) or _marks_error(block))


def _invocation(fields: Json, name: Json) -> Iterator[MessagePart]:
    """In Vercel's form for the UI, one part holds a call and what became of it."""
    id, state = under(fields, "toolCallId"), under(fields, "state")
    yield CallPart(id, name, first(fields, *_ARGUMENTS, "rawInput"))
    if state in ("result", "output-available"):
        yield ResultPart(id, name, *bare_result(first(fields, "output", "result")))
    elif state in ("output-error", "output-denied"):
        yield ResultPart(id, name, under(fields, "errorText") or "The call was denied.", True)


def _result(fields: Json) -> ResultPart:
    value = first(fields, "content", "output", "result", "response", "error")
    failed = _marks_error(fields) or under(fields, "type") == "tool-error"
    if under(fields, "type") == "tool-result" and isinstance(kind := under(fields, "output", "type"), str):
        if "value" in fields["output"] or kind == "execution-denied":  # Vercel says of what kind an output is
            value, failed = first(fields["output"], "value", "reason"), kind.startswith(("error", "execution-denied"))
    elif isinstance(response := under(fields, "response"), dict) and list(response) in (["output"], ["result"]):
        [value] = response.values()  # Gemini takes only an object as a response
    result, marked = bare_result(value)
    return ResultPart(first(fields, *_CALL_ID), first(fields, *_NAME), result, failed or marked)


def _marks_error(fields: Json) -> bool:
    return bool(first(fields, "is_error", "isError")) or under(fields, "status") in ("error", "failed")


def _free_text(given: Json) -> Json:
    """A custom tool takes any text as its input."""
    return given if isinstance(parsed(given), dict | None) else {"input": given}


def _has_text_blocks(content: Json) -> bool:
    return any(_kind(block) in _TEXT_KINDS for block in objects(content))


def _joined(content: Json) -> Json:
    """A list of content blocks as one text, or as the one JSON value that it holds. Any other value as it is."""
    blocks = objects(content)
    is_bedrocks = bool(blocks) and all(list(block) in (["text"], ["json"]) for block in blocks)
    if is_bedrocks and any("json" in block for block in blocks):
        values = [first(block, "json", "text") for block in blocks]
        return values[0] if len(values) == 1 else values
    if not (is_bedrocks or _has_text_blocks(content)):
        return content
    texts = (block.get("text") if isinstance(block, dict) else block for block in content)
    return "\n".join(text for text in texts if isinstance(text, str))
