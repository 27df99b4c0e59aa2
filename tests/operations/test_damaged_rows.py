"""A log with an unsent call or a damaged row can still be read, exported, copied and learned from."""

import json
import os
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from bank import LARGE, PAY
from store_kit import database_at, exported, released_log, rsta_json
from worlds import import_runs, twin_runs

import rsta
from rsta.learning.diagnose.replay import explanation
from rsta.store import schema
from rsta.wiring import open_log


def call_an_api_that_is_down():
    operation = {"operationId": "list_loaves", "responses": {"200": {"description": "ok"}}}
    api = {"openapi": "3.0.0", "info": {"title": "t", "version": "1"}, "paths": {"/loaves": {"get": operation}}}
    Path("api.json").write_text(json.dumps(api))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        source = {"openapi": "api.json", "base_url": f"http://127.0.0.1:{unheard.getsockname()[1]}"}
        Path("rsta.yaml").write_text(json.dumps({"sources": [source]}))
        with rsta.load() as service:
            return service.run_read("list_loaves", {})


def test_a_call_to_an_upstream_that_is_down_is_logged_as_unsent(url):
    assert call_an_api_that_is_down().status == "failed"
    assert [(row["status"], row["step_hash"], row["reply"]) for row in exported()["calls"]] == [("unsent", None, None)]


def test_an_unsent_call_of_an_earlier_release_is_exported_and_copied(postgres, monkeypatch):
    call_an_api_that_is_down()
    path = Path(os.environ["RSTA_DATA_DIR"], "rsta.sqlite")
    with closing(sqlite3.connect(path)) as file, file:
        file.execute("UPDATE calls SET step_hash = -8123456789012345678, reply = -8123456789012345678")
    before = exported()["calls"]
    monkeypatch.setenv("RSTA_DATABASE_URL", postgres.new_database())
    rsta_json("db", "copy", path)
    assert exported()["calls"] == before
    assert (before[0]["step_hash"], before[0]["reply"]) == (None, None)


def damage(url, table, column):
    """Cuts the column short in one row, the newest where rows have a time. Gives a key of that row."""
    table = schema.metadata.tables[table]
    keys = list(table.primary_key)
    with database_at(url) as database, database.writing() as connection:
        row = (
            connection.execute(sa.select(table).order_by(table.c.get("created_at", keys[0]).desc())).mappings().first()
        )
        connection.execute(table.update().where(*(key == row[key.name] for key in keys)), {column: row[column][:5]})
    return str(row[keys[0].name])


@pytest.mark.drill
@pytest.mark.parametrize(
    "place",
    [
        "slates.decision",
        "slates.features",
        "trajectories.memory",
        "messages.body",
        "outcomes.report",
        "calls.context",
        "calls.parameters",
        "approvals.request",
    ],
)
@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_every_report_skips_a_damaged_row_and_names_it(replica, url, place, caplog, capsys):
    import_runs(os.environ["RSTA_DATA_DIR"], twin_runs(3))
    bank = replica(LARGE)
    for amount in (900, 901):
        id = bank.service.rank_actions(f"Pay {amount}", proposed=[{"object": PAY, "parameters": {}}]).trajectory_id
        bank.pay(amount, trajectory_id=id)
        bank.service.report_outcome(id, False)
    table, column = place.split(".")
    whole, id = exported()[table], damage(url, table, column)

    assert len(exported()[table]) == len(whole) - 1
    assert f"row {id}" in caplog.text
    for command in ("train", "explain", "why", "calls", "outcomes list", "approvals list", "db erase nobody"):
        assert rsta_json(*command.split()), command
    assert bank.pay(5).status == "ran"


def test_a_damaged_slate_that_is_asked_for_is_named_and_the_one_before_it_is_the_latest(replica, url):
    bank = replica()
    first, second = (bank.service.rank_actions(task).slate_id for task in ("Pay bob", "Pay ann"))
    assert damage(url, "slates", "decision") == second
    assert explanation(bank.log, None)["slate_id"] == first
    with pytest.raises(rsta.StoreError, match=f"{second}.*is damaged"):
        explanation(bank.log, second)


def test_a_rule_never_judges_by_a_history_with_a_call_left_out(replica, url):
    once = {"name": "once", "object": PAY, "when": f'steps.exists(s, s.object == "{PAY}")', "require": "forbid"}
    bank = replica(once)
    id = bank.pay(5).trajectory_id
    damage(url, "calls", "parameters")
    with pytest.raises(rsta.StoreError, match="is damaged"):
        bank.pay(5, trajectory_id=id)
    assert len(bank.received()) == 1


def replayed(folder):
    with closing((log := open_log(folder)).database), log.database.reading() as connection:
        ids = connection.scalars(sa.select(schema.slates.c.id)).all()
        return [explanation(log, id)["replays_to_same_order"] for id in ids]


def test_every_imported_decision_of_a_released_log_replays(tmp_path):
    released_log("0003", tmp_path / "rsta.sqlite")
    assert replayed(tmp_path) == [True] * 128


def test_an_imported_decision_replays_whatever_was_recorded_beside_its_call(tmp_path):
    schema = {"properties": {"order_id": {"type": "string"}, "amount": {"type": "number"}}}
    tools = [{"name": name, "inputSchema": schema} for name in ("refund_order", "get_order")]
    choices = [{"object": "get_order", "parameters": {"order_id": id}} for id in ("A-17", "B-2")]
    made = {"object": "refund_order", "parameters": {"order_id": "A-17", "amount": 35}}
    call = {"id": "1", "function": {"name": made["object"], "arguments": made["parameters"]}}
    messages = [{"role": "user", "content": "Refund half of order A-17"}, {"role": "assistant", "tool_calls": [call]}]
    inventories = ({}, {"inventory": choices}, {"inventory": [*choices, made]})
    steps = [inventory | chance for inventory in inventories for chance in ({}, {"propensity": 0.2})]
    import_runs(tmp_path, [{"id": n, "tools": tools, "messages": messages, "steps": [s]} for n, s in enumerate(steps)])
    assert replayed(tmp_path) == [True] * len(steps)
