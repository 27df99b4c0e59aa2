"""A small shop's runs, and a look at what importing made of them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from typer.testing import CliRunner

from rsta.frontends.cli.main import app
from rsta.store.imports import IMPORTER
from rsta.store.places import log_place
from rsta.wiring import open_log


def _tool(name, description, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types)}
    return {"name": name, "description": description, "inputSchema": schema}


TOOLS = [
    _tool("get_order", "Get the status and contents of an order.", order_id="string"),
    _tool("cancel_order", "Cancel an order.", order_id="string"),
    _tool("refund_order", "Refund an amount of an order.", order_id="string", amount="number"),
]
TASK = "Please cancel order A-17."
ORDER = {"order_id": "A-17"}


def says(role, text):
    return {"role": role, "content": text}


def calls(name, arguments, result, text=None):
    call = {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [says("assistant", text) | {"tool_calls": [call]}, says("tool", result) | {"tool_call_id": name}]


MESSAGES = [
    says("user", TASK),
    *calls("get_order", ORDER, "open", "Let me look."),
    says("assistant", "It is open. Cancel it?"),
    says("user", "Yes"),
    *calls("cancel_order", ORDER, "cancelled"),
    says("assistant", "Done."),
]


def run(id="r1", **changes):
    return {"id": id, "task_id": "t1", "tools": TOOLS, "messages": MESSAGES, "outcome": {"success": True}} | changes


def write(*records, name="runs.jsonl"):
    Path(name).write_text("".join(f"{r if isinstance(r, str) else json.dumps(r)}\n" for r in records))
    return name


def command(*arguments):
    return CliRunner().invoke(app, ["import", *arguments], catch_exceptions=False)


def imported(*records, options=()):
    return json.loads(command(write(*records), "--json", *options).stdout)


def rows(query):
    with closing(sqlite3.connect(log_place())) as connection:
        return connection.execute(query).fetchall()


def decisions():
    log = open_log()
    ids = rows("select id from slates order by rowid")
    with closing(log.database):
        return [log.decision(id) for (id,) in ids]


def stories():
    """The events of each run."""
    log = open_log()
    ids = rows("select id from trajectories order by rowid")
    with closing(log.database):
        return [[event.as_json() for event in log.trajectory(id, IMPORTER).state.events] for (id,) in ids]
