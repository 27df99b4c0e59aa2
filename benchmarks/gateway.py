"""Times one tool called directly and through the gateway, by one MCP client, in turns.

    python benchmarks/gateway.py

The upstream is the SDK's own server with a tool that does nothing, so the difference is all rsta's.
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

server.run()
"""
_SETTINGS = {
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

    targets = [StdioServerParameters(**upstream), rsta("bare", {"expose": "passthrough"}), rsta("ruled", _SETTINGS)]
    async with AsyncExitStack() as stack:
        direct, bare, ruled = [await stack.enter_async_context(Client(target)) for target in targets]
        for client in (direct, bare, ruled):
            while "pay" not in [tool.name for tool in (await client.list_tools(cache_mode="bypass")).tools]:
                await asyncio.sleep(0.5)
        arms: dict[str, tuple[Client, JsonObject | None]] = {
            "direct": (direct, None),
            "passthrough, no rules": (bare, None),
            "passthrough, two rules and a total": (ruled, None),
            "run_action with k=0, same rules": (ruled, {"k": 0}),
            "run_action with a slate, same rules": (ruled, {"task": "Pay the invoice"}),
        }
        times: dict[str, list[float]] = {name: [] for name in arms}
        chance = random.Random(0)
        for number in range(WARM_UP + calls):
            for name in chance.sample(list(arms), len(arms)):
                client, options = arms[name]
                call: JsonObject = {"payee": f"p{number % 20}", "amount": chance.randrange(5_000)}
                start = time.perf_counter()
                if options is None:
                    result = await client.call_tool("pay", call)
                else:
                    result = await client.call_tool("run_action", {"object": "bank.pay", "parameters": call} | options)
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
