"""One suite for both databases: what replicas share, and what none may do twice."""

import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from bank import CHECK, CHECKED, LARGE, PAY
from harness import eventually
from store_kit import database_at, exported, released_log, rsta_json
from worlds import TWINS, import_runs, leader, twin_runs, write_service

import rsta
from benchmarks.operations.postgres import free_port
from rsta.gateway.executor import CallOptions
from rsta.learning.diagnose.replay import explanation
from rsta.store.database import HEAD
from rsta.store.schema import metadata


def together(count, work):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def test_the_migrations_build_exactly_the_schema(url):
    assert [rsta_json("db", "upgrade")["from"] for _ in range(2)] == [None, HEAD]
    with database_at(url) as database, database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert (compare_metadata(context, metadata), context.get_current_revision()) == ([], HEAD)


def test_a_trajectory_moves_between_replicas_at_every_step(replica):
    one, other = replica(LARGE, CHECKED), replica(LARGE, CHECKED)
    id = one.service.rank_actions("Pay 900 to bob").trajectory_id
    assert other.service.run_read(CHECK, {"payee": "bob"}, trajectory_id=id).status == "ran"
    held = one.pay(900, trajectory_id=id)
    assert (held.status, held.requires) == ("held", ["large"])
    other.decide(held)
    slate = one.service.rank_actions(trajectory_id=id)
    step = slate.interventions[0]
    assert other.service.run_action(step.object, step.parameters, intervention_id=step.id).status == "ran"
    assert [bank.service.report_outcome(id, True).duplicate for bank in (one, other)] == [False, True]
    assert explanation(other.log, slate.slate_id)["replays_to_same_order"]
    assert [call["name"] for call in one.received()] == ["check_payee", "pay"]


def test_replicas_that_continue_one_trajectory_together_lose_no_words(replica):
    banks = replica(), replica()
    id = banks[0].service.rank_actions("Pay bob").trajectory_id
    together(8, lambda n: banks[n % 2].service.rank_actions(trajectory_id=id, said=f"Note {n}"))
    said = {event.text for event in banks[1].log.trajectory(id).state.events}
    assert said == {"Pay bob", *(f"Note {n}" for n in range(8))}


def test_replicas_can_store_the_same_messages_and_catalog_at_once(replica):
    banks, words = (replica(), replica()), [{"role": "user", "content": f"Pay {n}"} for n in range(30)]
    together(8, lambda n: banks[n % 2].service.rank_actions(messages=words[:: 1 if n % 2 else -1]))
    assert [len(exported()[name]) for name in ("messages", "slates")] == [30, 8]


def test_an_approval_a_key_and_a_total_hold_across_racing_replicas(replica):
    totals = {"paid": {"object": PAY, "sum": "args.amount", "by": "args.payee", "within": "1d"}}
    capped = {"name": "capped", "object": PAY, "when": "totals.paid > 1000", "require": "forbid"}
    banks = [replica(LARGE, capped, totals=totals) for _ in range(2)]
    banks[0].decide(banks[1].pay(501, "approved"))
    together(8, lambda n: banks[n % 2].pay(501, "approved", k=0))
    together(8, lambda n: banks[n % 2].pay(5, "keyed", idempotency_key="once", k=0))
    together(12, lambda n: banks[n % 2].pay(300, "capped", k=0))
    assert [len(banks[0].received(payee)) for payee in ("approved", "keyed", "capped")] == [1, 1, 3]


def test_one_replica_learns_of_the_failures_that_another_saw(replica):
    one, other = replica(), replica()
    for _ in range(3):
        one.service.run_read("bank.get_exchange_rate", {"currency": "EUR"}, k=0)
    assert (
        other.service.parts.loader.health.current(other.service._clock())["bank.get_exchange_rate"].failures_in_a_row
        == 3
    )


def test_calls_that_name_no_trajectory_are_grouped_alike_by_all_replicas(replica):
    banks = [replica(CHECKED, expose="passthrough") for _ in range(2)]

    def passed(bank, name, session="", **parameters):
        frontend = CallOptions(passed_through=True, session=session)
        return bank.service.run({"object": name, "parameters": parameters, "k": 0}, frontend).run

    assert (
        len({run.trajectory_id for run in together(4, lambda n: passed(banks[n % 2], "check_payee", payee="bob"))}) == 1
    )
    paid = [passed(banks[1], "pay", session, payee="bob", amount=5).status for session in ("", "other", None)]
    assert paid == ["ran", "held", "held"]


def test_a_promotion_and_its_undoing_reach_every_replica(url):
    write_service(TWINS)
    rsta_json("db", "copy", released_log("0003", Path("trained.sqlite")))
    with rsta.load() as one, rsta.load() as other:
        for command, leads in ((["rollback"], "send_parcel"), (["promote", 1], "book_courier")):
            rsta_json("models", *command)
            assert {leader(service, "Please send a parcel to Rome.").object for service in (one, other)} == {leads}


def test_runs_are_imported_once_and_training_reads_them(url):
    assert [import_runs(os.environ["RSTA_DATA_DIR"], twin_runs(12))["runs"] for _ in range(2)] == [12, 0]
    assert rsta_json("train")["log"]["outcomes"] == 12


def test_one_process_trains_and_another_takes_over(url):
    with database_at(url) as other:
        with database_at(url) as one:
            assert [database.is_the_trainer() for database in (one, other, one)] == [True, False, True]
        eventually(other.is_the_trainer)


def test_odd_text_is_kept_and_every_report_reads_it(replica, tmp_path):
    bank, odd = replica(LARGE), "a\0'; -- %s :x \\ 🙂"
    principal = {"id": odd + secrets.token_hex(4_000)}
    step = bank.service.rank_actions(f"Pay {odd}", principal=principal).interventions[0]
    held = bank.pay(900, odd, intervention_id=step.id)
    bank.decide(held, False, odd)
    assert bank.service.run_action(odd, {}, trajectory_id=held.trajectory_id).status == "refused"
    bank.service.report_outcome(held.trajectory_id, False, outcome_id="operator:".ljust(200, "x"))
    with pytest.raises(rsta.NotFoundError):
        bank.service.rank_actions(trajectory_id=odd)
    assert rsta_json("approvals", "list", "--all")[0]["parameters"]["payee"] == odd
    assert (rsta_json("why")["failed"], len(rsta_json("calls")), len(rsta_json("outcomes", "list"))) == (1, 2, 1)
    (tmp_path / "returns.csv").write_text("amount,cost\n900,0.5\n")
    assert rsta_json("outcomes", "add", "returns.csv", "--by", "amount")["added"] == 1


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("CREATE TABLE invoices (id int)", "is another program's database"),
        (
            "CREATE TABLE slates (); CREATE TABLE trajectories (); SELECT '9999' AS version_num INTO alembic_version",
            "has format 9999",
        ),
    ],
)
def test_a_postgres_database_that_is_not_ours_is_refused(postgres, monkeypatch, script, words):
    monkeypatch.setenv("RSTA_DATABASE_URL", url := postgres.new_database())
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(script)
        with pytest.raises(rsta.StoreError, match=words):
            rsta.load()
        assert connection.execute("SELECT to_regclass('messages')").fetchone() == (None,)


def test_a_postgres_server_that_is_down_is_named_without_the_password(monkeypatch):
    monkeypatch.setenv("RSTA_DATABASE_URL", f"postgres://ann:hunter2@127.0.0.1:{free_port()}/rsta")
    with pytest.raises(rsta.StoreError, match=r"127\.0\.0\.1.*refused.*Check that the server runs") as refused:
        rsta.load()
    assert "hunter2" not in str(refused.value)
