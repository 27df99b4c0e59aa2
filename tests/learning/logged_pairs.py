"""A small log with one pair of steps for each kind of evidence."""

import json
from pathlib import Path

from bank import command
from mock_bank import NUMBER, TEXT, tool
from worlds import import_runs, load, write_service

TOOLS = [
    tool("place_order", "Order a product.", "write", sku=TEXT),
    tool("check_fit", "Check that a product fits.", "read", sku=TEXT),
    tool("refund", "Refund an amount to a card.", "write", card_number=TEXT, amount=NUMBER),
    tool("send_parcel", "Send a parcel to a city.", "write", city=TEXT),
    tool("book_courier", "Book a courier to a city.", "write", city=TEXT),
]
CARD, RATE, NOTE = "4929-1234-5678", "0.4173", "private-remark"
SETTINGS = {
    "signals": {"returns": {"file": "returns.csv", "key": "sku"}},
    "risks": [
        {
            "name": "misfit",
            "object": "place_order",
            "probability": "signals.returns.rate",
            "check": {"verify": "check_fit", "passes": "result.fits"},
        }
    ],
    "rules": [{"name": "large", "object": "refund", "when": "args.amount > 500", "require": "approval"}],
}


def _run(id, task, success, *calls):
    messages = [{"role": "user", "content": task}]
    for number, (name, arguments, result) in enumerate(calls):
        call = {"id": str(number), "function": {"name": name, "arguments": json.dumps(arguments)}}
        messages += [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": str(number), "content": json.dumps(result)},
        ]
    return {"id": id, "messages": messages, "outcome": {"success": success}}


def write_log(state):
    Path("returns.csv").write_text(f"sku,rate,note\nSKU-1,{RATE},{NOTE}\nSKU-2,{RATE},{NOTE}\nSKU-3,0,{NOTE}\n")
    write_service(TOOLS, **SETTINGS)
    oslo, first, second = {"city": "Oslo"}, {"sku": "SKU-1"}, {"sku": "SKU-2"}
    runs = [
        _run("slow", "Send a parcel to Oslo.", False, ("send_parcel", oslo, {})),
        *(_run(f"fast-{n}", "Send a parcel to Oslo.", True, ("book_courier", oslo, {})) for n in range(2)),
        _run("unchecked", "Order SKU-1.", False, ("place_order", first, {})),
        _run("unheeded", "Order SKU-2.", False, ("check_fit", second, {"fits": False}), ("place_order", second, {})),
        _run("unlucky", "Order SKU-3.", False, ("place_order", {"sku": "SKU-3"}, {})),
        _run(
            "mended",
            "Send a parcel to Lima.",
            True,
            ("send_parcel", {"city": "Lmia"}, {"error": "No such city"}),
            ("send_parcel", {"city": "Lima"}, {}),
        ),
    ]
    import_runs(state, runs)
    with load(state) as service:

        def served(task, call):
            id = service.rank_actions(task, proposed=[call]).trajectory_id
            service.rank_actions(trajectory_id=id, observed=[call | {"result": "done"}])
            return id

        served(f"Refund 900 to {CARD}.", {"object": "refund", "parameters": {"card_number": CARD, "amount": 900}})
        id = served("Send a parcel to Perth.", {"object": "send_parcel", "parameters": {"city": "Perth"}})
    Path("labels.csv").write_text(f"trajectory_id,wrong_step,better_step\n{id},1,act book_courier\n")
    command(state, "outcomes", "add", "labels.csv")
