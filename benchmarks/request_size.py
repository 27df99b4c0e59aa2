"""Times a slate while one part of its request grows to ten and to a hundred times its usual size.

    python benchmarks/request_size.py [--encoder] [--only NAME]

Figures are CPU seconds, the least of three, so a busy machine changes them little. The exit code is 1 if ten times the
size costs more than twenty times the time. Every request has new words, so that no cache answers it.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import rsta
from rsta.core.values import JsonObject

SCALES = (1, 10, 100)
MOST_GROWTH = 20
CONFIG = {
    "sources": [{"tools": "tools.json"}],
    "rules": [
        {"name": "checked", "object": "refund_order", "require": {"verify": "get_order"}},
        {"name": "daily", "object": "refund_order", "when": "totals.refunded > 5000", "require": "approval"},
    ],
    "totals": {"refunded": {"object": "refund_order", "sum": "args.amount", "within": "1d"}},
    "redact": {"fields": ["iban"], "patterns": [r"\b(?:\d[ -]?){15}\d\b"], "key": "for this benchmark only"},
}


def tool(name: str, description: str, **properties: JsonObject) -> JsonObject:
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": description, "inputSchema": schema}


TEXT, NUMBER = {"type": "string"}, {"type": "number"}
TOOLS = [
    tool("get_order", "Get the status and contents of an order.", order_id=TEXT),
    tool("list_orders", "List a customer's orders.", customer_id=TEXT),
    tool("refund_order", "Refund an amount of an order.", order_id=TEXT, amount=NUMBER),
    tool("cancel_orders", "Cancel several orders.", order_ids={"type": "array", "items": TEXT}),
    tool("send_email", "Send an email.", to=TEXT, subject=TEXT),
]


def call(id: str, result: object = "delivered") -> JsonObject:
    return {"object": "get_order", "parameters": {"order_id": f"A-{id}"}, "result": result}


def rows(size: int, new: str) -> list[JsonObject]:
    return [{"order_id": f"A-{new}{n}", "amount": n, "status": "open", "iban": f"DE{new}{n:08}"} for n in range(size)]


def items(size: int, new: str) -> list[JsonObject]:
    return [{"id": f"P-{new}{n}", "title": f"Oat milk {new} {n}", "price": 1 + n % 9} for n in range(size)]


def turns(size: int, new: str) -> list[JsonObject]:
    said = [("user", "Refund ${n} on order A-{new}{n}"), ("assistant", "Shall I refund A-{new}{n}?")]
    return [{"role": role, "content": text.format(n=n, new=new)} for n in range(size) for role, text in said]


def parallel_calls(size: int, new: str) -> list[JsonObject]:
    made = [{"id": str(n), "name": "get_order", "arguments": {"order_id": f"A-{new}{n}"}} for n in range(size)]
    results = [{"role": "tool", "tool_call_id": str(n), "content": "open"} for n in reversed(range(size))]
    return [*turns(1, new), {"role": "assistant", "tool_calls": made}, *results]


def run_of(piece: str) -> Callable[[int, str], JsonObject]:
    """The same long run in the task, in the agent's words and in a result, with items so that their reader sees it."""

    def request(scale: int, new: str) -> JsonObject:
        text = f"Refund {new} {piece * (400 * scale // len(piece))} order A-17"
        messages = [{"role": role, "content": text} for role in ("user", "assistant", "user")]
        return {"messages": messages, "observed": [call(new, text)], "tools": TOOLS, "items": items(3, new)}

    return request


PARTS: dict[str, Callable[[int, str], JsonObject]] = {
    "task": lambda x, new: {"task": " ".join(f"Refund ${n} on order A-{new}{n}." for n in range(8 * x))},
    "turns": lambda x, new: {"messages": turns(10 * x, new)},
    "parallel calls": lambda x, new: {"messages": parallel_calls(10 * x, new)},
    "observed calls": lambda x, new: {"observed": [call(f"{new}{n}", rows(1, f"{new}{n}")) for n in range(10 * x)]},
    "refunds made": lambda x, new: {
        "observed": [{"object": "refund_order", "parameters": row, "result": "ok"} for row in rows(10 * x, new)]
    },
    "rows of a result": lambda x, new: {"observed": [call(new, json.dumps(rows(50 * x, new)))]},
    "keys of a result": lambda x, new: {"observed": [call(new, {f"A-{new}{n}": n for n in range(50 * x)})]},
    "lines of a result": lambda x, new: {"observed": [call(new, "\n".join(map(str, rows(50 * x, new))))]},
    "proposals": lambda x, new: {
        "proposed": [{"object": "refund_order", "parameters": row} for row in rows(min(x, 50), new)]
    },
    "a proposal's list": lambda x, new: {
        "proposed": [{"object": "cancel_orders", "parameters": {"order_ids": [f"A-{new}{n}" for n in range(20 * x)]}}],
        "observed": [call(new, rows(20 * x, new))],
    },
    "tools": lambda x, new: {
        "tools": [tool(f"get_order_{n}", f"Get order {new} of shop {n}.", order_id=TEXT) for n in range(40 * x)]
    },
    "a tool's parameters": lambda x, new: {
        "tools": [tool("refund_order_in_parts", new, **{f"order_id_{n}": TEXT for n in range(8 * x)})],
        "observed": [call(new, rows(20, new))],
    },
    "a parameter's choices": lambda x, new: {
        "tools": [tool("refund", new, order={"enum": [f"order {new}{n}" for n in range(20 * x)]})]
    },
    "a tool's description": lambda x, new: {"tools": [tool("refund", f"Refund order {new}. " * 10 * x, id=TEXT)]},
    "items": lambda x, new: {"task": "Buy oat milk under $5", "items": items(50 * x, new)},
    "an item's attributes": lambda x, new: {
        "task": "Buy oat milk under $5",
        "items": [one | {f"fact {n}": f"value {n}" for n in range(8 * x)} for one in items(5, new)],
    },
    "history": lambda x, new: {
        "task": "Buy my usual milk",
        "items": items(20, new),
        "principal": {"id": new, "history": items(20 * x, new)},
    },
    "permissions": lambda x, new: {"principal": {"id": new, "permissions": [f"may {n}" for n in range(50 * x)]}},
    **{f"a run of {piece!r}": run_of(piece) for piece in (" ", "\n", "1", "a", "1,", "a.", "-", "'", "no ")},
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", action="store_true", help="With the text encoder, which is off otherwise.")
    parser.add_argument("--only", default="", help="The parts whose name holds this.")
    options, fresh, too_steep = parser.parse_args(), map("{:04}".format, count()), False
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RSTA_CACHE_DIR"] = folder
        Path(folder, "tools.json").write_text(json.dumps(TOOLS))
        Path(folder, "rsta.yaml").write_text(json.dumps(CONFIG | ({} if options.encoder else {"encoder": "off"})))
        with rsta.load(Path(folder, "rsta.yaml"), data_dir=Path(folder)) as service:

            def seconds(part: Callable[[int, str], JsonObject], scale: int) -> float:
                request = part(scale, new := next(fresh))
                request |= {} if request.keys() & {"task", "messages"} else {"task": f"Refund order A-{new}1"}
                start = time.process_time()
                service.rank_actions(**request)
                return time.process_time() - start

            print("| Part | Usual, ms | 10 times, ms | 100 times, ms |\n|---|---|---|---|")
            for name, part in PARTS.items():
                if options.only in name:
                    usual, tenfold, hundredfold = (min(seconds(part, x) for _ in range(3)) for x in SCALES)
                    too_steep |= tenfold > MOST_GROWTH * usual or hundredfold > MOST_GROWTH * tenfold
                    print(f"| {name} | {usual * 1e3:.0f} | {tenfold * 1e3:.0f} | {hundredfold * 1e3:.0f} |", flush=True)
    return int(too_steep)


if __name__ == "__main__":
    sys.exit(main())
