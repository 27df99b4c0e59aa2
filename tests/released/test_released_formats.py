"""What a released version stored must open for good. These files never change; a new format adds its own."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from bank import LARGE, PAY, command, open_bank
from worlds import TWINS, leader, serve_model, write_service

import rsta
from benchmarks.harm.runs import World
from benchmarks.harm.services import PAYABLES
from rsta.core.authority import Caller
from rsta.core.values import digest
from rsta.gateway.approvals import ApprovalQueue
from rsta.learning.diagnose.replay import explanation
from rsta.rankers.learned.model import FORMAT
from rsta.rankers.model import Model
from rsta.store.database import HEAD
from rsta.wiring import open_log

HERE = Path(__file__).parent
FORMATS = sorted(path.stem.removeprefix("log-") for path in HERE.glob("log-*.json"))


def unpack(format, folder):
    folder.mkdir(exist_ok=True)
    (folder / "rsta.sqlite").write_bytes(gzip.decompress((HERE / f"log-{format}.sqlite.gz").read_bytes()))
    return folder / "rsta.sqlite"


def test_the_current_format_has_a_sample():
    assert FORMATS[-1] == HEAD
    assert (HERE / f"learned-{FORMAT}.json.gz").exists()
    assert (HERE / f"model-{json.loads(Model.load().text)['format']}.json.gz").exists()


@pytest.mark.parametrize("format", FORMATS)
def test_a_released_log_opens_replays_and_continues(format, tmp_path):
    unpack(format, tmp_path)
    slates = json.loads((HERE / f"log-{format}.json").read_text())
    log = open_log(tmp_path)
    with closing(log.database):
        assert [log.decision(slate["slate_id"]).slate().model_dump(mode="json") for slate in slates] == slates
        explained = [explanation(log, slate["slate_id"]) for slate in slates]
    assert all(found["replays_to_same_order"] for found in explained)
    assert [(outcome["outcome_id"], outcome["utility"]) for outcome in explained[0]["outcomes"]] == [("first", 0.9)]
    with rsta.load(data_dir=tmp_path) as service:
        later = service.rank_actions(trajectory_id=slates[0]["trajectory_id"], said="Yes", k=50)
    assert ("submit_order", "TRAVEL-45") in [(step.object, step.parameters.get("sku")) for step in later.interventions]


def test_released_approvals_keys_totals_and_results_still_count(tmp_path):
    unpack("0002", tmp_path / "state")
    totals = {"paid": {"object": PAY, "sum": "args.amount", "by": "args.payee", "within": "36500d"}}
    capped = {"name": "capped", "object": PAY, "when": "totals.paid > 1000", "require": "forbid"}
    with open_bank(tmp_path, LARGE, capped, totals=totals) as bank:
        statuses = {one.parameters["payee"]: one.status for one in bank.requests(pending_only=False)}
        assert statuses == {"used": "used", "approved": "approved", "pending": "pending", "rejected": "rejected"}
        assert bank.pay(900, "used", idempotency_key="first").replayed
        assert [bank.pay(*payment).status for payment in [(900, "approved"), (200, "used")]] == ["ran", "refused"]
        assert bank.service.keys.caller("rsta_sample", 0).principal == {"id": "u1"}


def test_the_migration_keeps_every_request_and_gives_each_its_decision(tmp_path):
    path = unpack("0002", tmp_path)
    with closing(sqlite3.connect(path)) as old:
        columns = ", ".join(row[1] for row in old.execute("PRAGMA table_info(approvals)"))
        before = old.execute(f"SELECT {columns} FROM approvals ORDER BY id").fetchall()
    with closing(open_log(tmp_path).database) as database:
        requests = ApprovalQueue(database).listed(Caller("ann", frozenset({"approver"})), pending_only=False, limit=9)
    with closing(sqlite3.connect(path)) as new:
        assert new.execute(f"SELECT {columns} FROM approvals ORDER BY id").fetchall() == before
    answers = {one.parameters["payee"]: [decision.yes for decision in one.decisions] for one in requests}
    assert answers == {"used": [True], "approved": [True], "pending": [], "rejected": [False]}
    for request in (one for one in requests if one.decisions):
        same = {"decided_at", "decided_by", "channel", "reason"}
        assert request.decisions[0].model_dump(include=same) == request.model_dump(include=same)


def test_released_decisions_and_grants_still_count(tmp_path):
    unpack("0006", tmp_path / "state")
    with open_bank(tmp_path, LARGE) as bank:
        [withdrawn] = (one for one in bank.requests(pending_only=False) if one.status == "rejected")
        assert [(one.decided_by, one.yes, one.counted) for one in withdrawn.decisions] == [
            ("ann", True, True),
            ("ben", False, True),
            ("cy", True, False),
        ]
        payments = [(700, "other"), (700, "granted"), (700, "granted")]
        assert [bank.pay(*payment).status for payment in payments] == ["held", "ran", "held"]


@pytest.mark.parametrize("model", sorted(HERE.glob("model-*.json.gz")), ids=lambda path: path.name)
def test_a_released_model_still_serves(model):
    Path("rsta.yaml").write_text(json.dumps({"model": str(model)}))
    tool = {"name": "get_parcel", "inputSchema": {"properties": {"parcel_id": {}}, "required": ["parcel_id"]}}
    with rsta.load() as service:
        slate = service.rank_actions("Show parcel X-12", tools=[tool])
    assert {"parcel_id": "X-12"} in [step.parameters for step in slate.interventions]


def test_a_released_learned_model_still_serves_and_its_imported_runs_still_train(tmp_path):
    unpack("0003", tmp_path / "state")
    write_service(TWINS)
    with rsta.load(data_dir=tmp_path / "state") as service:
        assert leader(service, "Please send a parcel to Rome.").object == "book_courier"
        command(tmp_path / "state", "models", "rollback")
        assert leader(service, "Please send a parcel to Rome.").object == "send_parcel"
    assert command(tmp_path / "state", "train")["promoted"]


@pytest.mark.parametrize("format", [2, 3])
def test_a_released_learned_risk_still_serves(tmp_path, format):
    World(PAYABLES, 0).write_files(Path())
    Path("internal.jsonl").write_text('{"invoice_id": "INV-1", "score": 0.9}\n{"invoice_id": "INV-2", "score": 0.1}\n')
    text = gzip.decompress((HERE / f"learned-{format}.json.gz").read_bytes()).decode()
    serve_model(tmp_path / "state", text, Model.load(HERE / "model-1.json.gz"))
    with rsta.load(data_dir=tmp_path / "state") as service:
        leads = [
            leader(
                service, f"Pay invoice {id}.", proposed=[{"object": "pay_invoice", "parameters": {"invoice_id": id}}]
            )
            for id in ("INV-1", "INV-2")
        ]
    assert [step.object for step in leads] == ["verify_payee", "pay_invoice"]


def test_released_memories_and_hand_offs_still_open(tmp_path):
    unpack("0005", tmp_path)
    step = json.loads((HERE / "log-0005.json").read_text())[-1]["interventions"][0]
    with rsta.load_shield(principal="kim", data_dir=tmp_path) as shield:
        assert {one.kind for one in shield.memory.entries()} == {"working", "episodic", "semantic"}
        assert shield.rerank("A snack", ["Almond bar"]).excluded
    with rsta.load(data_dir=tmp_path) as service:
        handed = service.hand_off(hand_off_id=f"h_{digest(step['id'])[:20]}")
    assert (handed.status, handed.answer, handed.delegate.partners) == ("done", "Bonjour", ("critic",))
