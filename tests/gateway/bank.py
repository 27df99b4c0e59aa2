"""The mock bank behind a real service, with a clock that tests can move."""

import json
import secrets
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from typer.testing import CliRunner

from rsta.config.loader import load_config
from rsta.core.authority import Caller
from rsta.frontends.cli.main import app
from rsta.gateway.grants import GrantTerms
from rsta.service import Service
from rsta.store.database import Database
from rsta.store.log import Log
from rsta.store.places import place_at
from rsta.wiring import build_pipeline, open_log

SERVER = {"command": sys.executable, "args": ["-S", str(Path(__file__).with_name("mock_bank.py"))], "timeout": 60}
OPERATOR = Caller("manager", frozenset({"operator"}))
PAY, CHECK = "bank.pay", "bank.check_payee"
LARGE = {"name": "large", "object": PAY, "when": "args.amount > 500", "require": "approval", "say": "It is large."}
CHECKED = {"name": "checked", "object": PAY, "require": {"verify": CHECK, "passes": "result.genuine", "within": "10m"}}
CONFIRMED = {"name": "sure", "object": "bank.close_account", "require": "confirm", "say": "Closing is final."}


def write_config(folder, *rules, server=None, **settings):
    folder.mkdir(exist_ok=True)
    config = {"mcpServers": {"bank": SERVER | (server or {})}, "rules": rules} | settings
    (folder / "rsta.yaml").write_text(json.dumps(config))
    return folder / "rsta.yaml"


def received(folder, *, about=None):
    """What reached the upstream."""
    journal = folder / "calls.jsonl"
    calls = map(json.loads, journal.read_text().splitlines()) if journal.exists() else []
    return [call for call in calls if about is None or about in call["arguments"].values()]


def fresh():
    """A payee or account that no other test has used."""
    return f"P-{secrets.token_hex(4)}"


class Bank:
    def __init__(self, folder, config, url=None, rebuild=None):
        self.folder, self.skipped = folder, 0.0
        file = load_config(config)
        clock = lambda: time.time() + self.skipped  # noqa: E731
        self.log = Log(Database(place_at(url))) if url else open_log(folder / "state")
        self.service = Service(file, build_pipeline(file, []), self.log, clock, rebuild)

    def pay(self, amount, payee="bob", memo=None, **more):
        parameters = {"payee": payee, "amount": amount} | ({"memo": memo} if memo else {})
        return self.service.run_action(PAY, parameters, **more)

    def decide(self, run, yes=True, reason=None):
        return self.service.approval_queue.decide(OPERATOR, run.approval_id, yes=yes, channel="command", reason=reason)

    def grant(self, run, **terms):
        """Approves a held call, and allows the like."""
        terms, queue = GrantTerms(**{"lasts": "1h"} | terms), self.service.approval_queue
        return queue.decide(OPERATOR, run.approval_id, yes=True, channel="command", reason=None, grant=terms).grant

    def requests(self, *, pending_only=True):
        return self.service.approval_queue.listed(OPERATOR, pending_only=pending_only, limit=1_000)

    def received(self, about=None):
        return received(self.folder, about=about)


@contextmanager
def open_bank(folder, *rules, url=None, rebuild=None, **settings):
    bank = Bank(folder, write_config(folder, *rules, **settings), url, rebuild)
    with bank.service:
        yield bank


def command(state, *arguments):
    """What `rsta ... --json` prints."""
    invoked = CliRunner().invoke(app, [*arguments, "--json"], env={"RSTA_DATA_DIR": str(state)}, catch_exceptions=False)
    return json.loads(invoked.stdout)


@contextmanager
def open_store(folder, *rules, items=None, source=None, **settings):
    """The mock store in the bank's place. `items` is the text of its catalog."""
    settings["mcpServers"] = {"store": SERVER | {"args": ["-S", str(Path(__file__).with_name("mock_store.py"))]}}
    if items:
        (folder / "items.csv").write_text(items, encoding="utf-8")
        settings["sources"] = [{"items": "items.csv"} | (source or {})]
    with open_bank(folder, *rules, **settings) as store:
        yield store
