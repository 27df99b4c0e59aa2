"""rsta db: copy, export, prune and erase."""

import json
import os
import stat
from pathlib import Path

import psycopg
import pyarrow.parquet
import pytest
from bank import CHECK, LARGE, PAY, open_bank
from store_kit import database_at, exported, released_log, rsta_json

import rsta
from rsta.learning.diagnose.replay import explanation
from rsta.store.log import Log
from rsta.store.upkeep.sweeping import sweep

DAY = 86_400


def errand(bank, who):
    """Leaves the name in every kind of row, and in a transcript that is later replaced."""
    service, items = bank.service, [{"id": "card", "title": f"A card for {who}"}]
    slate = service.rank_actions(
        messages=[{"role": "user", "content": f"I am {who}"}], principal={"id": who}, items=items
    )
    id = slate.trajectory_id
    service.rank_actions(trajectory_id=id, messages=[{"role": "user", "content": "Pay my rent"}])
    service.run_read(CHECK, {"payee": who}, trajectory_id=id, k=0)
    bank.grant(bank.pay(900, who, trajectory_id=id, k=0), same=["payee"])
    assert bank.pay(900, who, trajectory_id=id, k=0).status == "ran"
    service.report_outcome(id, True)
    return slate


@pytest.mark.parametrize("format", ["0001", "0002", "0003", "0004", "0006"])
def test_a_released_log_is_copied_to_postgres_whole_and_goes_on_there(format, postgres, monkeypatch, tmp_path, caplog):
    released_log(format, Path("old.sqlite"))
    monkeypatch.setenv("RSTA_DATABASE_URL", "sqlite:///old.sqlite")
    before, rows = exported(), rsta_json("db", "status")["rows"]
    monkeypatch.setenv("RSTA_DATABASE_URL", url := postgres.new_database())
    assert (rsta_json("db", "copy", "old.sqlite")["rows"], exported()) == (rows, before)
    with psycopg.connect(url) as copied:
        assert ("trajectories",) in copied.execute("SELECT tablename::text FROM pg_stats").fetchall()
    with open_bank(tmp_path, url=url) as bank:
        assert bank.pay(5).status == "ran"
    rsta_json("models", "shadow", "off")
    with pytest.raises(rsta.RequestError, match=r"already holds .* nothing was changed"):
        rsta_json("db", "copy", "old.sqlite")
    assert "old.sqlite, which was copied to postgresql://" in caplog.text


def test_both_exports_hold_the_same_readable_rows_and_no_key(replica):
    bank = replica(LARGE)
    slate, key = errand(bank, "kim"), rsta_json("keys", "create", "kim")
    tables = exported()
    [row] = (row for row in tables["slates"] if row["id"] == slate.slate_id)
    assert row["decision"]["principal"] == {"id": "kim"}
    assert {len(values) for values in row["features"].values()} == {len(row["decision"]["objects"])}
    assert {"speaker": "principal", "text": "I am kim"} in [row["body"] for row in tables["messages"]]
    assert key["id"] not in json.dumps(tables)

    counts = rsta_json("db", "export", "out", "--format", "Parquet")["rows"]
    assert counts == {path.stem: pyarrow.parquet.read_table(path).num_rows for path in Path("out").iterdir()}
    calls = pyarrow.parquet.read_table("out/calls.parquet").to_pylist()
    assert {(c["id"], json.loads(c["parameters"])["payee"]) for c in calls} == {
        (c["id"], "kim") for c in tables["calls"]
    }
    assert stat.S_IMODE(Path("out/calls.parquet").stat().st_mode) == 0o600
    with pytest.raises(rsta.RequestError, match="exists already"):
        rsta_json("db", "export", "out", "--format", "parquet")


def test_erasing_leaves_nothing_of_one_principal_and_all_of_another(replica, url):
    bank = replica(LARGE)
    kept = errand(bank, "staying")
    before = exported()
    gone, key = errand(bank, "zq-leaving"), rsta_json("keys", "create", "zq-leaving", "--principal", "zq-leaving")
    assert rsta_json("db", "erase", "zq-leaving", "--dry-run")["rows"]["trajectories"] == 1
    assert "zq-leaving" in json.dumps(exported())

    rows = rsta_json("db", "erase", "zq-leaving")["rows"]
    assert (rows["slates"], rows["calls"], rows["keys"], exported()) == (2, 3, 1, before)
    assert not [path for path in Path(os.environ["RSTA_DATA_DIR"]).iterdir() if b"zq-leaving" in path.read_bytes()]
    assert (bank.service.keys.caller(key["key"], 0), bank.service.keys.exist()) == (None, True)
    assert explanation(bank.log, kept.slate_id)["events"][0]["text"] == "I am staying"
    with pytest.raises(rsta.NotFoundError):
        bank.service.rank_actions(trajectory_id=gone.trajectory_id)


def test_pruning_spares_what_is_recent_or_still_waits_and_keeps_the_totals(replica):
    totals = {"paid": {"object": PAY, "sum": "args.amount", "by": "args.payee", "within": "365d"}}
    capped = {"name": "capped", "object": PAY, "when": "totals.paid > 1000", "require": "forbid"}
    bank = replica(LARGE, capped, totals=totals, approvals={"expire": "200d"})
    bank.skipped = -100 * DAY
    waiting, reported_late = bank.pay(900, "waits"), bank.pay(1, "late")
    bank.pay(400, "old")
    bank.skipped = 0
    bank.service.report_outcome(reported_late.trajectory_id, False)
    with pytest.raises(rsta.RequestError, match="has no unit"):
        rsta_json("db", "prune", "--older-than", "90")

    assert rsta_json("db", "prune", "--older-than", "90d")["rows"]["trajectories"] == 1
    assert {row["id"] for row in exported()["trajectories"]} == {waiting.trajectory_id, reported_late.trajectory_id}
    assert [bank.pay(400, "old").status for _ in range(2)] == ["ran", "refused"]


def test_a_message_that_is_used_again_during_a_sweep_is_kept(replica, url):
    bank, later = replica(), []
    bank.service.rank_actions("Stay")
    bank.service.rank_actions("Pay my rent", principal={"id": "gone"})
    with database_at(url) as database:
        with database.writing() as connection:
            for table, column in (("slates", "trajectory_id"), ("trajectories", "id")):
                own = "SELECT id FROM trajectories WHERE principal_id = 'gone'"
                connection.exec_driver_sql(f"DELETE FROM {table} WHERE {column} IN ({own})")
        assert sweep(database, lambda *_: later.append(bank.service.rank_actions("Pay my rent")))["messages"] == 0
        assert Log(database).decision(later[0].slate_id).state.latest_words == "Pay my rent"
