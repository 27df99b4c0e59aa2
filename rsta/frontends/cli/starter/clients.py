"""Turns the servers of MCP clients' configurations into entries for rsta.yaml."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count, pairwise
from pathlib import Path

from pydantic import ValidationError

from rsta.config.servers import Server
from rsta.core.values import Json, JsonObject, compact
from rsta.frontends.cli.starter.dialects import ClientEntry
from rsta.frontends.cli.starter.secrets import MASK, Secret, in_arguments, in_url
from rsta.frontends.cli.starter.variables import Variable, Variables, escaped, masked

_RSTA = re.compile(r"(?:.*[/\\])?rsta(?:\.exe|[@=:\[].*)?")
# A client's `oauth` is a login in a browser, which has nothing in common with rsta's key of that name.
_COPIED = Server.model_fields.keys() - {"oauth"}
_CLIENT_FOLDERS = (".vscode", ".cursor", ".roo", ".gemini", ".codex", ".zed", ".devcontainer")
_OWN_KEYS = ("expose", "call_timeout", "protocol", "principal_header", "principal_meta")


@dataclass
class Servers:
    entries: dict[str, JsonObject] = field(default_factory=dict)
    """Ready to write: without secrets, and with a literal `${` escaped."""
    variables: list[Variable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def convert(clients: dict[Path, list[ClientEntry]], folder: Path) -> Servers:
    """`folder` is where rsta.yaml will be."""
    result, variables = Servers(), Variables(compact(list(clients.values())))
    seen: list[tuple[str, Json]] = []
    for path, entries in clients.items():
        for given, entry in entries:
            if (given, entry) in seen:
                continue
            seen.append((given, entry))
            settings = _settings(entry)
            if reason := _reason_to_leave_out(given, settings):
                result.notes.append(f"{given} is left out: {reason}.")
                continue
            names = (given if number == 1 else f"{given}-{number}" for number in count(1))
            name = next(name for name in names if name not in result.entries)
            result.entries[name] = _entry(name, settings, path, f"{path}: {given}", folder, variables)
            if name != given:
                result.notes.append(f"{given} of {path} is named {name}, since another server has its name.")
            if unknown := sorted(entry.keys() - _COPIED):
                result.notes.append(f"{name}: rsta has no use for {', '.join(unknown)}, so that is not copied.")
    result.variables = list(variables.needed.values())
    return result


def _settings(entry: Json) -> Json:
    return {key: value for key, value in entry.items() if key in _COPIED} if isinstance(entry, dict) else entry


def _checked(settings: Json) -> Server:
    """An address that starts with a reference can be checked only when it is served."""
    if isinstance(settings, dict) and masked(str(settings.get("url"))).startswith(MASK):
        settings = settings | {"url": "https://unknown"}
    return Server.model_validate(settings)


def _reason_to_leave_out(name: str, settings: Json) -> str | None:
    try:
        server = _checked(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = f"`{problem['loc'][0]}`: " if problem["loc"] else ""
        return key + problem["msg"].removeprefix("Value error, ")
    if server.disabled:
        return "it is disabled"
    return "it is rsta itself" if _is_rsta(name, server) else None


def _is_rsta(name: str, server: Server) -> bool:
    if server.command is None:
        return name.lower() == "rsta"
    words = " ".join([server.command, *server.args]).split()
    launched = any((_RSTA.fullmatch(a) and b == "serve") or (a, b) == ("-m", "rsta") for a, b in pairwise(words))
    return launched or bool(_RSTA.fullmatch(server.command))


def _entry(name: str, settings: JsonObject, path: Path, origin: str, folder: Path, variables: Variables) -> JsonObject:
    server, workspace = _checked(settings), _workspace(path)

    def rewritten(text: str, secrets: Iterable[Secret], place: str) -> str:
        return variables.rewrite(text, secrets, owner=name, place=f"{origin}, {place}", workspace=workspace)

    def lone(text: str, place: str) -> str:
        return rewritten(text, next(in_arguments([masked(text)])), place)

    def hidden(values: dict[str, str], key: str) -> dict[str, str]:
        return {n: rewritten(value, [Secret(0, len(value), n)], f"{key} {n}") for n, value in values.items()}

    entry: JsonObject = {"type": "sse" if server.stated_transport == "sse" else None}
    if server.command:
        secrets = in_arguments(list(map(masked, server.args)), Path(server.command).stem)
        numbered = enumerate(zip(server.args, secrets, strict=True), 1)
        entry["command"] = lone(server.command, "command")
        entry["args"] = [rewritten(text, found, f"argument {number}") for number, (text, found) in numbered]
        entry["env"] = hidden(server.env, "env")
        cwd = settings.get("cwd", "")
        if masked(cwd).startswith((MASK, "~")) or Path(cwd).is_absolute():
            entry["cwd"] = rewritten(cwd, [], "cwd")
        elif cwd or _names_a_file_in(workspace, [server.command, *server.args]):
            there = relative(workspace / cwd, folder)
            entry["cwd"] = None if there == "." else escaped(there)
    else:
        entry["url"] = rewritten(settings["url"], in_url(masked(settings["url"])), "url")
        entry["headers"] = hidden(server.headers, "headers")
    entry["timeout"] = server.timeout if "timeout" in settings else None
    entry |= {key: settings.get(key) for key in _OWN_KEYS}
    entry |= {key: list(map(escaped, getattr(server, key) or ())) for key in ("include", "exclude")}
    return {key: value for key, value in entry.items() if value}


def _workspace(path: Path) -> Path:
    """The project that the configuration belongs to, where its client starts servers."""
    folder = path.resolve().parent
    return folder.parent if folder.name in _CLIENT_FOLDERS else folder


def _names_a_file_in(folder: Path, words: list[str]) -> bool:
    # os.path answers False for a word too long to be a name, where pathlib raises.
    return any(word and not Path(word).is_absolute() and os.path.lexists(folder / word) for word in words)


def relative(path: Path, folder: Path) -> str:
    """Folders are resolved, since `..` leads out of a link's target and not back to the link."""
    real = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    try:
        found = Path(os.path.relpath(real, folder.resolve())).as_posix()
    except ValueError:  # another drive
        return real.as_posix()
    return f"./{found}" if found.startswith("~") else found
