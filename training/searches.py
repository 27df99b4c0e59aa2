"""Moments from large catalogs: tasks with the tools that they need, some of them in order."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

from rsta.candidates.catalog import Catalog
from rsta.core.state import Event, Step, Utterance
from rsta.core.values import Json, JsonObject
from rsta.sources.openapi import operations
from rsta.sources.tools.tool_lists import read_tool_file
from training.moments import Moment, Next, catalog_of, one_in, read_lines

_CREDIT_FOR_LATER_STEPS = 0.3
_TYPES = {"int": "integer", "float": "number", "bool": "boolean", "list": "array", "dict": "object", "str": "string"}
_JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object")


def _load(path: Path) -> Json:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return json.load(file)


def search_moments(data: Path, name: str, every: int, weight: float) -> Iterator[Moment]:
    """The data has no results, so in the later moments of a task the earlier calls simply succeeded."""
    catalog = catalog_of(read_tool_file(data / "catalogs" / f"{name}.json")[0])
    for case in list(read_lines(data / "find" / f"{name}.jsonl.gz"))[::every]:
        task, needed = case["task"], [names[0] for names in case["gold"]]
        for done in range(len(needed) + 1):
            if done and not one_in(4 if len(needed) > 1 else 12, task, done):
                continue
            steps = [Step(tool, {}, {"status": "ok"}) for tool in needed[:done]]
            events: tuple[Event, ...] = (Utterance("principal", task), *steps)
            tools = dict.fromkeys(needed[done:], _CREDIT_FOR_LATER_STEPS) | dict.fromkeys(needed[done : done + 1], 1.0)
            with_encoder = not one_in(4, task)
            yield Moment(
                name, task, catalog, events, "call_or_ask" if tools else "done", tools, {}, weight, with_encoder
            )


def dependency_moments(data: Path, every: int, weight: float) -> Iterator[Moment]:
    tools = {
        t["name"]: t for part in ("core", "regular") for t in _load(data / "train" / f"toollinkos-{part}_tools.json.gz")
    }
    catalog = catalog_of([_mcp_form(tool) for tool in tools.values()])
    for case in _load(data / "train" / "toollinkos-instances.json.gz")[::every]:
        main = tools.get(case["main_golden_function_name"])
        if main is None:
            continue
        required = {p["name"] for p in main["parameters"] if p.get("required")}
        yielding = [
            d["name"]
            for d in main["depends_on"]
            if d["dependence_type"] == "PARAMETER_DIRECTLY_DEPENDS_ON" and d["parameter_name"] in required
        ]
        credit = dict.fromkeys(yielding, _CREDIT_FOR_LATER_STEPS / max(1, len(yielding))) | {main["name"]: 1.0}
        events = (Utterance("principal", case["user_query"]),)
        with_encoder = not one_in(4, case["user_query"])
        yield Moment("dependencies", main["name"], catalog, events, "call_or_ask", credit, {}, weight, with_encoder)


def _mcp_form(tool: JsonObject) -> JsonObject:
    properties = {}
    for given in tool["parameters"]:
        kind = _TYPES.get(given.get("type"), given.get("type"))
        properties[given["name"]] = {key: given[key] for key in ("description", "enum", "default") if given.get(key)}
        properties[given["name"]] |= {"type": kind} if kind in _JSON_TYPES else {}
    required = sorted({given["name"] for given in tool["parameters"] if given.get("required")})
    schema = {"type": "object", "properties": properties, "required": required}
    return {"name": tool["name"], "description": tool["description"], "inputSchema": schema}


def path_moments(data: Path, weight: float) -> Iterator[Moment]:
    """Ordered calls of a real API. Each result is the example response in its specification."""
    path = data / "openapi" / "tmdb.json.gz"
    spec = _load(path)
    catalog = catalog_of(operations(spec, path)[0])
    for case in json.loads((data / "train" / "tmdb-paths.json").read_text(encoding="utf-8")):
        steps = [spec["paths"].get(call.strip().partition(" ")[2], {}).get("get") for call in case["solution"]]
        if not all(steps):
            continue
        events: list[Event] = [Utterance("principal", case["query"])]
        for at in range(len(steps) + 1):
            tools = {step["operationId"]: _CREDIT_FOR_LATER_STEPS / 2 for step in steps[at + 1 :]}
            tools |= {step["operationId"]: 1.0 for step in steps[at : at + 1]}
            for with_encoder in (True, False)[: 1 + one_in(2, case["query"])]:
                label: Next = "call" if tools else "done"
                yield Moment("paths", case["query"], catalog, tuple(events), label, tools, {}, weight, with_encoder)
            events += [_example_step(step, catalog, events[-1]) for step in steps[at : at + 1]]


def _example_step(operation: JsonObject, catalog: Catalog, before: Event) -> Step:
    examples = operation["responses"].get("200", {}).get("content", {}).get("application/json", {}).get("examples", {})
    result: Json = next((example.get("value", {}) for example in examples.values()), {})
    if isinstance(result, dict):
        result = {key: value[:3] if isinstance(value, list) else value for key, value in result.items()}
    earlier = before.result if isinstance(before, Step) and isinstance(before.result, dict) else {}
    listed = next((v[0] for v in earlier.values() if isinstance(v, list) and v and isinstance(v[0], dict)), earlier)
    tool = catalog.tools[catalog.rows[operation["operationId"]]]
    ids = {p.name: listed["id"] for p in tool.parameters if p.required and p.name.endswith("_id") and "id" in listed}
    return Step(tool.name, ids, result)
