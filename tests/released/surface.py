"""Lists what programs may rely on, one fact a line. `surface.txt` is this list at the last release."""

import inspect
import json
import shutil
from importlib.resources import files
from pathlib import Path
from typing import get_args

from bank import LARGE, PAY, write_config
from harness import HttpServer, mcp_frontend
from pydantic import BaseModel
from typer.main import get_command
from typer.testing import CliRunner

import rsta
import rsta.taskcards
from rsta.config.schema import Config
from rsta.frontends.cli.main import app

_OPERATIONS = ("rank_actions", "describe_action", "report_outcome", "run_read", "run_action", "hand_off", "close")
_KEYED_BY_DATA = {"parameters", "result", "signals", "evidence", "missing", "features", "effects", "guessed_effects"}
_KEYED_BY_DATA |= {"cohorts", "kinds", "arms", "stages", "failure_modes"}


def surface():
    """It writes files in the working folder, and needs an empty log."""
    write_config(Path.cwd(), LARGE, delegates={"payer": {"skills": ["*"]}})
    with HttpServer() as server:
        facts = {*_python(), *_flags(get_command(app), "rsta"), *_keys(Config, "rsta.yaml"), *_served(server)}
        server.client.post("/v1/run/action", json={"object": PAY, "parameters": {"payee": "bob", "amount": 900}})
    return sorted({*facts, *_printed()})


def _python():
    for module in (rsta, rsta.taskcards):
        for name in module.__all__:
            found, place = getattr(module, name), f"{module.__name__}.{name}"
            yield place
            if inspect.isfunction(found):
                yield from _arguments(found, place)
            elif issubclass(found, BaseModel):
                yield from (f"{place}.{field}" for field in found.model_fields)
            else:
                yield from (f"{place}.{field}" for field in getattr(found, "__dataclass_fields__", ()))
    for owner in (rsta.Service, rsta.Client):
        for name in _OPERATIONS:
            yield from _arguments(getattr(owner, name), f"rsta.{owner.__name__}.{name}")
    yield from _arguments(rsta.Shield.rerank, "rsta.Shield.rerank")


def _arguments(function, place):
    for position, one in enumerate(inspect.signature(function).parameters.values()):
        if one.kind in (one.POSITIONAL_OR_KEYWORD, one.POSITIONAL_ONLY):
            yield f"{place}({one.name}) at {position}"
        if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY):
            yield f"{place}({one.name})"
            if one.default is not one.empty:
                yield f"{place}({one.name}) is optional"


def _flags(command, place):
    yield place
    for parameter in command.params:
        for flag in (*parameter.opts, *parameter.secondary_opts):
            yield f"{place} {flag}"
            if not parameter.required:
                yield f"{place} {flag} is optional"
    for name, inner in getattr(command, "commands", {}).items():
        yield from _flags(inner, f"{place} {name}")


def _keys(annotation, place):
    if not (inspect.isclass(annotation) and issubclass(annotation, BaseModel)):
        for inner in get_args(annotation):
            yield from [f"{place} = {inner}"] if isinstance(inner, str) else _keys(inner, place)
        return
    for name, field in annotation.model_fields.items():
        key = f"{place} {field.alias or name}"
        yield key
        if not field.is_required():
            yield f"{key} is optional"
        yield from _keys(field.annotation, key)


def _served(server):
    with mcp_frontend(f"{server.url}/mcp", "modern") as frontend:
        for tool in frontend.portal.call(frontend.client.list_tools).tools:
            yield from _fields(tool.input_schema, tool.input_schema, f"mcp {tool.name} takes")
            yield from _fields(tool.output_schema or {}, tool.output_schema, f"mcp {tool.name} gives")
    document = server.client.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            place = f"{method.upper()} {path}"
            yield place
            yield from (f"{place} takes {one['in']} {one['name']}" for one in operation.get("parameters", ()))
            bodies = {"takes": operation.get("requestBody", {}), "gives": operation["responses"].get("200", {})}
            for way, body in bodies.items():
                schema = body.get("content", {}).get("application/json", {}).get("schema", {})
                yield from _fields(schema, document, f"{place} {way}")


def _fields(schema, root, place):
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        schema = target
    yield from (f"{place} = {value}" for value in schema.get("enum", ()))
    for inner in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from _fields(inner, root, place)
    for name, inner in schema.get("properties", {}).items():
        yield f"{place} {name}"
        if " takes" in place and name not in schema.get("required", ()):
            yield f"{place} {name} is optional"
        yield from _fields(inner, root, f"{place} {name}")


def _printed():
    """The keys of `--json`, for the commands that report on a service in use."""

    def run(name, *arguments):
        invoked = CliRunner().invoke(app, [*name.split(), *arguments, "--json"], catch_exceptions=False)
        printed = json.loads(invoked.stdout)
        facts.extend(_json_keys(printed, f"rsta {name} --json gives"))
        return printed

    facts = []
    run("calls")
    run("approvals approve", run("approvals list")[0]["id"])
    shutil.copytree(str(files("rsta") / "examples" / "charger"), ".", dirs_exist_ok=True)
    slate = run("rank", "Order a charger", "--k", "50")
    run("inventory", "Order a charger")
    run("explain", slate["slate_id"])
    run("why", slate["trajectory_id"])
    run("keys create", "agent")
    call = {"id": "c1", "type": "function", "function": {"name": "search_catalog", "arguments": '{"query": "charger"}'}}
    messages = [{"role": "user", "content": "Find a charger"}, {"role": "assistant", "tool_calls": [call]}]
    Path("runs.jsonl").write_text(json.dumps({"id": "r1", "messages": messages, "outcome": {"success": True}}))
    run("import", "runs.jsonl")
    for name in ("doctor", "index", "train", "models list", "keys list"):
        run(name)
    run("ablate", "--world", "hardware", "--arms", "untrained,random", "--k", "1", "--episodes", "2", "--workers", "1")
    return facts


def _json_keys(value, place):
    for inner in value if isinstance(value, list) else ():
        yield from _json_keys(inner, place)
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield f"{place} {name}"
        if name not in _KEYED_BY_DATA:
            yield from _json_keys(inner, f"{place} {name}")
