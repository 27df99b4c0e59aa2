"""Slates a second beside FastMCP's searches, at 527 tools and 16 clients, by MCP over HTTP.

python -m benchmarks.operations.load DATA --peers-python PEERS

The servers take turns, in rounds. No task is sent to a server twice, so no cache of recent texts helps.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.operations.postgres import PostgresServer
from benchmarks.operations.servers import LOST, RSTA, Connection, Server
from benchmarks.speed import PEERS, K, catalog, tasks
from rsta.core.values import JsonObject
from rsta.store.database import Database
from rsta.store.places import Place, place_at
from rsta.store.upkeep.copying import row_counts

CLIENTS, _VERSION = 16, "2026-07-28"
_META = {"io.modelcontextprotocol/protocolVersion": _VERSION, "io.modelcontextprotocol/clientCapabilities": {}}


@dataclass
class _Entrant:
    name: str
    servers: list[Server]
    texts: Iterator[str]
    log: Place | None = None
    seconds: float = 0.0
    errors: int = 0
    times: list[float] = field(default_factory=list)

    def ask(self, connection: Connection, text: str) -> bool:
        tool, arguments = ("rank_actions", {"task": text, "k": K}) if self.log else ("search_tools", {"query": text})
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        headers = {"mcp-protocol-version": _VERSION, "mcp-method": "tools/call", "mcp-name": tool}
        headers["accept"] = "application/json, text/event-stream"
        with suppress(*LOST):
            params = {"name": tool, "arguments": arguments, "_meta": _META}
            status, answer = connection.send("/mcp", call | {"params": params}, headers)
            answer = json.loads(answer[answer.index("{") :]) if isinstance(answer, str) else answer
            degraded = "no encoder" not in self.name and "words alone" in json.dumps(answer)
            return status == 200 and "result" in answer and not answer["result"].get("isError") and not degraded
        return False

    def round(self, seconds: float) -> tuple[float, list[tuple[float, bool]]]:
        def client(number: int) -> list[tuple[float, bool]]:
            samples = []
            with closing(Connection(self.servers[number % len(self.servers)].port)) as connection:
                while (sent := time.perf_counter()) < start + seconds and (text := next(self.texts, None)):
                    worked = self.ask(connection, text)
                    samples.append((time.perf_counter() - sent, worked))
            return samples

        start = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            samples = [sample for own in pool.map(client, range(CLIENTS)) for sample in own]
        return time.perf_counter() - start, samples

    def figures(self) -> JsonObject:
        p50, p99 = np.percentile(self.times, [50, 99]) * 1_000
        found = {"server": self.name, "per_second": round(len(self.times) / self.seconds, 1), "errors": self.errors}
        found |= {"requests": len(self.times), "p50_ms": round(p50), "p99_ms": round(p99)}
        if self.log:
            with closing(Database(self.log)) as database, database.reading() as connection:
                found["bytes_per_decision"] = database.size() // row_counts(connection)["slates"]
        return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--peers-python", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=7, help="of each round")
    options = parser.parse_args()
    texts = tasks(options.data, 3_000)
    with ExitStack() as stack:
        folder, url = (
            Path(stack.enter_context(TemporaryDirectory())),
            stack.enter_context(PostgresServer()).new_database(),
        )
        (folder / "tools.json").write_text(json.dumps({"tools": catalog(options.data, 527)}))
        subprocess.run([*RSTA, "index", "--tools", "tools.json"], cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def rsta(name: str, workers: int, **settings: str) -> _Entrant:
            command = [*RSTA, "serve", "--http", "--tools", "tools.json", "--workers", str(workers)]
            server = stack.enter_context(Server(folder, *command, RSTA_DATA_DIR=str(folder / name), **settings))
            on_postgres = place_at(url) if "RSTA_DATABASE_URL" in settings else None
            return _Entrant(name, [server.ready()], iter(texts), on_postgres or folder / name / "rsta.sqlite")

        def fastmcp(name: str, count: int) -> _Entrant:
            command = [str(options.peers_python.absolute()), str(PEERS / "fastmcp_bm25.py"), "tools.json", str(K)]
            servers = [Server(folder, *command, FASTMCP_CHECK_FOR_UPDATES="off") for _ in range(count)]
            return _Entrant(name, [stack.enter_context(server).ready() for server in servers], iter(texts))

        entrants = [
            rsta("rsta, one process", 1),
            rsta("rsta, two workers", 2),
            rsta("rsta, two workers, PostgreSQL", 2, RSTA_DATABASE_URL=url),
            rsta("rsta, two workers, no encoder", 2, RSTA_ENCODER="off"),
            fastmcp("FastMCP, one process", 1),
            fastmcp("FastMCP, two processes", 2),
        ]
        for entrant in entrants:
            entrant.round(2)
        for entrant in entrants * options.rounds:
            seconds, samples = entrant.round(options.seconds)
            entrant.seconds += seconds
            entrant.times += [took for took, worked in samples if worked]
            entrant.errors += sum(not worked for _, worked in samples)
        for entrant in entrants:
            print(json.dumps(entrant.figures()))


if __name__ == "__main__":
    main()
