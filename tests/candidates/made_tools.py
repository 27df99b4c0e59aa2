"""Tools and services made up for these tests."""

import json
from pathlib import Path

import rsta

TEXT, NUMBER, WHOLE = {"type": "string"}, {"type": "number"}, {"type": "integer"}


def tool(name, description="", optional=None, /, **required):
    schema = {"type": "object", "properties": required | (optional or {}), "required": list(required)}
    return {"name": name, "description": description, "inputSchema": schema}


SHOP = [
    tool("find_customer", "Find a customer's id by email.", email=TEXT),
    tool("get_customer", "Get a customer's profile and orders.", customer_id=TEXT),
    tool("delete_customer", "Delete a customer for good.", customer_id=TEXT),
    tool("get_order", "Get the status and contents of an order.", order_id=TEXT),
    tool("cancel_order", "Cancel an order.", order_id=TEXT, reason={"enum": ["duplicate", "too slow", "other"]}),
    tool("refund_order", "Refund an amount of an order.", order_id=TEXT, amount=NUMBER),
    tool("list_invoices", "List them all."),
]


def filler(count):
    """Tools about other things, to make a catalog too large to be taken whole."""
    things = ["pump", "valve", "kiln", "loom", "crane", "barge", "silo", "lathe", "press", "dynamo"]
    verbs = ["calibrate", "inspect", "oil", "paint", "weigh", "rotate", "drain", "label", "polish", "measure"]
    return [
        tool(f"{verbs[n % 10]}_{things[n // 10 % 10]}_{n}", f"{verbs[n % 10].title()} the {things[n // 10 % 10]}.")
        for n in range(count)
    ]


def service(tools, config=""):
    Path("tools.json").write_text(json.dumps(tools))
    Path("rsta.yaml").write_text(f"sources:\n  - tools: tools.json\n{config}")
    return rsta.load("rsta.yaml")


def ran(object, result, **parameters):
    return {"object": object, "parameters": parameters, "result": result}


def objects(slate):
    return list(dict.fromkeys(step.object for step in slate.interventions if step.object))


def calls(slate, object):
    return [step for step in slate.interventions if step.object == object and step.mode == "act"]


def likeliest(step, parameter):
    """The value that is filled in, or else the first guess."""
    return step.parameters.get(parameter) or step.missing[parameter].guesses[0]
