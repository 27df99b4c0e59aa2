"""What calls that wait for an approval cost the slates beside them.

python -m benchmarks.operations.waiters [--waiters 1000] [--seconds 30] [--postgres]

Two servers get the same held calls, by MCP and asking for progress. The clients of one hang up, and those of the other
wait. Slates then go to both in turn. There is no encoder and there are few tools, so that any delay shows the more.
"""

import argparse
import http.client
import json
import os
import re
import resource
import subprocess
import time
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.operations.postgres import PostgresServer
from benchmarks.operations.servers import BANK, RSTA, Connection, Server, received
from rsta.core.values import JsonObject

_VERSION = "2026-07-28"
_CONFIG = {
    "mcpServers": {"bank": BANK},
    "rules": [{"name": "large", "object": "bank.pay", "when": "args.amount > 500", "require": "approval"}],
    "approvals": {"wait": "1h"},
    "limits": {"rate": 100_000},
}


def held_call(server: Server, number: int) -> http.client.HTTPResponse:
    """Returns at the first progress notification, when the call waits."""
    meta = {"io.modelcontextprotocol/protocolVersion": _VERSION, "io.modelcontextprotocol/clientCapabilities": {}}
    call = {"object": "bank.pay", "parameters": {"payee": "bob", "amount": 900}, "principal": {"id": number}, "k": 0}
    params = {"name": "run_action", "arguments": call, "_meta": meta | {"progressToken": 1}}
    headers = {"mcp-protocol-version": _VERSION, "mcp-method": "tools/call", "mcp-name": "run_action"}
    headers |= {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=300)
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    connection.request("POST", "/mcp", body, headers | {"connection": "close"})
    return connection.getresponse()


def slate_times(servers: list[Server], seconds: float) -> list[list[float]]:
    """In milliseconds, by server. Each round starts with the other one."""
    times: list[list[float]] = [[] for _ in servers]
    with ExitStack() as stack:
        turns = [(stack.enter_context(closing(Connection(s.port))), own) for s, own in zip(servers, times, strict=True)]
        end, numbers = time.monotonic() + seconds, count()
        while time.monotonic() < end:
            task = {"task": f"Get the statement of account A-{next(numbers)}"}
            for connection, own in (turns := turns[::-1]):
                start = time.perf_counter()
                status, _ = connection.send("/v1/rank", task)
                own.append(1_000 * (time.perf_counter() - start))
                assert status == 200
    return times


def processor_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def figures(server: Server, times: list[float]) -> JsonObject:
    threads = re.findall(r"Threads:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    p50, p95, p99 = np.percentile(times, [50, 95, 99])
    found = {"mean_ms": np.mean(times), "p50_ms": p50, "p95_ms": p95, "p99_ms": p99}
    counts = {"slates": len(times), "threads": int(threads[0]), "megabytes": server.megabytes()}
    return {name: round(float(value), 2) for name, value in found.items()} | counts


def approve_all(settings: dict[str, str], calls: list[http.client.HTTPResponse]) -> JsonObject:
    def command(*arguments: str) -> str:
        return subprocess.check_output([*RSTA, "approvals", *arguments], env=os.environ | settings, text=True)

    ids = [request["id"] for request in json.loads(command("list", "--json", "--limit", str(len(calls))))]
    start = time.monotonic()
    for at in range(0, len(ids), 1_000):
        command("approve", *ids[at : at + 1_000])
    ran = sum(b'"status":"ran"' in call.read() for call in calls)
    return {"answered_as_ran": ran, "seconds_to_approve_and_run_all": round(time.monotonic() - start, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--waiters", type=int, default=1_000)
    parser.add_argument("--seconds", type=float, default=30, help="of slates; progress goes out every 10")
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(options.waiters + 1_000, hard), hard))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        (folder / "rsta.yaml").write_text(json.dumps(_CONFIG))
        postgres = stack.enter_context(PostgresServer()) if options.postgres else None
        settings = [
            {"RSTA_ENCODER": "off", "RSTA_DATA_DIR": str(folder / name)}
            | ({"RSTA_DATABASE_URL": postgres.new_database()} if postgres else {})
            for name in ("control", "waiting")
        ]
        control, waiting = servers = [stack.enter_context(Server(folder, **own)) for own in settings]
        for server in servers:
            server.ready()
        calls = []
        for number in range(options.waiters):
            held_call(control, number).close()
            calls.append(held_call(waiting, number))
        slate_times(servers, 2)
        before = processor_seconds(waiting)
        time.sleep(10)
        idle = {"idle_share_of_a_core": round((processor_seconds(waiting) - before) / 10, 3)}
        without, beside = map(figures, servers, slate_times(servers, options.seconds))
        print(json.dumps({"waiters": 0} | without))
        print(json.dumps({"waiters": options.waiters} | beside | idle))
        print(json.dumps({name: round(beside[name] / without[name], 2) for name in without if name.endswith("_ms")}))
        print(json.dumps(approve_all(settings[1], calls) | {"reached_the_upstream": len(received(folder))}))


if __name__ == "__main__":
    main()
