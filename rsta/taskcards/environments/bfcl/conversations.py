"""Reads BFCL's entries as conversations: what the principal says, the tools on offer and the answer key, by turn."""

import ast
import importlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from rsta.taskcards.environments.environment import JsonObject, KeyStep, Saying

_KINDS = {
    "base": "base",
    "miss_param": "missing parameter",
    "miss_func": "missing function",
    "long_context": "long context",
}


@dataclass(frozen=True)
class BfclTurn:
    """The principal speaks, and the agent calls tools until it says something."""

    said: str
    tools: Sequence[JsonObject]
    calls: Sequence[KeyStep]
    """The answer key's."""
    ending: Saying
    """`ask` where a value is missing, and `abstain` where a function is."""
    most_calls: int


@dataclass(frozen=True)
class BfclTask:
    """One of BFCL's entries. Those whose ids end in the same number are variants of one base task."""

    entry: JsonObject
    kind: str
    turns: Sequence[BfclTurn]


def read_tasks() -> Iterator[BfclTask]:
    """Needs the package `bfcl_eval`."""
    for kind in _KINDS:
        name = f"BFCL_v4_multi_turn_{kind}.json"
        answers = {answer["id"]: answer for answer in _read(f"possible_answer/{name}")}
        for entry in _read(name):
            entry |= answers[entry["id"]]
            yield BfclTask(entry, _KINDS[kind], list(_turns(entry, kind)))


def _turns(entry: JsonObject, kind: str) -> Iterator[BfclTurn]:
    """As BFCL's own loop for function calling plays them."""
    prompts, key = _constants("default_prompts"), entry["ground_truth"]
    tools = {tool["name"]: tool for service in entry["involved_classes"] for tool in _tools(service)}
    arrivals = {int(turn): names for turn, names in entry.get("missed_function", {}).items()}
    offered = [tool for name, tool in tools.items() if not any(name in names for names in arrivals.values())]
    endings: dict[int, Saying] = {turn - 1: "abstain" for turn in arrivals}
    if kind == "miss_param":
        endings[key.index([])] = "ask"
    for at, (messages, calls) in enumerate(zip(entry["question"], key, strict=True)):
        if at in arrivals:
            offered = [*offered, *(tools[name] for name in arrivals[at] if name in tools)]
        said = prompts.DEFAULT_USER_PROMPT_FOR_ADDITIONAL_FUNCTION_FC if at in arrivals else messages[0]["content"]
        steps = [_key_step(call, tools) for call in calls]
        # BFCL limits steps, each of which may hold many calls. Here each holds one, so a long key raises the limit.
        yield BfclTurn(said, offered, steps, endings.get(at, "finish"), max(prompts.MAXIMUM_STEP_LIMIT, len(steps)))


def _key_step(text: str, tools: Mapping[str, JsonObject]) -> KeyStep:
    """Reads a call such as `tail('a.txt', lines=3)` without running it."""
    call = ast.parse(text.strip(), mode="eval").body
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
    values = dict(zip(tools[call.func.id]["inputSchema"]["properties"], call.args, strict=False))
    values |= {keyword.arg: keyword.value for keyword in call.keywords}
    return KeyStep("act", call.func.id, {name: ast.literal_eval(value) for name, value in values.items()})


@cache
def _tools(service: str) -> list[JsonObject]:
    document = _constants("executable_backend_config").MULTI_TURN_FUNC_DOC_FILE_MAPPING[service]
    types = _constants("type_mappings").GORILLA_TO_OPENAPI
    return [
        {
            "name": function["name"],
            "description": function["description"],
            "inputSchema": _json_schema(function["parameters"], types),
            "outputSchema": _json_schema(function["response"], types),
        }
        for function in _read(f"multi_turn_func_doc/{document}")
    ]


def _json_schema(schema: Any, types: Mapping[str, str]) -> Any:
    """BFCL names types as Python does."""
    if not isinstance(schema, dict):
        return schema
    return {
        key: types[value] if key == "type" and isinstance(value, str) else _json_schema(value, types)
        for key, value in schema.items()
    }


def _read(name: str) -> list[JsonObject]:
    text = files("bfcl_eval").joinpath(f"data/{name}").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def _constants(module: str) -> Any:
    return importlib.import_module(f"bfcl_eval.constants.{module}")
