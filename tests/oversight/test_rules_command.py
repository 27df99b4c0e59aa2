import gzip
import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from ruled_shop import call, first, ran, shop
from typer.testing import CliRunner

from rsta.core.errors import ConfigError
from rsta.frontends.cli.main import app

ROOT = Path(__file__).parents[2]
CONFIG = """
signals:
  returns: {file: returns.csv, key: sku, default: {rate: 0.05}}
totals:
  refunded: {object: shop.refund, sum: args.amount, by: principal.id, within: 1d}
rules:
  - {name: daily, object: shop.refund, when: totals.refunded > principal.limit, require: approval}
  - {name: fit, object: shop.order, when: signals.returns.rate > 0.3, require: {verify: shop.check_fit, within: 10m}}
  - {name: night, object: ops.deploy, when: now.getHours() < 6, require: wait}
"""
CASES = """\
defaults: {principal: {id: u7, limit: 500}}
cases:
  - name: split
    call: &refund {object: shop.refund, parameters: {order_id: o1, amount: 300}}
    earlier: [{<<: *refund, age: 23h}]
    expect: held
    rules: daily
  - {name: old, call: *refund, earlier: [{<<: *refund, age: 25h}], expect: clear}
  - {name: other, call: *refund, earlier: [{<<: *refund, principal: {id: u8}}], expect: clear}
  - {name: richer, call: *refund, steps: [*refund], principal: {limit: 600}, expect: clear}
  - {name: file, call: &order {object: shop.order, parameters: {sku: A1}}, expect: held}
  - {name: no row, call: *order, signals: {returns: null}, expect: clear}
  - {name: down, call: *order, signals: {returns: unavailable}, expect: held}
  - {name: checked, call: *order, steps: [{object: shop.check_fit, parameters: {sku: A1}, age: 9m}], expect: clear}
  - {name: stale, call: *order, steps: [{object: shop.check_fit, parameters: {sku: A1}, age: 11m}], expect: held}
  - {name: late, call: {object: ops.deploy, parameters: {service: api}}, time: 2030-01-01T04:00, expect: held, wait: 2h}
"""


def run(*arguments):
    return CliRunner().invoke(app, ["rules", "test", *map(str, arguments)], catch_exceptions=False)


def with_cases(text):
    shop(CONFIG, returns="sku,rate\nA1,0.4\n").close()
    Path("rsta.cases.yaml").write_text(text)
    return run()


def test_cases_that_hold_pass():
    result = with_cases(CASES)
    assert (result.stdout.splitlines()[0], result.exit_code) == ("10 of 10 cases pass.", 0)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("23h", "24h", "line 3: split\n  Expected held, but it is clear."),
        ("rules: daily", "rules: fit", "Expected the rule fit, but got the rule daily."),
        ("wait: 2h", "wait: 1h", "Expected a wait of 3,600 seconds, but it is 7,200."),
        ("object: shop.order", "object: shop.ordr", "There is no tool shop.ordr. Did you mean 'shop.order'?"),
        ("{service: api}", "{servce: api}", "`service` (string) is required"),
    ],
)
def test_a_failing_case_is_named(old, new, complaint):
    result = with_cases(CASES.replace(old, new))
    assert complaint in result.stdout
    assert result.exit_code == 1


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("rules: daily", "rules: dayly", "line 7: there is no rule named 'dayly'. Did you mean 'daily'"),
        ("    earlier:", "    erlier:", "line 5: unknown key `erlier`. Did you mean 'earlier'"),
        ("returns: null", "return: null", "line 12: there is no signal named 'return'"),
        ("returns: null", "returns: 0.4", "line 12: `returns`: write a row"),
        ("2030-01-01T04:00", "tonight", "line 16: `time`: 'tonight' is not a time"),
        ("expect: held\n", "expect: stop\n", "line 6: `expect`: .*'clear', 'held' or 'refused'"),
    ],
)
def test_a_mistake_in_the_file_has_its_line(old, new, complaint):
    with pytest.raises(ConfigError, match=complaint):
        with_cases(CASES.replace(old, new))


def test_a_tool_list_spares_the_server_and_no_log_is_made():
    server = {"command": sys.executable, "args": ["-c", "open('started', 'w')"]}
    rules = [{"name": "large", "when": "args.amount > 500", "require": "approval"}]
    Path("rsta.yaml").write_text(json.dumps({"mcpServers": {"bank": server}, "rules": rules}))
    Path("c.yaml").write_text("cases: [{name: n, call: {object: bank.pay, parameters: {amount: 501}}, expect: held}]")
    Path("t.json").write_text(json.dumps([{"name": "bank.pay", "inputSchema": {"properties": {"amount": {}}}}]))
    assert (run("c.yaml", "--tools", "t.json").exit_code, Path("started").exists()) == (0, False)
    assert (run("c.yaml").exit_code, Path("started").exists()) == (0, True)
    assert not list(Path(os.environ["RSTA_DATA_DIR"]).iterdir())


def test_proposals_are_judged_again_with_the_signals_of_their_time_and_nothing_is_written():
    def dump():
        with closing(sqlite3.connect(Path(os.environ["RSTA_DATA_DIR"], "rsta.sqlite"))) as log:
            return list(log.iterdump())

    with shop(CONFIG, returns="sku,rate\nA1,0.2\nB2,0.01\nC3,0.2\n") as service:
        for sku in ("A1", "B2", "C3"):
            first(service, call("shop.order", sku=sku), ran("shop.check_fit", "fits", sku="C3"))
    shop(CONFIG.replace("0.3", "0.1"), returns="sku,rate\nA1,0\nB2,0.9\n").close()
    before, log = dump(), json.loads(run("--json").stdout)["log"]
    assert (log["proposals"], log["changed"]) == (3, {"clear to held": 1})
    assert (log["changes"][0]["parameters"], log["changes"][0]["rules"]) == ({"sku": "A1"}, ["fit"])
    assert "1 would be treated differently: 1 clear to held" in run().stdout
    assert dump() == before


def test_the_airline_cases_pass_without_its_database(tmp_path, monkeypatch):
    (tmp_path / "native").mkdir()
    empty = json.dumps({"reservations": {}, "users": {}, "flights": {}})
    (tmp_path / "native" / "airline-db.json.gz").write_bytes(gzip.compress(empty.encode()))
    monkeypatch.setenv("RSTA_BENCH_DATA", str(tmp_path))
    result = run("--config", ROOT / "benchmarks" / "airline" / "rsta.yaml")
    assert result.stdout.startswith("18 of 18 cases pass.")
