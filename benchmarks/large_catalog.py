"""Indexes a generated shop and times slates over MCP, beside SQLite's FTS5 on the same requests. Linux only."""

import argparse
import asyncio
import csv
import json
import os
import random
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate, product
from pathlib import Path

from mcp import Client, StdioServerParameters

from rsta.core.values import JsonObject

_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprtvz", "aiou")]
_ORDER = {
    "name": "place_order",
    "description": "Order a product from the shop.",
    "inputSchema": {
        "type": "object",
        "properties": {"sku": {"type": "string"}, "shipping": {"enum": ["standard", "express"]}},
        "required": ["sku"],
    },
}


def rows(count: int) -> Iterator[list[str]]:
    """Made-up words with the long-tailed frequencies of real text, so that common ones have long posting lists."""
    chance = random.Random(0)
    words = ["".join(parts) for parts in product(_SYLLABLES, repeat=3)]
    chance.shuffle(words)
    weights = list(accumulate(1 / (rank + 3) for rank in range(len(words))))
    for number in range(count):
        drawn = chance.choices(words, cum_weights=weights, k=38)
        description = f"<p>{' '.join(drawn[8:26])}.</p><ul><li>{' '.join(drawn[26:])}</li></ul>"
        price = f"{chance.uniform(2, 400):.2f}".replace(".", ",")
        colour = chance.choice(["black", "white", "red", "blue", "", ""])
        yield [f"SKU-{number}", " ".join(drawn[:8]).title(), description, price, str(chance.randrange(12)), colour]


def requests(count: int, wanted: int) -> list[tuple[str, list[str]]]:
    """For items in stock: the id, and five words of the title."""
    step = max(1, count // (2 * wanted))
    spread = (row for number, row in enumerate(rows(count)) if number % step == 0 and row[4] != "0")
    return [(row[0], random.Random(row[0]).sample(row[1].lower().split(), 5)) for row in spread][:wanted]


def timings(seconds: list[float], found: list[bool]) -> JsonObject:
    p50, p95 = (statistics.quantiles(seconds, n=20)[at] * 1e3 for at in (9, 18))
    return {"p50_ms": round(p50, 1), "p95_ms": round(p95, 1), "item_in_top_5": round(statistics.mean(found), 3)}


async def time_rsta(folder: Path, asked: list[tuple[str, list[str]]], environment: dict[str, str]) -> JsonObject:
    command = f'echo $$ > "{folder}/pid"; exec "{sys.executable}" -m rsta serve'
    seconds, found = [], []
    async with Client(StdioServerParameters(command="sh", args=["-c", command], env=environment, cwd=folder)) as client:
        await client.call_tool("rank_actions", {"task": "order something"})
        for number, (sku, words) in enumerate(asked):
            # Every other principal has a budget that most items exceed, which takes the slower, filtered search.
            request = {
                "task": f"Order the {' '.join(words)}, express",
                "principal": {"budget": 40} if number % 2 else {},
            }
            start = time.perf_counter()
            slate = (await client.call_tool("rank_actions", request)).structured_content
            seconds.append(time.perf_counter() - start)
            found += [] if number % 2 else [any(step["object"] == sku for step in slate["interventions"])]
        status = Path(f"/proc/{int((folder / 'pid').read_text())}/status").read_text()
    return timings(seconds, found) | {"peak_mb": int(status.split("VmHWM:")[1].split()[0]) // 1024}


def time_fts5(folder: Path, asked: list[tuple[str, list[str]]]) -> JsonObject:
    start = time.perf_counter()
    with closing(sqlite3.connect(folder / "peer.sqlite")) as peer, (folder / "products.csv").open(newline="") as file:
        peer.execute("CREATE VIRTUAL TABLE items USING fts5(sku UNINDEXED, title, description)")
        peer.executemany("INSERT INTO items VALUES (?, ?, ?)", (row[:3] for row in csv.reader(file, delimiter=";")))
        peer.commit()
        indexed, seconds, found = time.perf_counter() - start, [], []
        for sku, words in asked:
            start = time.perf_counter()
            top = peer.execute("SELECT sku FROM items(?) ORDER BY rank LIMIT 5", [" OR ".join(words)]).fetchall()
            seconds.append(time.perf_counter() - start)
            found.append((sku,) in top)
    return {"index_s": round(indexed, 1)} | timings(seconds, found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_180_000)
    parser.add_argument("--queries", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "products.csv").open("w", newline="") as file:
            writer = csv.writer(file, delimiter=";")
            writer.writerow(["SKU", "Title", "Description", "Price", "Stock", "Colour"])
            writer.writerows(rows(options.items))
        (folder / "tools.json").write_text(json.dumps([_ORDER]))
        (folder / "rsta.yaml").write_text("sources:\n  - tools: tools.json\n  - items: products.csv\n")
        environment = os.environ | {"RSTA_DATA_DIR": str(folder / "state"), "RSTA_CACHE_DIR": str(folder / "cache")}
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "rsta", "index"], cwd=folder, env=environment, check=True, stdout=sys.stderr
        )
        indexing = {
            "index_s": round(time.perf_counter() - start, 1),
            "index_peak_mb": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024,
        }
        asked = requests(options.items, options.queries)
        ours = indexing | asyncio.run(time_rsta(folder, asked, environment))
        print(json.dumps({"items": options.items, "rsta": ours, "fts5": time_fts5(folder, asked[::5])}))


if __name__ == "__main__":
    main()
