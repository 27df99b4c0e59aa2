"""Finds the servers in each common MCP client's configuration, and restates them with rsta's keys.

What a client has switched off stays off: a server gets `disabled`, and tools go into `include` and `exclude`.
"""

import glob
import re
from collections.abc import Iterator
from typing import NamedTuple

from rsta.core.values import Json, JsonObject

_HOLDERS = ("mcpServers", "mcp_servers", "servers", "context_servers", "extensions", "amp.mcpServers", "mcp.servers")
_WRAPPERS = ("mcp", "customizations", "vscode", "settings")
_SYNONYMS = {
    "serverUrl": "url",
    "httpUrl": "url",
    "uri": "url",
    "cmd": "command",
    "environment": "env",
    "envs": "env",
    "http_headers": "headers",
    "startup_timeout_sec": "timeout",
    "tool_timeout_sec": "call_timeout",
}
_ONLY = ("enabled_tools", "enabledTools", "includeTools", "allowedTools", "tools")
_EXCEPT = ("disabled_tools", "disabledTools", "excludeTools", "excludedTools")
_SERVERS_OFF = ("disabledMcpServers", "disabledMcpjsonServers", "disabledServers", "excludeMCPServers")
_OPENCODE_VARIABLE = re.compile(r"(?<!\$)\{env:(\w+)\}")
_LONGEST_LIKELY_SECONDS = 600


class ClientEntry(NamedTuple):
    name: str
    settings: Json
    """With rsta's keys where it has one for the purpose, and the client's for the rest."""


def servers_in(document: Json) -> list[ClientEntry] | None:
    """None if this is no client's configuration."""
    if not isinstance(document, dict):
        return None
    holders = list(_holders(document))
    found = [
        ClientEntry(name, _switched(name, _restated(entry), document))
        for holder in holders
        for name, entry in holder.items()
    ]
    # Claude Code keeps each project's servers under the project's folder, where it starts them.
    for folder, project in _mapping(document.get("projects")).items():
        for name, entry in _mapping(_mapping(project).get("mcpServers")).items():
            settings = _switched(name, _restated(entry), project)
            is_command = isinstance(settings, dict) and "command" in settings
            found.append(ClientEntry(name, {"cwd": folder} | settings if is_command else settings))
    return found if found or holders else None


def _holders(document: JsonObject) -> Iterator[JsonObject]:
    """Each mapping from names to servers."""
    for key in _HOLDERS:
        held = document.get(key)
        if isinstance(held, list) and key.startswith("mcp"):
            named = (entry for entry in held if isinstance(entry, dict))
            for number, entry in enumerate(named, 1):
                yield {str(entry.get("name", f"server-{number}")): {k: v for k, v in entry.items() if k != "name"}}
        elif isinstance(held, dict) and (key != "extensions" or any(map(_is_a_server, held.values()))):
            yield held
    for key in _WRAPPERS:
        inner = _mapping(document.get(key))
        if key == "mcp" and any(map(_is_a_server, inner.values())):
            yield inner
        else:
            yield from _holders(inner) if inner else ()


def _is_a_server(entry: Json) -> bool:
    return any(isinstance(_mapping(entry).get(key), str | list) for key in ("command", "cmd", "url", "uri"))


def _restated(given: Json) -> Json:
    if not isinstance(given, dict):
        return given
    entry: JsonObject = {
        _SYNONYMS.get(key, str(key)): _with_references(value) for key, value in given.items() if value is not None
    }
    match entry.get("command"):
        case [program, *arguments]:
            entry |= {"command": program, "args": arguments}
        case {"path": program, **nested}:
            entry |= {"command": program} | {key: nested[key] for key in ("args", "env") if nested.get(key)}
    if entry.get("type") in ("local", "remote"):
        del entry["type"]
    if isinstance(timeout := entry.pop("startup_timeout_ms", None), int | float):
        entry["timeout"] = timeout / 1000
    elif isinstance(timeout := given.get("timeout"), int | float) and timeout > _LONGEST_LIKELY_SECONDS:
        entry["timeout"] = timeout / 1000  # Some clients count milliseconds.
    _name_variables(entry)
    if _is_no(entry.pop("enabled", True)) or _is_no(entry.pop("isActive", True)):
        entry["disabled"] = True
    _limit_tools(entry)
    return entry


def _with_references(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _with_references(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_references(inner) for inner in value]
    return _OPENCODE_VARIABLE.sub(r"${\1}", value) if isinstance(value, str) else value


def _name_variables(entry: JsonObject) -> None:
    """Codex and Goose name the environment variables that a server gets."""
    passed = {name: f"${{{name}}}" for key in ("env_vars", "env_keys") for name in _names(entry.pop(key, None))}
    if passed and "command" in entry:
        entry["env"] = passed | _mapping(entry.get("env"))
    headers = {header: f"${{{name}}}" for header, name in _mapping(entry.pop("env_http_headers", None)).items()}
    if name := entry.pop("bearer_token_env_var", None):
        headers["Authorization"] = f"Bearer ${{{name}}}"
    if headers:
        entry["headers"] = _mapping(entry.get("headers")) | headers


def _limit_tools(entry: JsonObject) -> None:
    allowed = [_names(entry.pop(key)) for key in _ONLY if isinstance(entry.get(key), list | str)]
    if available := _names(entry.pop("available_tools", None)):  # To Goose, an empty list means all.
        allowed.append(available)
    # Gemini allows a tool for certain arguments only, as in `run(ls)`. rsta needs a rule for that, so it stays off.
    if limits := [names for names in allowed if "*" not in names]:
        entry["include"] = [_glob(name) for name in limits[0] if all(name in names for names in limits)]
        if not entry["include"]:
            entry["disabled"] = True
            del entry["include"]
    excluded = [name for key in _EXCEPT for name in _names(entry.pop(key, None))]
    excluded += [name for name, how in _mapping(entry.get("tools")).items() if _is_off(how)]
    _exclude(entry, [name.partition("(")[0] for name in excluded])


def _switched(name: str, entry: Json, document: JsonObject) -> Json:
    """With what the configuration switches off outside the server's own entry."""
    if not isinstance(entry, dict):
        return entry
    mcp, tools = _mapping(document.get("mcp")), _mapping(document.get("tools"))
    off = [*_names(mcp.get("excluded")), *(one for key in _SERVERS_OFF for one in _names(document.get(key)))]
    allowed = mcp.get("allowed", document.get("allowMCPServers"))
    if name in off or (isinstance(allowed, list) and name not in allowed):
        entry["disabled"] = True
    # These lists hold the tools of all servers, and the client's own.
    for tool in [*_names(document.get("excludeTools")), *_names(tools.get("exclude"))]:
        _exclude(entry, [tool.partition("(")[0].removeprefix(f"mcp_{name}_").removeprefix(f"{name}__")])
    for tool in _names(_mapping(document.get("permissions")).get("deny")):
        if tool == f"mcp__{name}" or tool.startswith(f"mcp__{name}__"):
            _exclude(entry, [tool.removeprefix(f"mcp__{name}").removeprefix("__") or "*"])
    for pattern in (pattern for pattern, how in tools.items() if how is False):  # OpenCode writes server_tool.
        if pattern.endswith("*") and f"{name}_".startswith(pattern[:-1]):
            _exclude(entry, ["*"])
        elif pattern.startswith(f"{name}_"):
            _exclude(entry, [pattern.removeprefix(f"{name}_")])
    return entry


def _exclude(entry: JsonObject, names: list[str]) -> None:
    if names:
        entry["exclude"] = list(dict.fromkeys([*_names(entry.get("exclude")), *map(_glob, names)]))


def _glob(name: str) -> str:
    """Clients know only `*`."""
    return "*".join(map(glob.escape, name.split("*")))


def _is_off(how: Json) -> bool:
    return _is_no(_mapping(how).get("enabled", how)) or _mapping(how).get("disabled") is True


def _is_no(value: Json) -> bool:
    return str(value).lower() in ("false", "no", "off", "0")


def _mapping(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def _names(value: Json) -> list[str]:
    return [name for name in (value if isinstance(value, list) else [value]) if isinstance(name, str)]
