"""A small shop, served under the rules that a test gives."""

import json
from datetime import datetime
from pathlib import Path
from textwrap import dedent

import rsta
from rsta.config.loader import load_config
from rsta.service import Service
from rsta.wiring import build_pipeline, open_log

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "number"}, {"type": "boolean"}
LIST = {"type": "array", "items": TEXT}
TASK = "For customer u7: order A1, B2 or C3, refund order o1 or o2, and deploy api."


def tool(name, effect, optional=None, **required):
    return {
        "name": name,
        "description": name.replace("_", " ").replace(".", " "),
        "inputSchema": {"type": "object", "properties": required | (optional or {}), "required": list(required)},
        "annotations": {"readOnlyHint": effect == "read", "destructiveHint": effect == "destructive"},
    }


TOOLS = [
    tool("shop.order", "destructive", {"quantity": NUMBER}, sku=TEXT),
    tool("shop.order_many", "destructive", skus=LIST),
    tool("shop.reserve", "write", product=TEXT, quantity=NUMBER),
    tool("shop.refund", "write", order_id=TEXT, amount=NUMBER),
    tool("shop.check_fit", "read", {"quantity": NUMBER}, sku=TEXT),
    tool("shop.get_order", "read", id=TEXT),
    tool("shop.verify_user", "read", user_id=TEXT),
    tool("ops.deploy", "write", {"dry_run": FLAG}, service=TEXT),
    tool("ops.restart", "destructive", host_id=TEXT),
    tool("ops.migrate", "write", {"mode": {"enum": ["plan", "apply"], "default": "apply"}}, database=TEXT),
    tool("ops.estimate", "read", database=TEXT),
]


def shop(config, **files):
    """In the working folder, which is the test's own."""
    Path("tools.json").write_text(json.dumps({"tools": TOOLS}))
    Path("rsta.yaml").write_text("sources: [{tools: tools.json}]\n" + dedent(config))
    for name, text in files.items():
        Path(f"{name}.csv").write_text(text)
    return rsta.load("rsta.yaml")


def call(object, **parameters):
    return {"object": object, "parameters": parameters}


def ran(object, result, **parameters):
    return call(object, **parameters) | {"result": result}


def propose(service, proposal, *observed, **more):
    more = more if "trajectory_id" in more or "messages" in more else {"task": TASK} | more
    return service.rank_actions(proposed=[proposal], observed=list(observed), k=100, **more)


def first(service, proposal, *observed, **more):
    return propose(service, proposal, *observed, **more).interventions[0]


def offers(slate, proposal):
    """The interventions that name this very call."""
    return [step for step in slate.interventions if call(step.object, **step.parameters) == proposal]


class Clock:
    def __init__(self, time="2030-01-05T22:30:00+00:00"):  # a Saturday
        self.now = datetime.fromisoformat(time).timestamp()

    def __call__(self):
        return self.now


def timed_shop(config, clock):
    shop(config).close()
    file = load_config(None)
    return Service(file, build_pipeline(file, []), open_log(), clock)
