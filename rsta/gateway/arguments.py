"""Makes the one form of a call that rules see, approvers read and the upstream gets."""

import json
import re
from contextlib import suppress

from rsta.core.errors import did_you_mean
from rsta.core.state import names_dry_run
from rsta.core.tools import Parameter, Tool
from rsta.core.values import Json, JsonObject, flaw, shorten

_KINDS: dict[str, tuple[type, ...]] = {
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def as_meant(tool: Tool, arguments: JsonObject) -> JsonObject:
    """Mends only what the schema refuses and has one reading: "5" for a number, null for an optional value."""
    wrong = tool.problems(arguments)
    mended = dict(arguments)
    for parameter in (p for p in tool.parameters if p.name in wrong):
        if arguments[parameter.name] is None and not parameter.required:
            del mended[parameter.name]
        else:
            mended[parameter.name] = _converted(arguments[parameter.name], parameter)
    return mended


def _converted(value: Json, parameter: Parameter) -> Json:
    if parameter.type == "string" and type(value) is int:
        return str(value)
    if isinstance(value, str) and parameter.type in _KINDS:
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value.lower() if parameter.type == "boolean" else value)
            if type(parsed) in _KINDS[parameter.type] and not flaw(parsed):
                return parsed
    return value


def faults(tool: Tool, arguments: JsonObject) -> list[str]:
    declared = {p.name for p in tool.parameters}
    absent = [p for p in tool.parameters if p.required and p.name not in arguments]
    found = [f"`{p.name}` ({p.type}) is required" for p in absent]
    found += [f"`{name}`: {text}" if name else text for name, text in tool.problems(arguments).items()]
    # Some upstreams read `Force` as `force`, which a rule on `args.force` would not see.
    folded = {_folded(name): name for name in declared}
    for name in (name for name in arguments if name not in declared):
        if _folded(name) in folded:
            found.append(f"write `{folded[_folded(name)]}`, not `{shorten(name, 60)}`")
        elif names_dry_run(name) and arguments[name] not in (False, None):
            found.append(f"it has no `{shorten(name, 60)}`, so the call would have been real")
        elif absent and (guess := did_you_mean(name[:100], (p.name for p in absent))):
            found.append(f"`{shorten(name, 60)}` is unknown.{guess}")
    return found


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())
