"""What a long trajectory, a long run and a large log cost: python -m benchmarks.operations.growth steps|memory|log

All traffic is simulated. The large log is that of `benchmarks.large_log`, spread over 30 days.
"""

import argparse
import json
import random
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from benchmarks import large_log
from benchmarks.charger import world
from benchmarks.operations.postgres import PostgresServer
from benchmarks.operations.servers import BANK, Connection, Server, make_key, until
from rsta.core.values import Json, JsonObject
from rsta.store.database import Database
from rsta.store.places import place_at
from rsta.store.schema import slates
from rsta.store.upkeep.copying import copy

_TRAJECTORIES, _STEPS = 7, 202


def _timed(connection: Connection, path: str, body: Json = None) -> tuple[float, Json]:
    start = time.perf_counter()
    status, answer = connection.send(path, body)
    if status != 200:
        sys.exit(f"{path} gave {status}: {answer}")
    return 1_000 * (time.perf_counter() - start), answer


def _bank(folder: Path) -> Server:
    rule = {"name": "large", "object": "bank.pay", "when": "args.amount > 500", "require": "approval"}
    config = {"mcpServers": {"bank": BANK}, "rules": [rule], "limits": {"rate": 100_000}}
    (folder / "rsta.yaml").write_text(json.dumps(config))
    return Server(folder)


def _next_step(number: int, name: str, through_the_gateway: bool) -> tuple[str, JsonObject]:
    """Every result is new, and the principal speaks at every fifth step."""
    account = {"account_id": f"ACC-{name}{number}"}
    said = {"said": f"Now get the statement of account ACC-{name}{number + 1}."} if number % 5 == 0 else {}
    if through_the_gateway:
        return "/v1/run/read", {"object": "bank.get_statement", "parameters": account} | said
    payments = [{"payee": f"P-{name}{number}-{n}", "amount": number + n, "memo": "Monthly rent"} for n in range(3)]
    result = account | {"balance": number, "currency": "EUR", "payments": payments}
    return "/v1/rank", {"observed": [{"object": "bank.get_statement", "parameters": account, "result": result}]} | said


def steps(folder: Path) -> None:
    with _bank(folder) as server, closing(Connection(server.ready().port)) as connection:
        for gateway in (False, True):
            times: list[list[float]] = [[] for _ in range(_STEPS + 1)]
            for name in map(str, range(_TRAJECTORIES)):
                id = _timed(connection, "/v1/rank", {"task": "Go through my accounts."})[1]["trajectory_id"]
                for number in range(1, _STEPS + 1):
                    path, body = _next_step(number, name, gateway)
                    times[number].append(_timed(connection, path, body | {"trajectory_id": id})[0])
            early, late = (median(ms for near in times[at - 2 : at + 3] for ms in near) for at in (5, 200))
            print(json.dumps({"route": path, "step_5_ms": round(early, 1), "step_200_ms": round(late, 1)}))


def memory(folder: Path) -> None:
    with _bank(folder) as server, closing(Connection(server.ready().port)) as connection:
        for number in range(1, 25_001):
            task = {"task": f"Pay {number % 900} to P-{number}", "principal": {"id": f"u-{number}"}}
            id = {"trajectory_id": _timed(connection, "/v1/rank", task)[1]["trajectory_id"]}
            for tool, parameters in (("check_payee", {}), ("pay", {"amount": number % 900})):
                call = {"object": f"bank.{tool}", "parameters": {"payee": f"P-{number}"} | parameters, "k": 0}
                _timed(connection, "/v1/run/action", call | id)
            _timed(connection, "/v1/outcomes", id | {"success": True})
            if number % 2_500 == 0:
                print(json.dumps({"requests": 4 * number, "megabytes": server.megabytes()}), flush=True)


def log(folder: Path) -> None:
    large_log.play(folder)
    decisions = large_log.grow(folder, 1_000_000)
    with closing(sqlite3.connect(folder / "rsta.sqlite")) as file, file:
        file.execute("UPDATE trajectories SET created_at = created_at - rowid % 30 * 86400")
    with PostgresServer() as postgres:
        full, start = postgres.new_database(), time.monotonic()
        with closing(Database(folder / "rsta.sqlite")) as source, closing(Database(place_at(full))) as target:
            copy(source, target, lambda *_: None)
        print(json.dumps({"decisions": decisions, "copy_s": round(time.monotonic() - start)}), flush=True)
        _beside_an_empty_one(folder, f"sqlite:///{folder}/rsta.sqlite", f"sqlite:///{folder}/empty.sqlite")
        _beside_an_empty_one(folder, full, postgres.new_database())


def _beside_an_empty_one(folder: Path, full: str, empty: str) -> None:
    with ExitStack() as stack:
        databases = [stack.enter_context(closing(Database(place_at(url)))) for url in (full, empty)]
        ports = [stack.enter_context(Server(folder, RSTA_DATABASE_URL=url)).ready().port for url in (full, empty)]
        agents = [
            Connection(port, make_key(database, "agent")) for port, database in zip(ports, databases, strict=True)
        ]
        texts = [need.task for need in random.Random(0).choices(world.catalog(0), k=300)]
        times = [[_timed(agent, "/v1/rank", {"task": text})[0] for agent in agents] for text in texts][20:]
        with databases[0].reading() as connection:
            slate, trajectory = connection.execute(sa.select(slates.c.id, slates.c.trajectory_id).limit(1)).one()
        load: Callable[[str], tuple[float, Json]] = partial(
            _timed, Connection(ports[0], make_key(databases[0], "operator"))
        )
        start, paths = time.monotonic(), ["", "approvals", "trajectories", "models", "playground", f"slates/{slate}"]
        paths += [f"trajectories/{trajectory}", f"trajectories?search={slate}", f"trajectories?after={trajectory}"]
        paths += ["trajectories?search=nowhere", "trajectories?outcome=failed", "trajectories?stage=ranking"]
        first_view = load("/console/")[0]
        until(lambda: "Reading the log" not in load("/console/")[1], 300)
        found = {"database": full.partition(":")[0], "first_charts_s": round(time.monotonic() - start, 1)}
        found |= {"first_view_ms": round(first_view), "megabytes": databases[0].size() // 10**6}
        found["rank_ms"] = dict(
            zip(("full", "empty"), (round(median(own), 1) for own in zip(*times, strict=True)), strict=True)
        )
        found["slowest_of_5_ms"] = {path: round(max(load(f"/console/{path}")[0] for _ in range(5))) for path in paths}
        print(json.dumps(found), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = {part.__name__: part for part in (steps, memory, log)}
    parser.add_argument("part", choices=parts)
    with TemporaryDirectory() as folder:
        parts[parser.parse_args().part](Path(folder))


if __name__ == "__main__":
    main()
