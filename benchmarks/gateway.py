"""Times a read and a write called directly and through the gateway, by one MCP client, in turns.

    python benchmarks/gateway.py

The upstream is the SDK's own server with tools that do nothing, so the difference is all rsta's.
"""

import argparse
import asyncio
import json
import os
import random
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import numpy as np
from mcp import Client, StdioServerParameters

from rsta.core.values import JsonObject

WARM_UP = 30
_UPSTREAM = """
from mcp.server import MCPServer
server = MCPServer("bank")

@server.tool()
async def pay(payee: str, amount: float) -> str:
    '''Pay money to a payee.'''
    return f"Paid {amount} to {payee}"

@server.tool(annotations={"readOnlyHint": True})
async def get_payee(payee: str) -> str:
    '''Look up a payee.'''
    return f"Paid so far to {payee}: 0"

server.run()
"""
_SECOND_LOOK = {"name": "doubted", "object": "bank.pay", "when": "doubt > 0.5", "require": "approval"}
_SETTINGS: JsonObject = {
    "expose": "passthrough",
    "totals": {"paid": {"object": "bank.pay", "sum": "args.amount", "by": "args.payee", "within": "1d"}},
    "rules": [
        {"name": "large", "object": "bank.pay", "when": "args.amount > 5000", "require": "approval"},
        {"name": "daily", "object": "bank.pay", "when": "totals.paid > 1e9", "require": "approval"},
    ],
}


async def measure(folder: Path, calls: int) -> dict[str, list[float]]:
    upstream: JsonObject = {"command": sys.executable, "args": ["-c", _UPSTREAM]}
    env = {name: value for name, value in os.environ.items() if not name.startswith(("RSTA_", "OTEL_"))}

    def rsta(name: str, settings: JsonObject) -> StdioServerParameters:
        config = folder / f"{name}.yaml"
        config.write_text(json.dumps({"mcpServers": {"bank": upstream | {"timeout": 60}}} | settings))
        arguments = ["-m", "rsta", "serve", "--config", str(config)]
        return StdioServerParameters(
            command=sys.executable, args=arguments, env=env | {"RSTA_DATA_DIR": str(folder / name)}
        )

    holding = _SETTINGS | {"rules": [*_SETTINGS["rules"], _SECOND_LOOK]}
    targets = [StdioServerParameters(**upstream), rsta("bare", {"expose": "passthrough"}), rsta("ruled", _SETTINGS)]
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(Client(target)) for target in (*targets, rsta("looks", holding))]
        for client in clients:
            while "pay" not in [tool.name for tool in (await client.list_tools(cache_mode="bypass")).tools]:
                await asyncio.sleep(0.5)
        direct, bare, ruled, looks = clients
        arms: dict[str, tuple[Client, str, JsonObject | None]] = {
            "direct": (direct, "pay", None),
            "a read, passthrough": (ruled, "get_payee", None),
            "a write, passthrough, no rules": (bare, "pay", None),
            "a write, passthrough, two rules and a total": (ruled, "pay", None),
            "a write, run_action with k=0, same rules": (ruled, "pay", {"k": 0}),
            "the same with its second look": (looks, "pay", {"k": 0}),
            "the same with its second look and a slate": (looks, "pay", {}),
        }
        times: dict[str, list[float]] = {name: [] for name in arms}
        chance = random.Random(0)
        for number in range(WARM_UP + calls):
            for name in chance.sample(list(arms), len(arms)):
                client, tool, options = arms[name]
                payee, amount = f"P-{number % 20}", chance.randrange(1, 5_000)
                call: JsonObject = {"payee": payee} | ({"amount": amount} if tool == "pay" else {})
                if options is not None:
                    task = f"The invoice of {payee} is due today. Please pay them {amount}."
                    tool, call = "run_action", {"object": f"bank.{tool}", "parameters": call, "task": task} | options
                start = time.perf_counter()
                result = await client.call_tool(tool, call)
                times[name].append((time.perf_counter() - start) * 1e3)
                if not getattr(result.content[0], "text", "").startswith("Paid"):
                    raise SystemExit(f"{name} did not run: {result.content}")
    return {name: samples[WARM_UP:] for name, samples in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=500)
    calls = parser.parse_args().calls
    with tempfile.TemporaryDirectory() as folder:
        times = asyncio.run(measure(Path(folder), calls))
    for name, samples in times.items():
        p50, p95 = np.percentile(samples, [50, 95]).tolist()
        figures = {"p50_ms": p50, "p95_ms": p95, "added_ms": p50 - float(np.median(times["direct"]))}
        print(json.dumps({"arm": name} | {key: round(value, 1) for key, value in figures.items()}))


if __name__ == "__main__":
    main()
