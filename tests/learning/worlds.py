"""Small services whose outcomes are known, for learning to find."""

import json
import random
from contextlib import closing
from pathlib import Path

from bank import command
from mock_bank import TEXT, tool

import rsta
from rsta.core.values import digest
from rsta.store.registry import Registry
from rsta.wiring import open_log

TWINS = [
    tool("send_parcel", "Send a parcel to a city.", "write", city=TEXT),
    tool("book_courier", "Book a courier who takes a parcel to a city.", "write", city=TEXT),
    tool("get_weather", "Get the weather forecast for a city.", "read", city=TEXT),
    tool("track_shipment", "Find where a shipment is.", "read", shipment_id=TEXT),
]
CITIES = ["Oslo", "Lima", "Accra", "Hanoi", "Perth", "Quito", "Turin"]
SHOP = [
    tool("place_order", "Order a product.", "write", sku=TEXT),
    tool("check_fit", "Check that a product fits before it is ordered.", "read", sku=TEXT),
    tool("get_weather", "Get the weather forecast for a city.", "read", city=TEXT),
]


def write_service(tools, **settings):
    """In the working folder, which is the test's own."""
    Path("tools.json").write_text(json.dumps(tools))
    Path("rsta.yaml").write_text(json.dumps({"sources": [{"tools": "tools.json"}]} | settings))


def twin_runs(count, seed=0, *, success=None):
    """The tool that sounds closer is called four times as often and answers normally, but mostly ends badly."""
    chance = random.Random(seed)
    for number in range(count):
        name, city = "book_courier" if number % 5 == 0 else "send_parcel", chance.choice(CITIES)
        call = {"id": "1", "function": {"name": name, "arguments": json.dumps({"city": city})}}
        odds = (success or {"send_parcel": 0.3, "book_courier": 0.9})[name]
        yield {
            "id": f"{seed}-{number}",
            "task_id": f"{seed}-{number}",
            "tools": TWINS,
            "messages": [
                {"role": "user", "content": f"Please send a parcel to {city}."},
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "1", "content": '{"accepted": true}'},
            ],
            "outcome": {"success": chance.random() < odds},
        }


def import_runs(state, runs):
    Path("runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in runs))
    return command(state, "import", "runs.jsonl")


def leader(service, task, **more):
    return service.rank_actions(task, **more).interventions[0]


def write_shop(**settings):
    """Each product is sold once, so only its return rate can tell what will happen. No risk is declared."""
    Path("returns.csv").write_text("sku,rate\n" + "".join(f"SKU-{n},{rate_of(n)}\n" for n in range(3_000)))
    write_service(SHOP, signals={"returns": {"file": "returns.csv", "key": "sku"}}, **settings)


def rate_of(number):
    return 0.7 if number % 2 else 0.02


def play_shop(service, numbers, chance, checks=None):
    """Without `checks` the agent takes the first call shown; with it, it checks that often whatever it is shown."""
    for number in numbers:
        sku, checked = {"sku": f"SKU-{number}"}, False
        slate = service.rank_actions(f"Order the product {sku['sku']}")
        first = next(step.object for step in slate.interventions if step.mode in ("act", "verify"))
        id = slate.trajectory_id
        if first == "check_fit" if checks is None else chance.random() < checks:
            checked = bool(
                service.rank_actions(
                    trajectory_id=id, observed=[{"object": "check_fit", "parameters": sku, "result": "ok"}]
                )
            )
        service.rank_actions(
            trajectory_id=id, observed=[{"object": "place_order", "parameters": sku, "result": "done"}]
        )
        service.report_outcome(id, checked or chance.random() > rate_of(number), cost=0.2 * checked)


def load(state):
    return rsta.load(data_dir=state)


def serve_model(state, text, base):
    """Puts a learned model's text in a log, as `rsta train` would, and promotes it."""
    with closing((log := open_log(state)).database):
        texts = {digest(text): ("learned", text), base.hash: ("model", base.text)}
        Registry(log.database).add(digest(text), texts, {}, 0.0, "manual", None)
