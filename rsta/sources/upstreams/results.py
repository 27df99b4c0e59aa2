"""Makes a `Reply` of whatever an upstream answered. What keeps to the specification passes unchanged."""

import json
import math
from functools import cache

from pydantic import TypeAdapter, ValidationError

from rsta.core.replies import Reply
from rsta.core.values import MAX_DEPTH, Json, JsonObject, compact, flaw
from rsta.sources.upstreams.faults import RpcError, StatusError, UnsentError, UpstreamError

# A proxy gives these when it has lost sight of a request that the service behind it may have carried out.
_LOST_BY_A_PROXY = (502, 504)
# Room for the layers that the gateway's answer and the log put around a result.
_DEPTH = MAX_DEPTH - 8


def tool_result(name: str, result: Json) -> Reply:
    """An MCP tool result as a reply, however it is malformed."""
    if flaw(result):
        result = plain(result)
    if not isinstance(result, dict):
        return Reply("ran", _blocks(result))
    if (kind := result.get("resultType")) not in (None, "complete"):
        if kind == "input_required":
            problem = f"{name} asks for more input before it runs this tool, and rsta cannot pass its question on."
            return Reply("failed", problem=problem)
        return Reply("unknown", problem=f"{name} answered with a kind of result that rsta cannot follow.")
    structured = result.get("structuredContent")
    content = result.get("content")
    if not result.keys() & {"content", "structuredContent"}:
        # The protocol's first version had `toolResult`, and some servers answer with the bare value.
        rest = {key: value for key, value in result.items() if key not in ("isError", "resultType", "_meta")}
        structured = rest.get("toolResult", rest or None)
    blocks = _blocks(content) if content is not None else [] if structured is None else [text_block(structured)]
    return Reply("failed" if result.get("isError") in (True, "true") else "ran", blocks, structured)


def fetched(name: str, result: Json) -> Reply:
    """The answer to `resources/read` or `prompts/get`, which stays whole."""
    if not isinstance(result, dict) or result.get("resultType") not in (None, "complete"):
        return Reply("failed", problem=f"{name} gave an answer, or asked a question, that rsta cannot pass on.")
    return Reply("ran", structured=plain(result) if flaw(result) else result)


def failure(name: str, error: UpstreamError, *, reads: bool) -> Reply:
    """The reply for an exchange that failed, which says whether the call may have run."""
    problem = f"{name} {error.cause}."
    if isinstance(error, UnsentError):
        return Reply("unsent", problem=f"{problem} The call was not run.")
    content, retry_after, certain = [], None, False
    if isinstance(error, RpcError):
        content, certain = [text_block(plain(part)) for part in (error.said, error.data) if part is not None], True
    elif isinstance(error, StatusError):
        content, retry_after = [text_block(error.said)] if error.said else [], error.retry_after
        certain = error.status not in _LOST_BY_A_PROXY
    if certain or reads:
        return Reply("failed", content, problem=problem, retry_after=retry_after)
    return Reply("unknown", content, problem=problem, retry_after=retry_after)


def text_block(value: Json) -> JsonObject:
    """A value as one MCP text block."""
    return {"type": "text", "text": value if isinstance(value, str) else compact(value)}


def plain(value: Json, depth: int = _DEPTH) -> Json:
    """Parsed JSON without flaws: null for NaN and infinity, ? for half a surrogate pair, text for what is too deep."""
    if isinstance(value, str):
        return value.encode("utf-8", "replace").decode()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if not isinstance(value, dict | list):
        return value
    if depth == 0:
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, list):
        return [plain(inner, depth - 1) for inner in value]
    return {plain(key): plain(inner, depth - 1) for key, inner in value.items()}


def _blocks(content: Json) -> list[JsonObject]:
    return [_block(block) for block in (content if isinstance(content, list) else [content]) if block is not None]


def _block(block: Json) -> JsonObject:
    if not isinstance(block, dict):
        return text_block(block)
    if block.keys() <= {"type", "text"} and "text" in block and block.get("type", "text") == "text":
        return text_block(block["text"])
    if _is_valid(block):
        return block
    # Servers that dump their models whole write null for what is absent, and Python's names for the rest.
    mended = {key.replace("mime_type", "mimeType"): value for key, value in block.items() if value is not None}
    bare = {key: value for key, value in mended.items() if key not in ("annotations", "_meta")}
    return next(filter(_is_valid, (mended, bare)), None) or text_block(block)


def _is_valid(block: JsonObject) -> bool:
    if "type" not in block or _has_null(block) or _has_null(block.get("annotations")):
        return False
    try:
        _content_block().validate_json(compact(block), strict=True, by_name=False)
    except ValidationError:
        return False
    return True


def _has_null(fields: Json) -> bool:
    """The Python SDK lets null stand for an absent field, but the specification and other clients do not."""
    return isinstance(fields, dict) and None in fields.values()


@cache
def _content_block() -> TypeAdapter[Json]:
    from mcp.types import ContentBlock  # slow to import, and plain text does without it

    return TypeAdapter(ContentBlock)
