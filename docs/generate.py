"""Writes the references of commands, configuration and API from the code. Run it with `make docs`."""

import ast
import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from enum import Enum
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel
from typer.main import get_command

from rsta.config.expressions import Expression
from rsta.config.file import ConfigFile
from rsta.config.rules import File, Moment, Names, Seconds
from rsta.config.schema import READ_AT_START, Config
from rsta.config.upstreams import Upstream
from rsta.core.values import JsonObject
from rsta.frontends.cli.main import app
from rsta.frontends.http.app import Front, build_app
from rsta.frontends.http.shutdown import Traffic
from rsta.frontends.http.sites import Sites
from rsta.frontends.http.tokens import Tokens
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.definitions import own_tools
from rsta.mcp_server.server import RstaServer
from rsta.wiring import build_pipeline, build_service

FOLDER = Path(__file__).parent / "reference"
_NOTICE = "<!-- Written by docs/generate.py. Change the code's help or docstring, and run `make docs`. -->"
_SHARED_OPTIONS = ("--config", "--tools", "--json")
_ALIASES = [(Seconds, "duration"), (File, "path"), (Moment, "time"), (Names, "text or list")]
_TYPES = {str: "text", int: "integer", float: "number", bool: "boolean", Expression: "expression"}


def pages() -> dict[Path, str]:
    """The text that each generated page should have."""
    parts = {"commands.md": _commands(), "configuration.md": _configuration(), "api.md": _api()}
    return {FOLDER / name: "\n\n".join([_NOTICE, *filter(None, part)]) + "\n" for name, part in parts.items()}


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines]) if lines else ""


def _code(values: Iterable[object]) -> str:
    return ", ".join(f"`{value}`" for value in values)


def _commands() -> Iterator[str]:
    commands = get_command(app).commands  # type: ignore[attr-defined]
    groups: dict[str, list[str]] = {}
    for name, command in commands.items():
        groups.setdefault(command.rich_help_panel, []).append(f"[{name}](#rsta-{name})")
    yield "# Commands"
    yield "`rsta COMMAND --help` prints the same, and `rsta --version` the version. An error ends with exit code 2."
    yield _table(["Group", "Commands"], ([group, ", ".join(links)] for group, links in groups.items()))
    yield "Many commands share these options:"
    yield _parameters(one for one in commands["rank"].params if one.opts[0] in _SHARED_OPTIONS)
    for name in sorted(commands):
        yield from _command(commands[name], ["rsta", name])


def _command(command: Any, words: list[str]) -> Iterator[str]:
    shown = [one for one in command.params if not one.hidden]
    shared = [one.opts[0] for one in shown if one.opts[0] in _SHARED_OPTIONS]
    yield f"{'#' * len(words)} {' '.join(words)}"
    yield " ".join(command.help.split()) + (f" Takes {_code(shared)}." if shared else "")
    yield _parameters(one for one in shown if one.opts[0] not in shared)
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(inner, [*words, name])


def _parameters(parameters: Iterable[Any]) -> str:
    rows = []
    for one in parameters:
        if one.param_type_name == "argument":
            written = f"`{one.metavar or one.name.upper()}`"
        else:
            value = "" if one.is_flag else f" {one.metavar or one.name.upper()}"
            written = _code(flag + value for flag in (*one.opts, *one.secondary_opts))
        default = one.default.value if isinstance(one.default, Enum) else one.default
        has_default = not (default is None or default is False or default == "")
        rows.append([written, one.help or "", "required" if one.required else _plain(default) if has_default else ""])
    return _table(["Argument", "Meaning", "Default"], rows)


def _plain(value: object) -> str:
    if isinstance(value, list):
        return _code(value)
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _configuration() -> Iterator[str]:
    yield "# Configuration"
    yield (
        "These are all keys of `rsta.yaml`. `rsta init` writes a first one.\n\n"
        "- A running service [follows edits](../guides/operating.md#changing-the-configuration) of the file.\n"
        f"  These keys take a restart: {_code(READ_AT_START)}.\n"
        "- A path starts at the file's folder. A duration is written as `500ms`, `30s`, `10m`, `2h` or `1d`.\n"
        "- `${NAME}` reads the environment, `${NAME:-value}` gives a fallback, and `$${` is a literal `${`.\n"
        "- An expression is [CEL](../guides/rules.md#expressions).\n"
        "- A misspelt key, an expression that does not compile, an unknown signal, total or field of `signals`, a\n"
        "  missing file or an unset `${NAME}` stops start-up, with its line.\n\n"
        "The environment variables are in [Operating rsta](../guides/operating.md#environment-variables)."
    )
    titles = _titles(Config, "", {Config: "Top level"})
    for section, title in titles.items():
        yield f"## {title}"
        hints, meanings = _hints(section), _docstrings(section)
        names = list(section.model_fields)
        if issubclass(section, Upstream):
            names.sort(key=Upstream.model_fields.__contains__)  # what it is, before how to call it
        rows = [
            [
                f"`{section.model_fields[name].alias or name}`",
                _takes(hints[name], titles),
                meanings.get(name, ""),
                _default(section, name),
            ]
            for name in names
        ]
        yield _table(["Key", "Takes", "Meaning", "Default"], rows)


@cache
def _hints(section: type[BaseModel]) -> dict[str, Any]:
    return get_type_hints(section, include_extras=True)


def _titles(hint: Any, path: str, found: dict[type[BaseModel], str]) -> dict[type[BaseModel], str]:
    """Each section within `hint`, by the first path that leads to it."""
    if inspect.isclass(hint) and issubclass(hint, BaseModel):
        found.setdefault(hint, path)
        for name, field in hint.model_fields.items():
            _titles(field.annotation, f"{path}.{field.alias or name}".lstrip("."), found)
    for inner in get_args(hint):
        _titles(inner, path, found)
    return found


def _docstrings(section: type) -> dict[str, str]:
    """Read here, since pydantic's `use_attribute_docstrings` would parse the source at every start of rsta."""
    found: dict[str, str] = {}
    for owner in reversed(section.__mro__[: section.__mro__.index(BaseModel)]):
        (definition,) = ast.parse(inspect.getsource(owner)).body
        for field, after in pairwise(ast.iter_child_nodes(definition)):
            match field, after:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[name] = text
    return found


def _takes(hint: Any, titles: dict[type[BaseModel], str]) -> str:
    origin, inner = get_origin(hint), get_args(hint)
    if word := next((word for alias, word in _ALIASES if hint == alias), None):
        return word
    if origin is Annotated:
        return _takes(inner[0], titles)
    if origin is Literal:
        return _code("off" if value is False else value for value in inner)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(_takes(one, titles) for one in inner if one is not NoneType))
    if origin in (list, dict):
        kind = "list" if origin is list else "map"
        is_telling = inner[-1] in titles or get_origin(inner[-1]) is Literal
        return f"{kind} of {_takes(inner[-1], titles)}" if is_telling else kind
    if hint in titles:
        return f"[keys](#{titles[hint].lower().replace('.', '')})"
    return _TYPES[hint]


def _default(section: type[BaseModel], name: str) -> str:
    field = section.model_fields[name]
    if field.is_required():
        return "required"
    if field.default in (None, "", [], {}) or isinstance(field.default, BaseModel):
        return ""
    if _hints(section)[name] != Seconds:
        return _plain(field.default)
    units = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
    return next(f"`{field.default / size:g}{unit}`" for unit, size in units.items() if field.default % size == 0)


def _api() -> Iterator[str]:
    document = _openapi()
    schemas = document["components"]["schemas"]
    routes = {
        operation["operationId"]: (f"`{method.upper()} {path}`", operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }
    yield "# MCP tools and REST routes"
    yield (
        "Each MCP tool is also a REST route, and a method of `rsta.Service` and `rsta.Client`, with the same\n"
        "arguments. The descriptions are those that an agent reads; [Connecting an agent](../guides/agents.md)\n"
        "explains them. `run_read` and `run_action` are listed only if there is an upstream, and `hand_off` only if\n"
        "there are delegates. A running server has the full schemas at `/openapi.json`."
    )
    yield "## Tools"
    first_taker: dict[str, str] = {}
    for tool in own_tools("", runs=True, delegates=True):
        route, operation = routes[tool.name]
        yield f"### {tool.name}"
        yield f"{route}. Gives a {_json_type(_result(operation))}."
        yield f"> {(tool.description or '').strip()}"
        first = first_taker.setdefault(str(tool.input_schema), tool.name)
        yield _fields(tool.input_schema) if first == tool.name else f"It takes the arguments of [{first}](#{first})."
    yield "## Routes"
    rows = (
        [route, _code(one["name"] for one in op.get("parameters", ()) if one["in"] == "query"), op["description"]]
        for route, op in routes.values()
    )
    yield _table(["Route", "Query", "Does"], rows)
    yield "`rsta serve --http` also serves MCP at `/mcp`, the console at `/console`, and these docs at `/docs`."
    yield _table(["Status", "Means"], _statuses(routes["rank_actions"][1]))
    yield "## Results"
    results = (_result(routes[tool.name][1]) for tool in own_tools("", runs=True, delegates=True))
    for name in _named_in(list(results), schemas, []):
        yield f"### {name}"
        yield schemas[name].get("description", "")
        yield _fields(schemas[name] | {"required": []})


def _openapi() -> JsonObject:
    """The document of a service with no configuration, on a scratch log."""
    file = ConfigFile(Config(encoder=False))
    with TemporaryDirectory() as state, closing(build_service(file, build_pipeline(file, []), Path(state))) as service:
        pools, sites = ThreadPools(file.config.limits, sheds=True), Sites(file.config.http, "127.0.0.1")
        front = Front("http://127.0.0.1:8000", sites, Tokens(service.keys, None), pools, Traffic(), stateless=True)
        return build_app(service, RstaServer(service, pools), bytes, front).openapi()


def _result(operation: JsonObject) -> JsonObject:
    return dict(operation["responses"]["200"]["content"]["application/json"]["schema"])


def _statuses(operation: JsonObject) -> list[list[str]]:
    return [[status, answer["description"]] for status, answer in operation["responses"].items() if status != "200"]


def _named_in(schema: object, schemas: JsonObject, found: list[str]) -> list[str]:
    """The schemas that this one refers to, directly or not."""
    for name in re.findall(r"#/components/schemas/([\w-]+)", str(schema)):
        if name not in found:
            found.append(name)
            _named_in(schemas[name], schemas, found)
    return found


def _fields(schema: JsonObject) -> str:
    required = schema.get("required", ())
    rows = (
        [f"`{name}`", _json_type(field) + (", required" if name in required else ""), field.get("description", "")]
        for name, field in schema["properties"].items()
    )
    return _table(["Field", "Type", "Meaning"], rows)


def _json_type(schema: JsonObject) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in schema:
        return " or ".join(map(_json_type, schema["anyOf"]))
    if "enum" in schema:
        return _code(schema["enum"])
    if schema.get("items"):
        return f"list of {_json_type(schema['items'])}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map of {_json_type(values)}"
    if "properties" in schema:
        return f"`{{{', '.join(schema['properties'])}}}`"
    return str(schema.get("type", "any"))


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
