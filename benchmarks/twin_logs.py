"""Logs of two tools that do one job, imported as a user would, whose outcomes can be drawn again."""

import json
import random
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rsta.config.loader import load_config
from rsta.core.values import JsonObject
from rsta.learning.ingest.importing.importer import Importer
from rsta.learning.train.training import train
from rsta.service import Service
from rsta.wiring import build_pipeline, open_log

RUNS = 300


def _tool(name: str, description: str, parameter: str, *, reads: bool) -> JsonObject:
    schema = {"type": "object", "properties": {parameter: {"type": "string"}}, "required": [parameter]}
    hints = {"readOnlyHint": reads, "destructiveHint": False}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


UNRELATED = {
    "What is the weather in Oslo?": _tool("get_weather", "Get the weather forecast for a city.", "city", reads=True),
    "Where is shipment S-1?": _tool("track_shipment", "Find where a shipment is.", "shipment_id", reads=True),
    "Cancel invoice INV-20.": _tool("cancel_invoice", "Cancel an unpaid invoice.", "invoice_id", reads=False),
    "Who manages employee E-7?": _tool("get_manager", "Find an employee's manager.", "employee_id", reads=True),
}


@dataclass(frozen=True)
class Twins:
    closer: JsonObject
    other: JsonObject
    phrasings: Sequence[str]
    values: Sequence[str]
    """The last is kept out of the log, to ask with."""

    @property
    def tools(self) -> list[JsonObject]:
        return [self.closer, self.other, *UNRELATED.values()]

    @property
    def requests(self) -> list[str]:
        return [phrasing.format(self.values[-1]) for phrasing in self.phrasings]


WORDINGS = {
    "parcel": Twins(
        _tool("send_parcel", "Send a parcel to a city.", "city", reads=False),
        _tool("book_courier", "Book a courier who takes a parcel to a city.", "city", reads=False),
        ["Please send a parcel to {}."],
        ["Oslo", "Lima", "Accra", "Hanoi", "Perth", "Quito", "Turin", "Rome"],
    ),
    "docs": Twins(
        _tool("search_docs", "Search the documentation for a topic.", "query", reads=True),
        _tool("query_knowledge_base", "Look up help articles in the knowledge base.", "query", reads=True),
        ['Search the docs for "{}".', 'Find documentation on "{}".', 'What do the docs say about "{}"?'],
        [f"{verb} {noun}" for verb in ("reset", "export", "share", "rename") for noun in ("keys", "reports", "teams")],
    ),
    "refund": Twins(
        _tool("refund_order", "Refund an order to the customer.", "order_id", reads=False),
        _tool("reverse_payment", "Reverse a settled card transaction.", "order_id", reads=False),
        ["Refund order {}.", "The customer wants a refund for order {}."],
        [f"ORD-{number}" for number in range(1000, 1400)],
    ),
}


def runs_of(twins: Twins, other_share: float = 0.2) -> list[JsonObject]:
    """Without outcomes. Every call returns normally."""
    chance, runs = random.Random(0), []
    others = set(chance.sample(range(RUNS), round(RUNS * other_share)))
    for number in range(RUNS):
        tool, value = twins.other if number in others else twins.closer, chance.choice(twins.values[:-1])
        arguments = json.dumps({tool["inputSchema"]["required"][0]: value})
        call = {"id": "1", "function": {"name": tool["name"], "arguments": arguments}}
        messages = [
            {"role": "user", "content": chance.choice(twins.phrasings).format(value)},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": '{"ok": true}'},
        ]
        runs.append({"id": f"run-{number}", "task_id": f"task-{number}", "messages": messages})
    return runs


def called(run: JsonObject) -> str:
    return str(run["messages"][1]["tool_calls"][0]["function"]["name"])


def successes(twins: Twins, runs: Sequence[JsonObject], rates: tuple[float, float], seed: int) -> list[bool]:
    """`rates` are those of the closer tool and of the other."""
    chance = random.Random(seed)
    return [chance.random() < rates[called(run) == twins.other["name"]] for run in runs]


class Imported:
    """Importing a run again changes only its outcome, so the inventories are built once for all trials."""

    def __init__(self, folder: Path, tools: Sequence[JsonObject], runs: Sequence[JsonObject]) -> None:
        folder.mkdir(parents=True)
        self.config, self.runs, self._folder = folder / "rsta.yaml", runs, folder
        (folder / "tools.json").write_text(json.dumps(tools), encoding="utf-8")
        self.config.write_text("sources: [{tools: tools.json}]", encoding="utf-8")
        self._file = load_config(self.config)
        self._pipeline = build_pipeline(self._file, [])
        self._import(runs, folder / "state")

    def _import(self, runs: Sequence[JsonObject], state: Path) -> None:
        path = self._folder / "runs.jsonl"
        path.write_text("".join(json.dumps(run) + "\n" for run in runs), encoding="utf-8")
        with closing((log := open_log(state)).database):
            if skipped := Importer(self._file, self._pipeline, log).import_files([path]).skipped:
                raise SystemExit(f"Not imported: {skipped[0]}")

    @contextmanager
    def trained(self, ends: Sequence[bool]) -> Iterator[tuple[JsonObject, Path]]:
        """The report of training on a copy of the log with these outcomes, and that copy."""
        with TemporaryDirectory() as scratch:
            state = Path(shutil.copytree(self._folder / "state", Path(scratch, "state")))
            self._import([run | {"outcome": {"success": end}} for run, end in zip(self.runs, ends, strict=True)], state)
            with closing((log := open_log(state)).database):
                report = train(log, self._file, lambda *_: None)
            yield report, state

    def leaders(self, requests: Sequence[str], state: Path | None = None) -> list[str | None]:
        """The object of each request's first step; by default before any training."""
        with TemporaryDirectory() as scratch, closing((log := open_log(state or Path(scratch))).database):
            service = Service(self._file, self._pipeline, log)
            return [service.rank_actions(request).interventions[0].object for request in requests]

    def close(self) -> None:
        self._pipeline.close()
