"""What is acknowledged is in the log, once, and can be replayed."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import numpy as np
import pytest
from harness import (
    CONFIG,
    MARKER,
    RATE,
    TASK,
    TOOLS,
    HttpServer,
    RefusedError,
    StdioServer,
    rows,
    tool_call,
    write_shop,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import rsta
from rsta.core.values import digest
from rsta.learning.diagnose.replay import explanation, replay
from rsta.wiring import open_log

BUY = "Buy the product BOOT-42."
TABLES = ("slates", "trajectories", "messages", "contents", "outcomes")


@contextmanager
def reading(state):
    log = open_log(state)
    with closing(log.database):
        yield log


def counts(state):
    return {table: rows(state, f"SELECT count(*) FROM {table}")[0][0] for table in TABLES}


@contextmanager
def failing(state, table):
    """The last write of a transaction fails, as on a disk that fills up."""
    rows(state, f"CREATE TRIGGER full BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'disk is full'); END")
    try:
        yield
    finally:
        rows(state, "DROP TRIGGER full")


def test_a_slate_is_in_the_log_with_all_that_decided_it_when_it_arrives(frontend, shared_state):
    slate = frontend.call("rank_actions", task=BUY, k=2)

    with reading(shared_state) as log:
        decision = log.decision(slate["slate_id"])
        hashes = (decision.catalog_hash, decision.config_hash, decision.model_hash)
        catalog, config, model = map(log.content, hashes)

    assert decision.slate().model_dump(mode="json") == slate
    assert decision.propensities == [1.0, 1.0]
    inventory, features = decision.ranking.inventory, decision.ranking.features
    assert {candidate.object for candidate in inventory} >= {tool["name"] for tool in TOOLS}
    assert any(candidate.object == "delete_account" and candidate.ruled_out for candidate in inventory)
    assert {"sku": "BOOT-42", "rate": float(RATE), "note": MARKER} in [c.signals.get("returns") for c in inventory]
    assert sorted(features.objects) == sorted(tool["name"] for tool in TOOLS)
    assert features.values.shape == (len(TOOLS), len(features.names))
    assert np.nansum(np.abs(features.values)) > 0
    assert (digest(catalog), digest(model)) == (decision.catalog_hash, decision.model_hash)
    assert "Buy a product." in catalog
    assert "keep-accounts" in config


def test_a_hash_changes_only_with_what_it_stands_for(tmp_path, state):
    for config, tools in ((CONFIG, TOOLS), (CONFIG, TOOLS[1:]), (CONFIG + "weights: {risk: 3}\n", TOOLS)):
        with rsta.load(write_shop(tmp_path, config, tools)) as service:
            service.rank_actions(TASK)

    first, *others = rows(state, "SELECT catalog_hash, config_hash, model_hash FROM slates ORDER BY created_at")
    changed = [[a != b for a, b in zip(first, other, strict=True)] for other in others]
    assert changed == [[True, False, False], [False, True, False]]


def test_a_log_that_cannot_be_written_gives_an_error_and_keeps_no_part_of_the_step(frontend, shared_state):
    trajectory = frontend.call("rank_actions", task=BUY)["trajectory_id"]
    before = counts(shared_state)

    with failing(shared_state, "slates"):
        for arguments in ({"task": "A task that is lost."}, {"trajectory_id": trajectory, "said": "Lost words."}):
            with pytest.raises(RefusedError, match=r"\(disk is full\), so nothing was recorded\. Try again"):
                frontend.call("rank_actions", **arguments)
    with failing(shared_state, "outcomes"), pytest.raises(RefusedError, match="nothing was recorded"):
        frontend.call("report_outcome", trajectory_id=trajectory, success=True)

    assert counts(shared_state) == before
    slate = frontend.call("rank_actions", trajectory_id=trajectory)
    with reading(shared_state) as log:
        assert [event.text for event in log.decision(slate["slate_id"]).state.events] == [BUY]


def test_rest_says_to_retry_when_the_log_cannot_be_written(rest, shared_state):
    with failing(shared_state, "slates"):
        response = rest.post("/v1/rank", {"task": TASK})
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")


def test_a_log_that_stays_locked_gives_an_error_rather_than_a_wait_without_end(shop, state, monkeypatch):
    monkeypatch.setattr("rsta.store.sqlite.PATIENCE", 0.05)
    with rsta.load(shop) as service, closing(sqlite3.connect(state / "rsta.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(rsta.StoreError, match="database is locked"):
            service.rank_actions(TASK)
        other.rollback()
        service.rank_actions(TASK)
    assert counts(state)["slates"] == 1


def test_a_conversation_that_is_sent_again_at_each_step_is_stored_once(service, state):
    said = [f"Remark number {number} on order W1001." for number in range(6)]
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)]
    trajectory = None
    for length in range(1, 7):
        trajectory = service.rank_actions(messages=messages[:length], trajectory_id=trajectory).trajectory_id
    service.rank_actions(messages=messages)

    assert sorted(json.loads(body)["text"] for (body,) in rows(state, "SELECT body FROM messages")) == said
    assert not any("Remark" in memory for (memory,) in rows(state, "SELECT memory FROM trajectories"))
    kinds = [kind for (kind,) in rows(state, "SELECT kind FROM contents ORDER BY kind")]
    assert kinds == ["catalog", "configuration", "feature names", "model"]
    assert (counts(state)["slates"], counts(state)["trajectories"]) == (7, 2)


@pytest.mark.drill
def test_an_acknowledged_outcome_survives_a_kill_and_its_retry_counts_once(shop, state):
    with HttpServer("--config", shop) as server:
        slate = server.rest.call("rank_actions", task=TASK)
        report = {"trajectory_id": slate["trajectory_id"], "success": False, "cost": 2.5}
        receipt = server.rest.call("report_outcome", **report)
        server.process.kill()
        assert server.wait() == -9

    with rsta.load(shop) as service:
        assert service.report_outcome(**report).model_dump() == receipt | {"duplicate": True}
    with reading(state) as log:
        assert [(outcome.success, outcome.cost) for outcome in log.outcomes(slate["trajectory_id"])] == [(False, 2.5)]
        assert log.decision(None).slate().model_dump(mode="json") == slate


def test_commits_wait_for_the_disk(state):
    with reading(state) as log, log.database.writing() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2


@pytest.mark.parametrize("outcome_id", [None, "mine"])
@pytest.mark.drill
def test_retries_that_race_through_several_processes_count_once(
    python, rest, stdio_modern, stdio_legacy, shared_state, outcome_id
):
    trajectory = python.call("rank_actions", task=TASK)["trajectory_id"]
    report = {"trajectory_id": trajectory, "success": True, "match": 1, "outcome_id": outcome_id}
    frontends = [python, rest, stdio_modern, stdio_legacy] * 3

    with ThreadPoolExecutor(len(frontends)) as pool:
        receipts = list(pool.map(lambda frontend: frontend.call("report_outcome", **report), frontends))

    assert sorted(receipt["duplicate"] for receipt in receipts) == [False] + [True] * 11
    logged = rows(shared_state, "SELECT id FROM outcomes WHERE trajectory_id = ?", trajectory)
    assert logged == [*{(receipt["outcome_id"],) for receipt in receipts}]


def test_an_outcome_cannot_be_overwritten_but_can_be_corrected(service, state):
    trajectory = service.rank_actions(TASK).trajectory_id
    service.report_outcome(trajectory, True, outcome_id="first")

    with pytest.raises(rsta.RequestError, match="Send a correction under a new `outcome_id`"):
        service.report_outcome(trajectory, False, outcome_id="first")
    service.report_outcome(trajectory, False, outcome_id="second")

    with reading(state) as log:
        assert [(o.outcome_id, o.success) for o in log.outcomes(trajectory)] == [("first", True), ("second", False)]


def test_a_missing_or_unknown_outcome_is_not_a_failure(service, state):
    silent, unsure, failed = (service.rank_actions(TASK) for _ in range(3))
    service.report_outcome(unsure.trajectory_id, None)
    service.report_outcome(failed.trajectory_id, False)

    with reading(state) as log:
        found = [explanation(log, slate.slate_id)["outcomes"] for slate in (silent, unsure, failed)]
    assert [[(o["success"], o["utility"]) for o in outcomes] for outcomes in found] == [
        [],
        [(None, None)],
        [(False, 0)],
    ]


@pytest.mark.drill
def test_servers_that_start_together_share_one_log_and_lose_no_step(shop, state):
    with ExitStack() as stack:
        servers = [stack.enter_context(StdioServer("--config", shop)) for _ in range(3)]
        trajectory, *_ = (server.rank(task=TASK)["trajectory_id"] for server in servers)

        def continue_on(number):
            for step in range(8):
                seen = [{"object": "get_order", "parameters": {"order_id": f"W{number}0{step}"}, "result": "ok"}]
                reply = servers[number].exchange(tool_call("modern", {"trajectory_id": trajectory, "observed": seen}))
                assert not reply["result"]["isError"], reply

        with ThreadPoolExecutor(3) as pool:
            list(pool.map(continue_on, range(3)))

    with reading(state) as log:
        orders = [step.parameters["order_id"] for _, step in log.trajectory(trajectory).state.steps]
    assert sorted(orders, key=lambda order: order[1]) == [f"W{n}0{step}" for n in range(3) for step in range(8)]
    assert counts(state)["slates"] == 3 + 24


def test_threads_that_continue_one_trajectory_lose_no_step(service, state):
    trajectory = service.rank_actions(TASK).trajectory_id
    said = [f"Also order W{number}." for number in range(10, 22)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda words: service.rank_actions(trajectory_id=trajectory, said=words), said))

    with reading(state) as log:
        assert sorted(event.text for event in log.trajectory(trajectory).state.events) == [*said, TASK]


VALUES = st.sampled_from(["W1001", "W2002", "BOOT-42", "SOCK-7", "ann@shop.example"])
WORDS = st.lists(
    st.sampled_from(["buy", "cancel", "my order", "does it fit", "delete the account", "yes", "thanks"])
    | VALUES
    | st.text('aé漢😀\x00"\\', min_size=1, max_size=4),
    min_size=1,
    max_size=6,
).map(" ".join)
KEYS = st.sampled_from(["order_id", "sku", "email", "total"])
RESULTS = st.recursive(
    VALUES | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
CALL = {
    "object": st.sampled_from([*(tool["name"] for tool in TOOLS), "unheard_of"]),
    "parameters": st.dictionaries(KEYS, VALUES | RESULTS, max_size=2),
}
TURNS = st.fixed_dictionaries(
    {"k": st.integers(1, 50)},
    optional={
        "said": WORDS,
        "observed": st.lists(st.fixed_dictionaries(CALL | {"result": RESULTS}), max_size=3),
        "proposed": st.lists(st.fixed_dictionaries(CALL), max_size=2),
        "items": st.lists(st.fixed_dictionaries({"id": VALUES, "title": WORDS}), max_size=3),
    },
)


@pytest.mark.drill
@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(task=WORDS, turns=st.lists(TURNS, min_size=1, max_size=3))
def test_any_logged_decision_replays_to_the_slate_that_was_shown(python, shared_state, task, turns):
    slate = None
    for turn in turns:
        start = {"trajectory_id": slate["trajectory_id"]} if slate else {"task": task}
        slate = python.call("rank_actions", **start, **turn)

    with reading(shared_state) as log:
        replayed = replay(log, slate["slate_id"])
    assert replayed.order == replayed.decision.ranking.order
    assert replayed.decision.slate().model_dump(mode="json") == slate


def test_replay_needs_neither_the_configuration_nor_the_signals_nor_the_model_file(tmp_path, state, monkeypatch):
    config = write_shop(tmp_path / "shop", CONFIG + "weights: {risk: 7}\ncosts: {verify: 0.3}\n")
    with rsta.load(config) as service:
        slate = service.rank_actions(BUY, k=50)
    shutil.rmtree(config.parent)
    monkeypatch.delattr("rsta.rankers.model.Model.load")

    with reading(state) as log:
        replayed = replay(log, slate.slate_id)
    again = [replayed.decision.ranking.inventory[at] for at in replayed.order]
    assert [(c.mode, c.object, c.parameters) for c in again] == [
        (step.mode, step.object, step.parameters) for step in slate.interventions
    ]
    assert (replayed.decision.weights.risk, replayed.decision.costs.verify) == (7, 0.3)


def test_a_decision_made_with_the_encoder_replays_without_it(with_encoder, shop, state, monkeypatch):
    monkeypatch.setattr("rsta.candidates.indexer.PATIENCE_SECONDS", 60)
    with rsta.load(shop) as service:
        slate = service.rank_actions("I no longer want W1001, call it off.", k=50)
    monkeypatch.setenv("RSTA_ENCODER", "off")

    assert slate.warnings == []
    with reading(state) as log:
        assert explanation(log, slate.slate_id)["replays_to_same_order"] is True
