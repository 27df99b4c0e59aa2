"""Reads MCP, OpenAI and Anthropic tool lists, and items, into one form. A bad entry is set aside by name."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from re import Pattern

from rsta.config.rules import tool_pattern
from rsta.core.errors import ConfigError
from rsta.core.files.documents import read_document
from rsta.core.tools import Effect, SetAside, Tool
from rsta.core.values import Json, JsonObject, flaw, shorten
from rsta.sources.tools.effects import infer_effect
from rsta.sources.tools.schemas import SchemaError, compile_check, read_parameters, with_plain_types

MAX_NAME = 256
_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")
_EFFECT_OF_METHOD = {"GET": "read", "HEAD": "read", "OPTIONS": "read", "QUERY": "read", "DELETE": "destructive"}


class _MalformedError(ValueError):
    pass


def read_tool_file(path: Path) -> tuple[list[Json], list[SetAside]]:
    """The entries of a tool list or an OpenAPI document, told apart by content."""
    document = read_document(path)
    if isinstance(document, dict) and document.keys() & {"openapi", "swagger"}:
        from rsta.sources.openapi import operations

        return operations(document, path)
    if isinstance(document, dict):
        inner = document.get("result", document)  # a whole JSON-RPC reply
        document = inner.get("tools", inner.get("functions")) if isinstance(inner, dict) else None
    if not isinstance(document, list):
        raise ConfigError(
            f'{path} is not a tool list. Give a list of tools, {{"tools": [...]}} as tools/list returns it, '
            "or an OpenAPI document."
        )
    return document, []


def read_tools(entries: Iterable[Json]) -> tuple[list[Tool], list[SetAside]]:
    """The tools of a list of definitions, and the entries that are set aside."""
    return _read_each(entries, _tool, "tool")


def read_items(entries: Iterable[Json]) -> tuple[list[Tool], list[SetAside]]:
    """The items of a list, and the entries that are set aside."""
    return _read_each(entries, _item, "item")


def entry_name(entry: Json) -> str | None:
    """A tool's name, in any of the accepted forms."""
    if not isinstance(entry, dict):
        return None
    name = _unwrapped(entry).get("name")
    return name if isinstance(name, str) and name.strip() else None


def with_prefix(entry: Json, prefix: str) -> Json:
    """A tool's definition, renamed to `prefix.name`."""
    name = entry_name(entry)
    return entry if name is None else _unwrapped(entry) | {"name": f"{prefix}.{name}"}


def _read_each(
    entries: Iterable[Json], read: Callable[[JsonObject], Tool], noun: str
) -> tuple[list[Tool], list[SetAside]]:
    kept: dict[str, Tool] = {}
    set_aside = []
    for number, entry in enumerate(entries, 1):
        try:
            if not isinstance(entry, dict):
                raise _MalformedError("it is not an object")
            if problem := flaw(entry):
                raise _MalformedError(problem)
            tool = read(entry)
            if len(tool.name) > MAX_NAME:
                raise _MalformedError(f"its name is longer than {MAX_NAME} characters")
            if kept.setdefault(tool.name, tool).definition != tool.definition:
                reason = f"an earlier {noun} has the same name, and that one is served; rename one"
                set_aside.append(SetAside(shorten(tool.name, 80), reason, collision=True))
        except (_MalformedError, SchemaError) as error:
            name = entry.get("id") if noun == "item" and isinstance(entry, dict) else entry_name(entry)
            label = f"{noun} {number}" if name is None or flaw(name) else shorten(str(name), 80)
            set_aside.append(SetAside(label, str(error)))
    return list(kept.values()), set_aside


def _unwrapped(entry: JsonObject) -> JsonObject:
    inner = entry.get("function")
    return inner if isinstance(inner, dict) else entry


def _tool(entry: JsonObject) -> Tool:
    name = entry_name(entry)
    if name is None:
        raise _MalformedError("it has no `name`")
    entry = _unwrapped(entry)
    description = entry.get("description") or entry.get("title") or ""
    if not isinstance(description, str):
        raise _MalformedError("its `description` is not text")
    schema = next((entry[key] for key in _SCHEMA_KEYS if entry.get(key) is not None), {"type": "object"})
    if not isinstance(schema, dict):
        raise _MalformedError("its input schema is not a JSON Schema object")
    try:
        problems = compile_check(schema)
    except SchemaError:
        schema = with_plain_types(schema)
        problems = compile_check(schema)
    if "object" not in schema.get("type", "object"):
        raise _MalformedError('its input schema must have "type": "object"')
    parameters = read_parameters(schema)
    definition = {"name": name, "description": description, "inputSchema": schema}
    definition |= {
        key: entry[key] for key in ("outputSchema", "annotations", "_meta") if isinstance(entry.get(key), dict)
    }
    effect, guessed = _effect(definition, [p.name for p in parameters])
    guessed = guessed or _is_read_from_wording(definition, effect)
    # Vendors of APIs give `date-time` or `duration` meanings of their own, and check them themselves.
    certain = partial(_apart_from_formats, schema) if "rsta/http" in definition.get("_meta", {}) else None
    return Tool(name, description, effect, definition, "tool", guessed, parameters, problems, certain_problems=certain)


def _apart_from_formats(schema: JsonObject, arguments: JsonObject) -> dict[str, str]:
    return compile_check(schema, formats=False)(arguments)


def _effect(definition: JsonObject, parameters: list[str]) -> tuple[Effect, bool]:
    hints = definition.get("annotations", {})
    read_only = hints.get("readOnlyHint", hints.get("read_only_hint"))
    destructive = hints.get("destructiveHint", hints.get("destructive_hint"))
    if read_only is True:
        return "read", False
    if destructive is True:
        return "destructive", False
    if read_only is False:
        # MCP takes a tool that writes for destructive unless it says otherwise.
        return ("write" if destructive is False else "destructive"), False
    inferred = infer_effect(definition["name"], definition["description"], parameters)
    return ("write" if inferred == "destructive" and destructive is False else inferred), True


def _is_read_from_wording(definition: JsonObject, effect: Effect) -> bool:
    """An OpenAPI operation's annotations are rsta's own. Its method tells only that GET reads and DELETE destroys."""
    http = definition.get("_meta", {}).get("rsta/http")
    return isinstance(http, dict) and _EFFECT_OF_METHOD.get(str(http.get("method")).upper()) != effect


def with_effect_set(tool: Tool, effects: Mapping[str, Effect]) -> Tool:
    """As the operator's `effects` have it: by the tool's own name, else by the first glob that matches."""
    matching = (effect for glob, effect in effects.items() if _pattern(glob).match(tool.name))
    if (effect := effects.get(tool.name) or next(matching, None)) is None:
        return tool
    hints = {"readOnlyHint": effect == "read", "destructiveHint": effect == "destructive"}
    definition = tool.definition | {"annotations": tool.definition.get("annotations", {}) | hints}
    return replace(tool, effect=effect, effect_guessed=False, definition=definition)


@lru_cache(maxsize=4_096)
def _pattern(glob: str) -> Pattern[str]:
    return tool_pattern([glob])


def _item(entry: JsonObject) -> Tool:
    identifier = entry.get("id")
    if isinstance(identifier, bool) or not isinstance(identifier, str | int) or not str(identifier).strip():
        raise _MalformedError("it has no `id`")
    return Tool(str(identifier), item_title(entry), "write", entry, kind="item")


def item_title(item: Json) -> str:
    """An item's title, else its name, else its id."""
    if not isinstance(item, dict):
        return str(item)
    return str(item.get("title") or item.get("name") or item.get("id") or "")
