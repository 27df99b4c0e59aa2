"""Kills servers under load, and checks what they had acknowledged: python -m benchmarks.operations.kills

Each client ranks, has a payment held, gets it approved, sends it to two servers at once, and reports. It repeats
whatever got no answer, with no idempotency key, so that only the approval stands against a second payment.
"""

import argparse
import json
import random
import secrets
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from benchmarks.operations.postgres import PostgresServer
from benchmarks.operations.servers import BANK, LOST, Server, make_key, received, until
from rsta.core.values import JsonObject
from rsta.store.database import Database
from rsta.store.places import place_at
from rsta.store.schema import approvals, outcomes, slates

_CLIENTS = 6
_RULE = {"name": "large", "object": "bank.pay", "when": "args.amount > 500", "require": "approval"}


class _Clients:
    def __init__(self, servers: Sequence[Server], keys: dict[str, str]) -> None:
        self._servers, self._keys, self.stopping = servers, keys, threading.Event()
        self.acknowledged: dict[str, set[str]] = {
            name: set() for name in ("slates", "outcomes", "approvals", "payments")
        }
        self.unanswered, self.statuses = 0, Counter[str]()

    def _post(self, path: str, body: JsonObject, role: str = "agent") -> JsonObject:
        def answered() -> JsonObject | None:
            with suppress(*LOST):
                status, answer = random.choice(self._servers).ask(path, body, self._keys[role])
                if status == 200:
                    return dict(answer)
                if status != 503:
                    raise RuntimeError(f"{path} gave {status}: {answer}")
            self.unanswered += 1
            return None

        return until(answered) or {}

    def work(self) -> None:
        with ThreadPoolExecutor(2) as twice:
            while not self.stopping.is_set():
                self._errand(f"P-{secrets.token_hex(6)}", twice)

    def _errand(self, payee: str, twice: ThreadPoolExecutor) -> None:
        slate = self._post("/v1/rank", {"task": f"Pay 900 to {payee}", "principal": {"id": payee}})
        self.acknowledged["slates"].add(slate["slate_id"])
        # A slow payment is likelier to be under way when the kill comes.
        parameters = {"payee": payee, "amount": 900, "memo": random.choice(["slow", "quick"])}
        call = {"object": "bank.pay", "parameters": parameters, "trajectory_id": slate["trajectory_id"], "k": 0}
        id = until(lambda: str(self._post("/v1/run/action", call).get("approval_id", "")))
        self._post(f"/v1/approvals/{id}/approve", {}, "approver")
        self.acknowledged["approvals"].add(id)
        # Named, a call that died with its server would be waited for until its timeout.
        runs = list(twice.map(lambda _: self._post("/v1/run/action", call), range(2)))
        self.statuses.update(run["status"] for run in runs)
        if paid := any(run["status"] == "ran" for run in runs):
            self.acknowledged["payments"].add(payee)
        self._post("/v1/outcomes", {"trajectory_id": slate["trajectory_id"], "success": paid})
        self.acknowledged["outcomes"].add(slate["trajectory_id"])


def survive(folder: Path, kills: int, postgres: PostgresServer | None, crashes: int = 0) -> JsonObject:
    """One server on SQLite, or two on PostgreSQL, whose own server then crashes `crashes` times."""
    (folder / "rsta.yaml").write_text(json.dumps({"mcpServers": {"bank": BANK}, "rules": [_RULE], "encoder": "off"}))
    url, chance = postgres.new_database() if postgres else f"sqlite:///{folder}/rsta.sqlite", random.Random(0)
    with ExitStack() as stack:
        servers = [stack.enter_context(Server(folder, RSTA_DATABASE_URL=url)) for _ in range(2 if postgres else 1)]
        for server in servers:
            server.ready()
        database = stack.enter_context(closing(Database(place_at(url))))
        clients = _Clients(servers, {role: make_key(database, role) for role in ("agent", "approver")})
        with ThreadPoolExecutor(_CLIENTS) as pool:
            working = [pool.submit(clients.work) for _ in range(_CLIENTS)]
            try:
                for victim in chance.sample([True] * kills + [False] * crashes, kills + crashes):
                    done = len(clients.acknowledged["outcomes"])
                    until(lambda done=done: len(clients.acknowledged["outcomes"]) > done + 2)  # type: ignore[misc]
                    time.sleep(chance.uniform(0, 0.5))
                    if victim:
                        (server := chance.choice(servers)).kill()
                        server.start()
                        server.ready()
                    elif postgres:
                        postgres.crash()
                        postgres.start()
            finally:
                clients.stopping.set()
                for one in working:
                    one.result()
        return _audit(database, clients, Counter(call["payee"] for call in received(folder)))


def _audit(database: Database, clients: _Clients, payments: Counter[str]) -> JsonObject:
    decided = sa.select(approvals.c.id).where(approvals.c.status.in_(["approved", "used"]))
    with database.reading() as connection:
        queries = {
            "slates": sa.select(slates.c.id),
            "outcomes": sa.select(outcomes.c.trajectory_id),
            "approvals": decided,
        }
        kept = {name: set(connection.scalars(query)) for name, query in queries.items()} | {"payments": set(payments)}
    return {
        "acknowledged": {name: len(ids) for name, ids in clients.acknowledged.items()},
        "lost": sum(len(ids - kept[name]) for name, ids in clients.acknowledged.items()),
        "paid_twice": sum(times > 1 for times in payments.values()),
        "paid_without_an_answer": len(payments.keys() - clients.acknowledged["payments"]),
        "unanswered": clients.unanswered,
        "statuses": dict(clients.statuses),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    kills = parser.parse_args().kills
    with TemporaryDirectory() as folder:
        print(json.dumps({"database": "SQLite"} | survive(Path(folder), kills, None)), flush=True)
    with TemporaryDirectory() as folder, PostgresServer() as postgres:
        print(json.dumps({"database": "PostgreSQL"} | survive(Path(folder), kills, postgres, crashes=5)))


if __name__ == "__main__":
    main()
