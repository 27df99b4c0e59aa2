"""`expose: notes`: the upstream's own tools, with an argument or two for rsta, and a note with some results."""

from collections.abc import Collection, Sequence

from mcp import types

from rsta.config.schema import Config
from rsta.core.values import Json, JsonObject, compact, shorten
from rsta.gateway.advice import CONFIRMED
from rsta.gateway.names import Names
from rsta.mcp_server.definitions import passed_tool
from rsta.service import Service

REQUEST, NOTE = "user_request", "rsta_note"
INSTRUCTIONS = (
    f"In your first call after each user message, put its words in `{REQUEST}`. "
    "A result may end with an [rsta] note on rules, risks or the next step."
)
FOR_THE_REST = "rank_actions finds what the other tools do not cover."
_ABOUT_REQUEST = "The user's words, once per message."
_ABOUT_CONFIRMED = "True only if this call was held, you asked the user, and they agreed."
_ROOM = 0.2
"""The share of a tool list that rsta may add to it. The rest of its 30% is for the user's words and the notes."""
_LONGEST_REQUEST = 4_000
_PLAIN_OUTPUT = {"type", "properties", "required", "additionalProperties", "title", "description", "$schema", "$defs"}
"""With other keywords at its top, a schema may refuse one more property even if it is declared."""


def lists_upstream_tools(service: Service) -> bool:
    """Whether the catalog is small enough for an agent to read. It does not wait for servers that are starting."""
    config, sources = service.config, service.sources
    return config.expose == "notes" and sources.can_run and len(sources.exposed(patient=False)) <= config.most_listed


def needs_own_tools(service: Service) -> bool:
    """Items, delegates and tools without an upstream can be reached only through slates."""
    sources = service.sources
    unlisted = len(sources.current(patient=False).catalog.tools) > len(sources.exposed(patient=False))
    return bool(unlisted or sources.items or service.config.delegates)


def noted_tools(names: Names, config: Config) -> list[types.Tool]:
    """The passed-through tools with rsta's optional arguments. A tool's own parameter of such a name stays its own."""
    request = _request_schema([one.definition for one in names.listed.values()])
    relayed = [rule for rule in config.rules if rule.require == "confirm" and "relay" in rule.accept]
    tools = []
    for name, exposed in names.listed.items():
        tool, added = passed_tool(name, exposed.definition), {REQUEST: request}
        if any(rule.covers(exposed.object) for rule in relayed):
            added[CONFIRMED] = {"type": "boolean", "description": _ABOUT_CONFIRMED}
        tool.input_schema = _with_properties(tool.input_schema, added)
        if tool.output_schema and tool.output_schema.get("additionalProperties", True) is not True:
            tool.output_schema = _with_properties(tool.output_schema, {NOTE: {"type": "string"}})
        tools.append(tool)
    return tools


def _request_schema(definitions: Sequence[JsonObject]) -> JsonObject:
    """With a description if the list has room for one in every tool, since some clients show no instructions."""
    described = {"type": "string", "description": _ABOUT_REQUEST}
    length = len(compact([[one.get(key) for key in ("name", "description", "inputSchema")] for one in definitions]))
    added = len(INSTRUCTIONS) + len(definitions) * len(compact({REQUEST: described}))
    return described if added <= _ROOM * length else {"type": "string"}


def _with_properties(schema: JsonObject, added: JsonObject) -> JsonObject:
    own = given if isinstance(given := schema.get("properties"), dict) else {}
    return schema | {"properties": own | {name: inner for name, inner in added.items() if name not in own}}


def split_arguments(arguments: JsonObject, declared: Collection[str]) -> tuple[JsonObject, JsonObject]:
    """Those for the upstream, and those for rsta as run_action names them. A sloppy one of rsta's fails no call."""
    ours = {name: arguments[name] for name in (REQUEST, CONFIRMED) if name in arguments and name not in declared}
    for_rsta: JsonObject = {}
    if words := ours.get(REQUEST):
        for_rsta["task"] = shorten(words if isinstance(words, str) else compact(words), _LONGEST_REQUEST)
    if ours.get(CONFIRMED) is True:
        for_rsta["confirmed"] = True
    return {name: value for name, value in arguments.items() if name not in ours}, for_rsta


def with_note(result: types.CallToolResult, note: str, output_schema: Json) -> types.CallToolResult:
    """Some clients show a model only the structured content, so the note also goes there if the schema allows."""
    structured = result.structured_content
    if isinstance(structured, dict) and NOTE not in structured and _takes_a_note(output_schema):
        structured = structured | {NOTE: note}
    content = [*result.content, types.TextContent(text=f"[rsta] {note}")]
    return result.model_copy(update={"content": content, "structured_content": structured})


def _takes_a_note(schema: Json) -> bool:
    if not isinstance(schema, dict):
        return True
    return schema.keys() <= _PLAIN_OUTPUT and NOTE not in (schema.get("properties") or {})
