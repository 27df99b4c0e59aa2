"""Successful runs reach the next slate's context, and their values only their own principal's."""

import json
import random
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

import pytest
import sqlalchemy as sa
from bank import open_bank
from hypothesis import given as hypothesis_given
from hypothesis import settings
from hypothesis import strategies as st
from import_kit import TOOLS, calls, imported, run, says

import rsta
from rsta.candidates.grounding.remembered import Remembered
from rsta.core.authority import Caller
from rsta.core.precedents import Precedent, Precedents
from rsta.core.requests import RankRequest
from rsta.core.state import Step, Utterance
from rsta.gateway import precedents
from rsta.learning.diagnose.what_if import what_if
from rsta.store.outcomes import add_operator_outcomes, put_grade
from rsta.store.successes import Success
from rsta.store.upkeep.deleting import erase, prune

OTHER_TOOLS = [{"name": "get_weather", "description": "Get the weather.", "inputSchema": {"type": "object"}}]


@pytest.fixture
def seen(monkeypatch):
    """The precedents of each ranking, as the plug-ins of the module `spies` get them."""
    found = []

    class Spy:
        def score(self, inventory, context):
            found.append(context.precedents)
            return [0.0 for _ in inventory]

        def apply(self, inventory, context):
            found.append(context.precedents)
            return inventory

    spies = ModuleType("spies")
    spies.Spy = Spy
    monkeypatch.setitem(sys.modules, "spies", spies)
    return found


@pytest.fixture
def start(seen):
    def started(**settings):
        Path("tools.json").write_text(json.dumps(TOOLS))
        config = {"sources": [{"tools": "tools.json"}], "ranker": "spies:Spy"} | settings
        Path("rsta.yaml").write_text(json.dumps(config))
        return stack.enter_context(rsta.load("rsta.yaml"))

    with ExitStack() as stack:
        yield started


@pytest.fixture
def given(seen):
    def for_a_slate(service, **arguments):
        service.rank_actions(**{"task": "Look up my order"} | arguments)
        return seen[-1]

    return for_a_slate


@pytest.fixture
def always_looking(monkeypatch):
    monkeypatch.setattr(precedents, "_LONGEST_REST", 0.0)


def finish(service, order, success=True, call=None, **arguments):
    call = call or {"object": "get_order", "parameters": {"order_id": order}, "result": f"result of {order}"}
    id = service.rank_actions("Look up an order", observed=[call], **arguments).trajectory_id
    service.report_outcome(id, success)
    return id


def steps(runs):
    return [step for one in runs for turn in one.turns for step in turn.steps]


def orders(found):
    return [step.parameters["order_id"] for step in steps(found.own)]


def test_a_success_informs_the_very_next_slate_but_not_its_own_trajectory(url, start, given):
    service = start()
    first, _, _ = finish(service, "A-1"), finish(service, "A-2", False), finish(service, "A-3", None)
    assert orders(given(service)) == ["A-1"]
    finish(service, "A-4")

    assert orders(given(service)) == ["A-4", "A-1"]
    assert orders(given(service, trajectory_id=first)) == ["A-4"]
    assert len(given(service, trajectory_id=first).everyone) == 1
    assert orders(given(start())) == ["A-4", "A-1"]
    assert not given(start(learning={"precedents": False})).everyone


def test_slates_get_the_same_object_until_a_success_comes(start, given, always_looking):
    service = start()
    finish(service, "A-1")
    before = given(service)
    finish(service, "A-2", False)
    assert given(service) is before
    finish(service, "A-3")
    assert given(service) is not before


def test_between_looks_a_slate_asks_the_log_nothing_about_outcomes(start, given, monkeypatch):
    monkeypatch.setattr(precedents, "_FRESH_SECONDS", 1e6)
    monkeypatch.setattr(precedents, "_LONGEST_REST", 1e6)
    service, statements = start(), []
    finish(service, "A-1")
    given(service)
    with service.database.reading() as connection:
        sa.event.listen(connection.engine, "checkout", lambda own, *_: own.set_trace_callback(statements.append))

    assert orders(given(service)) == ["A-1"]
    assert not [text for text in statements if "FROM outcomes" in text or "FROM trajectories" in text]
    service.precedents.changed()
    given(service)
    assert [text for text in statements if "FROM outcomes" in text]


@settings(max_examples=60, derandomize=True, deadline=None)
@hypothesis_given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 30), st.sampled_from("abc"), st.booleans())))
def test_the_window_is_the_same_whatever_order_successes_came_and_went_in(changes):
    window, kept = precedents._Window(), {}
    for number, reported_at, catalog, stays in changes:
        if kept.pop(str(number), None):
            window.remove(str(number))
        if stays:
            kept[str(number)] = Success(reported_at, 0.0, str(number), "local", catalog, None, catalog)
            window.add(kept[str(number)])

    newest_first = sorted(kept.values(), reverse=True)
    assert list(window.candidates("a")) == newest_first
    assert list(window.owned(("local", "b"), "b")) == [one for one in newest_first if one.principal_id == "b"]
    assert window.reported_after(15) == {one.id for one in newest_first if one.reported_at > 15}


def test_a_flag_of_an_earlier_task_is_not_offered_again():
    done = Step("delete_group", {"name": "crew", "force": True})
    remembered = Remembered(Precedents(own=(Precedent.of([Utterance("principal", "Delete the crew"), done]),)))
    assert list(remembered.values("delete_group", "name")) == ["crew"]
    assert not remembered.values("delete_group", "force")


def test_another_process_follows_reports_corrections_and_deletions(url, start, given, always_looking):
    writer, reader, ann = start(), start(), {"principal": {"id": "ann"}}
    database = writer.database
    assert not given(reader, **ann).everyone
    first, second = finish(writer, "A-1", **ann), finish(writer, "A-2", False, **ann)
    assert orders(given(reader, **ann)) == ["A-1"]

    put_grade(database, second, {"success": True})
    assert orders(given(reader, **ann)) == ["A-2", "A-1"]
    put_grade(database, second, {"success": False})
    assert orders(given(reader, **ann)) == ["A-1"]
    with database.writing() as connection:
        add_operator_outcomes(connection, [(first, "operator:1", {"success": False})])
        add_operator_outcomes(connection, [(second, "operator:2", {"success": True})])
    assert orders(given(reader, **ann)) == ["A-2"]

    finish(writer, "B-1")
    erase(database, "ann", time.time(), lambda *_: None, dry_run=False)
    assert (len(given(reader, **ann).everyone), orders(given(reader, **ann))) == (1, [])
    prune(database, time.time() + 1, time.time(), {}, lambda *_: None, dry_run=False)
    assert not given(reader).everyone


def test_a_run_that_came_and_was_erased_between_two_looks_is_gone(start, given, monkeypatch):
    monkeypatch.setattr(precedents, "_FRESH_SECONDS", 1e6)
    monkeypatch.setattr(precedents, "_LONGEST_REST", 1e6)
    service, ann = start(), {"principal": {"id": "ann"}}
    finish(service, "A-1", **ann)
    assert orders(given(service, **ann)) == ["A-1"]
    erase(service.database, "ann", time.time(), lambda *_: None, dry_run=False)
    service.precedents.changed()
    assert not given(service, **ann).everyone


def test_values_reach_only_the_same_caller_and_principal(url, start, given):
    service, chance = start(), random.Random(13)
    people = [(caller, id) for caller in ("local", "key-1") for id in (None, "", "ann", "Ann", "None", 7)]
    made = {person: [] for person in people}
    for number in range(40):
        caller, id = person = chance.choice(people)
        view, named = service.for_caller(Caller(caller)), {"principal": {} if id is None else {"id": id}}
        found = given(view, **named)

        assert orders(found) == made[person]
        assert found.anonymous == (not id)
        assert len(found.everyone) == number
        assert not any(step.parameters or step.result for step in steps(found.everyone))
        finish(view, f"A-{number}", **named)
        made[person].insert(0, f"A-{number}")


def test_a_run_that_names_its_principal_late_is_not_everybody_s(start, given):
    service = start()
    id = finish(service, "A-1")
    given(service, trajectory_id=id)
    call = {"object": "get_order", "parameters": {"order_id": "of-ann"}, "result": "open"}
    given(service, trajectory_id=id, principal={"id": "ann"}, observed=[call])

    assert "of-ann" not in orders(given(service))


def test_masked_values_are_not_kept_even_if_they_were_logged_before_the_mask(start, given):
    finish(start(), "4111-1111")
    service = start(redact={"fields": ["order_id"], "key": "sixteen characters"})
    finish(service, "4222-2222")

    assert orders(given(service, task="Look up order_id 4222-2222")) == [None, None]


def test_only_calls_without_arguments_keep_a_result_and_that_is_bounded(start, given):
    service, lines = start(), [f"table_{number}" for number in range(5_000)]
    finish(service, "A" * 500)
    finish(service, "", call={"object": "get_order", "result": "\n".join(lines)})

    listing, lookup = steps(given(service).own)
    kept = listing.result.split("\n")
    assert kept == lines[: len(kept)]
    assert 3_000 < len(listing.result) <= 4_000
    assert (lookup.parameters, lookup.result) == ({"order_id": None}, None)


def test_runs_on_other_tools_do_not_crowd_out_those_on_these(start, given, monkeypatch):
    for limit in ("MOST_OF_EVERYONE", "MOST_OWN", "_OF_ANY_CATALOG"):
        monkeypatch.setattr(precedents, limit, 3)
    service = start()
    finish(service, "A-1")
    for _ in range(5):
        finish(service, "", call={"object": "get_weather", "result": "sunny"}, tools=OTHER_TOOLS)

    assert orders(given(service)) == ["A-1"]
    assert [step.object for step in steps(given(service, tools=TOOLS[:2]).everyone)] == ["get_order"]
    assert [step.object for step in steps(given(service, tools=OTHER_TOOLS).everyone)] == ["get_weather"] * 3


def test_calls_through_the_gateway_after_the_last_slate_count(tmp_path, seen, given):
    with open_bank(tmp_path, ranker="spies:Spy") as bank:
        id = bank.pay(5, task="Pay bob", k=0).trajectory_id
        bank.pay(6, trajectory_id=id, k=0)
        bank.service.report_outcome(id, True)

        assert [step.parameters["amount"] for step in steps(given(bank.service).own)] == [5, 6]


def test_a_slate_comes_with_a_warning_if_outcomes_cannot_be_read(start, given, always_looking):
    service = start()
    finish(service, "A-1")
    with service.database.writing() as connection:
        connection.exec_driver_sql("ALTER TABLE outcomes RENAME TO elsewhere")
    slate = service.rank_actions("Look up my order")
    assert slate.interventions
    assert any("Earlier runs cannot be read" in warning for warning in slate.warnings)

    with service.database.writing() as connection:
        connection.exec_driver_sql("ALTER TABLE elsewhere RENAME TO outcomes")
    service.precedents.changed()
    assert orders(given(service)) == ["A-1"]


def test_a_damaged_run_is_passed_over(start, given):
    service = start()
    finish(service, "A-1")
    damaged = finish(service, "A-2")
    with service.database.writing() as connection:
        connection.exec_driver_sql("UPDATE trajectories SET memory = '{' WHERE id = ?", (damaged,))

    assert orders(given(service)) == ["A-1"]


def test_import_ranks_a_run_with_the_earlier_runs_of_other_tasks(start, seen, given):
    def recorded(order, task, **more):
        messages = [says("user", f"Look up {task}"), *calls("get_order", {"order_id": order}, "open")]
        return run(order, task_id=task, messages=messages, **more)

    service = start(stages=["spies:Spy"])
    finish(service, "live")
    seen.clear()
    ann, failed = {"principal": {"id": "ann"}}, {"outcome": {"success": False}}
    runs = [recorded("A", "x"), recorded("B", "x"), recorded("C", "y", **failed), recorded("D", "z", **ann)]
    imported(*runs, options=["--config", "rsta.yaml"])

    assert [(len(found.everyone), orders(found)) for found in seen] == [
        (1, ["live"]),
        (1, ["live"]),
        (3, ["B", "A", "live"]),
        (3, []),
    ]
    service = start()
    assert orders(given(service)) == ["B", "A", "live"]
    assert orders(given(service, **ann)) == ["D"]
    assert orders(given(service.for_caller(Caller("key-1")), **ann)) == []


def test_the_playground_gets_the_precedents_of_a_slate(start, seen, given):
    service = start()
    finish(service, "A-1")
    what_if(service, RankRequest(task="Look up my order"), {}, time.time())

    assert seen[-1] is given(service) is seen[-2]
    assert orders(seen[-2]) == ["A-1"]
