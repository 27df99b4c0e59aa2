"""Makes the one form of a call that rules see, approvers read and the upstream gets."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from rsta.config.schema import Config
from rsta.core.errors import did_you_mean
from rsta.core.schema_places import SchemaPlace, json_type
from rsta.core.spelling import folded_name
from rsta.core.state import names_dry_run
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject, compact, flaw, shorten

_ARGUMENT_PATH = re.compile(r"""\bargs((?:\.\w+|\[["'][^"']+["']\]|\[\d+\])+)(?![\w(])""")
_PATH_STEP = re.compile(r"""\.(\w+)|\[["']([^"']+)["']\]""")
_FIRST_STEP = re.compile(r"[^.\[]*")


def as_meant(tool: Tool, arguments: JsonObject) -> JsonObject:
    """Mends only what the schema refuses and has one reading: "5" for a number, null for an optional value."""
    wrong = tool.refusals(arguments)
    mended = _mended({name: value for name, value in arguments.items() if name in wrong}, tool.schema)
    return {name: mended.get(name, value) for name, value in arguments.items() if name in mended or name not in wrong}


def _mended(value: Json, place: SchemaPlace) -> Json:
    if not isinstance(value, dict | list) and place.types and not _is_among(value, place.types):
        value = _converted(value, place.types)
    if isinstance(value, list):
        return [_mended(inner, place.element(at)) for at, inner in enumerate(value)]
    if isinstance(value, dict):
        kept = (name for name, inner in value.items() if inner is not None or _takes_null(place, name))
        return {name: _mended(value[name], place.field(name)) for name in kept}
    return value


def _takes_null(place: SchemaPlace, name: str) -> bool:
    """A required one stays too, so that the complaint is about the null."""
    types = place.field(name).types
    return not types or "null" in types or place.requires(name)


def _is_among(value: Json, types: Collection[str]) -> bool:
    return json_type(value) in types or (type(value) is int and "number" in types)


def _converted(value: Json, types: Collection[str]) -> Json:
    if "string" in types and type(value) is int:
        return str(value)
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value.lower() if value.lower() in ("true", "false") else value)
            if parsed is not None and _is_among(parsed, types) and not flaw(parsed):
                return parsed
    return value


def paths_read(config: Config, tool: str) -> set[tuple[str, ...]]:
    """The arguments that this tool's rules and totals name, which a loose schema may not declare."""
    expressions = [part for rule in config.rules if rule.covers(tool) for part in rule.expressions]
    expressions += [part for total in config.totals.values() if total.covers(tool) for part in total.expressions]
    paths = (path for expression in expressions for path in _ARGUMENT_PATH.findall(expression.source))
    return {tuple(dotted or quoted for dotted, quoted in _PATH_STEP.findall(path)) for path in paths}


def faults(tool: Tool, arguments: JsonObject, read: Collection[tuple[str, ...]] = ()) -> list[str]:
    """What keeps a call from being sent. `read` is what `paths_read` gives."""
    declared = {p.name for p in tool.parameters}
    absent = [p for p in tool.parameters if p.required and p.name not in arguments]
    found = [f"`{p.name}` ({p.type}) is required" for p in absent]
    found += [f"`{name}`: {text}" if name else text for name, text in tool.refusals(arguments).items()]
    found += _respellings(arguments, tool.schema, [*read, *((name,) for name in declared)], "")
    for name in (name for name in arguments if name not in declared):
        if names_dry_run(name) and arguments[name] not in (False, None):
            found.append(f"it has no `{shorten(name, 60)}`, so the call would have been real")
        elif absent and (guess := did_you_mean(name[:100], (p.name for p in absent))):
            found.append(f"`{shorten(name, 60)}` is unknown.{guess}")
    return found


def _respellings(value: Json, place: SchemaPlace, read: Collection[tuple[str, ...]], path: str) -> Iterator[str]:
    """Some upstreams read `Force` as `force`, and `options.force` as nested, which a rule on it would not see."""
    if isinstance(value, list):
        for at, inner in enumerate(value):
            if isinstance(inner, dict | list):
                yield from _respellings(inner, place.element(at), read, path)
    if not isinstance(value, dict) or not (read or place.nodes):
        return
    known = dict.fromkeys([*(steps[0] for steps in read if steps), *place.names])
    by_fold = {folded_name(name): name for name in known}
    for name, inner in value.items():
        if name not in known and (meant := by_fold.get(folded_name(name[:200]))):
            yield f"write `{path}{meant}`, not `{path}{shorten(name, 60)}`"
        elif name not in known and (meant := by_fold.get(folded_name(_FIRST_STEP.findall(name[:200])[0]))):
            yield f"write `{path}{shorten(name, 60)}` inside `{path}{meant}`"
        elif isinstance(inner, dict | list):
            deeper = [steps[1:] for steps in read if steps[:1] == (name,)]
            yield from _respellings(inner, place.field(name), deeper, f"{path}{shorten(name, 60)}.")


def defaults_note(tool: Tool, arguments: JsonObject) -> str | None:
    """For whoever decides on a call: what it leaves to the tool's defaults, which the rules saw too."""
    added = dict.fromkeys(_added(arguments, tool.with_defaults(arguments), ""))
    return shorten(f"By the tool's defaults: {', '.join(added)}", 600) if added else None


def _added(given: Json, filled: Json, path: str) -> Iterator[str]:
    if isinstance(given, list):
        for inner, full in zip(given, filled, strict=True):
            yield from _added(inner, full, path)
    elif isinstance(given, dict):
        for name, full in filled.items():
            if name in given:
                yield from _added(given[name], full, f"{path}{name}.")
            else:
                yield f"{path}{name} is {compact(full)}"
