"""What importing a run puts into the log."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from import_kit import MESSAGES, ORDER, TASK, TOOLS, calls, command, decisions, imported, rows, run, says, write

import rsta
from rsta.core.errors import NotFoundError
from rsta.store import imports

RISKY = """
signals:
  fraud: {file: fraud.csv, key: order_id}
risks:
  - {name: fraud, object: refund_order, probability: signals.fraud.rate, loss: 1}
totals:
  refunded: {object: refund_order, sum: args.amount, within: 1d}
"""
ODD_REFUND = [says("user", "Refund order A-17."), *calls("refund_order", ORDER | {"amount": 3.21}, "ok")]


@pytest.fixture
def _risky():
    Path("rsta.yaml").write_text(RISKY)
    Path("fraud.csv").write_text("order_id,rate\nA-17,0.2\n")


def test_a_run_becomes_a_trajectory_with_a_decision_before_each_call():
    summary = imported(run(outcome={"success": False, "cost": 0.25, "judge": "mine"}))
    assert (summary["runs"], summary["decisions"], summary["failures"]) == (1, 2, 1)
    [(id, *marks)] = rows("select id, imported, task_key from trajectories")
    assert marks == [1, "t1"]
    [(source, report)] = rows("select source, report from outcomes")
    assert (source, json.loads(report)) == ("import", {"trajectory_id": id, "success": False, "cost": 0.25})
    first, second = decisions()
    assert [event.text for event in first.state.events] == [TASK]  # not the words that came with the call
    assert second.state.latest_words == "Yes"
    assert first.state.now < second.state.now
    assert first.propensities == second.propensities == []


def test_a_decision_is_the_one_that_serving_makes(tmp_path):
    imported(run())
    logged = decisions()[1]
    with rsta.load(data_dir=tmp_path / "served") as service:
        slate = service.rank_actions(messages=MESSAGES[:5], tools=TOOLS, k=50)
    ranked = [logged.ranking.inventory[at] for at in logged.ranking.order]
    assert [(c.mode, c.object, c.parameters) for c in ranked] == [
        (step.mode, step.object, step.parameters) for step in slate.interventions
    ]


def test_later_steps_cannot_change_an_earlier_decision():
    other = [MESSAGES[0], *calls("refund_order", {"order_id": "B-2", "amount": 9}, "B-2 refunded", "A refund, then.")]
    imported(run(), run("r2", messages=[*other, says("user", "No, C-3!")], outcome={"success": False}))
    one, _, another = (decision.ranking for decision in decisions())
    assert np.array_equal(one.features.values, another.features.values, equal_nan=True)
    assert (one.chances, one.order) == (another.chances, another.order)
    assert (one.inventory, one.scores) == (another.inventory[:-1], another.scores[:-1])


@pytest.mark.usefixtures("_risky")
def test_a_call_that_was_not_offered_is_appended_with_its_signals_and_adds_to_no_total():
    imported(run(messages=ODD_REFUND))
    ranking = decisions()[0].ranking
    act = ranking.inventory[-1]
    assert (act.parameters["amount"], act.signals["fraud"]["rate"], act.proposed) == (3.21, 0.2, False)
    assert ranking.features.objects[act.row] == "refund_order"
    assert ranking.scores[len(ranking.inventory) - 1].q >= 0.2 - 1e-9
    assert len(ranking.inventory) - 1 not in ranking.order
    assert rows("select * from tallies") == rows("select * from calls") == []


@pytest.mark.usefixtures("_risky")
def test_a_recorded_inventory_is_used_with_its_signals_and_propensities():
    refund = {"object": "refund_order", "parameters": ORDER | {"amount": 3.21}, "signals": {"fraud": {"rate": 0.9}}}
    inventory = [{"object": "get_order", "parameters": ORDER, "propensity": 0.75}, refund | {"propensity": 0.25}]
    imported(run(messages=ODD_REFUND, steps=[{"inventory": inventory}]))
    [decision] = decisions()
    assert [act.object for act in decision.ranking.inventory] == ["get_order", "refund_order"]
    assert (decision.policy.lead_chances, decision.ranking.order) == ({0: 0.75, 1: 0.25}, [1, 0])
    assert decision.ranking.inventory[1].hazards[0].probability == 0.9


def test_signals_and_a_propensity_can_be_given_for_the_call_alone():
    imported(run(steps=[None, {"signals": {"stock": {"left": 2}}, "propensity": 0.5}]))
    plain, drawn = decisions()
    lead = drawn.ranking.order[0]
    assert (plain.policy.lead_chances, drawn.policy.lead_chances) == ({}, {lead: 0.5})
    act = drawn.ranking.inventory[lead]
    assert (act.mode, act.object, act.signals) == ("act", "cancel_order", {"stock": {"left": 2}})


def test_importing_twice_changes_nothing_but_equal_runs_each_count():
    records = run(), run("r2"), run(None), run(None, outcome={"success": False})
    assert imported(*records)["runs"] == 4
    before = [rows(f"select * from {table}") for table in ("trajectories", "slates", "outcomes")]
    assert imported(*records)["unchanged"] == 4
    assert [rows(f"select * from {table}") for table in ("trajectories", "slates", "outcomes")] == before


def test_an_outcome_can_be_added_and_corrected():
    assert imported(run(outcome=None))["without_outcome"] == 1
    assert rows("select * from outcomes") == []
    for success in (True, False):
        assert imported(run(outcome={"success": success}))["outcomes_updated"] == 1
        assert rows("select success from outcomes") == [(success,)]
    assert imported(run(outcome=None))["unchanged"] == 1
    assert rows("select count(*) from slates") == [(2,)]


def test_an_interrupted_import_leaves_whole_runs_and_resumes_with_the_same_time(monkeypatch):
    file, put = write(run(), run("r2"), run("r3", started_at="2024-05-01T00:00:00")), imports._put_outcome

    def stop_at_the_second(connection, outcome):
        if rows("select * from outcomes"):
            raise KeyboardInterrupt
        put(connection, outcome)

    with monkeypatch.context() as patch:
        patch.setattr(imports, "_put_outcome", stop_at_the_second)
        stopped = command(file)
    assert (stopped.exit_code, "Import again" in stopped.stderr) == (130, True)
    assert rows("select count(distinct trajectory_id), count(*) from slates") == [(1, 2)]
    assert "Imported 2 runs" in command(file).stdout
    first, second, third = rows("select created_at from trajectories order by rowid")
    assert (first, third) == (second, (1714521600.0,))


def test_a_call_may_come_before_the_user_speaks():
    imported(run(messages=[*MESSAGES[1:3], *MESSAGES]))
    assert [decision.state.latest_words for decision in decisions()] == ["", TASK, "Yes"]


def test_an_agent_cannot_continue_an_imported_run():
    imported(run())
    [(id,)] = rows("select id from trajectories")
    with rsta.load() as service, pytest.raises(NotFoundError):
        service.report_outcome(id, False)


def test_bad_lines_are_named_and_the_rest_are_kept():
    bad = {
        '{"id": "cut': "not valid JSON",
        json.dumps({"hello": 1}): "no run",
        json.dumps(run(messages=[says("robot", "hi"), MESSAGES[0]])): "role",
        json.dumps(run(messages=MESSAGES[1:3])): "no words of the user",
        json.dumps(run(outcome={"success": True, "cost": float("nan")})): "finite",
        json.dumps(run(outcome={"reward": 1})): "no `success`",
        json.dumps(run(started_at="last week")): "started_at",
        json.dumps(run(steps=[None])): "1 entries for 2 tool calls",
        json.dumps(run(steps=[None, {"propensity": 0}])): "propensity",
        json.dumps(run(steps=[None, {"chance": 1}])): "`steps.1.chance` is unknown",
        json.dumps(run(steps=[None, {"inventory": [{"object": "get_order", "propensity": 1}]}])): "needs a `prop",
    }
    summary = imported(*bad, run())
    assert summary["runs"] == 1
    for number, (cause, skipped) in enumerate(zip(bad.values(), summary["skipped"], strict=True), 1):
        assert skipped["place"] == f"runs.jsonl, line {number}"
        assert cause in skipped["reason"]


def test_a_missing_file_is_named_and_fails_only_if_nothing_is_read():
    Path("runs.gz").write_bytes(gzip.compress(json.dumps([run()], indent=2).encode("utf-8-sig")))
    result = command("gone.jsonl", "runs.gz")
    assert (result.exit_code, "gone.jsonl does not exist" in result.stderr) == (0, True)
    assert "Imported 1 runs" in result.stdout
    assert command("gone.jsonl").exit_code == 2


def test_tools_are_the_services_or_else_inferred_from_the_whole_file():
    short = run("r2", tools=None, messages=MESSAGES[:3])
    assert "2 were inferred" in imported(short, run(tools=None))["warnings"][0]
    assert decisions()[0].ranking.features.objects == ("cancel_order", "get_order")
    Path("tools.json").write_text(json.dumps(TOOLS[1:]))
    warnings = imported(short | {"id": "r3"}, options=["--tools", "tools.json"])["warnings"]
    assert "get_order, which is not among their tools" in warnings[-1]
    assert decisions()[-1].ranking.features.objects == ("cancel_order", "refund_order")
