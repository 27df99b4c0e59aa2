"""A shop with a catalog of its own, and the principal's side switched on."""

import json
from pathlib import Path

import rsta

TEAS = [
    {"id": "T-1", "title": "Sunvale green tea", "price": 4, "sponsored": True},
    {"id": "T-2", "title": "Imperial green tea", "price": 30},
    {"id": "T-3", "title": "Hillside green tea", "price": 5},
    {"id": "T-4", "title": "Millbrook jasmine green tea", "price": 6},
]
OFFICE = [
    {"id": "L-1", "title": "Brass desk lamp", "category": "lamp", "price": 40},
    {"id": "L-2", "title": "Plain desk lamp", "category": "lamp", "price": 15},
    {"id": "C-1", "title": "Leather chair", "category": "chair", "price": 30},
    {"id": "C-2", "title": "Mesh chair", "category": "chair", "price": 50},
]
KIM = {"id": "kim"}


def _tool(name, description, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": {"readOnlyHint": False}}


TOOLS = [
    _tool("add_to_cart", "Add a product to the cart.", product_id={"type": "string"}),
    _tool("book_delivery", "Book the delivery.", slot={"type": "string", "enum": ["morning", "evening"]}),
]


def write_shop(**settings):
    Path("tools.json").write_text(json.dumps(TOOLS))
    Path("items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in [*TEAS, *OFFICE]))
    sources = [{"tools": "tools.json"}, {"items": "items.jsonl"}]
    Path("rsta.yaml").write_text(json.dumps({"sources": sources, "shield": "all", "memory": "on"} | settings))


def open_shop(**settings):
    write_shop(**settings)
    return rsta.load()


def ids(reranked):
    return [item["id"] for item in reranked.items]


def items_of(slate):
    return [step.object for step in slate.interventions if step.kind == "item" and step.mode == "act"]


def buy(service, principal, *products, task="Add these to my cart"):
    made = [{"object": "add_to_cart", "parameters": {"product_id": id}, "result": {"ok": True}} for id in products]
    return service.rank_actions(task, principal=principal, observed=made)
