"""How the sources of outcomes merge, and where they show."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from bank import LARGE, PAY, command, open_bank
from harness import TASK, HttpServer, write_shop
from typer.testing import CliRunner

import rsta
from rsta.frontends.cli.main import app

FORBIDDEN = {"name": "no-eve", "object": PAY, "when": "args.payee == 'eve'", "require": "forbid"}


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("RSTA_DATA_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def service(tmp_path, state):
    with rsta.load(write_shop(tmp_path / "shop")) as service:
        yield service


def operator(state, *reports):
    Path("reports.jsonl").write_text("".join(json.dumps(report) + "\n" for report in reports))
    return command(state, "outcomes", "add", "reports.jsonl")


def listed(state, *options):
    return {entry["trajectory_id"]: entry for entry in command(state, "outcomes", "list", *options)}


def printed(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_the_operator_outranks_the_agent_term_by_term_and_null_is_no_word(service, state):
    slate = service.rank_actions(TASK)
    id, (first, second) = slate.trajectory_id, [step.id for step in slate.interventions[:2]]
    service.report_outcome(id, True, match=0.2, cost=0.1, taken=[first])
    operator(state, {"trajectory_id": id, "success": False, "cost": 0.5, "match": None})
    service.report_outcome(id, None, match=1, cost=0, taken=[second])

    ending = listed(state)[id]
    assert ending["sources"] == {
        "agent": {"success": True, "match": 1, "cost": 0},
        "operator": {"success": False, "cost": 0.5},
    }
    assert (ending["terms"], ending["taken"]) == ({"success": False, "match": 1, "cost": 0.5}, [first, second])
    assert ending["utility"] == 0
    Path("dear.yaml").write_text("weights: {cost: 3}")
    assert listed(state, "--config", "dear.yaml")[id]["utility"] == -1
    assert [one["source"] for one in command(state, "explain")["outcomes"]] == ["agent", "operator", "agent"]
    assert "operator: failure, cost 0.5" in printed("explain")
    assert "operator: failure, cost 0.5" in printed("outcomes", "list")


def test_amounts_add_up_over_events_and_are_corrected_within_one(service, state):
    about = {"trajectory_id": service.rank_actions(TASK).trajectory_id}
    returned = about | {"event": "return", "cost": 2, "success": False}
    operator(state, returned, about | {"event": "clean-up", "cost": 3, "success": True})
    assert [one["terms"] for one in listed(state).values()] == [{"success": False, "cost": 5}]

    operator(state, about | {"event": "Return", "cost": 1, "success": True})
    assert operator(state, returned)["duplicate"] == 1
    assert [one["terms"] for one in listed(state).values()] == [{"success": True, "cost": 4}]
    operator(state, returned | {"outcome_id": "after all"})
    assert [one["terms"] for one in listed(state).values()] == [{"success": False, "cost": 5}]


def test_an_agent_cannot_take_the_id_of_an_operators_report(service, state):
    one, other = (service.rank_actions(TASK).trajectory_id for _ in range(2))
    operator(state, {"trajectory_id": other, "success": False})
    (stolen,) = [outcome["outcome_id"] for outcome in command(state, "explain")["outcomes"]]

    assert [service.report_outcome(one, True, outcome_id=stolen).duplicate for _ in range(2)] == [False, True]
    assert operator(state, {"trajectory_id": one, "success": False})["added"] == 1
    assert listed(state)[one]["success"] is False


@pytest.mark.parametrize(("term", "value"), [("match", 80), ("cost", 1e300), ("violations", -1)])
def test_an_absurd_term_is_refused(service, state, term, value):
    id = service.rank_actions(TASK).trajectory_id
    with pytest.raises(rsta.RequestError, match=f"`{term}` must be from 0 to 1"):
        service.report_outcome(id, True, **{term: value})
    assert f"`{term}` must be from" in operator(state, {"trajectory_id": id, term: value})["results"][0]["message"]
    assert listed(state) == {}


@pytest.mark.parametrize("shadow", [False, True])
def test_the_gateway_counts_forbidden_calls_once_and_only_the_operator_overrules_it(tmp_path, state, shadow):
    with open_bank(tmp_path, FORBIDDEN, LARGE, shadow=shadow) as bank:
        slate = bank.service.rank_actions("Pay 5 to eve")
        id, step = slate.trajectory_id, slate.interventions[0].id
        within = {"trajectory_id": id, "k": 0}
        bank.pay(5, "eve", intervention_id=step, **within)
        bank.pay(5.0, "eve", **within)
        bank.pay(5, "broken", **within)
        bank.pay(800, **within)
        large = bank.pay(900, **within)
        if not shadow:
            bank.decide(large, yes=False)
            assert listed(state)[id]["terms"] == {"violations": 1}
            bank.pay(900, **within)
        ending = listed(state)[id]
        assert (ending["success"], ending["utility"], ending["failed_calls"], ending["taken"]) == (
            None,
            None,
            1,
            [step],
        )
        bank.service.report_outcome(id, True, violations=0)
    assert listed(state)[id]["utility"] == 1 - 2
    assert "gateway: violations 1" in printed("explain")
    operator(state, {"trajectory_id": id, "violations": 0})
    assert listed(state)[id]["utility"] == 1


def test_list_and_doctor_cover_imported_reports_and_old_ones(service, state):
    old, new, _ = (service.rank_actions(TASK).trajectory_id for _ in range(3))
    report = json.dumps({"trajectory_id": old, "success": True, "cost": 1e308, "delay": 1e308})
    with closing(sqlite3.connect(state / "rsta.sqlite")) as connection, connection:
        connection.execute("INSERT INTO outcomes VALUES (?, 'run', 1000, 'import', 1, ?)", (old, report))
    service.report_outcome(new, None, cost=1)

    assert {id: one["utility"] for id, one in listed(state).items()} == {new: None, old: -1_999_999}
    assert list(listed(state, "--since", "1h")) == list(listed(state, "--limit", "1")) == [new]
    sources = {"operator": 0, "import": 1, "judge": 0, "agent": 1, "gateway": 0}
    coverage = {"trajectories": 3, "success_known": 1, "sources": sources, "trouble": None}
    assert command(state, "doctor")["outcomes"] == coverage
    assert "success is known for 1 of 3 trajectories (33%)" in printed("doctor")


def test_a_missing_log_is_not_made_and_a_broken_one_does_not_stop_the_doctor(state):
    assert command(state, "doctor")["outcomes"]["trajectories"] == 0
    assert listed(state) == {}
    with pytest.raises(rsta.StoreError, match="There is no log"):
        operator(state, {"trajectory_id": "t_0", "success": True})
    assert not state.exists()
    state.mkdir()
    (state / "rsta.sqlite").write_text("not a database" * 100)
    assert "cannot be used as a log" in printed("doctor")


@pytest.mark.drill
def test_rest_takes_one_report_or_many_and_only_from_an_operator(service, state):
    def cancelled(order):
        call = {"object": "cancel_order", "parameters": {"order_id": order}, "result": "done"}
        return service.rank_actions(TASK, observed=[call]).trajectory_id

    id, _, _ = cancelled("17"), cancelled("twice"), cancelled("twice")
    report = {"by": {"order_id": 17}, "success": False}
    with HttpServer(RSTA_DATA_DIR=str(state)) as server:

        def post(body, key=None, query=""):
            headers = {"authorization": f"Bearer {key}"} if key else {}
            return server.client.post(f"/v1/outcomes/operator{query}", json=body, headers=headers)

        assert post(report).status_code == 403
        keys = {role: command(state, "keys", "create", role, "--role", role)["key"] for role in ("agent", "operator")}
        assert [post(report, key).status_code for key in (None, keys["agent"])] == [401, 403]
        key = keys["operator"]
        assert post(report, key, "?dry_run=true").json()["added"] == 1
        assert listed(state) == {}
        assert post(report, key).json()["results"][0]["trajectory_id"] == id

        wrong = [report | {"by": {"order_id": "18"}}, report | {"by": {"order_id": "twice"}}, report | {"costs": 1}, 7]
        assert [post(one, key).status_code for one in wrong] == [404, 409, 422, 422]
        results = post([*wrong, report, {"trajectory_id": id, "cost": 2}], key).json()["results"]
    assert [one["status"] for one in results] == ["unmatched", "ambiguous", "bad", "bad", "duplicate", "added"]
    assert "Did you mean 'cost'?" in results[2]["message"]
    assert listed(state)[id]["utility"] == -2
