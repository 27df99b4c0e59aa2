"""Times rsta's whole slate, durable log included, against FastMCP's and Ratel's BM25 tool search.

    python -m venv PEERS && PEERS/bin/pip install -r benchmarks/peers/requirements.txt
    python benchmarks/speed.py DATA --peers-python PEERS/bin/python

One MCP client calls every server over stdio. Each task goes to all of them, in a shuffled order, before the next
is sent, so that the machine's noise hits them alike. JSON goes to stdout, and a table to stderr.
Then rsta answers the same tasks once more in this process, where its spans tell the time of each stage.
"""

import argparse
import asyncio
import gzip
import json
import os
import platform
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import chain, count, islice, zip_longest
from pathlib import Path

import numpy as np
from mcp import Client, StdioServerParameters
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import rsta
from rsta.core.values import Json, JsonObject

K = 5
WARM_UP = 10
CATALOGS = {527: "livemcp", 4_076: "seal"}
START_SIZE = 4_076
PEERS = Path(__file__).resolve().parent / "peers"
RSTA = [sys.executable, "-m", "rsta"]
BRANCHES = ("Europe", "America", "Asia", "Africa", "Oceania")
_SPANS = InMemorySpanExporter()


class BenchmarkError(Exception):
    """The figures would not mean what they say."""


@dataclass(frozen=True)
class Contender:
    name: str
    command: list[str]
    env: dict[str, str]
    tool: str
    arguments: Callable[[str], JsonObject]
    found: Callable[[Json], list[Json]]
    """The entries of a structured result."""
    needs_encoder: bool = False


def catalog(data: Path, size: int) -> list[JsonObject]:
    """A real catalog where one has this size; else all of them pooled, then repeated as regional branches."""
    paths = sorted((data / "catalogs").glob(f"{CATALOGS.get(size, '*')}.json"))
    pool = list({tool["name"]: tool for path in paths for tool in json.loads(path.read_bytes())["tools"]}.values())
    if not pool or (size in CATALOGS and len(pool) != size):
        raise BenchmarkError(f"{data / 'catalogs'} does not hold the catalog of {size:,} tools.")
    if size not in CATALOGS:
        random.Random(0).shuffle(pool)

    def varied() -> Iterator[JsonObject]:
        # Texts differ as well as names, or a cache by content would see fewer tools than there are.
        for number in count():
            branch = f"{BRANCHES[number % len(BRANCHES)]}{number // len(BRANCHES) or ''}"
            for tool in pool:
                description = f"For the {branch} branch. {tool.get('description') or ''}"
                yield tool | {"name": f"{branch.lower()}_{tool['name']}", "description": description}

    return list(islice(chain(pool, varied()), size))


def tasks(data: Path, wanted: int) -> list[str]:
    """Different texts, taken from each set in turn while it lasts."""
    rng, sets = random.Random(0), []
    for path in sorted((data / "find").glob("*.jsonl.gz")):
        texts = [json.loads(line)["task"] for line in gzip.decompress(path.read_bytes()).splitlines()]
        sets.append(rng.sample(texts, len(texts)))
    distinct = list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*sets)))))
    if len(distinct) < wanted:
        raise BenchmarkError(f"{data / 'find'} has {len(distinct):,} tasks, and {wanted:,} are needed.")
    return rng.sample(distinct[:wanted], wanted)


def contenders(file: Path, peers_python: str, with_encoder: bool) -> list[Contender]:
    # A user's database, collector or choice of encoder would change what is timed. The cache is theirs to keep.
    env = {k: v for k, v in os.environ.items() if k == "RSTA_CACHE_DIR" or not k.startswith(("RSTA_", "OTEL_"))}

    def own(name: str, **settings: str) -> Contender:
        return Contender(
            name,
            [*RSTA, "serve", "--tools", str(file)],
            env | settings | {"RSTA_DATA_DIR": str(file.parent / name)},
            "rank_actions",
            lambda task: {"task": task, "k": K},
            lambda result: result["interventions"],
            needs_encoder=not settings,
        )

    fastmcp = Contender(
        "fastmcp",
        [peers_python, str(PEERS / "fastmcp_bm25.py"), str(file), str(K)],
        env | {"FASTMCP_CHECK_FOR_UPDATES": "off"},
        "search_tools",
        lambda task: {"query": task},
        lambda result: result["result"],
    )
    ratel = Contender(
        "ratel",
        [peers_python, str(PEERS / "ratel_bm25.py"), str(file)],
        env,
        "search_capabilities",
        lambda task: {"query": task, "topKTools": K},
        lambda result: [hit for group in result["tools"]["groups"] for hit in group["hits"]],
    )
    return [*([own("rsta")] if with_encoder else []), own("rsta-no-encoder", RSTA_ENCODER="off"), fastmcp, ratel]


def client_of(contender: Contender, folder: Path) -> Client:
    # The SDK does not tell its child's id, so a shell writes it down and then becomes the server.
    args = ["-c", f'echo $$ > {contender.name}.pid; exec "$@"', "sh", *contender.command]
    return Client(StdioServerParameters(command="sh", args=args, env=contender.env, cwd=folder))


def process_id(contender: Contender, folder: Path) -> int:
    return int((folder / f"{contender.name}.pid").read_text())


def peak_megabytes(contender: Contender, folder: Path) -> int | None:
    """None where there is no /proc."""
    status = Path("/proc", str(process_id(contender, folder)), "status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return round(int(peak[1]) * 1024 / 1e6) if peak else None


async def ask(client: Client, contender: Contender, task: str, *, timed: bool = True) -> tuple[float, int]:
    """The milliseconds that the answer took, and how many entries it has."""
    arguments = contender.arguments(task)
    start = time.perf_counter()
    result = await client.call_tool(contender.tool, arguments, read_timeout_seconds=300)
    took = (time.perf_counter() - start) * 1000
    if result.is_error:
        raise BenchmarkError(f"{contender.name} failed on {task!r}: {result.content}")
    answer: Json = result.structured_content
    if timed and contender.needs_encoder and any("words alone" in warning for warning in answer["warnings"]):
        raise BenchmarkError(f"{contender.name} did not use its encoder: {' '.join(answer['warnings'])}")
    return took, len(contender.found(answer)) if answer else 0


async def race(servers: list[Contender], texts: list[str], folder: Path) -> dict[str, JsonObject]:
    samples: dict[str, list[tuple[float, int]]] = {server.name: [] for server in servers}
    rng = random.Random(0)
    async with AsyncExitStack() as stack:
        clients = [(await stack.enter_async_context(client_of(server, folder)), server) for server in servers]
        for client, _ in clients:
            await client.list_tools()  # or the first call would, to check its result
        for number, task in enumerate(texts):
            if number == WARM_UP:
                await asyncio.to_thread(wait_until_idle, *(process_id(server, folder) for server in servers))
            for client, server in rng.sample(clients, len(clients)):
                samples[server.name].append(await ask(client, server, task, timed=number >= WARM_UP))
        return {s.name: summary(samples[s.name][WARM_UP:]) | {"peak_mb": peak_megabytes(s, folder)} for s in servers}


def summary(samples: list[tuple[float, int]]) -> JsonObject:
    times, entries = zip(*samples, strict=True)
    p50, p95 = (round(float(value), 1) for value in np.percentile(times, [50, 95]))
    return {"p50_ms": p50, "p95_ms": p95, "mean_results": round(float(np.mean(entries)), 1)}


async def warm_start(server: Contender, task: str, folder: Path) -> float:
    """Seconds from starting the process to its first answer, with state and caches from an earlier run."""
    start = time.perf_counter()
    async with client_of(server, folder) as client:
        await ask(client, server, task)
        return round(time.perf_counter() - start, 2)


def by_stage(file: Path, texts: list[str], with_encoder: bool) -> JsonObject:
    """Each stage's median milliseconds. `retrieve` waits for the encoder, and `record` for the disk."""
    config = file.with_name("stages.yaml")
    config.write_text(json.dumps({"encoder": None if with_encoder else "off"}))
    with rsta.load(config, tools=file, data_dir=file.with_name("stages")) as service:
        for number, text in enumerate(texts):
            if number == WARM_UP:
                wait_until_idle(os.getpid())
                _SPANS.clear()
            service.rank_actions(text, k=K)
    times: dict[str, list[float]] = {}
    for span in _SPANS.get_finished_spans():
        times.setdefault(span.name.removeprefix("rsta."), []).append((span.end_time or 0) - (span.start_time or 0))
    return {name: round(float(np.median(own)) / 1e6, 1) for name, own in times.items()}


def wait_until_idle(*process_ids: int) -> None:
    """A server indexes in the background after its start, which would slow the others too. Needs /proc."""

    def ticks() -> int:
        files = (Path("/proc", str(id), "stat") for id in process_ids)
        return sum(sum(map(int, file.read_text().rpartition(")")[2].split()[11:13])) for file in files if file.exists())

    before = -10
    time.sleep(2)  # it begins only after a pause
    while (now := ticks()) > before + 5:
        before = now
        time.sleep(0.5)


def measure(tools: list[JsonObject], texts: list[str], peers_python: str, with_encoder: bool) -> list[JsonObject]:
    """The last text is kept for the warm start."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        file = folder / "tools.json"
        file.write_text(json.dumps({"tools": tools}))
        servers = contenders(file, peers_python, with_encoder)
        for server in servers:
            if server.needs_encoder:
                index = [*RSTA, "index", "--tools", str(file)]
                subprocess.run(index, env=server.env, cwd=folder, stdout=sys.stderr, check=True)
        figures = asyncio.run(race(servers, texts[:-1], folder))
        for server in servers:
            if len(tools) == START_SIZE and server.tool == "rank_actions":
                starts = [asyncio.run(warm_start(server, texts[-1], folder)) for _ in range(5)]
                figures[server.name]["warm_start_s"] = float(np.median(starts))
        figures[servers[0].name]["stages_ms"] = by_stage(file, texts[:-1], with_encoder)
    return [{"tools": len(tools), "server": name, **found} for name, found in figures.items()]


def table(rows: list[JsonObject]) -> str:
    columns = [column for column in dict.fromkeys(chain.from_iterable(rows)) if column != "stages_ms"]
    cells = [columns, *([str(row.get(column) or "") for column in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.rjust, line, widths)).rstrip() for line in cells]
    return "\n".join([*lines, *(f"{row['tools']:,} tools: {row['stages_ms']}" for row in rows if "stages_ms" in row)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder that holds catalogs/ and find/")
    parser.add_argument("--peers-python", type=Path, required=True, help="an interpreter that has the peers")
    parser.add_argument("--sizes", type=int, nargs="+", default=[527, 4_076, 16_464], help="numbers of tools")
    parser.add_argument("--queries", type=int, default=150, help="timed queries for each server and size")
    parser.add_argument("--no-encoder", action="store_true", help="leave out rsta with its encoder")
    options = parser.parse_args()
    if min(options.queries, *options.sizes) < 1:
        parser.error("--queries and --sizes must be at least 1")
    if not options.peers_python.is_file():
        parser.error(f"there is no interpreter at {options.peers_python}")
    # Not resolved: an environment's interpreter is a link, and its target does not see the environment.
    peers_python = str(options.peers_python.absolute())
    each = WARM_UP + options.queries + 1
    provider, rows = TracerProvider(), []
    provider.add_span_processor(SimpleSpanProcessor(_SPANS))
    trace.set_tracer_provider(provider)
    try:
        texts = iter(tasks(options.data, each * len(options.sizes)))
        for size in options.sizes:
            print(f"{size:,} tools ...", file=sys.stderr)
            rows += measure(
                catalog(options.data, size), list(islice(texts, each)), peers_python, not options.no_encoder
            )
    except* (BenchmarkError, subprocess.CalledProcessError) as errors:
        error: BaseException = errors
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        sys.exit(str(error))
    machine = {"system": platform.platform(), "cores": os.cpu_count(), "python": platform.python_version()}
    print(json.dumps({"machine": machine, "k": K, "queries": options.queries, "results": rows}, indent=2))
    print(table(rows), file=sys.stderr)


if __name__ == "__main__":
    main()
