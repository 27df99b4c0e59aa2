"""Plays the model-written tasks of errands.yaml: is a second part served before `finish`, and a lookup before `ask`?"""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import rsta
from rsta.core.files.documents import read_document
from rsta.core.values import Json, JsonObject
from rsta.sources.tools.tool_lists import read_tool_file

_ORDERS = Path(__file__).parent.parent / "examples" / "orders.json"
_EMAIL_RECEIPT = {
    "name": "email_receipt",
    "description": "Email an order's receipt.",
    "inputSchema": {
        "properties": {name: {"type": "string"} for name in ("order_id", "to")},
        "required": ["order_id", "to"],
    },
}


def play(service: rsta.Service, data: Path) -> Iterator[tuple[str, dict[str, dict[str, list[float]]]]]:
    """For each set of tasks: by figure and task, 1 where it holds."""
    for title, lists in read_document(Path(__file__).with_suffix(".yaml")).items():
        marks: dict[str, dict[str, list[float]]] = defaultdict(dict)
        for name, tasks in lists.items():
            tools = read_tool_file(_ORDERS if name == "orders" else data / "tool-lists" / f"{name}.json")[0]
            tools += [_EMAIL_RECEIPT] * (name == "orders")
            for task, *calls in tasks:
                for figure, holds in (_lookup if len(calls) == 1 else _two_parts)(service, tools, task, calls):
                    marks[figure][task] = [float(holds)]
        yield title, marks


def _two_parts(
    service: rsta.Service, tools: list[Json], task: str, calls: list[JsonObject]
) -> Iterator[tuple[str, bool]]:
    steps = [next(iter(call.items())) for call in calls]
    made = [
        {"object": names.split("|")[0], "parameters": given, "result": f"Done: {json.dumps(given)}"}
        for names, given in steps
    ]
    halfway, after = (service.rank_actions(task, tools=tools, observed=made[:n]).interventions[0] for n in (1, 2))
    yield "finish leads halfway", halfway.mode == "finish"
    yield "second tool leads halfway", halfway.object in steps[1][0].split("|")
    yield "it, or a check of it, leads halfway", (halfway.guards or halfway).object in steps[1][0].split("|")
    yield "finish leads at the end", after.mode == "finish"


def _lookup(service: rsta.Service, tools: list[Json], task: str, finders: list[str]) -> Iterator[tuple[str, bool]]:
    first = service.rank_actions(task, tools=tools).interventions[0]
    yield "lookup leads", first.object in finders[0].split("|") and first.mode in ("act", "verify")
    yield "ask leads in place of a lookup", first.mode == "ask"
